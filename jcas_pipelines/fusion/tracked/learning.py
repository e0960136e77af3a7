"""What a radar learns of itself from the people that it tracks: their points, their shape, its noise and its pose."""

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper
from jcas_pipelines.fusion.tracked.seeds import ANGLE_NOISE
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, SENSOR, Record
from jcas_pipelines.fusion.tracked.visibility import falloff

# Indexed by RANGE, CROSS and DOPPLER. The least values are those of clean recordings, and learning starts from them.
LEAST_SPREAD = np.array([0.08, 0.08, 0.25]) ** 2
MOST_SPREAD = np.array([0.16, 0.2, 0.6]) ** 2
LEAST_JITTER = np.array([0.03, 0.04, 0.02]) ** 2
MOST_JITTER = np.array([0.15, 0.2, 0.4]) ** 2
LEAST_STANDING_SPREAD = 0.1**2

MEMORY_S = 4.0
POSE_MEMORY_S = 5.0
POSE_LEAK = 0.15  # pull toward the site's pose, which keeps the radars from drifting off together


def new_sensor(period: float) -> np.ndarray:
    """One SENSOR record that has learned nothing yet."""
    sensor = np.zeros(1, SENSOR)
    sensor["walking"], sensor["standing"], sensor["clutter"] = 8.0, 0.2, 2.0
    sensor["spread"], sensor["standing_spread"], sensor["jitter"] = LEAST_SPREAD, LEAST_STANDING_SPREAD, LEAST_JITTER
    sensor["interval"], sensor["time"], sensor["furniture_unit"] = period, -np.inf, 1.0
    return sensor


@helper
def doppler_span(sensor: Record) -> float:
    """The shortest interval at which this radar's Doppler can repeat, given the largest value that it has shown."""
    return 2.0 * max(sensor.fastest, 0.9) + 0.05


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
        rate = max(rate, 1.0 / (sensor.standers_seen + 3.0))
        sensor.standing += rate * (min(near / sensor.walking, 1.5) - sensor.standing)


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
def _learn_pose(sensor: Record, component: Record, rate: float) -> None:
    """A step of leaky least mean squares that moves this radar's points toward the track that all radars share."""
    along, across = component.offset[RANGE], component.offset[CROSS]
    pose = sensor.pose
    pose[0] -= rate * (along * component.ux - 0.5 * across * component.uy + POSE_LEAK * pose[0])
    pose[1] -= rate * (along * component.uy + 0.5 * across * component.ux + POSE_LEAK * pose[1])
    pose[2] -= rate * (0.5 * across * component.range / 16.0 + POSE_LEAK * pose[2])


@helper
def learn(sensor: Record, components: np.ndarray, scene: Record) -> None:
    """Learn from the components that tracks seeded, where the radar had a clear view."""
    rate = min(sensor.interval / MEMORY_S, 0.1)
    for component in components:
        if component.visible < 0.8:
            continue
        _learn_points(sensor, component, rate)
        if component.count >= 3.0:
            _learn_shape(sensor, component, rate)
        if component.count >= 1.0 and component.evidence > 0.0:
            _learn_jitter(sensor, component, rate)
            if component.shared:
                _learn_pose(sensor, component, scene.tune[4] * rate / len(components))
