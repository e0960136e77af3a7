"""Someone who keeps still gives no points, and people do not vanish in the middle of a room. So their track is held."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, length
from jcas_pipelines.fusion.tracked.filtering.motion import reset
from jcas_pipelines.fusion.tracked.geometry import by_wall, in_view, sight, to_edge
from jcas_pipelines.fusion.tracked.state import CONFIRMED, HELD, LOST, VX, VY, Record, X, Y


@helper
def has_stopped(p: Record, track: Record) -> bool:
    """Whether a track was slow when it was last measured. One stray Doppler does not make it fast."""
    return min(track.pace, length(track.last_state[VX], track.last_state[VY])) < p.stop_speed


@helper
def _is_leaving(p: Record, scene: Record, radars: np.ndarray, track: Record, x: float, y: float) -> bool:
    """Whether a step from a place leads through a wall, or out of every radar's view.

    Someone who has surely been seen to settle there is not leaving. Of a door that swings, one cannot be so sure.
    """
    sure, watched = track.credit >= 1.0, False
    for radar in radars:
        if scene.time - radar.latest < p.coast_s and in_view(p, radar, x, y, track.z) > 0.5:
            watched |= sure or to_edge(radar, x, y, track.z) * sight(radar, x, y, track.z)[3] > p.exit_distance
    return (not watched or by_wall(p, scene, x, y)) and not (sure and track.rest > p.rest_time)


@helper
def _could_hide(p: Record, scene: Record, radars: np.ndarray, track: Record) -> bool:
    """Whether a walker who vanished in clear view can only have stopped short.

    Without a room they may have gone through any wall, and a radar that keeps static clutter would still see them.
    """
    hidden = scene.room[X, 0] > -math.inf and track.credit >= 1.0 and track.clearest_view > p.clear_view
    for radar in radars:
        hidden &= not (radar.keeps_static and in_view(p, radar, track.mean[X], track.mean[Y], track.z) > 0.5)
    return hidden


@helper
def _is_replaced(p: Record, scene: Record, tracks: np.ndarray, track: Record) -> bool:
    """Whether someone turned up near a track in mid-room just before it fell silent: it had slipped off them."""
    for other in tracks[: scene.tracks]:
        recent = max(track.birth_time + p.same_age, track.last_evidence_time - p.slip_time) < other.birth_time
        gap = length(other.origin[X] - track.last_state[X], other.origin[Y] - track.last_state[Y])
        entered = by_wall(p, scene, other.origin[X], other.origin[Y])
        if other.status == CONFIRMED and recent and gap < p.max_reach and not entered:
            return True
    return False


@helper
def hold(p: Record, scene: Record, tracks: np.ndarray, radars: np.ndarray, track: Record) -> None:
    """Hold a silent track where it came to rest, unless it has walked away."""
    if track.rest < p.pause_time and _is_replaced(p, scene, tracks, track):
        track.status = LOST
        return
    last, stopped = track.last_state, has_stopped(p, track)
    ahead = p.stopping_time * (0.5 if stopped else 1.0)
    x, y = last[X] + ahead * last[VX], last[Y] + ahead * last[VY]
    leaving = _is_leaving(p, scene, radars, track, x, y)
    if stopped or (not leaving and _could_hide(p, scene, radars, track)):
        track.status, track.at_exit = HELD, leaving
        if scene.time - track.last_held_time > p.return_time or track.rest > p.rest_time:
            track.held_place[X], track.held_place[Y] = x, y
        absence = 0.0
        for i in range(len(radars)):
            absence += track.absence[i]
        track.score = max(track.score, track.credit * p.max_score - absence)  # it was missed as a walker, wrongly
        reset(p, track, x, y, p.held_error * (1.0 if stopped else 2.0), p.waking_speed)


@helper
def put_back(p: Record, track: Record) -> None:
    """Hold a track again where it was before a passer-by's points drew it away."""
    reset(p, track, track.held_place[X], track.held_place[Y], p.held_error, p.waking_speed)
    track.status, track.pace, track.rest = HELD, 0.0, p.rest_time
    for i in range(4):
        track.last_state[i] = track.mean[i]


@helper
def hold_time(p: Record, scene: Record, track: Record) -> float:
    """How long a track is held after its last evidence. The surer it is, the longer."""
    doubted = track.credit * min(track.quality / p.sure_quality, 1.0) ** 2
    earned = p.still_s * (track.credit**p.lone_exponent if scene.people == 1 else doubted**p.company_exponent)
    return p.coast_s if track.at_exit else max(earned, p.coast_s)
