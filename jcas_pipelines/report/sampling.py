"""Bounded parts of stored tables that stand for the whole capture, however long it is."""

import numpy as np
import pandas as pd

from jcas_pipelines.progress import listener, silent
from jcas_pipelines.store.parquet import Stored

TOLERANCE_S = 1e-5


def sample(table: Stored, most: int) -> pd.DataFrame:
    """Rows at random, because every n-th row of a table that cycles through radars or people would miss some."""
    if len(table) <= most:
        return table.frame()
    chosen, parts, done = np.sort(np.random.default_rng(0).choice(len(table), most, replace=False)), [], 0
    for chunk in table.chunks():
        parts.append(chunk.iloc[chosen[(chosen >= done) & (chosen < done + len(chunk))] - done])
        done += len(chunk)
    return pd.concat(parts, ignore_index=True)


def before(table: Stored, times: np.ndarray, seconds: float) -> pd.DataFrame:
    """The rows that are stamped at one of the ascending ``times``, or up to ``seconds`` earlier; in time order."""
    parts, done, progress = [], 0, listener.get() or silent
    for chunk in table.chunks():
        progress(f"reading {table.path.stem}", done := done + len(chunk), len(table))
        stamps = chunk["time"].to_numpy()
        following = np.append(times, np.inf)[np.searchsorted(times, stamps - TOLERANCE_S)]
        parts.append(chunk[following - stamps <= seconds + TOLERANCE_S])
    return pd.concat(parts or [table.frame()]).sort_values("time", kind="stable", ignore_index=True)
