"""Person or clutter? Log likelihood ratios from the number of points, which serve one point as well as a thousand."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper
from jcas_pipelines.fusion.tracked.state import CROSS, RANGE, Record

MAX_EVIDENCE = 3.5  # no one frame settles the matter
DROPOUT = 0.05  # share of frames in which a person in clear view gives no point, however dense the cloud
HIDDEN_SHARE = 0.15  # of a person's points that remain behind another person
GHOST_SHARE = 0.3  # of a person's points that their ghost has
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
    turn = math.atan2(
        other.ux * component.uy - other.uy * component.ux, other.ux * component.ux + other.uy * component.uy
    )
    turn += component.offset[CROSS] / component.range - other.offset[CROSS] / other.range
    return behind, abs(turn) * component.range


@helper
def _ghost_chance(component: Record, parent: Record) -> float:
    """The probability that a person leaves a cluster of stray points where ``component`` is."""
    behind, beside = relative(component, parent)
    if behind > 0.0 and beside < 0.35 + 0.15 * behind:  # multipath by the floor, the ceiling and the back wall
        return 0.8
    if math.hypot(behind, beside) < 0.9:  # limbs
        return 0.6
    if abs(behind) < 0.25:  # the antenna's sidelobes
        return 0.25
    return 0.2 if behind > 0.0 else 0.02  # a mirror image in a wall always has the longer path


@helper
def of_component(components: np.ndarray, index: int, sensor: Record) -> float:
    """ln P(count | person) / P(count | noise or another component's ghost), for one of a frame's components.

    Furniture has zero Doppler, so such points count only beside points that move. On their own they keep
    a track from being missed, and no more.
    """
    component = components[index]
    count = min(component.count, 3.0 * component.moving)
    noise = 0.02 + 0.004 * sensor.clutter
    mean = max(component.expected, count)
    clutter, no_ghost = 0.0, 1.0
    for i in range(len(components)):
        parent = components[i]
        if i != index and (parent.count > component.count or (parent.id != 0 and component.id == 0)):
            chance = _ghost_chance(component, parent)
            strength = max(parent.count, 0.5 * (parent.count + parent.expected * parent.visible))
            clutter = max(clutter, chance * _clutter(count, GHOST_SHARE * strength + noise))
            if component.id == 0:
                mean = max(mean, chance * strength)
    clutter += _clutter(count, noise)
    ratio = math.log(_person(count, mean, min(component.visible, 0.9)) / (clutter + 1e-300) + 1e-9)
    if component.id != 0 and count < component.count:
        ratio = max(ratio, min(0.0, component.count - 1.0))
    return clip(ratio, -MAX_EVIDENCE, MAX_EVIDENCE)
