"""Values as people read them, the same on the terminal, in the UI and in the report."""

from datetime import UTC, datetime

import pandas as pd

UNIX_S = 1e8  # a later time on a capture's clock is a date


def cell(value: object) -> str:
    """Four significant digits, without ever rounding a large number or a time away; nothing for a missing value."""
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 10 else f"{value:.3f}".rstrip("0").rstrip(".")
    return str(value)


def cells(rows: pd.DataFrame) -> list[list[str]]:
    """Every value of a table as text."""
    return [[cell(value) for value in row] for row in rows.itertuples(index=False)]


def duration(seconds: float) -> str:
    """A length of time in the unit that suits it."""
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def moment(time: float) -> str:
    """A time on a capture's clock."""
    return (
        f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC"
        if UNIX_S < time < 1e11
        else f"{time:.1f}\N{NO-BREAK SPACE}s"
    )


def count(number: float, one: str, several: str = "") -> str:
    """A number of things, as in "1 person" and "2,000 people"."""
    return f"{number:,.0f} {one if number == 1 else several or f'{one}s'}"
