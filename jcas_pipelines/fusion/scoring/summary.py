"""All the scores of one set of tracks, as ``jcas score`` prints them and the table ``scores`` holds them."""

import pandas as pd

from jcas_pipelines.fusion.scoring.alignment import CUTOFF_M, WARM_UP_S, align
from jcas_pipelines.fusion.scoring.distances import score_places
from jcas_pipelines.fusion.scoring.identities import score_identities


def score_tracks(
    positions: pd.DataFrame,
    truth: pd.DataFrame,
    period: float,
    cutoff_m: float = CUTOFF_M,
    warm_up_s: float = WARM_UP_S,
) -> dict[str, float]:
    """Score ``positions`` (``time, track, x, y``) against ``truth`` (``time, target, x, y``).

    The three parts of GOSPA add up to it. ``switches`` are those that MOTA counts, which keeps a match while it can.
    """
    aligned = align(positions, truth, period, None, cutoff_m, warm_up_s)
    places = score_places(aligned)
    counts = places.per_time
    missed, false = (float(counts[name].mean()) * cutoff_m / 2 for name in ("missed", "false"))
    return {
        "gospa_m": places.gospa_m,
        "localisation_m": max(places.gospa_m - missed - false, 0.0),
        "missed_m": missed,
        "false_m": false,
        **score_identities(aligned),
        "head_count_right": float((counts["missed"] == counts["false"]).mean()),
    }
