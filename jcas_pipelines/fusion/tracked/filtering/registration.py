"""The errors of the radars' poses and ranges, from the differences between their sightings of one person.

Radar i puts a person at x + Hᵢ bᵢ, with bᵢ its errors in x, y, yaw and range. Two sightings give Hᵢ bᵢ − Hⱼ bⱼ, in
which no track takes part. The b are the least-squares solution under a prior of mean zero, which fixes the gauge:
what moves all radars alike cannot be seen, and stays zero however long the recording is.

Where two radars look along one line, a shift of both is nearly unseen too, and the distortions of real antennas
would decide it. Neither radar knows better there, so a weak equation Hᵢ bᵢ + Hⱼ bⱼ = 0 holds them to their mean.
"""

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper
from jcas_pipelines.fusion.tracked.geometry import sight
from jcas_pipelines.fusion.tracked.state import CROSS, DEPTH, RANGE, VX, VY, YAW, Record, X, Y

ERRORS = 4
FADING = 0.9  # of the sums, in one step


def new_equations(radars: int) -> np.ndarray:
    """The normal equations [A | g] of all radars' errors, without the prior, before any comparison."""
    return np.zeros((ERRORS * radars, ERRORS * radars + 1))


@helper
def displacement(radar: Record, x: float, y: float) -> tuple[float, float]:
    """H b: how far from a place this radar puts it."""
    ux, uy, distance, _ = sight(radar, x, y, 0.0)
    along, across = radar.bias[DEPTH], radar.bias[YAW] * distance
    return radar.bias[X] + along * ux - across * uy, radar.bias[Y] + along * uy + across * ux


@helper
def _row(radar: Record, x: float, y: float, ex: float, ey: float) -> tuple[float, float, float, float]:
    """eᵀ H, for the unit vector e."""
    ux, uy, distance, _ = sight(radar, x, y, 0.0)
    return ex, ey, distance * (ey * ux - ex * uy), ex * ux + ey * uy


@helper
def _observe(equations: np.ndarray, first: int, second: int, row: tuple, value: float, precision: float) -> None:
    """Add one equation in the errors of two radars."""
    for i in range(2 * ERRORS):
        at = ERRORS * (first if i < ERRORS else second) + i % ERRORS
        equations[at, -1] += precision * row[i] * value
        for j in range(2 * ERRORS):
            equations[at, ERRORS * (first if j < ERRORS else second) + j % ERRORS] += precision * row[i] * row[j]


@helper
def compare(
    p: Record, scene: Record, equations: np.ndarray, radars: np.ndarray, track: Record, new: tuple, frames: float
) -> None:
    """Set a sighting (radar, time, x, y, variances) against the track's last one, and keep it in that one's place."""
    index, time, x, y, range_variance, cross_variance = new
    old, radar = track.sighting, radars[index]
    dx, dy = displacement(radar, x, y)
    x, y = x + dx, y + dy
    if old.radar != index and abs(time - old.time) <= max(p.pair_time, p.period):
        other, elapsed = radars[old.radar], time - old.time
        gap_x, gap_y = x - old.x - elapsed * track.mean[VX], y - old.y - elapsed * track.mean[VY]
        other_dx, other_dy = displacement(other, x, y)
        left = (gap_x - dx + other_dx) ** 2 + (gap_y - dy + other_dy) ** 2
        weight = frames * p.pair_weight / (1.0 + left / p.pair_outlier**2)
        ux, uy, _, _ = sight(radar, x, y, 0.0)
        vx, vy, _, _ = sight(other, x, y, 0.0)
        in_line = (ux * vx + uy * vy) ** 4
        for ex, ey, variance, pull in (
            (ux, uy, range_variance, p.range_gauge),
            (-uy, ux, cross_variance, p.cross_gauge),
        ):
            aligned = (ex * vx + ey * vy) ** 2
            precision = weight / (variance + aligned * old.variance[RANGE] + (1.0 - aligned) * old.variance[CROSS])
            own = _row(radar, x, y, ex, ey)
            _observe(equations, index, old.radar, own + _row(other, x, y, -ex, -ey), gap_x * ex + gap_y * ey, precision)
            _observe(equations, index, old.radar, own + _row(other, x, y, ex, ey), 0.0, pull * in_line * precision)
        scene.comparisons += frames
    old.radar, old.time, old.x, old.y = index, time, x, y
    old.variance[RANGE], old.variance[CROSS] = range_variance, cross_variance


@helper
def solve(p: Record, scene: Record, equations: np.ndarray, radars: np.ndarray, index: int) -> None:
    """One Gauss-Seidel sweep over a radar's errors. Old comparisons fade as new ones come, and not with time.

    Some sites are measured well and some badly, so the prior widens with the errors found. It does so for all radars
    alike: otherwise one of two that disagree would take all the blame.
    """
    least = (p.position_error, p.position_error, p.yaw_error, p.range_error)
    for i in range(ERRORS):
        at, bias, variance = ERRORS * index + i, radars[index].bias, least[i] ** 2
        for radar in radars:
            variance += p.error_growth * radar.bias[i] ** 2 / len(radars)
        rest = equations[at, -1] + equations[at, at] * bias[i]
        for j in range(len(equations)):
            rest -= equations[at, j] * radars[j // ERRORS].bias[j % ERRORS]
        bias[i] = rest / (equations[at, at] + 1.0 / variance)
    if scene.comparisons > (1.0 - FADING) * p.pair_memory * len(radars):
        scene.comparisons = 0.0
        for i in range(len(equations)):
            for j in range(len(equations) + 1):
                equations[i, j] *= FADING
