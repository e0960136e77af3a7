"""EM for one frame: Gaussian components in range, cross-range and Doppler, beside clutter.

A component's shape is the radar's learned shape of a person, and is not fitted. Two people therefore never
melt into one wide component, and a single point is enough for a fit.
"""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, wrap
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record

ITERATIONS = 3
FAR = 25.0  # squared standard deviations beyond which a Gaussian counts as zero


@helper
def _place(component: Record, point: Record) -> tuple[float, float]:
    """A point's range and cross-range, relative to a component's mean."""
    dx, dy, ux, uy = point.x - component.x, point.y - component.y, component.ux, component.uy
    return dx * ux + dy * uy - component.centre[RANGE], dy * ux - dx * uy - component.centre[CROSS]


@helper
def _change(component: Record, point: Record, span: float) -> float:
    """A point's Doppler relative to a component's mean, unaliased; 0 when it is unknown."""
    if math.isnan(point.doppler):
        return 0.0
    return wrap(point.doppler - component.doppler - component.centre[DOPPLER], span)


@helper
def _densities(p: Record, component: Record, point: Record, span: float) -> tuple[float, float]:
    """The density at a point of a component's body, and of the multipath that trails it."""
    along, across = _place(component, point)
    beside, deep = across * across * component.precision[CROSS], along * along * component.precision[RANGE]
    trailing = p.body_radius < along < p.trail_length
    if beside > FAR or (deep > FAR and not trailing):
        return 0.0, 0.0
    density = component.peak * math.exp(-0.5 * beside)
    if not math.isnan(point.doppler):
        precision, change = component.precision[DOPPLER], _change(component, point, span)
        torso = math.sqrt(precision / (2.0 * math.pi)) * math.exp(-0.5 * change * change * precision)
        density *= (1.0 - p.limb_share) * torso + p.limb_share * p.any_doppler
    return density * math.exp(-0.5 * deep), p.trail_density * density * trailing


@helper
def _prepare(component: Record, weight: float) -> None:
    """Set the Gaussian for the next pass: its mean is the seed's, updated by the points that it has so far."""
    for axis in range(3):
        variance = 1.0 / (1.0 / component.seed_variance[axis] + component.count / component.spread[axis])
        component.centre[axis] = variance * component.count / component.spread[axis] * component.offset[axis]
        component.precision[axis] = 1.0 / (component.spread[axis] + variance)
        component.offset[axis] = component.scatter[axis] = component.weight[axis] = 0.0
    component.peak = weight * math.sqrt(component.precision[RANGE] * component.precision[CROSS]) / (2.0 * math.pi)
    component.count = component.moving = component.furniture = component.lead = 0.0
    component.z = component.z_scatter = component.level = component.mean_slant = 0.0


@helper
def _add(p: Record, component: Record, point: Record, share: float, span: float) -> None:
    """Limbs and the floor's echo count less in range and Doppler, where they lie off the body's."""
    along, across = _place(component, point)
    change = _change(component, point, span)
    torso = 1.0 / (1.0 + change * change * component.precision[DOPPLER] / p.torso_width**2)
    offsets, weights = (along, across, change), (point.weight, 1.0, point.weight * torso * math.isfinite(point.doppler))
    for axis in range(3):
        component.weight[axis] += share * weights[axis]
        component.offset[axis] += share * weights[axis] * offsets[axis]
        component.scatter[axis] += share * offsets[axis] * offsets[axis]
    component.count += share
    component.lead += share * along
    component.moving += share * point.moving
    component.furniture += share * point.furniture
    component.level += share * point.level
    component.mean_slant += share * point.slant
    component.z += share * point.z
    component.z_scatter += share * point.z * point.z


@helper
def _average(component: Record) -> None:
    """Turn the sums into means and variances."""
    count = component.count + 1e-12
    for axis in range(3):
        shift = component.offset[axis] / (component.weight[axis] + 1e-12)
        component.offset[axis] = component.centre[axis] + shift
        component.scatter[axis] = max(component.scatter[axis] / count - shift * shift, 0.0)
    component.lead = component.lead / count + component.centre[RANGE] - component.offset[RANGE]
    component.level /= count
    component.z /= count
    component.z_scatter = max(component.z_scatter / count - component.z * component.z, 0.0)
    component.mean_slant = component.mean_slant / count if component.count > 1e-3 else component.slant
    along, across = component.offset[RANGE], component.offset[CROSS]
    component.mean_x = component.x + along * component.ux - across * component.uy
    component.mean_y = component.y + along * component.uy + across * component.ux


@helper
def fit(p: Record, components: np.ndarray, points: np.ndarray, span: float) -> None:
    """Share the free part of each point among the components and the clutter."""
    bodies = np.empty(len(components))
    for iteration in range(ITERATIONS if len(components) else 0):
        for component in components:
            prior = component.expected * max(component.visible, p.hidden_share)
            _prepare(component, prior + (iteration > 0) * (1.0 - p.prior_share) * (component.count - prior))
        for point in points:
            if point.free < 0.01:
                continue
            people, total = 0.0, point.clutter
            for k in range(len(components)):
                bodies[k], trail = _densities(p, components[k], point, span)
                people += bodies[k]
                total += bodies[k] + trail
            for k in range(len(components)):
                if bodies[k] > 1e-3 * total:
                    _add(p, components[k], point, point.free * bodies[k] / total, span)
            if iteration == ITERATIONS - 1:
                point.free *= 1.0 - people / total
        for component in components:
            _average(component)
