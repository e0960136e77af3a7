"""How well positions match the truth: GOSPA, mean absolute error, unresolved pairs and identity switches."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

CUTOFF_M = 0.5
"""A position this far from a person, or further, is not theirs (GOSPA's c)."""

CLOSE_M = 1.0
"""Two people nearer than this are a close pair."""

WARM_UP_S = 0.5


@dataclass(frozen=True)
class Score:
    """The metrics of one run. A mean over nothing is NaN."""

    gospa_m: float  # p = 1, c = 0.5 m, α = 2; mean over time
    mae_m: float  # mean absolute error per axis, over matched pairs
    mae_x_m: float
    mae_y_m: float
    unresolved: float  # P_u: the share of close pairs in which either person is unmatched
    switches: int  # times that a person's matched track changes
    missed: int  # people without a position, summed over time
    false: int  # positions without a person, summed over time
    matched: int
    close_pairs: int
    per_time: pd.DataFrame = field(repr=False, compare=False)
    """One row per scored time: ``time, gospa_m, people, matched, missed, false, error_x_m, error_y_m, close_pairs,
    unresolved_pairs, switches``. The errors are absolute and summed over the matches."""
    matches: pd.DataFrame = field(repr=False, compare=False)
    """One row per matched person and time: ``time, target, track, x, y, true_x, true_y``."""

    def summary(self) -> dict[str, float]:
        """The scalar metrics by name."""
        return {name: value for name, value in vars(self).items() if not isinstance(value, pd.DataFrame)}


def score(
    positions: pd.DataFrame, truth: pd.DataFrame, period: float, span: tuple[float, float] | None = None
) -> Score:
    """Score ``positions`` (``time, track, x, y``) against ``truth`` (``time, target, x, y``).

    The first 0.5 s are skipped. Each truth time takes the nearest update within half a ``period``, and positions are
    matched to people by optimal assignment with a 0.5 m cutoff (Rahmathullah et al., 2017, for GOSPA).

    Where the truth has a gap nobody is present, and every position there is false. ``span`` is the stretch that the
    truth covers: by default from its first row to its last, or that of the positions when it has no rows.
    """
    truth_times, position_times = truth["time"].to_numpy(float), positions["time"].to_numpy(float)
    times = _scored_times(np.unique(truth_times), position_times, period, span)
    people = truth[np.isin(truth_times, times)].dropna(subset=["x", "y"]).sort_values("time", kind="stable")
    person_slot = np.searchsorted(times, people["time"].to_numpy(float))
    person_xy = people[["x", "y"]].to_numpy(float)
    rows, found_slot = _rows_at(times, position_times, period)
    found_xy = positions[["x", "y"]].to_numpy(float)[rows]

    person, found = _assign(person_slot, person_xy, found_slot, found_xy)
    slot, error = person_slot[person], np.abs(found_xy[found] - person_xy[person])
    matches = pd.DataFrame(
        {
            "time": times[slot],
            "target": people["target"].to_numpy()[person],
            "track": positions["track"].to_numpy()[rows[found]],
            "x": found_xy[found, 0],
            "y": found_xy[found, 1],
            "true_x": person_xy[person, 0],
            "true_y": person_xy[person, 1],
        }
    )
    tracks = pd.Series(pd.factorize(matches["track"])[0])
    switched = tracks.groupby(matches["target"]).diff().fillna(0).to_numpy() != 0

    first, second = _pairs(person_slot, person_slot)
    close = (first < second) & (np.hypot(*(person_xy[first] - person_xy[second]).T) < CLOSE_M)
    is_matched = np.isin(np.arange(len(people)), person)
    unresolved = close & ~(is_matched[first] & is_matched[second])

    def total(slots: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(slots, weights, len(times))

    missed, false = total(person_slot) - total(slot), total(found_slot) - total(slot)
    per_time = pd.DataFrame(
        {
            "time": times,
            "gospa_m": total(slot, np.hypot(*error.T)) + CUTOFF_M / 2 * (missed + false),
            "people": total(person_slot),
            "matched": total(slot),
            "missed": missed,
            "false": false,
            "error_x_m": total(slot, error[:, 0]),
            "error_y_m": total(slot, error[:, 1]),
            "close_pairs": total(person_slot[first[close]]),
            "unresolved_pairs": total(person_slot[first[unresolved]]),
            "switches": total(slot[switched]),
        }
    )
    return Score(
        gospa_m=_mean(per_time["gospa_m"].to_numpy()),
        mae_m=_mean(error),
        mae_x_m=_mean(error[:, 0]),
        mae_y_m=_mean(error[:, 1]),
        unresolved=_mean(unresolved[close]),
        switches=int(switched.sum()),
        missed=int(missed.sum()),
        false=int(false.sum()),
        matched=len(matches),
        close_pairs=int(close.sum()),
        per_time=per_time,
        matches=matches,
    )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else float("nan")


def _scored_times(
    truth_times: np.ndarray, position_times: np.ndarray, period: float, span: tuple[float, float] | None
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
    return times[times >= start + WARM_UP_S - slack]


def _rows_at(times: np.ndarray, position_times: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the update nearest to each time, and for each row the index of that time."""
    order = np.argsort(position_times, kind="stable")
    updates, update_of_row = np.unique(position_times[order], return_inverse=True)
    if not len(updates):
        return order, order
    nearest = np.searchsorted(updates[:-1] + np.diff(updates) / 2, times)
    within = np.abs(updates[nearest] - times) <= period * 0.501
    slots, rows = _pairs(np.where(within, nearest, -1), update_of_row)
    return order[rows], slots


def _pairs(keys: np.ndarray, sorted_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with ``keys[i] == sorted_keys[j]``, ordered by i."""
    low = np.searchsorted(sorted_keys, keys, "left")
    counts = np.searchsorted(sorted_keys, keys, "right") - low
    first = np.repeat(np.arange(len(keys)), counts)
    return first, np.arange(len(first)) - (np.cumsum(counts) - counts - low)[first]


def _assign(
    person_slot: np.ndarray, person_xy: np.ndarray, found_slot: np.ndarray, found_xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the matched people and their positions. Only contested times need the assignment solver."""
    person, found = _pairs(person_slot, found_slot)
    gain = CUTOFF_M - np.hypot(*(person_xy[person] - found_xy[found]).T)
    person, found, gain = person[gain > 0], found[gain > 0], gain[gain > 0]
    slot = person_slot[person]
    keep = np.ones(len(person), bool)
    contested = np.unique(slot[(np.bincount(person)[person] > 1) | (np.bincount(found)[found] > 1)])
    if len(contested):
        from scipy.optimize import linear_sum_assignment

        for low, high in zip(np.searchsorted(slot, contested), np.searchsorted(slot, contested, "right"), strict=True):
            row, column = person[low:high] - person[low], found[low:high] - found[low:high].min()
            gains = np.zeros((row[-1] + 1, column.max() + 1))
            gains[row, column] = gain[low:high]
            chosen = np.zeros(gains.shape, bool)
            chosen[linear_sum_assignment(gains, maximize=True)] = True
            keep[low:high] = chosen[row, column]
    return person[keep], found[keep]
