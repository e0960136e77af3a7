"""``truth.csv``: where the people really were."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.clock import from_epoch_units
from jcas_pipelines.radar.csv.dates import TIME_MEANINGS, TimeColumn
from jcas_pipelines.radar.csv.table import BLANKS, Table
from jcas_pipelines.radar.site import MAX_EXTENT_M

TRUTH_COLUMNS = ("time", "target", "x", "y")


def read_truth(path: Path) -> pd.DataFrame:
    """``TRUTH_COLUMNS`` in time order. Targets that are not whole numbers are numbered from 1 as they appear."""
    table = Table(path, [("time", "x", "y"), ("year", "x", "y")], ("target", *TIME_MEANINGS))
    times = TimeColumn(table)
    parts = [pd.DataFrame({"time": [], "target": pd.Series(dtype=object), "x": [], "y": []})]
    for block in table.blocks(("target", *times.texts)):
        target = pc.utf8_trim_whitespace(block["target"]).to_pylist() if "target" in block else "1"
        position = {axis: block[axis] * table.factor(axis) for axis in "xy"}
        parts.append(pd.DataFrame({"time": times.seconds(block), "target": target, **position}))
    truth = pd.concat(parts, ignore_index=True).dropna(subset=["x", "y"], how="all")  # nobody was there

    good = truth["time"].notna() & ~truth["target"].isin(BLANKS) & (truth[["x", "y"]].abs() <= MAX_EXTENT_M).all(axis=1)
    if not good.all():
        row = truth[~good].iloc[0]
        raise InputError(
            f"{path}: data row {row.name + 1} lacks its time, target, x or y, or lies over {MAX_EXTENT_M:g} m away "
            f"({', '.join(map(str, row))}). Complete or remove it."
        )
    if not times.in_seconds:
        truth["time"] = from_epoch_units(truth["time"].to_numpy())
    labels = pd.to_numeric(truth["target"], errors="coerce")
    whole = ((labels % 1 == 0) & (labels.abs() < 2**53)).all()
    truth["target"] = np.asarray(labels if whole else pd.factorize(truth["target"])[0] + 1, np.int64)
    truth = truth.drop_duplicates().sort_values("time", kind="stable", ignore_index=True)
    if (twice := truth.duplicated(["time", "target"])).any():
        raise InputError(
            f"{path}: one target is in two places at time {truth['time'][twice].iloc[0]}. "
            "Give each person their own number in the column 'target', and each sample its own time."
        )
    return truth
