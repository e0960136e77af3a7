"""The scores of multi-object tracking that judge identities, as TrackEval computes them.

MOTA is from Bernardin and Stiefelhagen (2008), IDF1 from Ristani et al. (2016) and HOTA from Luiten et al. (2021).
In place of the overlap of two boxes, the similarity of two places is 1 − distance / cut-off.
"""

import math

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.assignment import best_pairs
from jcas_pipelines.fusion.scoring.alignment import Aligned

HOTA_THRESHOLDS = np.arange(1, 20) / 20 - np.finfo(float).eps


def score_identities(aligned: Aligned) -> dict[str, float]:
    """``hota`` with its parts ``det_a`` and ``ass_a``, ``idf1``, ``mota`` and ``switches``; NaN where undefined."""
    targets, tracks = (pd.factorize(side.name)[0] for side in (aligned.people, aligned.tracks))
    target, track = targets[aligned.person], tracks[aligned.track]
    _, one, couple = np.unique(target * len(tracks) + track, return_index=True, return_inverse=True)
    lives = np.bincount(targets)[target[one]] + np.bincount(tracks)[track[one]]  # the rows of a couple's two members
    together, rows = np.bincount(couple), len(targets) + len(tracks)

    kept = _clear_matches(aligned, couple)
    switches = int(pd.Series(track[kept]).groupby(target[kept]).diff().fillna(0).ne(0).sum())
    errors = rows - 2 * int(kept.sum()) + switches
    identified = int(together[best_pairs(target[one], track[one], together)].sum())
    return {
        **(_hota(aligned, couple, lives, rows) if rows else dict.fromkeys(("hota", "det_a", "ass_a"), math.nan)),
        "idf1": 2 * identified / rows if rows else math.nan,
        "mota": 1 - errors / len(targets) if len(targets) else math.nan,
        "switches": switches,
    }


def _hota(aligned: Aligned, couple: np.ndarray, lives: np.ndarray, rows: int) -> dict[str, float]:
    """``couple`` numbers each pair by its target and its track."""
    person, track, similarity = aligned.person, aligned.track, aligned.similarity
    rivals = np.bincount(person, similarity)[person] + np.bincount(track, similarity)[track] - similarity
    overlap = np.bincount(couple, similarity / rivals)
    chosen = best_pairs(person, track, (overlap / (lives - overlap))[couple] * similarity)
    couple, similarity = couple[chosen], similarity[chosen]
    hits = np.array([np.bincount(couple[similarity >= least], minlength=len(lives)) for least in HOTA_THRESHOLDS])
    matched = hits.sum(axis=1)
    detection, association = matched / (rows - matched), (hits**2 / (lives - hits)).sum(axis=1) / matched.clip(1)
    parts = {"hota": np.sqrt(detection * association), "det_a": detection, "ass_a": association}
    return {name: float(values.mean()) for name, values in parts.items()}


def _clear_matches(aligned: Aligned, couple: np.ndarray) -> np.ndarray:
    """Which pairs CLEAR MOT matches: those of the time before while they stay near, and then the nearest."""
    person, track = aligned.person, aligned.track
    kept = (np.bincount(person)[person] == 1) & (np.bincount(track)[track] == 1)
    both = np.intersect1d(aligned.people.slot, aligned.tracks.slot)  # times with nobody on one side break no match
    step = np.searchsorted(both, aligned.people.slot[person])
    bounds = np.searchsorted(step, np.arange(-1, len(both) + 1))
    for contested in np.unique(step[~kept]).tolist():
        before, now = slice(*bounds[contested : contested + 2]), slice(*bounds[contested + 1 : contested + 3])
        stays = (couple[now, None] == couple[before][kept[before]]).any(axis=1)
        first, second = person[now] - person[now.start], track[now] - track[now].min()
        free = (np.bincount(first, stays)[first] == 0) & (np.bincount(second, stays)[second] == 0)
        kept[now] = stays | best_pairs(first, second, aligned.similarity[now] * free)
    return kept
