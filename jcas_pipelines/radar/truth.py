"""``truth.csv``: where the people really were."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.clock import from_epoch_units
from jcas_pipelines.radar.formats.csv_table import CsvTable
from jcas_pipelines.radar.formats.dates import TIME_MEANINGS, TimeColumn
from jcas_pipelines.radar.formats.table import BLANKS
from jcas_pipelines.radar.site import MAX_EXTENT_M

TRUTH_COLUMNS = ("time", "target", "x", "y")


def read_truth(path: Path) -> pd.DataFrame:
    """``TRUTH_COLUMNS`` in time order. Targets that are not whole numbers are numbered from 1 as they appear."""
    table = CsvTable(path, [("time", "x", "y"), ("year", "x", "y")], ("target", *TIME_MEANINGS))
    times = TimeColumn(table)
    targets: list[str] = []
    parts = [np.empty((3, 0))]
    for block in table.blocks(("target", *times.texts)):
        parts.append(np.array([times.seconds(block), *(block[axis] * table.factor(axis) for axis in "xy")]))
        named = "target" in block
        targets += pc.utf8_trim_whitespace(block["target"]).to_pylist() if named else ["1"] * len(block["x"])
    time, x, y = np.concatenate(parts, axis=1)
    rows = np.flatnonzero(~(np.isnan(x) & np.isnan(y)))  # in the others, nobody was there
    time, x, y = time[rows], x[rows], y[rows]
    codes, names = pd.factorize(np.array(targets, object)[rows])

    bad = np.isnan(time) | np.isin(names, BLANKS)[codes] | ~(np.maximum(np.abs(x), np.abs(y)) <= MAX_EXTENT_M)
    if bad.any():
        i = bad.argmax()
        raise InputError(
            f"{path}: data row {rows[i] + 1} lacks its time, target, x or y, or lies over {MAX_EXTENT_M:g} m away "
            f"({time[i]}, {names[codes[i]]}, {x[i]}, {y[i]}). Complete or remove it."
        )
    time = time if times.in_seconds else from_epoch_units(time)
    order = np.argsort(time, kind="stable")
    columns = (time, _numbered(names)[codes], x, y)
    truth = pd.DataFrame({name: column[order] for name, column in zip(TRUTH_COLUMNS, columns, strict=True)})
    if truth.duplicated(["time", "target"]).any():
        truth = truth.drop_duplicates(ignore_index=True)
        if (twice := truth.duplicated(["time", "target"])).any():
            raise InputError(
                f"{path}: one target is in two places at time {truth['time'][twice].iloc[0]}. "
                "Give each person their own number in the column 'target', and each sample its own time."
            )
    return truth


def _numbered(names: np.ndarray) -> np.ndarray:
    """The names as numbers if they all are whole ones, and else 1, 2, 3, ..."""
    labels = pd.to_numeric(names, errors="coerce")
    whole = ((np.abs(labels) < 2**53) & (labels == np.rint(labels))).all()
    return np.asarray(labels if whole else np.arange(len(names)) + 1, np.int64)
