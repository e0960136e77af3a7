"""How a track begins, is confirmed, is lost and ends."""

import math

import numpy as np

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.tracked.compiled import helper, length
from jcas_pipelines.fusion.tracked.filtering.motion import predict, reset
from jcas_pipelines.fusion.tracked.geometry import is_person, outside
from jcas_pipelines.fusion.tracked.managing import identity
from jcas_pipelines.fusion.tracked.managing.existence import lingers
from jcas_pipelines.fusion.tracked.managing.holding import has_stopped, hold, hold_time, put_back
from jcas_pipelines.fusion.tracked.state import CONFIRMED, ENDED, HELD, LOST, NONE, TENTATIVE, TRACK, VX, Record, X, Y
from jcas_pipelines.fusion.tracked.wire import Measurement


@helper
def start(p: Record, scene: Record, tracks: np.ndarray, seen: Measurement, time: float) -> int:
    """Start a tentative track, as yet unmeasured, at a component. Returns its index, or NONE if it has no place."""
    if scene.tracks == len(tracks):
        return NONE
    for other in tracks[: scene.tracks]:
        if other.status < HELD and length(other.mean[X] - seen.x, other.mean[Y] - seen.y) < p.same_person:
            return NONE
    tracks[scene.tracks] = np.zeros(1, TRACK)[0]
    track = tracks[scene.tracks]
    reset(p, track, seen.x, seen.y, 2.0 * p.body_radius, p.first_speed)
    scene.tracks, scene.started = scene.tracks + 1, scene.started + 1
    track.serial, track.status, track.id_source = scene.started, TENTATIVE, SERVER
    track.origin[X], track.origin[Y], track.z, track.quality = seen.x, seen.y, seen.z, p.sure_quality
    track.birth_time = track.last_component_time = track.last_measurement_time = track.last_evidence_time = time
    track.id_source_time = track.last_held_time = track.sighting.time = -math.inf
    return scene.tracks - 1


@helper
def _change_status(
    p: Record, scene: Record, tracks: np.ndarray, radars: np.ndarray, track: Record, time: float
) -> None:
    silence, calm = time - track.last_measurement_time, time - track.last_evidence_time
    if track.status == TENTATIVE and (silence > p.tentative_time or track.score < 2.0 * p.min_score):
        track.status = ENDED
    if track.status == CONFIRMED and silence > p.pause_time:
        if has_stopped(p, track) or track.score <= 0.0 or silence > p.coast_s:
            hold(p, scene, tracks, radars, track)
        if track.status == CONFIRMED and silence > p.coast_s:
            track.status = LOST
    if track.status == HELD and min(calm, silence) > hold_time(p, scene, track):
        track.status = LOST
    if is_person(track):
        gone = outside(scene, track.mean[X], track.mean[Y]) > p.wall_margin
        if gone or track.score < (0.0 if track.status == HELD else p.lose_score) or calm > max(p.still_s, p.coast_s):
            track.status = LOST
    if track.status == LOST:
        rested = track.credit >= 1.0 and has_stopped(p, track) and not track.at_exit
        if silence > p.remember_time + 2.0 * p.still_s * rested:
            track.status = ENDED


@helper
def advance(p: Record, scene: Record, tracks: np.ndarray, radars: np.ndarray, time: float) -> None:
    """Bring the tracks forward to ``time``, and clear away those that have ended."""
    time, kept, people = max(time, scene.time), 0, 0
    for i in range(scene.tracks):
        track = tracks[i]
        _change_status(p, scene, tracks, radars, track, time)
        if track.status == ENDED:
            continue
        if track.status < HELD and time > scene.time:
            if scene.time - track.last_measurement_time > 0.5 * p.pause_time:
                for j in range(VX, 6):
                    track.mean[j] *= math.exp((scene.time - time) / p.coast_damping)
            predict(p, track, time - scene.time)
        if kept < i:
            tracks[kept] = track
        kept, people = kept + 1, people + is_person(track)
    scene.time, scene.tracks, scene.people = time, kept, people


