"""A frame's points, made ready for the fit: which are usable, and how much clutter to expect at each."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper
from jcas_pipelines.fusion.tracked.detecting import clutter as furniture
from jcas_pipelines.fusion.tracked.state import DEPTH, YAW, Record, X, Y
from jcas_pipelines.fusion.tracked.visibility import MIN_RANGE, WALL_MARGIN, outside

POINT = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),
        ("slant", "f8"),  # distance from the radar
        ("doppler", "f8"),  # NaN when unknown
        ("snr", "f8"),
        ("clutter", "f8"),  # the density of noise and furniture here, in points a square metre and m/s
        ("free", "f8"),  # the share of the point that no component has taken
        ("peak", "f8"),  # the free points around it, while candidates are sought
    ],
    align=True,
)

MAX_RANGE = 65.0  # m: what a message can hold
MAX_DOPPLER = 30.0  # m/s: the same
ANY_DOPPLER = 0.25  # density, per m/s, of a Doppler that has nothing to do with a person's
ZERO_BIN = 0.15  # m/s: the width of the Doppler bin that holds the furniture
SIDELOBE_POINTS = 512  # the search for sidelobes compares all pairs, so it skips frames larger than a board sends


@helper
def _same_cell(one: Record, other: Record) -> bool:
    """Whether two points are one echo: in one range bin, and at the same angles or as strong at nearly the same."""
    if abs(one.slant - other.slant) > 0.005:
        return False
    apart = math.sqrt((one.x - other.x) ** 2 + (one.y - other.y) ** 2 + (one.z - other.z) ** 2) / one.slant
    return apart < (0.25 if abs(one.snr - other.snr) < 0.55 else 0.02)


@helper
def _still_sidelobes(points: np.ndarray) -> None:
    """Without peak grouping, a still object shows at Doppler 0, +d and −d at once. Set all three to 0."""
    for still in points:
        if still.doppler != 0.0:
            continue
        above = below = still
        for point in points:
            if _same_cell(still, point):
                above = point if point.doppler > 0.0 else above
                below = point if point.doppler < 0.0 else below
        if abs(above.doppler + below.doppler) < 0.01:
            above.doppler = below.doppler = 0.0


@helper
def load(points: np.ndarray, cloud: np.ndarray, scene: Record, sensor: Record, radar: Record) -> int:
    """Copy a cloud's usable points, less the learned error of the radar's pose. Returns how many there are."""
    count, fix, scale = 0, sensor.correction, sensor.doppler_scale
    # Some files fill the Doppler column with 0.
    no_doppler = scale == 1.0 and sensor.fastest == 0.0 and sensor.furniture_frames * sensor.interval > 2.0
    for i in range(0, len(cloud), sensor.stride):
        point = points[count]
        dx, dy, dz = cloud[i, 0] - radar.position[0], cloud[i, 1] - radar.position[1], cloud[i, 2] - radar.position[2]
        distance = math.sqrt(dx * dx + dy * dy)
        point.x = cloud[i, 0] - (fix[X] - fix[YAW] * dy + fix[DEPTH] * dx / distance)
        point.y = cloud[i, 1] - (fix[Y] + fix[YAW] * dx + fix[DEPTH] * dy / distance)
        point.z, point.slant, point.free = cloud[i, 2], math.sqrt(distance * distance + dz * dz), 1.0
        point.snr = cloud[i, 4]
        point.doppler = scale * cloud[i, 3] if cloud[i, 3] != 0.0 else math.nan if no_doppler else 0.0
        in_range = distance > MIN_RANGE and point.slant < MAX_RANGE
        if not in_range or abs(point.doppler) > MAX_DOPPLER or outside(scene, point.x, point.y) > WALL_MARGIN:
            continue
        if abs(point.doppler) > sensor.fastest:
            sensor.fastest = abs(point.doppler)
        count += 1
    if count <= SIDELOBE_POINTS:
        _still_sidelobes(points[:count])
    return count


@helper
def expect_clutter(points: np.ndarray, sensor: Record, mapped: np.ndarray) -> None:
    """Set each point's clutter density. The noise grows with a person's points, so a body has one size in any cloud."""
    noise = 0.1 + 0.05 * sensor.walking
    for point in points:
        if math.isnan(point.doppler):
            point.clutter = noise + furniture.density(mapped, sensor, point.x, point.y)
        elif point.doppler == 0.0:
            point.clutter = noise + furniture.density(mapped, sensor, point.x, point.y) / ZERO_BIN
        else:
            point.clutter = noise * ANY_DOPPLER


@helper
def map_leftovers(points: np.ndarray, sensor: Record, mapped: np.ndarray) -> None:
    """Enter what the tracks have left as furniture or, if it moves, as noise."""
    stray = 0.0
    for point in points:
        if abs(point.doppler) > 0.0:
            stray += point.free
        else:
            furniture.add(mapped, sensor, point.x, point.y, point.free)
    furniture.age(mapped, sensor)
    sensor.clutter += 0.05 * (stray - sensor.clutter)
