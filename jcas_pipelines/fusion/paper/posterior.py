"""Compiled steps of the paper's recursion: likelihood times prior (6, 10), and the scene above τ (5)."""

import math

import numpy as np

from jcas_pipelines.compiling import compiled

PATCH_COLUMNS = ("x", "y", "z", "xx", "xy", "yy", "height")
"""A patch of the scene: a local maximum, the floor covariance of the components that lead to it, and its height."""

MIN_SEPARATION_M = 0.35  # maxima that are closer than this are one person
_FAR = 40.0  # squared Mahalanobis distance at which a Gaussian counts as zero
_CLIMB_STEPS = 100
_CLIMB_TOLERANCE_M = 1e-4


@compiled(error_model="numpy")
def apply_prior(
    weights: np.ndarray, means: np.ndarray, covariances: np.ndarray, patches: np.ndarray, step: float, birth: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The posterior of a mixture likelihood under the random-walk prior, with as many components.

    The prior on the floor is ``birth + Σ_j exp(-½ (q - c_j)ᵀ (C_j + step² I)⁻¹ (q - c_j))`` over the last scene's
    ``patches``, and is flat in height. A component times each term is a Gaussian in closed form; those are merged
    into one with the same mass, mean and covariance.
    """
    count = len(weights)
    masses, new_means, new_covariances = np.empty(count), np.empty((count, 3)), np.empty((count, 3, 3))
    gain, shift, moved, spread = np.empty((3, 2)), np.empty(3), np.empty(3), np.empty((3, 3))
    total = 0.0
    for k in range(count):
        c, mass = covariances[k], birth
        for a in range(3):
            moved[a] = 0.0
            for b in range(3):
                spread[a, b] = 0.0
        for j in range(len(patches)):
            pxx, pxy, pyy = patches[j, 3] + step * step, patches[j, 4], patches[j, 5] + step * step
            sxx, sxy, syy = pxx + c[0, 0], pxy + c[0, 1], pyy + c[1, 1]
            determinant = sxx * syy - sxy * sxy
            dx, dy = patches[j, 0] - means[k, 0], patches[j, 1] - means[k, 1]
            distance = (syy * dx * dx - 2 * sxy * dx * dy + sxx * dy * dy) / determinant
            if not distance < _FAR:
                continue
            share = math.sqrt(max(pxx * pyy - pxy * pxy, 0.0) / determinant) * math.exp(-0.5 * distance)
            mass += share
            for a in range(3):
                gain[a, 0] = (c[a, 0] * syy - c[a, 1] * sxy) / determinant
                gain[a, 1] = (c[a, 1] * sxx - c[a, 0] * sxy) / determinant
                shift[a] = gain[a, 0] * dx + gain[a, 1] * dy
                moved[a] += share * shift[a]
            for a in range(3):
                for b in range(3):
                    spread[a, b] += share * (shift[a] * shift[b] - gain[a, 0] * c[0, b] - gain[a, 1] * c[1, b])
        masses[k] = weights[k] * mass
        total += masses[k]
        for a in range(3):
            new_means[k, a] = means[k, a] + moved[a] / mass
            for b in range(a + 1):
                entry = c[a, b] + (spread[a, b] - moved[a] * moved[b] / mass) / mass
                new_covariances[k, a, b] = new_covariances[k, b, a] = entry
    for k in range(count):
        masses[k] /= total
    return masses, new_means, new_covariances


@compiled(error_model="numpy")
def _climb(terms: np.ndarray, x: float, y: float) -> tuple[float, float, float, float]:
    """Follow the floor marginal uphill by its fixed-point iteration. Returns x, y, the mean z there, and the height."""
    z = height = 0.0
    for _ in range(_CLIMB_STEPS):
        xx = xy = yy = pull_x = pull_y = z = height = 0.0
        for k in range(len(terms)):
            dx, dy = terms[k, 0] - x, terms[k, 1] - y
            toward_x, toward_y = terms[k, 3] * dx + terms[k, 4] * dy, terms[k, 4] * dx + terms[k, 5] * dy
            distance = dx * toward_x + dy * toward_y
            if distance < _FAR:
                share = terms[k, 6] * math.exp(-0.5 * distance)
                xx, xy, yy = xx + share * terms[k, 3], xy + share * terms[k, 4], yy + share * terms[k, 5]
                pull_x, pull_y = pull_x + share * toward_x, pull_y + share * toward_y
                z, height = z + share * terms[k, 2], height + share
        determinant = xx * yy - xy * xy
        if not determinant > 0:
            return x, y, 0.0, 0.0
        dx, dy = (yy * pull_x - xy * pull_y) / determinant, (xx * pull_y - xy * pull_x) / determinant
        x, y = x + dx, y + dy
        if abs(dx) + abs(dy) < _CLIMB_TOLERANCE_M:
            break
    return x, y, z / height, height


@compiled(error_model="numpy")
def find_scene(weights: np.ndarray, means: np.ndarray, covariances: np.ndarray, threshold: float) -> np.ndarray:
    """The floor marginal's local maxima above ``threshold`` times the highest, as ``PATCH_COLUMNS``, highest first."""
    count = len(weights)
    terms, tops = np.empty((count, 7)), np.empty((count, 4))  # mean, precision on the floor, peak; where each leads
    for k in range(count):
        xx, xy, yy = covariances[k, 0, 0], covariances[k, 0, 1], covariances[k, 1, 1]
        determinant = xx * yy - xy * xy
        terms[k, 0], terms[k, 1], terms[k, 2] = means[k, 0], means[k, 1], means[k, 2]
        terms[k, 3], terms[k, 4], terms[k, 5] = yy / determinant, -xy / determinant, xx / determinant
        terms[k, 6] = weights[k] / math.sqrt(determinant)
    peak = 0.0
    for k in range(count):
        tops[k, 0], tops[k, 1], tops[k, 2], tops[k, 3] = _climb(terms, means[k, 0], means[k, 1])
        peak = max(peak, tops[k, 3])

    patches, found = np.zeros((count, 7)), 0
    while found < count:
        best = 0
        for k in range(count):
            if tops[k, 3] > tops[best, 3]:
                best = k
        if not tops[best, 3] > threshold * peak:
            break
        x, y, mass = tops[best, 0], tops[best, 1], 0.0
        patches[found, 0], patches[found, 1], patches[found, 2] = x, y, tops[best, 2]
        patches[found, 6] = tops[best, 3] / peak
        for k in range(count):
            if tops[k, 3] > 0 and math.hypot(tops[k, 0] - x, tops[k, 1] - y) < MIN_SEPARATION_M:
                dx, dy = means[k, 0] - x, means[k, 1] - y
                patches[found, 3] += weights[k] * (covariances[k, 0, 0] + dx * dx)
                patches[found, 4] += weights[k] * (covariances[k, 0, 1] + dx * dy)
                patches[found, 5] += weights[k] * (covariances[k, 1, 1] + dy * dy)
                mass, tops[k, 3] = mass + weights[k], 0.0
        for column in range(3, 6):
            patches[found, column] /= mass
        found += 1
    return patches[:found]
