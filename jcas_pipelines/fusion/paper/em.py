"""Expectation-maximisation for a 3-D Gaussian mixture, step for step as scikit-learn's ``GaussianMixture``."""

import math

import numpy as np

from jcas_pipelines.compiling import compiled

TOLERANCE = 1e-3  # on the mean log-likelihood of a point
MAX_ITERATIONS = 20
VARIANCE_FLOOR = 0.07**2  # m², added to each variance: about a radar's own error. Flat clouds and lone points fit too

_NEGLIGIBLE = -20.0  # log of a responsibility that counts as none


@compiled(inline="always")
def _accumulate(moments: np.ndarray, k: int, share: float, x: float, y: float, z: float) -> None:
    moments[k, 0] += share
    moments[k, 1] += share * x
    moments[k, 2] += share * y
    moments[k, 3] += share * z
    moments[k, 4] += share * x * x
    moments[k, 5] += share * x * y
    moments[k, 6] += share * x * z
    moments[k, 7] += share * y * y
    moments[k, 8] += share * y * z
    moments[k, 9] += share * z * z


@compiled(error_model="numpy")
def _maximise(moments: np.ndarray, count: int, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> None:
    """The M step, from each component's sums of 1, x and x xᵀ."""
    for k in range(len(weights)):
        mass = moments[k, 0] + 1e-15
        weights[k] = mass / count
        for a in range(3):
            means[k, a] = moments[k, 1 + a] / mass
        entry = 4
        for a in range(3):
            for b in range(a, 3):
                covariances[k, a, b] = covariances[k, b, a] = moments[k, entry] / mass - means[k, a] * means[k, b]
                entry += 1
            covariances[k, a, a] += VARIANCE_FLOOR


@compiled(error_model="numpy", fastmath=True)
def _expect(
    xyz: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray, moments: np.ndarray
) -> float:
    """The E step on points (3, n). Fills ``moments``; returns the mean log-likelihood, up to a constant."""
    count, components = xyz.shape[1], len(weights)
    logs = np.empty((components, count))
    for k in range(components):
        c = covariances[k]
        xx, xy = c[1, 1] * c[2, 2] - c[1, 2] * c[1, 2], c[0, 2] * c[1, 2] - c[0, 1] * c[2, 2]
        xz, yy = c[0, 1] * c[1, 2] - c[0, 2] * c[1, 1], c[0, 0] * c[2, 2] - c[0, 2] * c[0, 2]
        yz, zz = c[0, 1] * c[0, 2] - c[0, 0] * c[1, 2], c[0, 0] * c[1, 1] - c[0, 1] * c[0, 1]
        determinant = c[0, 0] * xx + c[0, 1] * xy + c[0, 2] * xz
        level, scale = math.log(weights[k]) - 0.5 * math.log(determinant), 0.5 / determinant
        mean_x, mean_y, mean_z = means[k, 0], means[k, 1], means[k, 2]
        for i in range(count):
            x, y, z = xyz[0, i] - mean_x, xyz[1, i] - mean_y, xyz[2, i] - mean_z
            logs[k, i] = level - scale * (x * (xx * x + 2 * (xy * y + xz * z)) + y * (yy * y + 2 * yz * z) + zz * z * z)
        for entry in range(10):
            moments[k, entry] = 0.0
    likelihood = 0.0
    for i in range(count):
        best, total = logs[0, i], 0.0
        for k in range(1, components):
            best = max(best, logs[k, i])
        for k in range(components):
            gap = logs[k, i] - best
            logs[k, i] = 1.0 if gap == 0 else math.exp(gap) if gap > _NEGLIGIBLE else 0.0
            total += logs[k, i]
        likelihood += best if total == 1 else best + math.log(total)
        for k in range(components):
            if logs[k, i] > 0:
                _accumulate(moments, k, logs[k, i] / total, xyz[0, i], xyz[1, i], xyz[2, i])
    return likelihood / count


@compiled(error_model="numpy")
def fit_mixture(points: np.ndarray, clusters: np.ndarray, iterations: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and covariances, with one component started from each cluster.

    ``points`` is float32 (n, 3 or more) and ``clusters`` int32 (n,), numbered from 0 without gaps. Points of
    cluster -1 are left out. With no iterations, the result is the clusters' own moments.
    """
    count = components = last = 0
    for i in range(len(clusters)):
        if clusters[i] >= 0:
            count, components, last = count + 1, max(components, clusters[i] + 1), i
    weights, means, covariances = np.empty(components), np.empty((components, 3)), np.empty((components, 3, 3))
    if count == 0:
        return weights, means, covariances
    xyz, moments = np.empty((3, count)), np.zeros((components, 10))
    slot = 0
    for i in range(len(clusters)):
        if clusters[i] >= 0:
            for a in range(3):  # about one of the points, so that a far origin costs no precision
                xyz[a, slot] = np.float64(points[i, a]) - points[last, a]
            _accumulate(moments, clusters[i], 1.0, xyz[0, slot], xyz[1, slot], xyz[2, slot])
            slot += 1
    _maximise(moments, count, weights, means, covariances)
    previous = -math.inf
    for _ in range(iterations if components > 1 else 0):
        likelihood = _expect(xyz, weights, means, covariances, moments)
        _maximise(moments, count, weights, means, covariances)
        if abs(likelihood - previous) < TOLERANCE:
            break
        previous = likelihood
    for k in range(components):
        for a in range(3):
            means[k, a] += points[last, a]
    return weights, means, covariances
