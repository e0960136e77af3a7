"""Pairing things up: listing the possible pairs, and choosing the best set in which nothing is used twice."""

from collections.abc import Callable

import numpy as np

PAIRS_PER_TEST = 250_000
PAIRS_PER_SOLVE = 2000  # the solver's time grows with the square of its input


def pairs_within(
    low: np.ndarray, high: np.ndarray, wanted: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with ``low[i] <= j < high[i]`` that is ``wanted``, ordered by i. The others are never all held."""
    counts, found = high - low, []
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // PAIRS_PER_TEST)) + 1
    for rows in np.split(np.arange(len(low)), cuts):
        first = np.repeat(rows, counts[rows])
        second = np.arange(len(first)) - np.repeat(np.cumsum(counts[rows]) - high[rows], counts[rows])
        kept = wanted(first, second) if wanted else slice(None)
        found.append((first[kept], second[kept]))
    return np.concatenate([first for first, _ in found]), np.concatenate([second for _, second in found])


def best_pairs(first: np.ndarray, second: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Which of some distinct pairs to take for the greatest total gain, with no ``first`` or ``second`` used twice."""
    chosen = gain > 0
    uses = [np.bincount(side, chosen)[side] for side in (first, second)]
    contested = np.flatnonzero(chosen & ((uses[0] > 1) | (uses[1] > 1)))
    if not len(contested):
        return chosen
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    contested = contested[np.argsort(first[contested], kind="stable")]
    for part in np.split(contested, _cuts(first[contested], second[contested])):
        rows, columns = (np.unique(side[part], return_inverse=True)[1] for side in (first, second))
        alone, width = np.arange(rows[-1] + 1), columns.max() + 1  # each row has a column that stands for no partner
        places = np.r_[rows, alone].astype(np.int32), np.r_[columns, width + alone].astype(np.int32)
        graph = csr_array((1 + np.r_[gain[part], np.zeros(len(alone))], places))
        chosen[part] = min_weight_full_bipartite_matching(graph, maximize=True)[1][rows] == columns
    return chosen


def _cuts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Places, about ``PAIRS_PER_SOLVE`` apart, at which the pairs before share nothing with those after."""
    apart = np.maximum.accumulate(second)[:-1] < np.minimum.accumulate(second[::-1])[::-1][1:]
    possible = np.flatnonzero(apart & (first[:-1] < first[1:])) + 1
    return possible[np.diff(possible // PAIRS_PER_SOLVE, prepend=0) > 0]
