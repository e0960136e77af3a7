"""One report's effect on the tracks."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, kernel, wrap
from jcas_pipelines.fusion.tracked.filtering import motion, registration
from jcas_pipelines.fusion.tracked.filtering.association import associate
from jcas_pipelines.fusion.tracked.filtering.motion import position_row, velocity_row
from jcas_pipelines.fusion.tracked.managing import existence, identity, lifecycle
from jcas_pipelines.fusion.tracked.messages import EVIDENCE_STEP, FLAGS, KEEPS_STATIC, PARTIAL, SPAN, STANDING
from jcas_pipelines.fusion.tracked.state import CONFIRMED, HELD, LOST, NONE, RECENT_REPORTS, TENTATIVE, Record
from jcas_pipelines.fusion.tracked.wire import Measurement, from_log, read


@helper
def _is_repeat(radar: Record, time: float) -> bool:
    """Whether this report was taken in before. It is noted if not."""
    if time <= radar.latest:
        for i in range(RECENT_REPORTS):
            if radar.recent[i] == time:
                return True
    radar.recent[radar.reports % RECENT_REPORTS] = time
    radar.reports += 1
    return False


@helper
def _measure(p: Record, track: Record, seen: Measurement, ahead: float, frames: float) -> None:
    """Update a track with a component's range, cross-range and Doppler, as of ``ahead`` seconds from its state."""
    ux, uy, late = seen.ux, seen.uy, abs(ahead)
    x, y = motion.place(track, ahead)
    motion.note_lag(p, track, seen.x - x, seen.y - y, frames)
    q = motion.jerk(p, track)  # what happened in between is added to the noise
    drift = q * late**5 / 20.0
    doubt = 1.0 + p.doubt_weight * math.exp(-seen.evidence) * (track.status != TENTATIVE)
    along, across = seen.x * ux + seen.y * uy, seen.y * ux - seen.x * uy
    surprise = motion.update(p, track, position_row(ux, uy, ahead), along, doubt * seen.range_variance + drift)
    surprise += motion.update(p, track, position_row(-uy, ux, ahead), across, doubt * seen.cross_variance + drift)
    surprise *= 0.5
    row, noise = velocity_row(ux, uy, ahead), doubt * seen.doppler_variance + q * late**3 / 3.0
    speed, variance = motion.project(track, row)
    change = wrap(seen.doppler - speed, seen.span)
    if (seen.span - abs(change)) ** 2 - change**2 > 2.0 * p.alias_odds * (variance + noise):
        surprise += motion.update(p, track, row, speed + change, noise)
    motion.adapt(p, track, surprise)
    track.z += p.height_rate * (seen.z - track.z)


@kernel
def absorb(
    parameters: np.ndarray,
    scenes: np.ndarray,
    tracks: np.ndarray,
    radars: np.ndarray,
    equations: np.ndarray,
    now: float,
    time: float,
    sender: int,
    about: np.ndarray,
    summaries: np.ndarray,
) -> None:
    """Take in the report of a frame at ``time``. If the tracks are already past that, it measures where they were."""
    p, scene, radar = parameters[0], scenes[0], radars[sender]
    if _is_repeat(radar, time):
        return
    lifecycle.advance(p, scene, tracks, radars, min(time, now))
    interval = time - radar.latest if -math.inf < radar.latest < time else p.period
    frames = min(1.0, interval / p.independent_s)  # how much of an independent frame this report is
    radar.latest, radar.keeps_static = max(radar.latest, time), about[FLAGS] & KEEPS_STATIC != 0
    radar.standing, radar.span = from_log(about[STANDING]), from_log(about[SPAN])
    ahead = time - scene.time
    chosen = associate(p, scene, tracks, summaries, radar, ahead)
    for i in range(scene.tracks):
        missed = tracks[i].status < LOST and tracks[i].birth_time <= time
        for k in range(len(chosen)):
            if chosen[k] == i:
                missed &= tracks[i].status == CONFIRMED and summaries[k].evidence * EVIDENCE_STEP <= p.support_evidence
        if missed:
            existence.miss(p, scene, tracks, i, radar, sender, 0.0 if about[FLAGS] & PARTIAL else frames)
    for k in range(len(summaries)):
        seen, index = read(summaries[k], radar), chosen[k]
        if index == NONE and seen.evidence > p.birth_evidence:
            index = lifecycle.start(p, scene, tracks, seen, time)
        if index == NONE:
            continue
        track = tracks[index]
        existence.forgive(p, track, sender)
        resting = track.status == HELD or existence.is_guarded(p, scene, track)
        if resting and not existence.supports(p, scene, track, seen):
            continue
        if track.status == HELD:
            track.status, track.last_held_time = CONFIRMED, time
        _measure(p, track, seen, ahead, frames)
        existence.hit(p, scene, track, seen, sender, time, frames)
        if seen.id != 0 and seen.evidence > 0.0:
            identity.hear(p, scene, tracks, track, seen, radar.rank, time)
            radar.reach = max(radar.reach, seen.slant)
            sighting = (sender, time, seen.x, seen.y, seen.range_variance, seen.cross_variance)
            registration.compare(p, scene, equations, radars, track, sighting, frames * motion.gait(p, track))
    registration.solve(p, scene, equations, radars, sender)
    lifecycle.review(p, scene, tracks, time, frames / len(radars))
