"""From one frame's points to the component summaries that its radar sends."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, kernel
from jcas_pipelines.fusion.tracked.detecting import learning, mixture, seeds
from jcas_pipelines.fusion.tracked.detecting.points import load, map_leftovers, prepare
from jcas_pipelines.fusion.tracked.messages import (
    FLAGS,
    KEEPS_STATIC,
    MAX_COMPONENTS,
    PARTIAL,
    SPAN,
    STANDING,
    STRONG_EVIDENCE,
    WALKING,
)
from jcas_pipelines.fusion.tracked.scoring.scorer import weigh
from jcas_pipelines.fusion.tracked.state import CONFIRMED, CROSS, DOPPLER, HELD, RANGE, TENTATIVE, Record
from jcas_pipelines.fusion.tracked.wire import GAUSSIAN, to_log, write

LEAST_ROOM = 5  # components in a message: 84 bytes


@helper
def _set_noise(p: Record, components: np.ndarray, index: int, sensor: Record) -> None:
    """The variance of a centroid: sampling, jitter, and what a neighbour's points may have added."""
    component = components[index]
    repeats = max(1.0, p.jitter_time / sensor.interval)
    for axis in range(3):
        component.noise[axis] = component.spread[axis] / component.count + repeats * sensor.jitter[axis]
        if component.id != 0:  # in a shadow, a ghost may pass for the person many frames in a row
            component.noise[axis] += (repeats - 1.0) * ((1.0 - component.visible) * component.offset[axis]) ** 2
    for i in range(len(components)):
        other = components[i]
        if i == index or other.count < 1.0 or other.id == 0:
            continue
        beside = abs(
            (other.mean_y - component.mean_y) * component.ux - (other.mean_x - component.mean_x) * component.uy
        )
        if abs(other.mean_slant - component.mean_slant) < p.range_cell and beside < p.beam_width * component.slant:
            stronger = repeats * other.count / (other.count + component.count)
            component.noise[CROSS] += stronger * (p.merging * min(beside, 1.0)) ** 2
    if component.weight[DOPPLER] == 0.0 or math.isnan(sensor.doppler_scale):
        component.noise[DOPPLER] = math.inf


@helper
def _worth(p: Record, component: Record) -> float:
    """The order of sending: people by how precise they are, then the others by evidence. Negative: not worth it."""
    if component.count < p.min_points:
        return -1.0
    if component.id != 0:
        return 3.0 * p.max_evidence + 1.0 / (component.noise[RANGE] + component.noise[CROSS])
    known = component.track >= 0  # a tentative track that is kept alive keeps its record
    return component.evidence + (p.max_evidence if known else -p.birth_evidence)


@helper
def _describe(p: Record, gaussian: Record, component: Record) -> None:
    """A component as a Gaussian in the room."""
    ux, uy, count, covariance = component.ux, component.uy, component.count, gaussian.covariance
    deep = (count * component.scatter[RANGE] + component.spread[RANGE]) / (count + 1.0)
    wide = (count * component.scatter[CROSS] + component.spread[CROSS]) / (count + 1.0)
    gaussian.weight = count
    gaussian.mean[0], gaussian.mean[1], gaussian.mean[2] = component.mean_x, component.mean_y, component.z
    covariance[0, 0], covariance[1, 1] = deep * ux * ux + wide * uy * uy, deep * uy * uy + wide * ux * ux
    covariance[0, 1] = covariance[1, 0] = (deep - wide) * ux * uy
    covariance[2, 2] = component.z_scatter + p.range_cell**2 / (count + 1.0)


@helper
def _select(
    p: Record, components: np.ndarray, sensor: Record, radar: Record, about: np.ndarray, summaries: np.ndarray
) -> np.ndarray:
    """Write the components most worth sending: five, or a third more than there are people. Returns their fit."""
    people, worth = 0, np.empty(len(components))
    for k in range(len(components)):
        worth[k] = _worth(p, components[k])
        people += components[k].id != 0 and worth[k] > 0.0
    room = min(max(LEAST_ROOM, people + people // 3), MAX_COMPONENTS)
    fit, sent, total = np.zeros(room, GAUSSIAN), 0, 0.0
    for _ in range(len(components)):
        best = 0
        for k in range(len(components)):
            if worth[k] > worth[best]:
                best = k
        if worth[best] < 0.0:
            break
        if sent == room:
            about[FLAGS] |= PARTIAL * (components[best].id != 0 or components[best].evidence > STRONG_EVIDENCE)
            break
        write(summaries[sent], components[best], radar, learning.surface(p, sensor))
        _describe(p, fit[sent], components[best])
        worth[best], sent, total = -1.0, sent + 1, total + components[best].count
    for k in range(sent):
        fit[k].weight /= total
    return fit[:sent]


@kernel
def summarise(
    parameters: np.ndarray,
    scorers: np.ndarray,
    scenes: np.ndarray,
    tracks: np.ndarray,
    radars: np.ndarray,
    sensors: np.ndarray,
    time: float,
    cloud: np.ndarray,
    components: np.ndarray,
    about: np.ndarray,
    summaries: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Fit a frame into ``components``, and fill ``about`` and ``summaries`` with its message.

    People who move have the first claim to the points, then those who are held, tentative tracks, and newcomers.
    Returns a GAUSSIAN for each summary, and the number of components.
    """
    p, scene, sensor = parameters[0], scenes[0], sensors[0]
    radar = radars[sensor.radar]
    if 0.0 < time - sensor.time < 10.0 * sensor.interval:  # a longer step is an outage
        sensor.interval += 0.05 * (max(time - sensor.time, 1e-3) - sensor.interval)
    sensor.time = time
    points = load(p, cloud, scene, sensor, radar)
    if scene.people == 0:
        learning.learn_levels(p, sensor, points, False)
    points, span = prepare(p, points, sensor), learning.doppler_span(p, sensor)

    count = people = 0
    for status in (CONFIRMED, HELD, TENTATIVE):
        first, count = count, seeds.from_tracks(p, components, count, status, scene, tracks, sensor, radar)
        mixture.fit(p, components[first:count], points, span)
        if status == HELD:
            people = count
            map_leftovers(p, points, sensor, scene)
            if scene.people > 0:
                learning.learn_levels(p, sensor, points, True)
    first, count = count, seeds.from_peaks(p, components, count, points, scene, sensor, radar)
    components = components[:count]
    mixture.fit(p, components[first:], points, span)

    weigh(p, scorers[0], components, scene, tracks, radars, sensor, span)
    for k in range(count):
        _set_noise(p, components, k, sensor)
    learning.learn(p, sensor, components[:people])
    about[FLAGS], about[SPAN] = KEEPS_STATIC * (sensor.furniture > p.furniture_points), to_log(span)
    standing = learning.standing_points(p, sensor) if len(points) else 0.0  # a blank frame lacks the furniture too
    about[WALKING], about[STANDING] = to_log(sensor.walking), to_log(standing)
    return _select(p, components, sensor, radar, about, summaries), count
