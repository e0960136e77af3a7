"""The first pass: each stretch in which a track was measured without a break, reduced to one row."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.hindsight.parameters import Parameters

CARRIED = ("z", "sigma_x", "sigma_y", "weight")
_AT_ENDS = ("place", "velocity", *CARRIED)

# Each column of a summary, with the column of the rows that it is made of and how two stretches' values combine.
_STRETCH = {"track": ("track", "first"), "first": ("update", "first"), "last": ("update", "last")}
_TRACKLET = _STRETCH | {
    **{f"{end}_{name}": (name, end) for end in ("first", "last") for name in _AT_ENDS},
    **{f"{end}_{axis}": (axis, end) for end in ("min", "max") for axis in "xy"},
    **{name: (name, "sum") for name in ("measured", "reported")},
}

Columns = dict[str, np.ndarray]


def summarise(windows: Iterable[pd.DataFrame], period: float, parameters: Parameters) -> pd.DataFrame:
    """One row per tracklet, in the order of their first updates.

    The columns are those of ``_TRACKLET``, and ``held``: the update up to which the tracker went on reporting it,
    which is at most the first of that track's next tracklet.
    """
    longest_step, jump_m = max(parameters.break_s / period, 2), parameters.jump_m + 2 * parameters.walking_mps * period
    measured, reported = [], []
    for rows in windows:
        columns = {name: rows[source].to_numpy() for name, (source, _) in _TRACKLET.items()}
        shown, seen = columns["reported"], columns["measured"]
        measured.append(_join([{name: columns[name][seen] for name in _TRACKLET}], longest_step, jump_m))
        reported.append(_join([{name: columns[name][shown] for name in _STRETCH}], 1))
    if not measured:
        return pd.DataFrame()
    tracklets = pd.DataFrame(_join(measured, longest_step, jump_m)).sort_values("last")
    reports = pd.DataFrame(_join(reported, 1)).set_axis(["track", "shown", "held"], axis=1).sort_values("shown")
    tracklets = pd.merge_asof(tracklets, reports, left_on="last", right_on="shown", by="track").drop(columns="shown")
    resumed = tracklets.groupby("track")["first"].shift(-1)
    tracklets["held"] = np.fmin(np.fmax(tracklets["held"], tracklets["last"]), resumed).astype(np.int64)
    return tracklets.sort_values(["first", "track"], ignore_index=True)


def _join(parts: list[Columns], longest_step: float, jump_m: float | None = None) -> Columns:
    """Combine the stretches of each track that are no more than ``longest_step`` updates, or ``jump_m``, apart."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not len(columns["track"]):
        return columns
    order = np.lexsort((columns["first"], columns["track"]))
    columns = {name: values[order] for name, values in columns.items()}
    breaks = (np.diff(columns["track"]) != 0) | (columns["first"][1:] - columns["last"][:-1] > longest_step)
    if jump_m is not None:
        breaks |= np.abs(columns["first_place"][1:] - columns["last_place"][:-1]) > jump_m
    starts, ends = np.flatnonzero(np.r_[True, breaks]), np.flatnonzero(np.r_[breaks, True])
    combine = {
        "first": lambda values: values[starts],
        "last": lambda values: values[ends],
        "sum": lambda values: np.add.reduceat(values, starts, dtype=np.int64),
        "min": lambda values: np.minimum.reduceat(values, starts),
        "max": lambda values: np.maximum.reduceat(values, starts),
    }
    return {name: combine[_TRACKLET[name][1]](values) for name, values in columns.items()}
