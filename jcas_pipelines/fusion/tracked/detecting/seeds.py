"""Where a frame's components start: at the predicted tracks, then at the peaks of the points that those leave."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.filtering.motion import WALKING_SPEED, gait, position_row, project, velocity_row
from jcas_pipelines.fusion.tracked.state import CONFIRMED, CROSS, DOPPLER, MAX_CANDIDATES, RANGE, VX, VY, Record
from jcas_pipelines.fusion.tracked.visibility import MIN_RANGE, falloff, outside, to_edge, visible

ANGLE_NOISE = 0.02  # rad, of one point
PROBES = 96  # at most so many points are tried as a peak
BODY_RADIUS = 0.25  # m
BEYOND_VIEW = 0.25  # rad: points farther outside the field of view are failed angle estimates
CLEARANCE = 0.4  # m: no candidate starts this near another component


@helper
def _seed(component: Record, sensor: Record, radar: Record, x: float, y: float, walking: float) -> None:
    """Start a component at a place, with the shape and the points of a person there."""
    dx, dy = x - radar.position[0], y - radar.position[1]
    distance = max(length(dx, dy), 1e-3)
    component.x, component.y, component.range = x, y, distance
    component.ux, component.uy = dx / distance, dy / distance
    component.bearing, component.gait = math.atan2(dy, dx), walking
    component.expected = sensor.walking * falloff(distance) * (walking + (1.0 - walking) * max(sensor.standing, 0.1))
    component.spread[RANGE] = sensor.spread[RANGE]
    component.spread[CROSS] = sensor.spread[CROSS] + (ANGLE_NOISE * distance) ** 2
    component.spread[DOPPLER] = walking * sensor.spread[DOPPLER] + (1.0 - walking) * sensor.standing_spread
    component.count = component.furniture = 0.0


@helper
def from_tracks(
    components: np.ndarray, scene: Record, tracks: np.ndarray, sensor: Record, radar: Record, time: float
) -> int:
    """One component for each confirmed track, where its near surface should be at ``time``. Returns how many."""
    count, ahead = 0, clip(time - scene.time, -1.0, 1.0)
    for i in range(scene.tracks):
        track, component = tracks[i], components[count]
        if track.status != CONFIRMED:
            continue
        x, y = project(track, position_row(1.0, 0.0, ahead))[0], project(track, position_row(0.0, 1.0, ahead))[0]
        dx, dy = x - radar.position[0], y - radar.position[1]
        distance = length(dx, dy)
        if distance < MIN_RANGE + scene.surface_m:
            continue
        ux, uy = dx / distance, dy / distance
        _seed(component, sensor, radar, x - scene.surface_m * ux, y - scene.surface_m * uy, gait(track))
        speed, speed_variance = project(track, velocity_row(ux, uy, ahead))
        component.doppler = speed * distance / length(distance, track.z - radar.position[2])
        component.doubt[RANGE] = min(project(track, position_row(ux, uy, ahead))[1], 0.04) + sensor.jitter[RANGE]
        component.doubt[CROSS] = min(project(track, position_row(-uy, ux, ahead))[1], 0.04) + sensor.jitter[CROSS]
        component.doubt[DOPPLER] = 4.0 * speed_variance + sensor.jitter[DOPPLER]  # wide enough for a sudden turn
        component.id, component.age = track.id, time - track.named
        component.vx, component.vy = track.mean[VX], track.mean[VY]
        component.shared = time - track.shared < 0.3
        component.visible = visible(scene, tracks, i, radar)
        count += 1
    return count


@helper
def _around(points: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The number of free moving points within a body's radius of a place, and their centroid."""
    count = dx = dy = 0.0
    for point in points:
        if (point.x - x) ** 2 + (point.y - y) ** 2 < BODY_RADIUS**2 and point.doppler != 0.0:
            count += point.free
            dx += point.free * (point.x - x)
            dy += point.free * (point.y - y)
    return count, x + dx / (count + 1e-9), y + dy / (count + 1e-9)


@helper
def _is_clear(components: np.ndarray, sensor: Record, x: float, y: float) -> bool:
    """Whether a place is beside all components. A person whose points are wide or restless takes more room."""
    width = max(CLEARANCE, 2.5 * math.sqrt(sensor.spread[CROSS] + 2.0 * sensor.jitter[CROSS]))
    for other in components:
        along = (x - other.x) * other.ux + (y - other.y) * other.uy - other.offset[RANGE]
        across = (y - other.y) * other.ux - (x - other.x) * other.uy - other.offset[CROSS]
        if other.count > 0.5 and (along / CLEARANCE) ** 2 + (across / width) ** 2 < 1.0:
            return False
    return True


@helper
def from_peaks(
    components: np.ndarray, first: int, points: np.ndarray, scene: Record, sensor: Record, radar: Record
) -> int:
    """Append candidates after the ``first`` components, the densest first. Returns how many components there are."""
    free = 0
    for point in points:
        point.peak = 1.0 if point.free > 0.5 and point.doppler != 0.0 else 0.0
        free += int(point.peak)
    stride, seen = 1 + free // PROBES, 0
    for point in points:
        if point.peak:
            point.peak = _around(points, point.x, point.y)[0] if seen % stride == 0 else 0.0
            seen += 1
    count = first
    while free and count < first + MAX_CANDIDATES:
        best = points[0]
        for point in points:
            if point.peak > best.peak:
                best = point
        if best.peak < max(0.5, 0.02 * sensor.walking):
            break
        _, x, y = _around(points, best.x, best.y)
        found, x, y = _around(points, x, y)
        best.peak = 0.0
        for point in points:
            if (point.x - x) ** 2 + (point.y - y) ** 2 < CLEARANCE**2:
                point.peak = 0.0
        plausible = outside(scene, x, y) < 0.1 and to_edge(radar, x, y, best.z) > -BEYOND_VIEW
        if not plausible or not _is_clear(components[:count], sensor, x, y):
            continue
        component = components[count]
        _seed(component, sensor, radar, x, y, 1.0)
        component.doppler = 0.0 if math.isnan(best.doppler) else best.doppler
        component.doubt[RANGE], component.doubt[CROSS], component.doubt[DOPPLER] = 0.002, 0.002, 0.2
        component.offset[RANGE] = component.offset[CROSS] = component.offset[DOPPLER] = 0.0
        component.id, component.age, component.visible, component.count = 0, 0.0, 1.0, found
        count += 1
    return count


@helper
def expect_of_candidate(component: Record, sensor: Record) -> None:
    """Expect of a fitted candidate the fewest points that a person with its Doppler would give."""
    walking = min(1.0, abs(component.doppler + component.offset[DOPPLER]) / WALKING_SPEED)
    component.expected *= walking + (1.0 - walking) * max(sensor.standing, 0.25)
