"""Scoring another tracker's file, whose rate and clock are not known beforehand."""

from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.scoring.alignment import CUTOFF_M, WARM_UP_S
from jcas_pipelines.fusion.scoring.summary import score_tracks
from jcas_pipelines.radar.frame import MIN_PERIOD_S
from jcas_pipelines.radar.truth import read_truth

USUAL_PERIOD_S = 0.1  # for files too short to show theirs
MAX_TIMES = 10_000_000  # a day at 100 Hz


def score_files(
    tracks_file: Path, truth_file: Path, cutoff_m: float = CUTOFF_M, warm_up_s: float = WARM_UP_S
) -> dict[str, float]:
    """``score_tracks`` for two CSV files, each with a time, an identity, x and y."""
    (tracks, period), (truth, truth_period) = (_in_updates(read_truth(path)) for path in (tracks_file, truth_file))
    period = period or truth_period or USUAL_PERIOD_S
    path, times = (truth_file, truth["time"]) if len(truth) else (tracks_file, tracks["time"])
    start, end = times.min(), times.max()
    if not end - start >= warm_up_s:
        raise InputError(f"{path}: no row is left to score after the first {warm_up_s:g} s. Set --skip 0, or add rows.")
    if (end - start) / max(period, truth_period or 0) > MAX_TIMES:
        raise InputError(f"{path}: {start:g} to {end:g} s is over {MAX_TIMES:,} updates. Look for a stray time.")
    if len(tracks) and not tracks["time"].between(start - period, end + period).any():
        raise InputError(
            f"{tracks_file}: its times, {tracks['time'].min():.1f} to {tracks['time'].max():.1f} s, miss those of "
            f"{truth_file}, {start:.1f} to {end:.1f} s. Put both on one clock, in one unit."
        )
    return score_tracks(tracks.rename(columns={"target": "track"}), truth, period, cutoff_m, warm_up_s)


def _in_updates(rows: pd.DataFrame) -> tuple[pd.DataFrame, float | None]:
    """The rows and their period. Where each person has times of their own, they move to common ones."""
    steps, own_steps = np.diff(np.unique(rows["time"])), rows.groupby("target")["time"].diff().dropna()
    if not len(steps):
        return rows, None
    period = max(float(np.median(own_steps if len(own_steps) else steps)), MIN_PERIOD_S)
    if np.mean(steps < period / 2) < 0.25:
        return rows, period
    slots = (rows["time"] - rows["time"].iloc[0]).to_numpy() / period
    parts = []
    for target, index in rows.groupby("target").indices.items():
        own = slots[index]
        common = np.unique(np.rint(np.r_[own - 0.25, own + 0.25]))  # jitter leaves no hole, and a real gap stays
        places = {axis: np.interp(common, own, rows[axis].to_numpy()[index]) for axis in "xy"}
        parts.append(pd.DataFrame({"time": rows["time"].iloc[0] + common * period, "target": target, **places}))
    return pd.concat(parts).sort_values("time", kind="stable", ignore_index=True), period
