"""Track ids, and how nodes come to use the same ones.

A new person gets the highest id heard so far plus one, so nodes that hear the same messages choose alike. Where
they differ, a track follows its namer: of the radars that report it, the one with the oldest id, then the lowest rank.
"""

import math

import numpy as np

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.tracked.compiled import helper, length
from jcas_pipelines.fusion.tracked.state import CONFIRMED, ENDED, LOST, Record, X, Y
from jcas_pipelines.fusion.tracked.wire import Measurement

MAX_ID = 65_535  # then ids start again at 1
FADING_SCORE = 3.0  # a confirmed track below this has probably slipped off its person
SAME_AGE_S = 2.0
NAMER_SILENT_S = 1.0
DISSENT = 3  # reports in a row before an id is changed


@helper
def _holder(scene: Record, tracks: np.ndarray, wanted: int) -> int:
    """The track that has an id, or -1."""
    for i in range(scene.tracks):
        if tracks[i].id == wanted and tracks[i].status != ENDED:
            return i
    return -1


@helper
def name(scene: Record, tracks: np.ndarray, track: Record, time: float) -> None:
    """Give a newly confirmed track the id of a person who was lost nearby, or else a new one."""
    nearest, least = -1, 1.0
    for i in range(scene.tracks):
        other = tracks[i]
        if other.id != 0 and (other.status == LOST or (other.status == CONFIRMED and other.score < FADING_SCORE)):
            gap = length(other.last_place[X] - track.origin[X], other.last_place[Y] - track.origin[Y])
            share = gap / min(1.2 + abs(track.born - other.stirred), 2.0)  # of how far they could have gone
            if share < least:
                nearest, least = i, share
    if nearest >= 0:
        track.id, track.named = tracks[nearest].id, tracks[nearest].named
        tracks[nearest].status = ENDED
        return
    while track.id == 0:
        scene.highest_id = scene.highest_id % MAX_ID + 1
        if _holder(scene, tracks, scene.highest_id) < 0:
            track.id, track.named = scene.highest_id, time


@helper
def hear(scene: Record, tracks: np.ndarray, track: Record, seen: Measurement, rank: int, time: float) -> None:
    """Take in the id that the radar of this rank has for a track."""
    if scene.highest_id == 0 or 0 < (seen.id - scene.highest_id) % MAX_ID < MAX_ID // 2:
        scene.highest_id = seen.id
    older = seen.age - min(time - track.named, 255.0) if track.id else math.inf
    if time - track.namer_heard > NAMER_SILENT_S:
        track.namer = SERVER
    if older < -SAME_AGE_S or (older <= SAME_AGE_S and rank > track.namer):
        return
    track.namer, track.namer_heard = rank, time
    track.dissent = 0 if seen.id == track.id else track.dissent + 1
    if seen.id == track.id:
        track.named = min(track.named, time - seen.age)
    elif track.id == 0 or track.dissent >= DISSENT:
        holder = _holder(scene, tracks, seen.id)
        if holder >= 0:
            other = tracks[holder]
            if other.status != CONFIRMED:
                other.status = ENDED
            elif other.dissent > 0 and track.id:  # two people have each other's ids
                other.id, other.named, other.dissent = track.id, track.named, 0
            else:
                return
        track.id, track.named, track.dissent = seen.id, time - seen.age, 0
