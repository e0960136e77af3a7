"""From one frame's points to the component summaries that its radar sends."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, kernel
from jcas_pipelines.fusion.tracked.detecting import clutter as furniture
from jcas_pipelines.fusion.tracked.detecting import mixture, seeds
from jcas_pipelines.fusion.tracked.detecting.learning import doppler_span, forget_pose, learn, sure_standing
from jcas_pipelines.fusion.tracked.detecting.points import expect_clutter, load, map_leftovers
from jcas_pipelines.fusion.tracked.messages import (
    FLAGS,
    MAX_COMPONENTS,
    PARTIAL,
    SPAN,
    STANDING,
    STRONG_EVIDENCE,
    WALKING,
)
from jcas_pipelines.fusion.tracked.scoring import evidence
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record
from jcas_pipelines.fusion.tracked.wire import to_log, write

JITTER_S = 0.12  # a centroid's jitter lasts about this long, so faster frames do not average it away
BEAM = 0.44  # rad: people who share a range cell within this angle pull each other's points together
MERGING = 0.25  # by about this share of the distance between them
DOPPLER_LEAK = 0.3  # share of furniture's points that may show some Doppler
RECOVERY_S = 1.0  # tracks are back on their people this long after wrong Doppler was withdrawn
MIN_POINTS = 0.4
FIT_COLUMNS = 13  # weight, mean and covariance


@helper
def _set_noise(components: np.ndarray, index: int, sensor: Record, has_doppler: bool) -> None:
    """The variance of a centroid: sampling, jitter, and what a neighbour's points may have added."""
    component = components[index]
    repeats = max(1.0, JITTER_S / sensor.interval)
    for axis in range(3):
        component.noise[axis] = component.spread[axis] / component.count + repeats * sensor.jitter[axis]
    for i in range(len(components)):
        other = components[i]
        if i == index or other.count < 1.0 or other.id == 0:
            continue
        behind, beside = evidence.relative(component, other)
        stronger = repeats * other.count / (other.count + component.count)
        if abs(behind) < 0.3 and beside < BEAM * component.range:
            component.noise[CROSS] += stronger * (MERGING * min(beside, 1.0)) ** 2
    if component.id != 0 and component.shared:  # in a shadow, a ghost may pass for the person many frames in a row
        for axis in range(3):
            component.noise[axis] += (repeats - 1.0) * ((1.0 - component.visible) * component.offset[axis]) ** 2
    if not has_doppler:
        component.noise[DOPPLER] = math.inf


@helper
def _worth(component: Record) -> float:
    """The order of sending: tracks by how precise they are, then candidates by evidence. Negative: not worth it."""
    if component.count < MIN_POINTS:
        return -1.0
    if component.id != 0:
        return 10.0 + 1.0 / (component.noise[RANGE] + component.noise[CROSS])
    return component.evidence + 1.0 + 1e-4 * min(component.count, 1000.0)


@helper
def _describe(row: np.ndarray, component: Record) -> None:
    """A component as a Gaussian in the room: its points, mean and covariance."""
    ux, uy, along, across = component.ux, component.uy, component.offset[RANGE], component.offset[CROSS]
    deep = (component.count * component.scatter[RANGE] + component.spread[RANGE]) / (component.count + 1.0)
    wide = (component.count * component.scatter[CROSS] + component.spread[CROSS]) / (component.count + 1.0)
    row[0] = component.count
    row[1], row[2], row[3] = component.x + along * ux - across * uy, component.y + along * uy + across * ux, component.z
    row[4], row[8] = deep * ux * ux + wide * uy * uy, deep * uy * uy + wide * ux * ux
    row[5] = row[7] = (deep - wide) * ux * uy
    row[12] = component.z_scatter + 0.1 / (component.count + 1.0)


@helper
def _select(
    components: np.ndarray, radar: Record, surface: float, about: np.ndarray, summaries: np.ndarray, worth: np.ndarray
) -> np.ndarray:
    """Write the components most worth sending: five, or a third more than there are people. Returns their fit."""
    people = 0
    for k in range(len(components)):
        worth[k] = _worth(components[k])
        people += components[k].id != 0 and worth[k] > 0.0
    room = min(max(5, people + people // 3), MAX_COMPONENTS)
    fit, sent, total = np.zeros((room, FIT_COLUMNS)), 0, 0.0
    about[FLAGS] = 0
    for _ in range(len(components)):
        best = 0
        for k in range(len(components)):
            if worth[k] > worth[best]:
                best = k
        if worth[best] < 0.0:
            break
        if sent == room:
            about[FLAGS] = PARTIAL * (components[best].id != 0 or components[best].evidence > STRONG_EVIDENCE)
            break
        write(summaries[sent], components[best], radar, surface)
        _describe(fit[sent], components[best])
        worth[best], sent, total = -1.0, sent + 1, total + components[best].count
    for k in range(sent):
        fit[k, 0] /= total
    return fit[:sent]


@kernel
def summarise(
    scenes: np.ndarray,
    tracks: np.ndarray,
    radars: np.ndarray,
    index: int,
    sensors: np.ndarray,
    mapped: np.ndarray,
    time: float,
    cloud: np.ndarray,
    points: np.ndarray,
    components: np.ndarray,
    about: np.ndarray,
    summaries: np.ndarray,
) -> np.ndarray:
    """Fit a frame of radar ``index``, and fill ``about`` and ``summaries`` with its message.

    ``points`` and ``components`` are working space. Returns one row of FIT_COLUMNS for each summary.
    """
    scene, radar, sensor = scenes[0], radars[index], sensors[0]
    if 0.0 < time - sensor.time < 1.0:
        sensor.interval += 0.05 * (max(time - sensor.time, 1e-3) - sensor.interval)
    sensor.time = time
    points = points[: load(points, cloud, scene, sensor, radar)]
    expect_clutter(points, sensor, mapped)
    has_doppler = len(points) > 0 and not math.isnan(points[0].doppler * sensor.doppler_scale)
    span, work = doppler_span(sensor), np.empty(len(components))

    seeded = seeds.from_tracks(components, scene, tracks, sensor, radar, time)
    mixture.fit(components[:seeded], points, span, work)
    map_leftovers(points, sensor, mapped)
    components = components[: seeds.from_peaks(components, seeded, points, scene, sensor, radar)]
    mixture.fit(components[seeded:], points, span, work)
    for component in components[seeded:]:
        seeds.expect_of_candidate(component, sensor)
        still = furniture.around(mapped, sensor, component.x, component.y)
        component.furniture = still * (DOPPLER_LEAK if has_doppler else 1.0)

    for k in range(len(components)):
        components[k].evidence = evidence.of_component(components, k, sensor, scene.room[0, 0] > -math.inf, span)
        _set_noise(components, k, sensor, has_doppler)
    learn(sensor, components, seeded)
    if abs(time - scene.misled) < RECOVERY_S:
        forget_pose(sensor)
    about[WALKING], about[STANDING] = to_log(sensor.walking), to_log(sure_standing(sensor))
    about[SPAN] = to_log(span)
    return _select(components, radar, scene.surface_m, about, summaries, work)
