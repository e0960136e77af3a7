"""What a radar learns of itself from the people that it tracks: their points, their shape, its noise and its pose."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper
from jcas_pipelines.fusion.tracked.detecting.seeds import ANGLE_NOISE
from jcas_pipelines.fusion.tracked.scoring.evidence import among_limbs, relative
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, SENSOR, YAW, Record
from jcas_pipelines.fusion.tracked.visibility import falloff

# Indexed by RANGE, CROSS and DOPPLER. The least values are those of clean recordings, and learning starts from them.
LEAST_SPREAD = np.array([0.08, 0.08, 0.25]) ** 2
MOST_SPREAD = np.array([0.16, 0.25, 0.6]) ** 2
LEAST_JITTER = np.array([0.03, 0.04, 0.02]) ** 2
MOST_JITTER = np.array([0.15, 0.2, 0.4]) ** 2
LEAST_STANDING_SPREAD = 0.1**2

LOWEST_LIMIT = 0.9  # m/s: Doppler is taken to alias no lower
ENOUGH_POINTS = 35.0
MEMORY_S = 4.0
USUAL_RANGE = 4.0  # m
POSE_NOISE = 0.02  # m
POSE_MEMORY_S = 30.0
POSE_LEAK = 0.05  # pull toward the site's pose, which keeps the radars from drifting off together


def new_sensor(period: float) -> np.ndarray:
    """One SENSOR record that has learned nothing yet."""
    sensor = np.zeros(1, SENSOR)
    sensor["walking"], sensor["standing"], sensor["clutter"], sensor["stride"] = 8.0, 0.2, 2.0, 1
    sensor["spread"], sensor["standing_spread"], sensor["jitter"] = LEAST_SPREAD, LEAST_STANDING_SPREAD, LEAST_JITTER
    sensor["spread"][:, CROSS], sensor["limbs"] = 0.12**2, 0.2
    sensor["interval"], sensor["time"], sensor["furniture_unit"] = period, -np.inf, 1.0
    sensor["doppler_scale"] = 1.0
    return sensor


@helper
def doppler_span(sensor: Record) -> float:
    """The shortest interval at which this radar's Doppler can repeat, given the largest value that it has shown."""
    return 2.0 * max(sensor.fastest, LOWEST_LIMIT) + 0.05


@helper
def _learn_points(sensor: Record, component: Record, rate: float) -> None:
    near = component.count / falloff(component.range)
    share = component.gait + (1.0 - component.gait) * max(sensor.standing, 0.25)
    if component.gait > 0.3 or sensor.walkers_seen < 3.0:
        sensor.walkers_seen += component.gait**2 + 0.01
        sensor.walking += max(rate, 1.0 / (sensor.walkers_seen + 3.0)) * (near / share - sensor.walking)
        sensor.walking = max(sensor.walking, 0.5)
    if component.gait < 0.15:
        sensor.standers_seen += 1.0
        rate = max(rate, 1.0 / sensor.standers_seen)
        sensor.standing += rate * (min(near / sensor.walking, 1.5) - sensor.standing)


@helper
def _choose_stride(sensor: Record) -> None:
    """Thin a dense cloud: beyond ENOUGH_POINTS on a person, a centroid's error is its jitter alone."""
    if sensor.walking > 3.0 * ENOUGH_POINTS:
        sensor.stride, sensor.walking = 2 * sensor.stride, sensor.walking / 2.0
    elif sensor.walking < ENOUGH_POINTS and sensor.stride > 1:
        sensor.stride, sensor.walking = sensor.stride // 2, 2.0 * sensor.walking


@helper
def sure_standing(sensor: Record) -> float:
    """The points to count on from a standing person: none until seen, for some radars filter out all that is still."""
    return sensor.walking * sensor.standing * min(sensor.standers_seen / 20.0, 1.0) ** 2


