"""The first pass: each stretch in which a track was measured without a break, reduced to one row."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.hindsight.parameters import Parameters

# How two stretches that follow each other combine. A place or a velocity is the complex number x + iy.
_STRETCH = {"track": "first", "first": "first", "last": "last"}
_TRACKLET = _STRETCH | {
    **dict.fromkeys(("first_place", "first_velocity"), "first"),
    **dict.fromkeys(("last_place", "last_velocity"), "last"),
    **dict.fromkeys(("measured", "reported"), "sum"),
    **dict.fromkeys(("low_x", "low_y"), "min"),
    **dict.fromkeys(("high_x", "high_y"), "max"),
}

Columns = dict[str, np.ndarray]


def summarise(windows: Iterable[pd.DataFrame], period: float, parameters: Parameters) -> pd.DataFrame:
    """One row per tracklet, in the order of their first updates.

    The columns are those of ``_TRACKLET``, and ``held``: the last update up to which the tracker went on reporting it.
    """
    longest_step = max(parameters.break_s / period, 2)
    measured, reported = [], []
    for rows in windows:
        track, update, x, y = (rows[name].to_numpy() for name in ("track", "update", "x", "y"))
        place, velocity = x + 1j * y, np.nan_to_num(rows["vx"].to_numpy() + 1j * rows["vy"].to_numpy())
        shown, seen = rows["reported"].to_numpy(), rows["measured"].to_numpy()
        values = (track, update, update, place, velocity, place, velocity, seen * 1, shown * 1, x, y, x, y)
        columns = dict(zip(_TRACKLET, values, strict=True))
        measured.append(_join([{name: columns[name][seen] for name in _TRACKLET}], longest_step))
        reported.append(_join([{name: columns[name][shown] for name in _STRETCH}], 1))
    if not measured:
        return pd.DataFrame()
    tracklets = pd.DataFrame(_join(measured, longest_step)).sort_values("last")
    reports = pd.DataFrame(_join(reported, 1)).set_axis(["track", "shown", "held"], axis=1).sort_values("shown")
    tracklets = pd.merge_asof(tracklets, reports, left_on="last", right_on="shown", by="track").drop(columns="shown")
    tracklets["held"] = np.fmax(tracklets["held"], tracklets["last"]).astype(np.int64)
    return tracklets.sort_values(["first", "track"], ignore_index=True)


def _join(parts: list[Columns], longest_step: float) -> Columns:
    """Combine the stretches of each track that are no more than ``longest_step`` updates apart."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not len(columns["track"]):
        return columns
    order = np.lexsort((columns["first"], columns["track"]))
    columns = {name: values[order] for name, values in columns.items()}
    breaks = (np.diff(columns["track"]) != 0) | (columns["first"][1:] - columns["last"][:-1] > longest_step)
    starts, ends = np.flatnonzero(np.r_[True, breaks]), np.flatnonzero(np.r_[breaks, True])
    combine = {
        "first": lambda values: values[starts],
        "last": lambda values: values[ends],
        "sum": lambda values: np.add.reduceat(values, starts),
        "min": lambda values: np.minimum.reduceat(values, starts),
        "max": lambda values: np.maximum.reduceat(values, starts),
    }
    return {name: combine[_TRACKLET[name]](values) for name, values in columns.items()}
