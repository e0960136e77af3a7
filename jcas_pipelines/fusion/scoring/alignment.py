"""Putting the truth and the tracks side by side: the times that are scored, and who is near whom at each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.assignment import pairs_within

CUTOFF_M = 0.5
"""A position this far from a person, or further, is not theirs (GOSPA's c)."""

WARM_UP_S = 0.5


class Side(NamedTuple):
    """The people, or the tracks, at every scored time."""

    slot: np.ndarray  # the index of the time, ascending
    name: np.ndarray  # the target or track
    xy: np.ndarray


class Aligned(NamedTuple):
    """Both sides, and each pair of their rows that share a time and are nearer than the cut-off."""

    times: np.ndarray
    people: Side
    tracks: Side
    person: np.ndarray  # a pair's row of ``people``, ascending
    track: np.ndarray  # and of ``tracks``
    similarity: np.ndarray  # 1 − distance / cut-off
    cutoff_m: float


def align(
    positions: pd.DataFrame,
    truth: pd.DataFrame,
    period: float,
    span: tuple[float, float] | None = None,
    cutoff_m: float = CUTOFF_M,
    warm_up_s: float = WARM_UP_S,
) -> Aligned:
    """Give each truth time after the warm-up the nearest update within half a ``period``.

    Where the truth has a gap nobody is present. ``span`` is the stretch that the truth covers: by default from its
    first row to its last, or that of the positions when it has no rows.
    """
    truth_times, position_times = truth["time"].to_numpy(float), positions["time"].to_numpy(float)
    times = _scored_times(np.unique(truth_times), position_times, period, span, warm_up_s)
    present = truth[np.isin(truth_times, times)].dropna(subset=["x", "y"]).sort_values("time", kind="stable")
    slots = np.searchsorted(times, present["time"].to_numpy(float))
    people = Side(slots, present["target"].to_numpy(), present[["x", "y"]].to_numpy(float))
    rows, slots = _rows_at(times, position_times, period)
    tracks = Side(slots, positions["track"].to_numpy()[rows], positions[["x", "y"]].to_numpy(float)[rows])
    person, track = near_pairs(people, tracks, cutoff_m)
    similarity = 1 - np.hypot(*(people.xy[person] - tracks.xy[track]).T) / cutoff_m
    return Aligned(times, people, tracks, person, track, similarity, cutoff_m)


def near_pairs(one: Side, other: Side, distance_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows of two sides that share a time and are nearer than a distance, ordered by the first."""
    return pairs_within(
        *_equal_range(one.slot, other.slot), lambda i, j: np.hypot(*(one.xy[i] - other.xy[j]).T) < distance_m
    )


def _equal_range(keys: np.ndarray, sorted_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.searchsorted(sorted_keys, keys, "left"), np.searchsorted(sorted_keys, keys, "right")


def _scored_times(
    truth_times: np.ndarray,
    position_times: np.ndarray,
    period: float,
    span: tuple[float, float] | None,
    warm_up_s: float,
) -> np.ndarray:
    """The truth's times, its gaps filled at its own rate, without the warm-up."""
    known = truth_times if len(truth_times) else position_times
    if span is None and not len(known):
        return np.empty(0)
    start, end = span or (known.min(), known.max())
    step = max(period, float(np.median(np.diff(truth_times)))) if len(truth_times) > 1 else period
    slack = 1e-3 * period  # times are often rounded in files
    edges = np.r_[start - step, truth_times[(truth_times >= start - slack) & (truth_times <= end + slack)], end + step]
    steps = np.round(np.diff(edges) / step).astype(int)
    gaps = [edges[gap] + step * np.arange(1, steps[gap]) for gap in np.flatnonzero(steps > 1)]
    times = np.sort(np.concatenate([edges[1:-1], *gaps]))
    return times[times >= start + warm_up_s - slack]


def _rows_at(times: np.ndarray, position_times: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the update nearest to each time, and for each row the index of that time."""
    order = np.argsort(position_times, kind="stable")
    updates, update_of_row = np.unique(position_times[order], return_inverse=True)
    if not len(updates):
        return order, order
    nearest = np.searchsorted(updates[:-1] + np.diff(updates) / 2, times)
    within = np.abs(updates[nearest] - times) <= period * 0.501
    slots, rows = pairs_within(*_equal_range(np.where(within, nearest, -1), update_of_row))
    return order[rows], slots
