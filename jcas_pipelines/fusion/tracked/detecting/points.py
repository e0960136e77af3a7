"""A frame's points, made ready for the fit: which are usable, their weights, and the clutter to expect at each."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, logistic
from jcas_pipelines.fusion.tracked.detecting import clutter
from jcas_pipelines.fusion.tracked.geometry import sight
from jcas_pipelines.fusion.tracked.messages import MAX_DOPPLER, MAX_RANGE
from jcas_pipelines.fusion.tracked.state import MOVING, STATIC, Record

POINT = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),
        ("slant", "f8"),  # distance from the radar
        ("doppler", "f8"),  # NaN when unknown
        ("moving", "?"),  # it cannot be furniture
        ("snr", "f8"),
        ("level", "f8"),  # ln SNR, in standard deviations from the usual on people; 0 when unknown
        ("weight", "f8"),  # in a centroid's range and Doppler
        ("clutter", "f8"),  # the density of noise and furniture here, in points a square metre and m/s
        ("furniture", "f8"),  # the probability that it is furniture, before any person is thought of
        ("free", "f8"),  # the share of the point that no component has taken
        ("peak", "f8"),  # the free points around it, while candidates are sought
    ],
    align=True,
)

SIDELOBE_POINTS = 512  # the search for sidelobes compares all pairs, so it skips frames larger than a board sends


@helper
def _same_echo(p: Record, one: Record, other: Record) -> bool:
    """Whether two points are in one range bin, and at the same angles or as strong at nearly the same."""
    if abs(one.slant - other.slant) > p.same_bin:
        return False
    apart = math.sqrt((one.x - other.x) ** 2 + (one.y - other.y) ** 2 + (one.z - other.z) ** 2) / one.slant
    return apart < (p.sidelobe_angle if abs(one.snr - other.snr) < p.same_snr else p.same_angle)


@helper
def _still_sidelobes(p: Record, points: np.ndarray) -> None:
    """Without peak grouping, a still object shows at Doppler 0, +d and −d at once. Set all three to 0."""
    for still in points:
        if still.doppler != 0.0:
            continue
        above = below = still
        for point in points:
            if _same_echo(p, still, point):
                above = point if point.doppler > 0.0 else above
                below = point if point.doppler < 0.0 else below
        if abs(above.doppler + below.doppler) < 0.1 * p.zero_bin:
            above.doppler = below.doppler = 0.0
            above.moving = below.moving = still.moving


@helper
def level_of(snr: float) -> float:
    """Logs give SNR in dB, in tenths of one, or as a ratio. Its logarithm has about one shape in all of them."""
    return math.log(snr) if 0.0 < snr < math.inf else math.nan


@helper
def load(p: Record, cloud: np.ndarray, scene: Record, sensor: Record, radar: Record) -> np.ndarray:
    """A cloud's points within the radar's range, as POINT records."""
    points, count, scale = np.empty(len(cloud), POINT), 0, sensor.doppler_scale
    for i in range(len(cloud)):
        sensor.has_moved |= abs(cloud[i, 3]) > 0.0
    zero = 0.0 if sensor.has_moved else math.nan  # some files fill the Doppler column with zeros
    for i in range(0, len(cloud), sensor.stride):
        point = points[count]
        point.x, point.y, point.z, point.snr, point.free = cloud[i, 0], cloud[i, 1], cloud[i, 2], cloud[i, 4], 1.0
        point.slant = sight(radar, point.x, point.y, point.z)[3]
        point.doppler = scale * cloud[i, 3] if cloud[i, 3] != 0.0 else zero
        point.moving = abs(cloud[i, 3]) > 0.0 or not scene.drop_static
        if p.min_range < point.slant < MAX_RANGE and not abs(point.doppler) > MAX_DOPPLER:
            if abs(point.doppler) > sensor.doppler_limit:
                sensor.doppler_limit = abs(point.doppler)
            count += 1
    if count <= SIDELOBE_POINTS:
        _still_sidelobes(p, points[:count])
    return points[:count]


@helper
def prepare(p: Record, points: np.ndarray, sensor: Record) -> np.ndarray:
    """The points at a person's height, with their weights and their clutter."""
    noise, count, furniture = p.noise_density + p.noise_per_point * sensor.walking, 0, 0.0
    warm = sensor.clutter_frames * sensor.interval > p.clutter_warm_up
    useful = clip(p.least_weighting + sensor.lead / p.telling_lead, p.least_weighting, 1.0)
    for point in points:
        above = point.z - sensor.height
        if abs(above) > p.max_height_offset:
            continue
        level = (level_of(point.snr) - sensor.level) / math.sqrt(sensor.level_variance + 1e-6)
        point.level = 0.0 if math.isnan(level) else clip(level, -3.0, 3.0)
        low = logistic(-4.0 * (above / p.low_offset + 1.0))
        point.weight = math.exp(useful * p.snr_weight * point.level) * (1.0 - useful * (1.0 - p.low_weight) * low)
        still = 0.0 if point.moving else clutter.density(sensor, STATIC, point.x, point.y)
        if math.isnan(point.doppler):
            point.clutter = noise + still
        else:
            point.clutter = noise + still / p.zero_bin if point.doppler == 0.0 else noise * p.any_doppler
        point.furniture = 0.0 if point.moving else still / (still + noise) if warm else 1.0
        if still > 0.0:  # a fan has static points too, but among moving ones
            lasting = clutter.around(sensor, STATIC, point.x, point.y) - clutter.around(
                sensor, MOVING, point.x, point.y
            )
            furniture += lasting * sensor.stride > p.furniture_points and warm
        points[count] = point
        count += 1
    sensor.furniture += min(sensor.interval / p.furniture_memory, 1.0) * (furniture * sensor.stride - sensor.furniture)
    return points[:count]


@helper
def map_leftovers(p: Record, points: np.ndarray, sensor: Record, scene: Record) -> None:
    """Enter what the people have left in the clutter maps."""
    if scene.drop_static:
        for point in points:
            clutter.add(sensor, MOVING if point.moving else STATIC, point.x, point.y, point.free)
    clutter.age(p, sensor)
