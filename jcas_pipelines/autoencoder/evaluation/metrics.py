"""Detection and angle metrics with 95% intervals, in NumPy.

Scenes are independent but the targets of one scene are not, so each interval treats the scene as the sample.
"""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

Z_95 = 1.959964
Interval = tuple[float, float, float]  # value, low, high
UNKNOWN = (math.nan, math.nan, math.nan)


def metrics_table(metrics: Iterable[tuple[str, Interval]]) -> pd.DataFrame:
    """One row per metric: ``metric``, ``value``, ``low``, ``high``."""
    return pd.DataFrame([(name, *interval) for name, interval in metrics], columns=["metric", "value", "low", "high"])


def ratio(numerators: np.ndarray, denominators: np.ndarray) -> Interval:
    """Σ numerators / Σ denominators over scenes, with its delta-method interval."""
    total = float(denominators.sum())
    if total == 0:
        return UNKNOWN
    value = float(numerators.sum(dtype=float)) / total
    margin = Z_95 * math.sqrt(np.square(numerators - value * denominators).sum()) / total
    return value, value - margin, value + margin


def mean(samples: np.ndarray) -> Interval:
    """The mean of independent samples."""
    return ratio(samples, np.ones(len(samples)))


def rate(events: np.ndarray, chances: np.ndarray) -> Interval:
    """A ``ratio`` between 0 and 1. Where nothing or everything happened, the rule of three gives the interval."""
    value, low, high = ratio(events, chances)
    if math.isnan(value):
        return UNKNOWN
    unseen = 3 / int(np.count_nonzero(chances))
    return value, max(1 - unseen if value == 1 else low, 0.0), min(unseen if value == 0 else high, 1.0)


def median(samples: np.ndarray) -> Interval:
    """The median, with the interval between the order statistics that bracket it."""
    if not len(samples):
        return UNKNOWN
    margin = min(Z_95 / (2 * math.sqrt(len(samples))), 0.5)
    value, low, high = np.quantile(samples, [0.5, 0.5 - margin, 0.5 + margin]).tolist()
    return value, low, high


