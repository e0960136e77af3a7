"""How well positions match the truth: GOSPA, mean absolute error, unresolved pairs and identity switches."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.assignment import best_pairs
from jcas_pipelines.fusion.scoring.alignment import Aligned, align, near_pairs

CLOSE_M = 1.0
"""Two people nearer than this are a close pair."""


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
    ``alignment.align`` explains ``span``.
    """
    return score_places(align(positions, truth, period, span))


def score_places(aligned: Aligned) -> Score:
    """The metrics of the best matching at each time, which ignores identities."""
    times, (person_slot, targets, person_xy), (found_slot, names, found_xy) = aligned[:3]
    chosen = best_pairs(aligned.person, aligned.track, aligned.similarity)
    person, found = aligned.person[chosen], aligned.track[chosen]
    slot, error = person_slot[person], np.abs(found_xy[found] - person_xy[person])
    matches = pd.DataFrame(
        {
            "time": times[slot],
            "target": targets[person],
            "track": names[found],
            "x": found_xy[found, 0],
            "y": found_xy[found, 1],
            "true_x": person_xy[person, 0],
            "true_y": person_xy[person, 1],
        }
    )
    tracks = pd.Series(pd.factorize(matches["track"])[0])
    switched = tracks.groupby(matches["target"]).diff().fillna(0).to_numpy() != 0

    first, second = near_pairs(aligned.people, aligned.people, CLOSE_M)
    close = first < second
    is_matched = np.isin(np.arange(len(targets)), person)
    unresolved = close & ~(is_matched[first] & is_matched[second])

    def total(slots: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(slots, weights, len(times))

    missed, false = total(person_slot) - total(slot), total(found_slot) - total(slot)
    per_time = pd.DataFrame(
        {
            "time": times,
            "gospa_m": total(slot, np.hypot(*error.T)) + aligned.cutoff_m / 2 * (missed + false),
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
