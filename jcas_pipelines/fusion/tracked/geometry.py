"""What a radar can see: its field of view, its reach, the walls, and people who stand in the way."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.state import CONFIRMED, HELD, Record, X, Y


@helper
def is_person(track: Record) -> bool:
    """Whether a track has been confirmed and not lost."""
    return track.status == CONFIRMED or track.status == HELD


@helper
def falloff(p: Record, distance: float) -> float:
    """The points on a person at this distance, as a share of those on a near one."""
    ratio = min(1.0, p.full_range / distance)
    return ratio * math.sqrt(ratio)


@helper
def outside(scene: Record, x: float, y: float) -> float:
    """How far a place lies beyond the walls; negative inside the room, and minus infinity without one."""
    return max(max(scene.room[X, 0] - x, x - scene.room[X, 1]), max(scene.room[Y, 0] - y, y - scene.room[Y, 1]))


@helper
def by_wall(p: Record, scene: Record, x: float, y: float) -> bool:
    """Whether a place is within a step of a wall, in which any door must be."""
    return outside(scene, x, y) > -p.exit_distance


@helper
def sight(radar: Record, x: float, y: float, z: float) -> tuple[float, float, float, float]:
    """The unit vector on the floor from a radar to a place, the distance on the floor, and that through the air."""
    dx, dy = x - radar.position[0] + 1e-9, y - radar.position[1]
    distance = length(dx, dy) + 1e-12
    return dx / distance, dy / distance, distance, length(distance, z - radar.position[2])


@helper
def to_edge(radar: Record, x: float, y: float, z: float) -> float:
    """The angle by which a place lies inside a radar's field of view, sideways or up and down; negative outside."""
    dx, dy, dz, axes = x - radar.position[0], y - radar.position[1], z - radar.position[2], radar.axes
    right = dx * axes[0, 0] + dy * axes[0, 1] + dz * axes[0, 2]
    ahead = dx * axes[1, 0] + dy * axes[1, 1] + dz * axes[1, 2]
    up = dx * axes[2, 0] + dy * axes[2, 1] + dz * axes[2, 2]
    return radar.half_fov - max(abs(math.atan2(right, ahead)), abs(math.atan2(up, length(right, ahead))))


@helper
def in_view(p: Record, radar: Record, x: float, y: float, z: float) -> float:
    """1 well inside the field of view and the radar's reach, falling to 0 at their edges."""
    slant = sight(radar, x, y, z)[3]
    in_reach = min(slant / p.min_range - 1.5, 1.0 - (slant - radar.reach) / p.reach_edge)
    return clip(min(in_reach, to_edge(radar, x, y, z) / p.view_edge), 0.0, 1.0) if in_reach > 0.0 else 0.0


@helper
def unblocked(p: Record, scene: Record, tracks: np.ndarray, index: int, radar: Record) -> float:
    """The probability that nobody stands between a radar and a track."""
    ux, uy, distance, _ = sight(radar, tracks[index].mean[X], tracks[index].mean[Y], 0.0)
    chance, drop = 1.0, (radar.position[2] - p.body_height) / distance
    for i in range(scene.tracks):
        if i != index and is_person(tracks[i]):
            dx, dy = tracks[i].mean[X] - radar.position[0], tracks[i].mean[Y] - radar.position[1]
            along, beside = dx * ux + dy * uy, abs(dx * uy - dy * ux)
            if 0.0 < along < distance - 0.5 * p.range_cell and radar.position[2] - drop * along < p.head_height:
                chance *= clip(beside / p.body_radius - 0.6, p.hidden_share, 1.0)
    return chance