def match(true_counts: np.ndarray, true_angles: np.ndarray, counts: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(N, T_max) errors of the min(T, h) pairs with the least squared error; NaN in the remaining slots.

    On a line the best assignment keeps the order, so it is an alignment of two sorted lists: O(T·h) a scene.
    """
    errors = np.full(true_angles.shape, np.nan)
    for rows, truth, estimates in _groups(true_counts, true_angles, counts, angles):
        swapped = len(truth) > len(estimates)
        short, long = (estimates, truth) if swapped else (truth, estimates)
        # After round i, cost[j] and paired[j] describe the best pairing of short[: i + 1] within long[: i + j + 1].
        spare = len(long) - len(short) + 1
        cost, paired = np.zeros((spare, len(rows))), np.zeros((spare, len(short), len(rows)))
        for i in range(len(short)):
            for j in range(spare):
                paired[j, i] = long[i + j] - short[i]
                cost[j] += paired[j, i] ** 2
                if j:
                    paired[j] = np.where(cost[j - 1] < cost[j], paired[j - 1], paired[j])
                    cost[j] = np.minimum(cost[j - 1], cost[j])
        errors[rows, : len(short)] = -paired[-1].T if swapped else paired[-1].T
    return errors


def detected_angles(
    true_counts: np.ndarray, true_angles: np.ndarray, counts: np.ndarray, angles: np.ndarray
) -> np.ndarray:
    """(N, T_max), of which the first min(T, h) are the true angles that ``match`` gave an estimate."""
    estimates = np.sort(np.where(np.arange(angles.shape[1]) < counts[:, None], angles, np.nan))
    paired = estimates - match(true_counts, true_angles, counts, angles)
    return np.where((counts < true_counts)[:, None], paired, true_angles)


def gospa(
    true_counts: np.ndarray, true_angles: np.ndarray, counts: np.ndarray, angles: np.ndarray, cutoff: float
) -> np.ndarray:
    """(N,) GOSPA in radians with p = 2 and α = 2: each missed or false target costs cutoff²/2 under the root."""
    distances, gap = np.zeros(len(counts)), cutoff**2 / 2
    for rows, truth, estimates in _groups(true_counts, true_angles, counts, angles):
        cost = np.tile(gap * np.arange(len(estimates) + 1)[:, None], len(rows))
        for angle in truth:
            previous, cost = cost, cost + gap
            for j, estimate in enumerate(estimates):
                cost[j + 1] = np.fmin(np.minimum(cost[j + 1], cost[j] + gap), previous[j] + (estimate - angle) ** 2)
        distances[rows] = np.sqrt(cost[-1])
    return distances


def found_within(
    true_counts: np.ndarray, true_angles: np.ndarray, counts: np.ndarray, angles: np.ndarray, tolerance: float
) -> np.ndarray:
    """(N,) the most targets that can each be given an estimate of their own within ``tolerance``."""
    found = np.zeros(len(counts))
    for rows, truth, estimates in _groups(true_counts, true_angles, counts, angles):
        most = np.zeros((len(estimates) + 1, len(rows)))
        for angle in truth:
            previous = most.copy()
            for j, estimate in enumerate(estimates):
                most[j + 1] = np.maximum.reduce(
                    [most[j + 1], most[j], previous[j] + (abs(estimate - angle) <= tolerance)]
                )
        found[rows] = most[-1]
    return found


def root_mean_square(errors: np.ndarray) -> Interval:
    """Of the (N, T_max) errors that are not NaN."""
    value, low, high = np.sqrt(np.maximum(ratio(np.nansum(errors**2, 1), (~np.isnan(errors)).sum(1)), 0)).tolist()
    return value, low, high


def _groups(
    true_counts: np.ndarray, true_angles: np.ndarray, counts: np.ndarray, angles: np.ndarray
) -> Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each (T, h) that occurs: its scenes, their sorted (T, n) true angles and their sorted (h, n) estimates."""
    base = angles.shape[1] + 1
    keys = true_counts * base + counts
    for key in np.flatnonzero(np.bincount(keys)):
        rows = np.flatnonzero(keys == key)
        truth, estimates = np.sort(true_angles[rows, : key // base]), np.sort(angles[rows, : key % base])
        yield rows, truth.T.astype(float, order="C"), estimates.T.astype(float, order="C")


def detection_metrics(true_counts: np.ndarray, counts: np.ndarray, max_targets: int) -> dict[str, Interval]:
    """P_d = Σ min(T, h) / ΣT and P_f = Σ max(h - T, 0) / Σ(T_max - T)."""
    return {
        "p_d": rate(np.minimum(true_counts, counts), true_counts),
        "p_f": rate(np.maximum(counts - true_counts, 0), max_targets - true_counts),
    }


def sensing_metrics(
    true_counts: np.ndarray,
    true_angles: np.ndarray,
    counts: np.ndarray,
    angles: np.ndarray,
    cutoff: float,
    tolerance: float,
) -> pd.DataFrame:
    """All sensing metrics of N scenes. Counts are (N,); of the (N, T_max) angles the first ``count`` are read."""
    slots = true_angles.shape[1]
    errors = match(true_counts, true_angles, counts, angles)
    pairs = np.minimum(true_counts, counts)
    metrics = detection_metrics(true_counts, counts, slots) | {
        "p_found": rate(found_within(true_counts, true_angles, counts, angles, tolerance), true_counts),
        "rmse_rad": root_mean_square(errors),
        "median_error_rad": median(np.abs(errors[~np.isnan(errors)])),
        "gospa_rad": mean(gospa(true_counts, true_angles, counts, angles, cutoff)),
    }
    for slot in range(slots):
        metrics[f"p_d_slot_{slot + 1}"] = rate(pairs > slot, true_counts > slot)
    return metrics_table(metrics.items())