@helper
def _is_split(one: Record, other: Record) -> bool:
    """The mark of one person whom two radars with wrong poses put in two places: each radar misses the other's."""
    first, second = one.sighting.radar, other.sighting.radar
    return first != second and one.missing[second] > 0.5 and other.missing[first] > 0.5


@helper
def _drop_duplicate(p: Record, elder: Record, younger: Record, gap: float, frames: float) -> None:
    """If two tracks within the split distance are on one person, keep the better."""
    split = _is_split(elder, younger)
    if elder.status == TENTATIVE or younger.status == TENTATIVE:
        tentative, other = (younger, elder) if younger.status == TENTATIVE else (elder, younger)
        if gap < p.same_person and other.status != HELD:
            tentative.status = ENDED
    elif not younger.apart and (split or gap < p.limb_distance):
        if younger.last_evidence_time > elder.last_evidence_time + p.pause_time:
            identity.inherit(younger, elder)
        else:
            elder.score, younger.status = max(elder.score, younger.score), ENDED
    elif elder.status == HELD or younger.status == HELD:
        if gap < p.same_person:
            (younger if younger.status == HELD else elder).score -= frames * p.overlap_evidence
    elif split or gap < 0.5 * p.same_person:
        woken = elder if elder.last_held_time > younger.last_held_time else younger
        if woken.last_component_time - woken.last_held_time < p.return_time:
            put_back(p, woken)
        else:
            (elder if elder.score < younger.score - p.return_bonus else younger).status = LOST


@helper
def _is_corroborated(p: Record, track: Record) -> bool:
    """Whether two radars have each measured a track more than once."""
    radars = 0
    for detection in track.detection:
        radars += detection > 1.5 * p.detection_rate
    return radars > 1


@helper
def _confirm(p: Record, scene: Record, tracks: np.ndarray, track: Record, time: float) -> None:
    """Confirm a tentative track if its score outweighs the odds against someone turning up just there."""
    before = identity.predecessor(p, scene, tracks, track, time) if track.id == 0 else NONE
    needed, nearest = p.confirm_score, math.inf
    for i in range(scene.tracks):
        other = tracks[i]
        if i != before and is_person(other) and other.birth_time < track.birth_time - p.same_age:
            nearest = min(nearest, length(other.mean[X] - track.mean[X], other.mean[Y] - track.mean[Y]))
    if nearest < p.apart_distance and track.id == 0 and not _is_corroborated(p, track):
        needed += p.companion_score * lingers(p, track, p.companion_travel)
    if before != NONE:
        needed -= p.return_bonus
    elif scene.people == 0:
        needed -= p.alone_bonus
    if track.score >= needed:
        if before != NONE:
            identity.inherit(track, tracks[before])
        track.status, track.score = CONFIRMED, min(track.score, p.max_score)
        scene.people += 1
        identity.name(scene, tracks, track, time)


@helper
def review(p: Record, scene: Record, tracks: np.ndarray, time: float, frames: float) -> None:
    """Drop duplicates, and confirm the tracks that have earned it."""
    for i in range(scene.tracks):
        nearest = math.inf
        for j in range(i):
            if tracks[i].status < LOST and tracks[j].status < LOST:
                gap = length(tracks[j].mean[X] - tracks[i].mean[X], tracks[j].mean[Y] - tracks[i].mean[Y])
                if gap < p.split_distance:
                    _drop_duplicate(p, tracks[j], tracks[i], gap, frames)
                if is_person(tracks[j]):
                    nearest = min(nearest, gap)
        tracks[i].apart |= nearest > p.apart_distance and tracks[i].status == CONFIRMED
    for track in tracks[: scene.tracks]:
        if track.status == TENTATIVE and track.score >= p.confirm_score - max(p.return_bonus, p.alone_bonus):
            _confirm(p, scene, tracks, track, time)
