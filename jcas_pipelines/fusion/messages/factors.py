"""Mixtures as rows of weight, mean and Cholesky factor: rounding a factor cannot make a covariance indefinite."""

import math

import numpy as np

from jcas_pipelines.compiling import compiled
from jcas_pipelines.fusion.header import MalformedMessage
from jcas_pipelines.fusion.messages.bodies import MAX_COORDINATE_M, MAX_SPREAD_M, MIN_SPREAD_M
from jcas_pipelines.fusion.node import Mixture

ROW_LENGTH = 10  # weight; x, y, z; the lower triangle row by row


@compiled(inline="always")
def _spread(variance: float) -> float:
    return math.sqrt(max(variance, 2 * MIN_SPREAD_M**2))


@compiled(error_model="numpy")
def to_rows(weights: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Rows (m, 10) of a mixture. A covariance that is too narrow for the wire is widened."""
    rows = np.empty((len(weights), ROW_LENGTH))
    for k in range(len(weights)):
        c, row = covariances[k], rows[k]
        row[0], row[1], row[2], row[3] = weights[k], means[k, 0], means[k, 1], means[k, 2]
        row[4] = _spread(c[0, 0])
        row[5], row[7] = c[1, 0] / row[4], c[2, 0] / row[4]
        row[6] = _spread(c[1, 1] - row[5] * row[5])
        row[8] = (c[2, 1] - row[7] * row[5]) / row[6]
        row[9] = _spread(c[2, 2] - row[7] * row[7] - row[8] * row[8])
    return rows


@compiled(error_model="numpy")
def _expand(rows: np.ndarray) -> tuple[bool, np.ndarray, np.ndarray, np.ndarray]:
    count = len(rows)
    weights, means, covariances = np.empty(count), np.empty((count, 3)), np.empty((count, 3, 3))
    valid, total = True, 0.0
    for k in range(count):
        row = rows[k]
        total += row[0]
        valid &= 0 <= row[0] <= 1
        for a in range(3):
            means[k, a] = row[1 + a]
            valid &= abs(row[1 + a]) <= MAX_COORDINATE_M
            left = 4 + a * (a + 1) // 2
            valid &= row[left + a] >= MIN_SPREAD_M
            for b in range(a + 1):
                valid &= abs(row[left + b]) <= MAX_SPREAD_M
                entry = 0.0
                for i in range(b + 1):
                    entry += row[left + i] * row[4 + b * (b + 1) // 2 + i]
                covariances[k, a, b] = covariances[k, b, a] = entry
    for k in range(count):
        weights[k] = rows[k, 0] / total
    return valid and (count == 0 or abs(total - 1) < 0.01), weights, means, covariances


def from_rows(rows: np.ndarray) -> Mixture:
    """The mixture of float64 rows (m, 10) that came over the wire, or :class:`MalformedMessage`."""
    valid, weights, means, covariances = _expand(rows)
    if not valid:
        raise MalformedMessage("the weights do not sum to 1, or a mean or a covariance is out of range")
    return Mixture(weights, means, covariances)
