"""What a radar learns of itself from the people that it tracks: their points, their shape and its noise."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper
from jcas_pipelines.fusion.tracked.detecting.points import level_of
from jcas_pipelines.fusion.tracked.geometry import falloff
from jcas_pipelines.fusion.tracked.parameters import Parameters
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, SENSOR, Record

WALKS, STANDS = 0.7, 0.2  # bounds on the gait, between which a person teaches neither


def new_sensor(radar: int, period: float, doppler_limit: float, p: Parameters) -> np.ndarray:
    """One SENSOR record that has learned nothing yet. The limit is 0 where it is unknown."""
    sensor = np.zeros(1, SENSOR)
    sensor["radar"], sensor["interval"], sensor["time"], sensor["stride"] = radar, period, -np.inf, 1
    sensor["walking"], sensor["height"], sensor["clutter_unit"] = p.first_points, p.body_height, 1.0
    sensor["spread"] = np.square([p.range_spread, 1.5 * p.cross_spread, p.doppler_spread])
    sensor["jitter"] = np.square([p.range_jitter, p.cross_jitter, p.doppler_jitter])
    sensor["standing"], sensor["standers_seen"] = p.standing_detection, p.rest_time
    sensor["standing_spread"] = p.standing_doppler_spread**2
    sensor["doppler_scale"], sensor["doppler_limit"] = 1.0, doppler_limit
    return sensor


@helper
def doppler_span(p: Record, sensor: Record) -> float:
    """The shortest interval at which this radar's Doppler can repeat: twice its limit, and a third of a bin."""
    return 2.0 * max(sensor.doppler_limit, p.lowest_doppler_limit) + p.zero_bin / 3.0


@helper
def surface(p: Record, sensor: Record) -> float:
    """How much nearer a component is than its body's centre. The strong, high points that it favours lie in front."""
    return max(p.surface_m + p.lead_share * sensor.lead, 0.0)


@helper
def standing_points(p: Record, sensor: Record) -> float:
    """The points to count on from someone who keeps still: none if static clutter is removed."""
    points = min(-math.log(1.0 - min(sensor.standing, p.max_detection)), p.sure_share * sensor.walking)
    return points * (sensor.furniture > p.furniture_points)


@helper
def learn_levels(p: Record, sensor: Record, points: np.ndarray, fitted: bool) -> None:
    """Follow the height and the SNR of people's points once ``fitted`` or else, in an empty room, of all that move.

    Without the latter, levels learned from something that was no person would keep real people out for good.
    """
    most = p.learning_memory / sensor.interval * sensor.walking
    for point in points:
        share = 1.0 - point.free if fitted else 1.0 * point.moving
        if share < 0.5:
            continue
        sensor.points_seen = min(sensor.points_seen + 1.0, most)
        rate, above = 1.0 / sensor.points_seen, clip(point.z - sensor.height, -1.0, 1.0)
        sensor.height += min(rate, 0.2) * above
        sensor.height_variance += rate * (above * above - sensor.height_variance)
        stronger = level_of(point.snr) - sensor.level
        if not math.isnan(stronger):
            sensor.level += rate * stronger
            sensor.level_variance += rate * ((1.0 - rate) * stronger * stronger - sensor.level_variance)


@helper
def _learn_points(p: Record, sensor: Record, component: Record, rate: float) -> None:
    share = component.gait + (1.0 - component.gait) * p.standing_share
    if component.gait > WALKS or (sensor.walkers_seen < 3.0 and component.count > p.min_points):
        sensor.walkers_seen += component.gait**2 + 0.01
        near = component.count / falloff(p, component.slant) / share
        sensor.walking = max(
            sensor.walking + max(rate, 1.0 / (sensor.walkers_seen + 3.0)) * (near - sensor.walking), 0.5
        )
    if component.gait < STANDS:
        sensor.standers_seen = min(sensor.standers_seen + sensor.interval, p.standing_memory)
        hit = component.count - component.furniture > p.min_points
        sensor.standing += min(sensor.interval / sensor.standers_seen, 1.0) * (hit - sensor.standing)


@helper
def _choose_stride(p: Record, sensor: Record) -> None:
    """Thin a dense cloud: beyond enough points on a person, a centroid's error is its jitter alone."""
    if sensor.walking > 3.0 * p.enough_points:
        sensor.stride, sensor.walking = 2 * sensor.stride, sensor.walking / 2.0
    elif sensor.walking < p.enough_points and sensor.stride > 1:
        sensor.stride, sensor.walking = sensor.stride // 2, 2.0 * sensor.walking


@helper
def _learn_shape(p: Record, sensor: Record, component: Record, rate: float) -> None:
    least = (p.range_spread, p.cross_spread, p.doppler_spread)
    most = (p.max_range_spread, p.max_cross_spread, p.max_doppler_spread)
    sensor.lead += rate * (component.lead - sensor.lead)
    unbiased = component.count / (component.count - 1.0)
    for axis in range(3):
        scatter = unbiased * component.scatter[axis] - (axis == CROSS) * (p.angle_noise * component.slant) ** 2
        if axis != DOPPLER or component.gait > WALKS:
            spread = sensor.spread[axis] + rate * (scatter - sensor.spread[axis])
            sensor.spread[axis] = clip(spread, least[axis] ** 2, most[axis] ** 2)
        elif component.gait < STANDS:
            spread = sensor.standing_spread + rate * (scatter - sensor.standing_spread)
            sensor.standing_spread = clip(spread, p.standing_doppler_spread**2, most[axis] ** 2)


@helper
def _learn_jitter(p: Record, sensor: Record, component: Record, rate: float) -> None:
    """Move the jitter until the offsets are as large as the seeds' variance and the sampling noise predict."""
    least, most = (p.range_jitter, p.cross_jitter, p.doppler_jitter), (p.max_jitter, p.max_jitter, p.max_doppler_jitter)
    for axis in range(3):
        predicted = component.seed_variance[axis] + component.spread[axis] / component.count
        excess = min(component.offset[axis] ** 2 / predicted, 9.0) - 1.0  # three standard deviations at most
        sensor.jitter[axis] = clip(sensor.jitter[axis] * (1.0 + rate * excess), least[axis] ** 2, most[axis] ** 2)


@helper
def learn(p: Record, sensor: Record, people: np.ndarray) -> None:
    """Learn from the people's components, where the radar had a clear view: fast at first, then slowly."""
    if len(people) == 0:
        return
    sensor.experience = min(sensor.experience + sensor.interval, p.learning_memory)
    rate = min(sensor.interval / (sensor.experience + p.learning_memory / 8.0), 0.2) / math.sqrt(len(people))
    for component in people:
        if component.visible < p.clear_view or not component.settled:
            continue
        _learn_points(p, sensor, component, rate)
        if component.count >= 3.0:
            _learn_shape(p, sensor, component, rate)
        if component.count >= 1.0 and component.evidence > 0.0:
            _learn_jitter(p, sensor, component, rate)
    _choose_stride(p, sensor)
