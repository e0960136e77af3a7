"""Where a frame's components start: at the predicted tracks, then at the peaks of the points that those leave."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper
from jcas_pipelines.fusion.tracked.detecting.learning import surface
from jcas_pipelines.fusion.tracked.filtering.motion import gait, place, position_row, project, velocity_row
from jcas_pipelines.fusion.tracked.filtering.registration import displacement
from jcas_pipelines.fusion.tracked.geometry import falloff, in_view, is_person, outside, sight, to_edge, unblocked
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, HELD, MAX_CANDIDATES, NONE, RANGE, Record

PEAK_TRIALS = 96  # at most so many points are tried as a peak


@helper
def _seed(p: Record, component: Record, sensor: Record, radar: Record, at: tuple, walking: float) -> None:
    """Start a component at a place (x, y, z), with the shape and the points of a person there."""
    component.x, component.y, component.gait = at[0], at[1], walking
    component.ux, component.uy, component.range, component.slant = sight(radar, at[0], at[1], at[2])
    share = walking + (1.0 - walking) * p.standing_share
    component.expected = sensor.walking * falloff(p, component.slant) * share
    wide, level = (
        sensor.spread[CROSS] + (p.angle_noise * component.slant) ** 2,
        (component.range / component.slant) ** 2,
    )
    component.spread[RANGE] = level * sensor.spread[RANGE] + (1.0 - level) * wide  # from above, a body is round
    component.spread[CROSS] = wide
    component.spread[DOPPLER] = walking * sensor.spread[DOPPLER] + (1.0 - walking) * sensor.standing_spread
    component.count = component.offset[RANGE] = component.offset[CROSS] = component.offset[DOPPLER] = 0.0


@helper
def from_tracks(
    p: Record,
    components: np.ndarray,
    first: int,
    status: int,
    scene: Record,
    tracks: np.ndarray,
    sensor: Record,
    radar: Record,
) -> int:
    """Append a component where this radar should see each track of a ``status``. Returns how many there then are."""
    count, ahead = first, clip(sensor.time - scene.time, -1.0, 1.0)
    for i in range(scene.tracks):
        track, component = tracks[i], components[count]
        if track.status != status:
            continue
        x, y = place(track, ahead)
        ux, uy, distance, slant = sight(radar, x, y, track.z)
        if not p.min_range < slant < 2.0 * (radar.reach + p.reach_edge):
            continue
        dx, dy = displacement(radar, x, y)
        level = distance / slant
        nearer = min(surface(p, sensor) * level, 0.5 * distance)
        _seed(p, component, sensor, radar, (x + dx - nearer * ux, y + dy - nearer * uy, track.z), gait(p, track))
        speed, speed_variance = project(track, velocity_row(ux, uy, ahead))
        component.doppler, most = speed * level, p.max_seed_error**2
        variance = component.seed_variance
        variance[RANGE] = min(project(track, position_row(ux, uy, ahead))[1], most) + sensor.jitter[RANGE]
        variance[CROSS] = min(project(track, position_row(-uy, ux, ahead))[1], most) + sensor.jitter[CROSS]
        variance[DOPPLER] = p.turn_factor * speed_variance + sensor.jitter[DOPPLER]
        component.track, component.id, component.age = i, track.id * is_person(track), sensor.time - track.id_time
        component.settled = status != HELD or track.rest > p.pause_time
        component.visible = in_view(p, radar, x, y, track.z) * unblocked(p, scene, tracks, i, radar)
        count += 1
    return count


@helper
def _novel(point: Record) -> float:
    """The share of a point that is neither taken nor furniture."""
    return point.free * (1.0 - point.furniture)


@helper
def _around(p: Record, points: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The number of novel points within a body's radius of a place, and their centroid."""
    count = dx = dy = 0.0
    for point in points:
        if (point.x - x) ** 2 + (point.y - y) ** 2 < p.body_radius**2:
            share = _novel(point)
            count, dx, dy = count + share, dx + share * (point.x - x), dy + share * (point.y - y)
    return count, x + dx / (count + 1e-9), y + dy / (count + 1e-9)


@helper
def _is_clear(p: Record, components: np.ndarray, sensor: Record, x: float, y: float) -> bool:
    """Whether a place is beside all components. A person whose points are wide or restless takes more room."""
    width = max(p.clearance, 2.5 * math.sqrt(sensor.spread[CROSS] + 2.0 * sensor.jitter[CROSS]))
    for other in components:
        along = (x - other.x) * other.ux + (y - other.y) * other.uy - other.offset[RANGE]
        across = (y - other.y) * other.ux - (x - other.x) * other.uy - other.offset[CROSS]
        if other.count > p.min_points and (along / p.clearance) ** 2 + (across / width) ** 2 < 1.0:
            return False
    return True


@helper
def from_peaks(
    p: Record, components: np.ndarray, first: int, points: np.ndarray, scene: Record, sensor: Record, radar: Record
) -> int:
    """Append candidates after the ``first`` components, the densest first. Returns how many there then are."""
    free = 0
    for point in points:
        point.peak = 1.0 if _novel(point) > 0.5 else 0.0
        free += int(point.peak)
    stride, seen = 1 + free // PEAK_TRIALS, 0
    for point in points:
        if point.peak:
            point.peak = _around(p, points, point.x, point.y)[0] if seen % stride == 0 else 0.0
            seen += 1
    count = first
    while free and count < first + MAX_CANDIDATES:
        best = points[0]
        for point in points:
            if point.peak > best.peak:
                best = point
        if best.peak < 0.5:
            break
        _, x, y = _around(p, points, best.x, best.y)
        found, x, y = _around(p, points, x, y)
        best.peak = 0.0
        for point in points:
            if (point.x - x) ** 2 + (point.y - y) ** 2 < p.clearance**2:
                point.peak = 0.0
        plausible = outside(scene, x, y) < p.candidate_margin and to_edge(radar, x, y, best.z) > -p.beyond_view
        if not plausible or not _is_clear(p, components[:count], sensor, x, y):
            continue
        component = components[count]
        _seed(p, component, sensor, radar, (x, y, best.z), 1.0)
        component.doppler = 0.0 if math.isnan(best.doppler) else best.doppler
        for axis in range(3):
            component.seed_variance[axis] = sensor.jitter[axis] if axis != DOPPLER else 3.0 * sensor.spread[axis]
        component.track, component.id, component.age, component.visible, component.count = NONE, 0, 0.0, 1.0, found
        count += 1
    return count
