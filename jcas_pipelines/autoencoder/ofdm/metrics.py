"""Scores of targets on the floor. Estimates are paired with the truth by optimal assignment of their positions."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from jcas_pipelines.autoencoder.evaluation import metrics

UNITS = ("rad", "range_m", "speed_mps")  # of the coordinates, as the metrics' names end


def positions(coordinates: np.ndarray) -> np.ndarray:
    """Complex x + jy in metres, from (..., D) angles, ranges and perhaps speeds."""
    return coordinates[..., 1] * np.exp(1j * coordinates[..., 0].astype(float))


def assign(
    true_counts: np.ndarray, truth: np.ndarray, counts: np.ndarray, estimates: np.ndarray, cutoff: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the (N, T_max) true slots, its estimate's slot or -1; and the squared distance, at most cutoff²."""
    squared = np.minimum(np.abs(positions(truth)[:, :, None] - positions(estimates)[:, None]), cutoff) ** 2
    partners = np.full(truth.shape[:2], -1)
    for scene in np.flatnonzero(np.minimum(true_counts, counts)):
        rows, columns = linear_sum_assignment(squared[scene, : true_counts[scene], : counts[scene]])
        partners[scene, rows] = columns
    return partners, np.where(partners < 0, 0, np.take_along_axis(squared, partners[..., None], 2)[..., 0])


def sensing_metrics(
    true_counts: np.ndarray,
    truth: np.ndarray,
    counts: np.ndarray,
    estimates: np.ndarray,
    cutoff: float,
    tolerances: tuple[float, float],
) -> pd.DataFrame:
    """All sensing metrics of N scenes. Of the (N, T_max, D) coordinates, the first ``count`` of a scene are read.

    GOSPA has p = 2 and α = 2. A target is found if its estimate lies within ``tolerances`` in angle and in range.
    """
    partners, squared = assign(true_counts, truth, counts, estimates, cutoff)
    errors = np.where(partners[..., None] < 0, np.nan, np.take_along_axis(estimates, partners[..., None], 1) - truth)
    rows = metrics.detection_metrics(true_counts, counts, truth.shape[1]) | {
        "p_found": metrics.rate((np.abs(errors[..., :2]) <= tolerances).all(2).sum(1), true_counts),
        "gospa_m": metrics.mean(np.sqrt(squared.sum(1) + np.abs(true_counts - counts) * cutoff**2 / 2)),
    }
    for unit, along in zip(UNITS, np.moveaxis(errors, 2, 0), strict=False):
        rows[f"rmse_{unit}"] = metrics.root_mean_square(along)
        rows[f"median_error_{unit}"] = metrics.median(np.abs(along[~np.isnan(along)]))
    return metrics.metrics_table(rows.items())
