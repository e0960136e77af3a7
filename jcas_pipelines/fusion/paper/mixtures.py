"""Densities of Gaussian mixtures, and the divergence between two of them."""

import numpy as np

from jcas_pipelines.fusion.node import Mixture

EMPTY = Mixture(np.empty(0), np.empty((0, 3)), np.empty((0, 3, 3)))


def log_density(mixture: Mixture, points: np.ndarray) -> np.ndarray:
    """The log density, (n,), at ``points``: (n, 3) in space, or (n, 2) for the marginal on the floor."""
    axes = points.shape[1]
    total = np.full(len(points), -np.inf)
    for weight, mean, covariance in zip(*mixture, strict=True):
        if weight > 0:
            factor = np.linalg.cholesky(covariance[:axes, :axes])
            whitened = (points - mean[:axes]) @ np.linalg.inv(factor).T
            level = np.log(weight / np.diag(factor).prod()) - axes / 2 * np.log(2 * np.pi)
            total = np.logaddexp(total, level - 0.5 * np.einsum("na,na->n", whitened, whitened))
    return total


def density(mixture: Mixture, points: np.ndarray) -> np.ndarray:
    """The density at ``points``; see :func:`log_density`."""
    return np.exp(log_density(mixture, points))


def kl_divergence(p: Mixture, q: Mixture, floor: bool = False, samples: int = 2000, seed: int = 0) -> float:
    """D_KL[p ‖ q] in nats, in space or between the marginals on the ``floor``; NaN if either mixture is empty.

    There is no closed form. Each component of ``p`` gets an equal share of the ``samples``, drawn once and then
    mirrored and whitened, which makes the estimate exact for two Gaussians. Weights are scaled to a sum of 1.
    """
    if not (p.weights.sum() > 0 and q.weights.sum() > 0):
        return float("nan")
    p, q = (mixture._replace(weights=mixture.weights / mixture.weights.sum()) for mixture in (p, q))
    axes = 2 if floor else 3
    half = np.random.default_rng(seed).standard_normal((max(samples // (2 * len(p.weights)), 8), axes))
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    factors = np.linalg.cholesky(p.covariances[:, :axes, :axes])
    points = (p.means[:, None, :axes] + np.concatenate([half, -half]) @ factors.transpose(0, 2, 1)).reshape(-1, axes)
    ratios = (log_density(p, points) - log_density(q, points)).reshape(len(p.weights), -1)
    return max(float(p.weights @ ratios.mean(axis=1)), 0.0)