@helper
def _learn_shape(sensor: Record, component: Record, rate: float) -> None:
    unbiased = component.count / (component.count - 1.0)
    for axis in range(3):
        scatter = unbiased * component.scatter[axis] - (axis == CROSS) * (ANGLE_NOISE * component.range) ** 2
        if axis == DOPPLER and component.gait < 0.8:
            if component.gait < 0.2:
                spread = sensor.standing_spread + rate * (scatter - sensor.standing_spread)
                sensor.standing_spread = clip(spread, LEAST_STANDING_SPREAD, MOST_SPREAD[DOPPLER])
        else:
            spread = sensor.spread[axis] + rate * (scatter - sensor.spread[axis])
            sensor.spread[axis] = clip(spread, LEAST_SPREAD[axis], MOST_SPREAD[axis])


@helper
def _learn_jitter(sensor: Record, component: Record, rate: float) -> None:
    """Move the jitter until the offsets are as large as the seeds' doubt and the sampling noise predict."""
    for axis in range(3):
        predicted = component.doubt[axis] + component.spread[axis] / component.count
        excess = min(component.offset[axis] ** 2 / predicted, 9.0) - 1.0
        jitter = sensor.jitter[axis] * (1.0 + rate * excess)
        sensor.jitter[axis] = clip(jitter, LEAST_JITTER[axis], MOST_JITTER[axis])


@helper
def _learn_pose(sensor: Record, component: Record) -> None:
    """A step of leaky least mean squares that moves this radar's points toward a track that other radars share.

    The correction is the misplacement times m² / (m² + POSE_NOISE²), with m its size at a usual range, so a
    radar whose pose is right is left alone.
    """
    sensor.shared_s = min(sensor.shared_s + sensor.interval, POSE_MEMORY_S)
    rate = sensor.interval / (sensor.shared_s + 2.0)
    along, across, lever = component.offset[RANGE], 0.5 * component.offset[CROSS], component.range / USUAL_RANGE**2
    ux, uy, error, size = component.ux, component.uy, sensor.misplacement, 0.0
    residual = (along * ux - across * uy, along * uy + across * ux, across * lever, 2.5 * along)
    for i in range(4):
        error[i] += rate * (residual[i] + sensor.correction[i] - (1.0 + POSE_LEAK) * error[i])
        size += (error[i] * (USUAL_RANGE if i == YAW else 1.0)) ** 2
    for i in range(4):
        sensor.correction[i] = error[i] * size / (size + POSE_NOISE**2)


@helper
def forget_pose(sensor: Record) -> None:
    """Go back to the site's pose. An error that all radars have learned from misled tracks would otherwise stay."""
    sensor.shared_s = 0.0
    for i in range(4):
        sensor.misplacement[i] = sensor.correction[i] = 0.0


@helper
def _learn_limbs(sensor: Record, component: Record, candidates: np.ndarray, rate: float) -> None:
    stray = 0.0
    for candidate in candidates:
        behind, beside = relative(candidate, component)
        stray += candidate.count * among_limbs(behind, beside)
    share = min(stray / max(component.count, component.expected), 1.0)
    sensor.limbs += rate * (share - sensor.limbs)


@helper
def learn(sensor: Record, components: np.ndarray, seeded: int) -> None:
    """Learn from the first ``seeded`` components, where the radar had a clear view: fast at first, then slowly."""
    if seeded == 0:
        return
    sensor.experience = min(sensor.experience + sensor.interval, MEMORY_S)
    rate = min(sensor.interval / (sensor.experience + 0.5), 0.2) / math.sqrt(seeded)
    for component in components[:seeded]:
        if component.visible < 0.8:
            continue
        _learn_points(sensor, component, rate)
        _learn_limbs(sensor, component, components[seeded:], 0.5 * rate)
        if component.count >= 3.0:
            _learn_shape(sensor, component, rate)
        if component.count >= 1.0 and component.evidence > 0.0:
            _learn_jitter(sensor, component, rate)
            if component.shared:
                _learn_pose(sensor, component)
    _choose_stride(sensor)
