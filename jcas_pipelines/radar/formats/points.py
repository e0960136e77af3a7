"""CSV exports of point clouds: one row per point, or one row per frame with lists in its cells."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.csv_table import BLANKS, Table
from jcas_pipelines.radar.formats.dates import TIME_MEANINGS, TimeColumn
from jcas_pipelines.radar.formats.source import Batch, Losses
from jcas_pipelines.radar.frame import MAX_RANGE_M, POINT_COLUMNS, possible, run_starts
from jcas_pipelines.radar.ti.layouts import SIDE_INFO_DB
from jcas_pipelines.radar.ti.payloads import cartesian

_CARTESIAN = ("x", "y", "z")
_SPHERICAL = ("range", "azimuth", "elevation")
_LIST = re.compile(r"\[|\(\)|\(.*,(?!\d)|array\(")  # but not (1.5), which is an accountant's -1.5


class CsvSource:
    """The points of a CSV file. A row whose coordinates are all zero or blank stands for a frame without points."""

    format = "csv"

    def __init__(self, path: Path) -> None:
        forms = [_CARTESIAN, _CARTESIAN[:2], _SPHERICAL, _SPHERICAL[:2]]
        self._table = table = Table(path, forms, ("frame", *TIME_MEANINGS, "doppler", "snr"))
        self._position = _CARTESIAN if "x" in table.columns else _SPHERICAL
        measured = (*self._position, "doppler", "snr")
        self._factors = {name: table.factor(name) for name in measured if name in table.columns}
        for angle in self._factors.keys() & _SPHERICAL[1:]:
            if not table.columns[angle].unit:
                raise InputError(f"{path}: column {table.columns[angle].name!r}: add [deg] or [rad] to its name.")
        if _holds_side_info(table):
            self._factors["snr"] = SIDE_INFO_DB
        self._flat = not table.sample(self._position[2])
        self.whole_frames = any(_LIST.match(cell) for cell in table.sample(self._position[0]))
        self._times = TimeColumn(table, day_first=self.whole_frames or None)
        self.in_seconds = self._times.in_seconds
        self.losses = Losses()

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file."""
        kept = 0
        texts = (*self._times.texts, *(self._factors if self.whole_frames else ()))
        for block in self._table.blocks(texts, progress):
            stamps = self._times.seconds(block)
            numbers = block.get("frame", np.full(len(stamps), np.nan))
            if self.whole_frames:
                sizes, values = self._flatten(block)
                starts, edges = np.arange(len(sizes)), np.append(0, np.cumsum(sizes))
            else:
                values = block
                starts = run_starts(numbers.view(np.int64), stamps.view(np.int64))  # as bits, NaN equals NaN
                edges = np.append(starts, len(stamps))
            points, good = self._points(values)
            if not good.all():
                points, edges = points[good], np.append(0, np.cumsum(good))[edges]
            kept += len(points)
            yield Batch(self._whole(numbers[starts]), stamps[starts], np.diff(edges), points)
        if self.losses.points_dropped > kept:
            raise InputError(
                f"{self._table.path}: {self.losses.points_dropped:,} of {self.losses.points_dropped + kept:,} points "
                f"lack a coordinate, lie over {MAX_RANGE_M:g} m away or are impossibly fast. If the file is not in "
                "metres and m/s, add the unit to each column's name, as in 'x [mm]'."
            )

    def _points(self, values: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The rows as points in our units, and which of them to keep."""
        with np.errstate(all="ignore"):
            fields = {name: values[name] if by == 1 else values[name] * by for name, by in self._factors.items()}
            if "range" in fields:
                elevation = np.zeros(1) if self._flat else fields["elevation"]
                fields |= cartesian(fields["range"], fields["azimuth"], elevation)
                if self._flat:
                    del fields["z"]
            columns = np.empty((5, len(fields["x"])), np.float32)
            for column, name in zip(columns, POINT_COLUMNS, strict=True):
                column[:] = fields.get(name, np.nan)
        placeholder = ~(np.abs(columns[:3]) > 0).any(axis=0)
        good = possible(np.vstack([columns[:2], np.nan_to_num(columns[2]), columns[3:]]).T if self._flat else columns.T)
        self.losses.points_dropped += int(np.count_nonzero(~good & ~placeholder))
        return columns.T, good & ~placeholder

    def _flatten(self, block: dict[str, np.ndarray]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The number of points in each row, and the lists of each column end to end."""
        sizes, values = None, {}
        for name in self._factors:
            cells = pc.replace_substring_regex(block[name], r"(np\.\w+|array)\(|dtype=\w+|[\[\]()'\s,;]", " ")
            cells = pc.utf8_trim_whitespace(cells)
            lists = pc.utf8_split_whitespace(
                pc.if_else(pc.is_in(pc.utf8_trim_whitespace(block[name]), pa.array(BLANKS)), None, cells)
            )
            lists = pc.if_else(pc.equal(cells, ""), None, lists)
            lengths = pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)
            sizes = lengths if sizes is None else sizes
            if (wrong := np.flatnonzero((lengths != sizes) & (lengths > 0))).size:
                row = wrong[0]
                cause = f"lists {lengths[row]} values for {sizes[row]} points. Correct or remove the row"
                raise self._table.fault(name, block[name][row].as_py(), cause)
            values[name] = np.full(sizes.sum(), np.nan)
            values[name][np.repeat(lengths > 0, sizes)] = self._table.numbers(pc.list_flatten(lists), name)
        return np.asarray(sizes), values

    def _whole(self, numbers: np.ndarray) -> np.ndarray:
        wrong = numbers[(np.abs(numbers - np.rint(numbers.clip(-(2**53), 2**53))) > 0)]
        if wrong.size:
            raise self._table.fault("frame", f"{wrong[0]:g}", "is not a whole frame number. Correct it")
        return numbers


def _holds_side_info(table: Table) -> bool:
    """Whole numbers beside a noise column are the firmware's own SNR, in 0.1 dB, as TI's script writes it."""
    cells = table.sample("snr") if "noise" in table.offered else []
    whole = bool(cells) and not any(re.search(r"(\.|^-?\d+,)0*[1-9]", cell) for cell in cells)
    return whole and not table.columns["snr"].unit
