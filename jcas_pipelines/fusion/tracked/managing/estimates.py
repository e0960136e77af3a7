"""The tracks as a node reports them."""

import math

import numpy as np

from jcas_pipelines.fusion.node import POSITION_COLUMNS
from jcas_pipelines.fusion.tracked.compiled import clip, helper, kernel, logistic
from jcas_pipelines.fusion.tracked.geometry import is_person, sight
from jcas_pipelines.fusion.tracked.managing.lifecycle import advance
from jcas_pipelines.fusion.tracked.state import HELD, TENTATIVE, VX, VY, Record, X, Y
from jcas_pipelines.fusion.tracked.wire import GAUSSIAN

POSITION = np.dtype([(name, "f8") for name in POSITION_COLUMNS])


@helper
def _bias_covariance(p: Record, track: Record, radars: np.ndarray) -> tuple[float, float, float]:
    """xx, xy and yy of the error that averaging does not remove. Each radar that measures a track reduces it."""
    best, shares, xx, xy, yy = 1e-30, 0.0, 0.0, 0.0, 0.0
    for i in range(len(radars)):
        best = max(best, track.detection[i])
    for i in range(len(radars)):
        share = max(track.detection[i] / best, 1e-3 * (i == 0))
        if share > 0.0:
            shares += share
            ux, uy, _, slant = sight(radars[i], track.mean[X], track.mean[Y], track.z)
            along, across = share / p.range_bias**2, share / (p.cross_bias**2 + (p.angle_bias * slant) ** 2)
            xx, yy = xx + along * ux * ux + across * uy * uy, yy + along * uy * uy + across * ux * ux
            xy += (along - across) * ux * uy
    determinant = (xx * yy - xy * xy) / (1.0 - (1.0 - p.shared_bias**2) * clip(shares - 1.0, 0.0, 1.0))
    return yy / determinant, -xy / determinant, xx / determinant


@helper
def _describe(p: Record, row: Record, gaussian: Record, track: Record, radars: np.ndarray, time: float) -> None:
    m, own, covariance = track.mean, track.covariance, gaussian.covariance
    xx, xy, yy = _bias_covariance(p, track, radars)
    factor = p.sigma_factor**2
    covariance[X, X], covariance[Y, Y] = factor * own[X, X] + xx, factor * own[Y, Y] + yy
    covariance[X, Y] = covariance[Y, X] = factor * own[X, Y] + xy
    covariance[2, 2] = p.height_error**2
    row.track = track.id if track.id else -track.serial
    row.x, row.y, row.z = gaussian.mean[0], gaussian.mean[1], gaussian.mean[2] = m[X], m[Y], track.z
    row.vx, row.vy, row.sigma_x, row.sigma_y = m[VX], m[VY], math.sqrt(covariance[X, X]), math.sqrt(covariance[Y, Y])
    row.weight = gaussian.weight = logistic(track.score - p.confirm_score * (track.status == TENTATIVE))
    row.measured = track.status != HELD and time - track.last_measurement_time <= p.pause_time


@kernel
def estimate(
    parameters: np.ndarray, scenes: np.ndarray, tracks: np.ndarray, radars: np.ndarray, time: float
) -> tuple[np.ndarray, np.ndarray]:
    """A POSITION for each person at ``time`` and then for each candidate, and a GAUSSIAN for each person.

    A candidate is any other track with a positive score.
    """
    p, scene = parameters[0], scenes[0]
    advance(p, scene, tracks, radars, time)
    rows, posterior = np.zeros(scene.tracks, POSITION), np.zeros(scene.tracks, GAUSSIAN)
    count, people, total = 0, 0, 0.0
    for reported in (True, False):
        for track in tracks[: scene.tracks]:
            shown = is_person(track) and track.score > 0.0
            plausible = track.status < HELD and (track.id != 0 or track.score > 0.0)
            if shown == reported and (shown or plausible):
                _describe(p, rows[count], posterior[count], track, radars, time)
                count, people, total = count + 1, people + shown, total + shown * rows[count].weight
    for i in range(people):
        posterior[i].weight /= total
    return rows[:count], posterior[:people]
