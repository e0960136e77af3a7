"""One report's effect on the tracks, and the estimate that they give."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, kernel, length
from jcas_pipelines.fusion.tracked.filtering.association import NONE, associate, misfit
from jcas_pipelines.fusion.tracked.filtering.motion import (
    gait,
    jerk,
    note_lag,
    place,
    position_row,
    project,
    startle,
    update,
    velocity_row,
    wrap,
)
from jcas_pipelines.fusion.tracked.managing import identity, lifecycle
from jcas_pipelines.fusion.tracked.managing.lifecycle import BLIND_FRAMES
from jcas_pipelines.fusion.tracked.messages import FLAGS, PARTIAL, SPAN, STANDING, WALKING
from jcas_pipelines.fusion.tracked.scoring import evidence
from jcas_pipelines.fusion.tracked.state import CONFIRMED, LOST, RECENT_REPORTS, TENTATIVE, VX, VY, Record, X, Y
from jcas_pipelines.fusion.tracked.visibility import falloff, in_view, visible
from jcas_pipelines.fusion.tracked.wire import Measurement, from_log, read

FEWEST_POINTS = 0.1  # a frame: even a person who stands still gives a point now and then
TRUST = 2.0  # the added evidence of a component that its sender has confirmed
SETTLED_SCORE = 4.0
TRAVEL = 0.4  # m: without Doppler, a track must move this far to be told from furniture
HEIGHT_VARIANCE = 0.1**2  # height is only smoothed, and plays no part in tracking
ESTIMATE_COLUMNS = 20  # POSITION_COLUMNS, then the posterior's weight and covariance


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
def _measure(scene: Record, track: Record, seen: Measurement, ahead: float, span: float) -> None:
    """Update a track with a component's range, cross-range and Doppler, as of ``ahead`` seconds from its state."""
    ux, uy, late = seen.ux, seen.uy, abs(ahead)
    q = jerk(track, scene)  # what happened in between is added to the noise
    drift = q * late**5 / 20.0
    surprise = update(track, position_row(ux, uy, ahead), seen.x * ux + seen.y * uy, seen.range_variance + drift)
    surprise += update(track, position_row(-uy, ux, ahead), seen.y * ux - seen.x * uy, seen.cross_variance + drift)
    surprise *= 0.5
    row, noise = velocity_row(ux, uy, ahead), seen.doppler_variance + q * late**3 / 3.0
    speed, variance = project(track, row)
    change = wrap(seen.doppler - speed, span)
    if (span - abs(change)) ** 2 - change**2 > 6.0 * (variance + noise):  # the next alias is e³ times less likely
        surprise += update(track, row, speed + change, noise)
    startle(track, surprise)
    track.z += 0.1 * (seen.z - track.z)


@helper
def _credit(track: Record, seen: Measurement, sender: int, time: float, frames: float) -> None:
    """Add a component's evidence to its track."""
    gain = frames * (seen.evidence + TRUST * (seen.id != 0 and track.status == TENTATIVE))
    track.score += gain
    track.measured = track.watched = max(track.measured, time)
    if track.status == TENTATIVE and track.score < SETTLED_SCORE:  # its first components may have been noise
        track.origin[X], track.origin[Y] = track.mean[X], track.mean[Y]
    travelled = length(track.mean[X] - track.origin[X], track.mean[Y] - track.origin[Y])
    if travelled > TRAVEL and seen.evidence > 0.0:
        track.proof = math.inf
    if seen.id != 0 or seen.doppler_variance < math.inf:
        track.proof += gain
    if seen.evidence > 0.0:
        track.stirred = max(track.stirred, time)
        track.last_place[X], track.last_place[Y] = track.mean[X], track.mean[Y]
        if track.last_radar != sender:
            track.shared = time
        track.blind -= track.unseen[sender] >= BLIND_FRAMES
        track.last_radar, track.unseen[sender] = sender, 0.0


