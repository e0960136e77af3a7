"""95% intervals for means over time. Errors persist for a while, so whole blocks of time are resampled."""

from collections.abc import Callable

import numpy as np
import pandas as pd

BLOCK_S = 0.5
MAX_BLOCKS = 200
RESAMPLES = 1000

Statistic = Callable[[pd.DataFrame], pd.Series]
"""From a table whose rows are sums over time, one row per resample, to a value per row."""

METRICS: dict[str, Statistic] = {
    "gospa_m": lambda sums: sums["gospa_m"] / sums["rows"],
    "mae_m": lambda sums: (sums["error_x_m"] + sums["error_y_m"]) / (2 * sums["matched"]),
    "unresolved": lambda sums: sums["unresolved_pairs"] / sums["close_pairs"],
}
"""The metrics as statistics of ``Score.per_time``."""


def resample(table: pd.DataFrame) -> pd.DataFrame:
    """Sums of the numeric columns, and the count ``rows``: row 0 of the table itself, the rest of its resamples.

    Tables with the same times get the same resamples, so their statistics can be compared row by row.
    """
    time = table["time"] - table["time"].min()
    block = (time + 1e-6) // max(BLOCK_S, time.max() / MAX_BLOCKS)
    sums = table.select_dtypes("number").drop(columns="time").assign(rows=1).groupby(block).sum()
    count = max(len(sums), 1)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return pd.DataFrame(np.vstack([np.ones(count), draws])[:, : len(sums)] @ sums.to_numpy(float), columns=sums.columns)


def interval(values: pd.Series) -> tuple[float, float, float]:
    """The estimate and the ends of its interval, from a statistic of ``resample``'s rows."""
    low, high = values.iloc[1:].replace([np.inf, -np.inf], np.nan).quantile([0.025, 0.975])
    return float(values.iloc[0]), float(low), float(high)


def metrics_with_intervals(per_time: pd.DataFrame) -> dict[str, float]:
    """Each of ``METRICS`` with its ``_low`` and ``_high``, and the switches."""
    sums = resample(per_time)
    row: dict[str, float] = {}
    for name, statistic in METRICS.items():
        row.update(zip((name, f"{name}_low", f"{name}_high"), interval(statistic(sums)), strict=True))
    return row | {"switches": int(per_time["switches"].sum())}
