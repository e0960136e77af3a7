"""EM for one frame: Gaussian components in range, cross-range and Doppler, beside clutter.

A component's shape is the radar's learned shape of a person, and is not fitted. Two people therefore never
melt into one wide component, and a single point is enough for a fit.
"""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper
from jcas_pipelines.fusion.tracked.detecting.points import ANY_DOPPLER
from jcas_pipelines.fusion.tracked.filtering.motion import wrap
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record

ITERATIONS = 3
LIMB_SHARE = 0.08  # of a person's points that have such a Doppler
TRAIL = 0.02  # density of the multipath behind a person, relative to that at the person's centre
TRAIL_END = 2.0  # m


@helper
def _place(component: Record, point: Record) -> tuple[float, float]:
    """A point's range and cross-range, relative to a component's seed."""
    dx, dy = point.x - component.x, point.y - component.y
    return dx * component.ux + dy * component.uy, dy * component.ux - dx * component.uy


@helper
def _change(component: Record, point: Record, span: float) -> float:
    """A point's Doppler relative to a component's mean, unaliased; 0 when it is unknown."""
    if math.isnan(point.doppler):
        return 0.0
    return wrap(point.doppler - component.doppler - component.centre[DOPPLER], span)


@helper
def _densities(component: Record, point: Record, span: float) -> tuple[float, float]:
    """The density at a point of a component's body, and of the multipath that trails it."""
    along, across = _place(component, point)
    along -= component.centre[RANGE]
    beside = (across - component.centre[CROSS]) ** 2 * component.precision[CROSS]
    if beside > 25.0 or not -0.8 < along < TRAIL_END:
        return 0.0, 0.0
    density = component.peak * math.exp(-0.5 * beside)
    if not math.isnan(point.doppler):
        precision, change = component.precision[DOPPLER], _change(component, point, span)
        torso = math.sqrt(precision / (2.0 * math.pi)) * math.exp(-0.5 * change * change * precision)
        density *= (1.0 - LIMB_SHARE) * torso + LIMB_SHARE * ANY_DOPPLER
    return density * math.exp(-0.5 * along * along * component.precision[RANGE]), TRAIL * density * (along > 0.25)


@helper
def _prepare(component: Record, weight: float) -> None:
    """Set the Gaussian for the next pass: its mean is the seed's, updated by the points that it has so far."""
    for axis in range(3):
        doubt = 1.0 / (1.0 / component.doubt[axis] + component.count / component.spread[axis])
        component.centre[axis] = doubt * component.count / component.spread[axis] * component.offset[axis]
        component.precision[axis] = 1.0 / (component.spread[axis] + doubt)
        component.offset[axis] = component.scatter[axis] = 0.0
    component.peak = weight * math.sqrt(component.precision[RANGE] * component.precision[CROSS]) / (2.0 * math.pi)
    component.count = component.moving = component.z = component.z_scatter = 0.0


@helper
def _add(component: Record, point: Record, share: float, span: float) -> None:
    along, across = _place(component, point)
    offsets = (along, across, component.centre[DOPPLER] + _change(component, point, span))
    for axis in range(3):
        component.offset[axis] += share * offsets[axis]
        component.scatter[axis] += share * offsets[axis] * offsets[axis]
    component.count += share
    component.moving += share * (point.doppler != 0.0)
    component.z += share * point.z
    component.z_scatter += share * point.z * point.z


@helper
def _average(component: Record) -> None:
    """Turn the sums into means and variances."""
    count = component.count + 1e-12
    for axis in range(3):
        component.offset[axis] /= count
        component.scatter[axis] = component.scatter[axis] / count - component.offset[axis] * component.offset[axis]
    component.z /= count
    component.z_scatter = component.z_scatter / count - component.z * component.z


@helper
def fit(components: np.ndarray, points: np.ndarray, span: float, bodies: np.ndarray) -> None:
    """Share the free part of each point among the components and the clutter. ``bodies`` is working space."""
    for iteration in range(ITERATIONS):
        for component in components:
            prior = component.expected * max(component.visible, 0.15)
            _prepare(component, 0.3 * prior + 0.7 * component.count if iteration else prior)
        for point in points:
            if point.free < 0.01:
                continue
            people, total = 0.0, point.clutter
            for k in range(len(components)):
                bodies[k], trail = _densities(components[k], point, span)
                people += bodies[k]
                total += bodies[k] + trail
            for k in range(len(components)):
                if bodies[k] > 1e-3 * total:
                    _add(components[k], point, point.free * bodies[k] / total, span)
            if iteration == ITERATIONS - 1:
                point.free *= 1.0 - people / total
        for component in components:
            _average(component)
