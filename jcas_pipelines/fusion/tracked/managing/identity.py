"""Track ids, and how nodes come to use the same ones.

A new person gets the highest id heard so far plus one, so nodes that hear the same messages choose alike. Where
they differ, a track follows one source: of the radars that report it, that with the oldest id, then the lowest rank.
"""

import math

import numpy as np

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.tracked.compiled import helper, length
from jcas_pipelines.fusion.tracked.geometry import by_wall, is_person
from jcas_pipelines.fusion.tracked.managing.holding import has_stopped
from jcas_pipelines.fusion.tracked.messages import MAX_AGE
from jcas_pipelines.fusion.tracked.state import ENDED, HELD, LOST, NONE, TENTATIVE, Record, X, Y
from jcas_pipelines.fusion.tracked.wire import Measurement

MAX_ID = 65_535  # then ids start again at 1


@helper
def _holder(scene: Record, tracks: np.ndarray, wanted: int) -> int:
    """The track that has an id, or NONE."""
    for i in range(scene.tracks):
        if tracks[i].id == wanted and tracks[i].status != ENDED:
            return i
    return NONE


@helper
def predecessor(p: Record, scene: Record, tracks: np.ndarray, track: Record, time: float) -> int:
    """The track whose person a tentative track continues, or NONE: one that fell silent nearby as this one began."""
    nearest, least = NONE, 1.0
    for i in range(scene.tracks):
        other, last = tracks[i], tracks[i].last_state
        silence = track.birth_time - other.last_evidence_time
        if other.id == 0 or other.status == TENTATIVE or other.status == ENDED:
            continue
        if silence < -p.handover_time and time - other.last_evidence_time < p.handover_time:
            continue
        gap = length(last[X] - track.origin[X], last[Y] - track.origin[Y])
        gap = min(gap, length(other.mean[X] - track.mean[X], other.mean[Y] - track.mean[Y]))
        stopped = has_stopped(p, other) and other.credit >= 1.0
        rested = stopped and (other.rest > p.rest_time or silence > p.remember_time)  # or only faded, passing sideways
        entered = other.status == HELD and by_wall(p, scene, track.origin[X], track.origin[Y])
        reach = p.rest_reach if rested or entered else min(p.walk_reach + p.reach_speed * abs(silence), p.max_reach)
        calm, unsettled = time - other.last_evidence_time, other.rest < p.rest_time and other.credit >= 1.0
        jumped = unsettled and other.clearest_view > p.clear_view and abs(silence) < p.handover_time
        if jumped:  # one vanishes in clear view just as the other turns up: the recording has a cut
            reach = p.jump_reach
        if gap / reach < least and calm > p.pause_time * (0.5 if jumped else 1.0):
            nearest, least = i, gap / reach
    return nearest


@helper
def inherit(track: Record, other: Record) -> None:
    """Let a track take the place of another."""
    track.id, track.id_time, track.apart, other.status = other.id, other.id_time, other.apart, ENDED
    track.credit, track.travel = max(track.credit, other.credit), max(track.travel, other.travel)


@helper
def name(scene: Record, tracks: np.ndarray, track: Record, time: float) -> None:
    """Give a track a new id, unless it has one."""
    while track.id == 0:
        scene.highest_id = scene.highest_id % MAX_ID + 1
        if _holder(scene, tracks, scene.highest_id) == NONE:
            track.id, track.id_time = scene.highest_id, time


@helper
def hear(
    p: Record, scene: Record, tracks: np.ndarray, track: Record, seen: Measurement, rank: int, time: float
) -> None:
    """Take in the id that the radar of this rank has for a track."""
    if scene.highest_id == 0 or 0 < (seen.id - scene.highest_id) % MAX_ID < MAX_ID // 2:
        scene.highest_id = seen.id
    older = seen.age - min(time - track.id_time, MAX_AGE) if track.id else math.inf
    if time - track.id_source_time > p.source_silence:
        track.id_source = SERVER
    if older < -p.same_age or (older <= p.same_age and rank > track.id_source):
        return
    track.id_source, track.id_source_time = rank, time
    track.dissent = 0 if seen.id == track.id else track.dissent + 1
    if seen.id == track.id:
        track.id_time = min(track.id_time, time - seen.age)
    elif track.id == 0 or (track.dissent >= p.dissent and not scene.keeps_ids):
        holder = _holder(scene, tracks, seen.id)
        if holder != NONE:
            other = tracks[holder]
            gap = length(other.mean[X] - track.mean[X], other.mean[Y] - track.mean[Y])
            swapped = other.dissent > 0 and track.id != 0
            if gap > p.max_reach and other.status != LOST and not (swapped and other.id_source == rank):
                return  # radars that do not hear each other have given one id to two people
            if not is_person(other) or time - other.last_measurement_time > p.source_silence:
                other.status = ENDED
            elif swapped:  # two people have each other's ids
                other.id, other.id_time, other.dissent = track.id, track.id_time, 0
            else:
                return
        track.id, track.id_time, track.dissent = seen.id, time - seen.age, 0
