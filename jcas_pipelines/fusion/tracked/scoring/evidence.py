"""Person or clutter? Log likelihood ratios from the number of points, which serve one point as well as a thousand."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.filtering.motion import wrap
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record

MAX_EVIDENCE = 3.5  # no one frame settles the matter
DROPOUT = 0.05  # share of frames in which a person in clear view gives no point, however dense the cloud
HIDDEN_SHARE = 0.15  # of a person's points that remain behind another person
GHOST_SHARE = 0.3  # of a person's points that their ghost has
ARM_REACH = 0.9  # m
INDEPENDENT_S = 0.1  # frames closer than this repeat each other's evidence


@helper
def _log_person(count: float, mean: float) -> float:
    """Log probability of a count under the negative binomial law of shape 2."""
    return math.log(count + 1.0) + 2.0 * math.log(2.0 / (2.0 + mean)) + count * math.log(mean / (2.0 + mean))


@helper
def _person(count: float, mean: float, visible: float) -> float:
    """Probability of a count from a person who may be partly hidden."""
    clear, hidden = _log_person(count, mean + 1e-6), _log_person(count, HIDDEN_SHARE * mean + 1e-6)
    return visible * math.exp(clear) + (1.0 - visible) * math.exp(hidden)


@helper
def _clutter(count: float, mean: float) -> float:
    """Probability of a count under the geometric law, whose long tail suits clutter."""
    return (mean / (1.0 + mean)) ** count / (1.0 + mean)


@helper
def of_miss(expected: float, visible: float) -> float:
    """The evidence of a frame that has no point on a track."""
    seen = visible * (1.0 - DROPOUT) * (1.0 - math.exp(_log_person(0.0, expected + 1e-6)))
    return math.log(1.0 - seen)


@helper
def relative(component: Record, other: Record) -> tuple[float, float]:
    """How far a component lies behind another and beside it, as their radar sees them."""
    behind = component.range + component.offset[RANGE] - other.range - other.offset[RANGE]
    turn = wrap(component.bearing - other.bearing, 2.0 * math.pi)
    turn += component.offset[CROSS] / component.range - other.offset[CROSS] / other.range
    return behind, abs(turn) * component.range


@helper
def _in_shadow(behind: float, beside: float) -> bool:
    return behind > 0.3 and beside < 0.3 + 0.15 * behind


@helper
def among_limbs(behind: float, beside: float) -> bool:
    """Whether a place, as :func:`relative` gives it, is within a person's reach and not behind them."""
    return length(behind, beside) < ARM_REACH and not _in_shadow(behind, beside)


@helper
def _mirrors(component: Record, parent: Record, span: float) -> float:
    """1 if a component has the Doppler of a track's image in a wall halfway between them, falling to 0."""
    nx, ny = component.x - parent.x, component.y - parent.y
    toward = 2.0 * (parent.vx * nx + parent.vy * ny) / (nx * nx + ny * ny + 1e-9)
    image = (parent.vx - toward * nx) * component.ux + (parent.vy - toward * ny) * component.uy
    return math.exp(-0.5 * (wrap(component.doppler + component.offset[DOPPLER] - image, span) / 0.25) ** 2)


@helper
def _ghost(component: Record, parent: Record, sensor: Record, walls_known: bool, span: float) -> tuple[float, float]:
    """The odds that a person leaves a stray cluster where ``component`` is, and its share of their points."""
    behind, beside = relative(component, parent)
    if _in_shadow(behind, beside):  # multipath by the floor, the ceiling and whatever is behind the person
        return 0.8, GHOST_SHARE
    if among_limbs(behind, beside):
        reach = clip((ARM_REACH - length(behind, beside)) / 0.4, 0.25, 1.0)
        return 0.7 * reach, clip(2.0 * sensor.limbs, 0.05, 0.45)
    if abs(behind) < 0.25:  # the antenna's sidelobes
        return 0.25, GHOST_SHARE
    if behind < 0.0:  # an echo by way of something else always has the longer path
        return 0.02, GHOST_SHARE
    if walls_known or component.id != 0:
        return 0.2, GHOST_SHARE
    return 0.2 + 1.5 * (
        _mirrors(component, parent, span) if parent.id != 0 and sensor.fastest > 0 else 0.3
    ), GHOST_SHARE


@helper
def of_component(components: np.ndarray, index: int, sensor: Record, walls_known: bool, span: float) -> float:
    """ln P(count | person) / P(count | noise or another component's ghost), for one of a frame's components.

    Furniture has zero Doppler, so such points count only beside points that move. On their own they keep
    a track from being missed, and no more.
    """
    component = components[index]
    count = min(component.count, 3.0 * component.moving)
    noise = 0.02 + 0.004 * sensor.clutter + component.furniture
    mean, clutter = max(component.expected, count), 0.0
    for i in range(len(components)):
        parent = components[i]
        if i != index and (parent.count > component.count or (parent.id != 0 and component.id == 0)):
            odds, share = _ghost(component, parent, sensor, walls_known, span)
            strength = max(parent.count, 0.5 * (parent.count + parent.expected * parent.visible))
            clutter = max(clutter, odds * _clutter(count, share * strength + noise))
            if component.id == 0:  # before the radar has learned its density, its strongest component shows it
                mean = max(mean, min(odds, 0.7) * strength)
    clutter += _clutter(count, noise)
    ratio = math.log(_person(count, mean, min(component.visible, 0.9)) / (clutter + 1e-300) + 1e-9)
    if component.id != 0 and count < component.count:
        ratio = max(ratio, min(0.0, component.count - 1.0))
    return clip(ratio, -MAX_EVIDENCE, MAX_EVIDENCE)
