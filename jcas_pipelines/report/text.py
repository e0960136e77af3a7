"""Values as people read them, the same on the terminal, in the UI and in the report."""

import pandas as pd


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
