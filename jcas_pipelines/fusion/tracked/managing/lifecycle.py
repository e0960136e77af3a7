"""How a track begins, is confirmed, is lost and ends."""

import math

import numpy as np

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.tracked.compiled import helper, kernel, length
from jcas_pipelines.fusion.tracked.filtering.motion import gait, predict
from jcas_pipelines.fusion.tracked.managing.identity import name
from jcas_pipelines.fusion.tracked.state import AX, AY, CONFIRMED, ENDED, LOST, TENTATIVE, VX, Record, X, Y
from jcas_pipelines.fusion.tracked.visibility import WALL_MARGIN, outside
from jcas_pipelines.fusion.tracked.wire import Measurement

# Scores are log odds. A confirmed track is reported while its score is positive.
CONFIRM_SCORE = 9.0
MAX_SCORE = 12.0
DROP_SCORE = -2.0  # of a tentative track
LOSE_SCORE = -8.0  # of a confirmed one

TENTATIVE_S = 0.6  # how long a tentative track waits for its next component
REMEMBER_S = 5.0  # how long a lost person can get their id back
SAME_PERSON = 0.28  # m: two people are never this close
LIMB = 0.33  # m: nor is someone this close who has never been seen apart
SPLIT = 0.7  # m: how far apart two radars may put one person
BLIND_FRAMES = 3.0  # after so many misses in a row, something may well be in that radar's way
PAUSE_S = 0.3  # a slow track that is not measured for this long is taken to stand still


@helper
def start(scene: Record, tracks: np.ndarray, seen: Measurement, sender: int, time: float) -> int:
    """Start a tentative track, as yet unmeasured, at a component. Returns its index, or -1 if it has no place."""
    if scene.tracks == len(tracks):
        return -1
    for other in tracks[: scene.tracks]:
        if other.status < LOST and length(other.mean[X] - seen.x, other.mean[Y] - seen.y) < SAME_PERSON:
            return -1
    track = tracks[scene.tracks]
    for i in range(6):
        track.mean[i] = 0.0
        for j in range(6):
            track.covariance[i, j] = 0.0
        track.covariance[i, i] = 0.25 if i < VX else 0.6 if i < AX else scene.manoeuvre**2
    for i in range(SERVER):
        track.unseen[i] = 0.0
    track.mean[X] = track.origin[X] = track.last_place[X] = seen.x
    track.mean[Y] = track.origin[Y] = track.last_place[Y] = seen.y
    track.z, track.agility, track.status, track.score = seen.z, 1.0, TENTATIVE, 0.0
    track.born = track.watched = track.measured = track.stirred = track.named = time
    track.id = track.dissent = track.blind = 0
    track.proof, track.apart, track.lag[X], track.lag[Y] = 0.0, False, 0.0, 0.0
    track.namer, track.namer_heard, track.last_radar, track.shared = SERVER, -math.inf, sender, -math.inf
    scene.tracks += 1
    return scene.tracks - 1


@helper
def _is_paused(scene: Record, track: Record, time: float) -> bool:
    """Many radars give no point on a person who stands quite still."""
    return track.status == CONFIRMED and time - track.measured > max(PAUSE_S, 2.5 * scene.period) and gait(track) < 0.5


@helper
def _retire(scene: Record, track: Record, time: float) -> None:
    silence = time - track.measured
    if track.status == TENTATIVE and (track.score < DROP_SCORE or silence > max(TENTATIVE_S, 2.5 * scene.period)):
        track.status = ENDED
    if track.status == CONFIRMED and (
        track.score < LOSE_SCORE
        or time - (track.watched if _is_paused(scene, track, time) else track.measured) > scene.coast_s
        or time - track.stirred > scene.still_s
        or outside(scene, track.mean[X], track.mean[Y]) > WALL_MARGIN
    ):
        track.status = LOST
    if track.status == LOST and silence > (REMEMBER_S if gait(track) > 0.0 else max(REMEMBER_S, scene.still_s)):
        track.status = ENDED


@kernel
def advance(scenes: np.ndarray, tracks: np.ndarray, time: float) -> None:
    """Bring the tracks forward to ``time``, and clear away those that have ended."""
    scene, kept = scenes[0], 0
    time = max(time, scene.time)
    for i in range(scene.tracks):
        track = tracks[i]
        _retire(scene, track, time)
        if track.status == ENDED:
            continue
        if time - track.measured > max(0.12, 1.2 * scene.period) and gait(track) < 0.5:
            track.mean[AX] = track.mean[AY] = 0.0  # someone who brakes and falls silent has stopped, not turned back
        if _is_paused(scene, track, time):
            for j in range(VX, 6):
                track.mean[j] = 0.0
        elif track.status != LOST and time > scene.time:
            predict(track, time - scene.time, scene)
        if kept < i:
            tracks[kept] = track
        kept += 1
    scene.time, scene.tracks = time, kept


@helper
def _each_missed_by_the_others_radar(one: Record, other: Record) -> bool:
    """The mark of one person whom two radars with wrong poses put in two places."""
    return one.unseen[other.last_radar] >= BLIND_FRAMES and other.unseen[one.last_radar] >= BLIND_FRAMES


@helper
def _drop_duplicate(elder: Record, younger: Record, gap: float) -> None:
    """If two tracks are on one person, keep the better."""
    split = gap < SPLIT and _each_missed_by_the_others_radar(elder, younger)
    if elder.status == TENTATIVE or younger.status == TENTATIVE:
        if split or gap < SAME_PERSON:
            (younger if younger.status == TENTATIVE else elder).status = ENDED
    elif not younger.apart and (split or gap < LIMB):
        elder.score, younger.status = max(elder.score, younger.score), ENDED
    elif split or gap < 0.5 * SAME_PERSON:
        (elder if elder.score < younger.score - 3.0 else younger).status = LOST


@helper
def review(scene: Record, tracks: np.ndarray, time: float) -> None:
    """Drop duplicates, and confirm the tracks that have earned it."""
    for i in range(scene.tracks):
        nearest = math.inf
        for j in range(i):
            if tracks[i].status < LOST and tracks[j].status < LOST:
                gap = length(tracks[j].mean[X] - tracks[i].mean[X], tracks[j].mean[Y] - tracks[i].mean[Y])
                _drop_duplicate(tracks[j], tracks[i], gap)
                nearest = min(nearest, gap)
        tracks[i].apart |= nearest > 1.2 and tracks[i].status == CONFIRMED
    for track in tracks[: scene.tracks]:
        track.score = min(track.score, MAX_SCORE)
        if track.status == TENTATIVE and track.score >= CONFIRM_SCORE and track.proof >= CONFIRM_SCORE - 1.0:
            track.status = CONFIRMED
            if track.id == 0:
                name(scene, tracks, track, time)
