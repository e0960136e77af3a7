"""What a radar can see: its field of view, its reach, and people who stand in the way."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.state import CONFIRMED, Record, X, Y

FULL_RANGE = 3.3  # m: beyond this a person gives fewer points
WALL_MARGIN = 0.4  # m: points and tracks farther outside the room are dropped
MIN_RANGE = 0.25  # m: nearer points are leakage between the antennas


@helper
def falloff(distance: float) -> float:
    """The points on a person at this distance, as a share of those on a near one."""
    ratio = min(1.0, FULL_RANGE / distance)
    return ratio * math.sqrt(ratio)


@helper
def outside(scene: Record, x: float, y: float) -> float:
    """How far a place lies beyond the walls; negative inside the room."""
    return max(max(scene.room[X, 0] - x, x - scene.room[X, 1]), max(scene.room[Y, 0] - y, y - scene.room[Y, 1]))


@helper
def to_edge(radar: Record, x: float, y: float, z: float) -> float:
    """The angle by which a place lies inside a radar's field of view; negative outside."""
    dx, dy, dz = x - radar.position[0], y - radar.position[1], z - radar.position[2]
    right = dx * radar.right[0] + dy * radar.right[1] + dz * radar.right[2]
    forward = dx * radar.boresight[0] + dy * radar.boresight[1] + dz * radar.boresight[2]
    return radar.half_fov - abs(math.atan2(right, forward))


@helper
def in_view(radar: Record, track: Record) -> float:
    """1 well inside the field of view and the radar's reach, falling to 0 at their edges."""
    distance = length(track.mean[X] - radar.position[0], track.mean[Y] - radar.position[1])
    in_reach = min((distance - 2.0 * MIN_RANGE) / 0.3, 1.0 - (distance - radar.reach) / 2.0)
    return clip(min(in_reach, to_edge(radar, track.mean[X], track.mean[Y], track.z) / 0.15), 0.0, 1.0)


@helper
def visible(scene: Record, tracks: np.ndarray, index: int, radar: Record) -> float:
    """The probability that a radar has a clear view of a track."""
    chance = in_view(radar, tracks[index])
    if chance == 0.0:
        return 0.0
    dx, dy = tracks[index].mean[X] - radar.position[0], tracks[index].mean[Y] - radar.position[1]
    distance = length(dx, dy)
    for i in range(scene.tracks):
        if i != index and tracks[i].status == CONFIRMED:
            ox, oy = tracks[i].mean[X] - radar.position[0], tracks[i].mean[Y] - radar.position[1]
            if 0.0 < (ox * dx + oy * dy) / distance < distance - 0.15:
                beside = abs(ox * dy - oy * dx) / distance  # of the other person from the line of sight
                chance *= clip((beside - 0.15) / 0.25, 0.1, 1.0)
    return chance
