"""From one frame's points to the component summaries that its radar sends."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked import evidence, furniture, mixture, seeds
from jcas_pipelines.fusion.tracked.compiled import helper, kernel
from jcas_pipelines.fusion.tracked.learning import doppler_span, learn
from jcas_pipelines.fusion.tracked.messages import FLAGS, MAX_COMPONENTS, PARTIAL, SPAN, STANDING, WALKING
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record
from jcas_pipelines.fusion.tracked.visibility import MIN_RANGE, outside
from jcas_pipelines.fusion.tracked.wire import to_log, write

MAX_RANGE = 65.0  # m: what a message can hold
MAX_DOPPLER = 30.0  # m/s: the same
ZERO_BIN = 0.15  # m/s: the width of the Doppler bin that holds the furniture
JITTER_S = 0.12  # a centroid's jitter lasts about this long, so faster frames do not average it away
BEAM = 0.44  # rad: people who share a range cell within this angle pull each other's points together
MIN_POINTS = 0.4
FIT_COLUMNS = 13  # weight, mean and covariance


@helper
def _load(
    points: np.ndarray, cloud: np.ndarray, scene: Record, sensor: Record, radar: Record, mapped: np.ndarray
) -> int:
    """Copy the usable points, with the learned correction of the pose and the density of clutter at each."""
    count, noise = 0, 0.1 + 0.05 * sensor.walking
    for i in range(len(cloud)):
        point = points[count]
        dx, dy, doppler = cloud[i, 0] - radar.position[0], cloud[i, 1] - radar.position[1], float(cloud[i, 3])
        point.x = cloud[i, 0] + sensor.pose[0] - sensor.pose[2] * dy
        point.y = cloud[i, 1] + sensor.pose[1] + sensor.pose[2] * dx
        point.z, point.doppler, point.free = cloud[i, 2], doppler, 1.0
        usable = MIN_RANGE**2 < dx * dx + dy * dy < MAX_RANGE**2 and abs(point.z) < 1e4
        if not usable or abs(doppler) > MAX_DOPPLER or outside(scene, point.x, point.y) > 0.4:
            continue
        if math.isnan(doppler):
            point.clutter = noise + furniture.density(mapped, sensor, point.x, point.y)
        elif doppler == 0.0:
            point.clutter = noise + furniture.density(mapped, sensor, point.x, point.y) / ZERO_BIN
        else:
            point.clutter = noise * mixture.ANY_DOPPLER
            sensor.fastest = max(sensor.fastest, abs(doppler))
        count += 1
    return count


@helper
def _map_leftovers(points: np.ndarray, sensor: Record, mapped: np.ndarray) -> None:
    """Enter what the tracks have left as furniture or, if it moves, as noise."""
    stray = 0.0
    for point in points:
        if abs(point.doppler) > 0.0:
            stray += point.free
            continue
        known = furniture.density(mapped, sensor, point.x, point.y)
        furniture.add(mapped, sensor, point.x, point.y, point.free)
        if math.isnan(point.doppler):  # without Doppler, only the map tells furniture from people
            point.free *= 1.0 / (1.0 + (known / (3.0 * sensor.walking)) ** 2)
    furniture.age(mapped, sensor)
    sensor.clutter += 0.05 * (stray - sensor.clutter)


@helper
def _set_noise(components: np.ndarray, index: int, sensor: Record, has_doppler: bool, scene: Record) -> None:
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
            component.noise[CROSS] += stronger * (scene.tune[5] * min(beside, 1.0)) ** 2
        if 0.0 < behind < mixture.TRAIL_END and beside < 0.4:
            component.noise[RANGE] += stronger * scene.tune[6] ** 2
            component.noise[DOPPLER] += stronger * scene.tune[7] ** 2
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
def _describe(row: np.ndarray, component: Record, total: float) -> None:
    """A component as a Gaussian in the room: weight, mean and covariance."""
    ux, uy, along, across = component.ux, component.uy, component.offset[RANGE], component.offset[CROSS]
    deep = (component.count * component.scatter[RANGE] + component.spread[RANGE]) / (component.count + 1.0)
    wide = (component.count * component.scatter[CROSS] + component.spread[CROSS]) / (component.count + 1.0)
    row[0] = component.count / total
    row[1], row[2], row[3] = component.x + along * ux - across * uy, component.y + along * uy + across * ux, component.z
    row[4], row[8] = deep * ux * ux + wide * uy * uy, deep * uy * uy + wide * ux * ux
    row[5] = row[7] = (deep - wide) * ux * uy
    row[12] = component.z_scatter + 0.1 / (component.count + 1.0)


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
    points = points[: _load(points, cloud, scene, sensor, radar, mapped)]
    has_doppler = len(points) > 0 and not math.isnan(points[0].doppler)
    span, work = doppler_span(sensor), np.empty(len(components))

    seeded = seeds.from_tracks(components, scene, tracks, sensor, radar, time)
    mixture.fit(components[:seeded], points, span, work)
    _map_leftovers(points, sensor, mapped)
    components = components[: seeds.from_peaks(components, seeded, points, scene, sensor, radar)]
    mixture.fit(components[seeded:], points, span, work)
    for component in components[seeded:]:
        seeds.expect_of_candidate(component, sensor)

    people = 0
    for k in range(len(components)):
        components[k].evidence = evidence.of_component(components, k, sensor)
        _set_noise(components, k, sensor, has_doppler, scene)
        work[k] = _worth(components[k])
        people += k < seeded and work[k] > 0.0
    learn(sensor, components[:seeded], scene)

    room = min(max(5, people + people // 3), MAX_COMPONENTS)
    fit, sent, total = np.zeros((room, FIT_COLUMNS)), 0, 0.0
    about[FLAGS], about[SPAN] = 0, to_log(span)
    about[WALKING], about[STANDING] = to_log(sensor.walking), to_log(sensor.walking * sensor.standing)
    while len(components):
        best = 0
        for k in range(len(components)):
            if work[k] > work[best]:
                best = k
        if work[best] < 0.0:
            break
        if sent == room:
            about[FLAGS] = PARTIAL * (components[best].evidence > 3.0)
            break
        write(summaries[sent], components[best], radar, scene.surface_m)
        _describe(fit[sent], components[best], 1.0)
        work[best], sent, total = -1.0, sent + 1, total + components[best].count
    for k in range(sent):
        fit[k, 0] /= total
    return fit[:sent]