@helper
def _debit(scene: Record, tracks: np.ndarray, index: int, radar: Record, sender: int, frames: float) -> None:
    """Count it against a track that a radar has no point on it, as far as that radar should have seen it.

    All the radars that keep missing a track share one vote, so that they cannot outvote one with a clear view.
    """
    track = tracks[index]
    chance = visible(scene, tracks, index, radar)
    was_blind = track.unseen[sender] >= BLIND_FRAMES
    track.unseen[sender] = track.unseen[sender] + frames if chance > 0.3 else 0.0
    track.blind += int(track.unseen[sender] >= BLIND_FRAMES) - int(was_blind)
    if in_view(radar, track) > 0.5:
        track.watched = max(track.watched, radar.latest)
    if chance > 0.0:
        walking = clip(1.5 * gait(track) - 0.5, 0.0, 1.0)
        distance = length(track.mean[X] - radar.position[0], track.mean[Y] - radar.position[1])
        expected = falloff(distance) * (walking * radar.walking + (1.0 - walking) * radar.standing)
        expected = max(expected, FEWEST_POINTS)
        vote = 0.7 / max(track.blind, 1) if was_blind or track.status == TENTATIVE else 1.0
        track.score += frames * vote * evidence.of_miss(expected, chance)


@kernel
def absorb(
    scenes: np.ndarray,
    tracks: np.ndarray,
    radars: np.ndarray,
    time: float,
    sender: int,
    about: np.ndarray,
    summaries: np.ndarray,
) -> None:
    """Take in one report. If the tracks are already past its time, it measures where they were then."""
    scene, radar = scenes[0], radars[sender]
    if _is_repeat(radar, time):
        return
    interval = time - radar.latest if -math.inf < radar.latest < time else scene.period
    frames = min(1.0, interval / evidence.INDEPENDENT_S)  # how much of an independent frame this report is
    radar.latest = max(radar.latest, time)
    radar.walking, radar.standing = from_log(about[WALKING]), from_log(about[STANDING])
    radar.span = from_log(about[SPAN])
    ahead, known = time - scene.time, scene.tracks
    chosen = associate(scene, tracks, summaries, radar, ahead)
    for i in range(known):
        missed = tracks[i].status < LOST and tracks[i].born < time and not about[FLAGS] & PARTIAL
        for k in range(len(chosen)):
            missed &= chosen[k] != i
        if missed:
            _debit(scene, tracks, i, radar, sender, frames)
    for k in range(len(summaries)):
        seen, index = read(summaries[k], radar), chosen[k]
        if radar.has_doppler and seen.doppler_variance == math.inf:
            scene.misled = time
        radar.has_doppler = seen.doppler_variance < math.inf
        if index == NONE and seen.evidence > 0.0:
            index = lifecycle.start(scene, tracks, seen, sender, time)
        if index == NONE:
            continue
        track = tracks[index]
        if track.status == TENTATIVE and index < known:  # clutter falls anywhere in the gate, a person near its centre
            position, doppler, _ = misfit(track, seen, ahead, radar.span)
            track.score -= frames * 0.3 * max(position + doppler - 3.0, 0.0)
        x, y = place(track, ahead)
        note_lag(track, seen.x - x, seen.y - y, frames)
        _measure(scene, track, seen, ahead, radar.span)
        _credit(track, seen, sender, time, frames)
        if seen.id != 0:
            identity.hear(scene, tracks, track, seen, radar.rank, time)
            radar.reach = max(radar.reach, seen.range)
    lifecycle.review(scene, tracks, time)


@kernel
def estimate(scenes: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    """One row of ESTIMATE_COLUMNS for each person."""
    scene, count, total = scenes[0], 0, 0.0
    rows = np.zeros((scene.tracks, ESTIMATE_COLUMNS))
    for track in tracks[: scene.tracks]:
        if track.status != CONFIRMED or track.score <= 0.0:
            continue
        row, m, p = rows[count], track.mean, track.covariance
        row[0], row[1], row[2], row[3], row[4], row[5] = track.id, m[X], m[Y], track.z, m[VX], m[VY]
        row[6], row[7], row[8] = math.sqrt(p[X, X]), math.sqrt(p[Y, Y]), 1.0 / (1.0 + math.exp(-track.score))
        row[9] = scene.time - track.measured <= max(0.3, 2.5 * scene.period)
        row[11], row[12], row[14], row[15], row[19] = p[X, X], p[X, Y], p[X, Y], p[Y, Y], HEIGHT_VARIANCE
        count, total = count + 1, total + row[8]
    for i in range(count):
        rows[i, 10] = rows[i, 8] / total
    return rows[:count]
