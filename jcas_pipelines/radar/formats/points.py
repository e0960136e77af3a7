"""Point clouds in named columns: one row per point, or one row per frame with lists in its cells."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.blocks import is_binary
from jcas_pipelines.radar.formats.columns import plain
from jcas_pipelines.radar.formats.csv_table import CsvTable
from jcas_pipelines.radar.formats.dates import TIME_MEANINGS, TimeColumn
from jcas_pipelines.radar.formats.grouping import PointIndex, counts_points
from jcas_pipelines.radar.formats.lookalikes import refuse_mixed_types, refuse_tracks
from jcas_pipelines.radar.formats.source import Batch, Options, Source
from jcas_pipelines.radar.formats.table import BLANKS, NUMBER, Table
from jcas_pipelines.radar.frame import POINT_COLUMNS, run_starts
from jcas_pipelines.radar.ti.layouts import SIDE_INFO_DB
from jcas_pipelines.radar.ti.payloads import cartesian

_CARTESIAN = ("x", "y", "z")
_SPHERICAL = ("range", "azimuth", "elevation")
_LABELS = ("radar", "kind", "point", "track")  # they say what a row is
_LIST = re.compile(r"\[|\(\)|\(.*,(?!\d)|array\(")  # but not (1.5), which is an accountant's -1.5

POSITIONS = (_CARTESIAN, _CARTESIAN[:2], _SPHERICAL, _SPHERICAL[:2])
BESIDE_POSITIONS = ("frame", *TIME_MEANINGS, "doppler", "snr", *_LABELS)


class TableSource(Source):
    """The points of a table. A row whose coordinates are all zero or blank stands for a frame without points."""

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self._table = table = self._open()
        names = table.sample("frame")
        if names and plain(table.columns["frame"].name).endswith("frameid") and not _is_number(names[0]):
            table.columns["radar"] = table.columns.pop("frame")  # in ROS it names the sensor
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
        indexed = "frame" not in table.columns and any(map(_is_number, table.sample("point")))
        if self.whole_frames or not indexed:
            table.columns.pop("point", None)
        self._times = TimeColumn(table, day_first=self.whole_frames or None)
        self.in_seconds = self._times.in_seconds
        self._frames_by: str | None = None  # the column that marks frames, once the first rows have shown it
        self._index: PointIndex | None = None
        self._kinds: set[str] = set()
        self._refuse_other_types(table.sample("kind"))
        refuse_tracks(table)
        table.columns.pop("track", None)

    @abstractmethod
    def _open(self) -> Table:
        """The table, with one of ``POSITIONS`` and whatever it has of ``BESIDE_POSITIONS``."""

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file."""
        texts = ("radar", "kind", *self._times.texts, *(self._factors if self.whole_frames else ()))
        for block in self._table.blocks(texts, progress):
            if "kind" in block:
                self._refuse_other_types(pc.unique(block["kind"]).to_pylist())
            if "radar" in block and not (wanted := self._wanted_rows(block["radar"])).all():
                block = {name: pc.filter(v, wanted) if name in texts else v[wanted] for name, v in block.items()}
            if not len(block[self._position[0]]):
                continue
            stamps = self._times.seconds(block)
            numbers = self._numbers(block, stamps)
            if self.whole_frames:
                sizes, block = self._flatten(block)
            else:
                # As bits, NaN equals NaN.
                starts = run_starts(numbers.view(np.int64), *([] if self._index else [stamps.view(np.int64)]))
                sizes = np.diff(starts, append=len(stamps))
                numbers, stamps = numbers[starts], np.fmin.reduceat(stamps, starts)
            yield self._batch(self._whole(numbers), stamps, sizes, self._points(block), self._flat)

    def _numbers(self, block: dict[str, np.ndarray], stamps: np.ndarray) -> np.ndarray:
        """Each row's frame number, or NaN. A column that counts a frame's points marks frames where it starts over."""
        if self._frames_by is None:
            self._frames_by = "point" if "point" in block else "frame"
            marks = block.get(self._frames_by, np.empty(0))
            starts_over = bool((np.diff(marks) < 0).any())
            if "point" in block or (not self.whole_frames and counts_points(marks, stamps)):
                self._index = PointIndex() if starts_over or self.ros_axes else None
                self._frames_by = self._frames_by if self._index else "time"
        if self._frames_by == "time" or self._frames_by not in block:
            return np.full(len(stamps), np.nan)
        return self._index.frames(block[self._frames_by], stamps) if self._index else block["frame"]

    def _refuse_other_types(self, kinds: list[str]) -> None:
        self._kinds = set(sorted(self._kinds | {kind.strip(' "') for kind in kinds})[:20]) - set(BLANKS)
        refuse_mixed_types(self._table, self._kinds)

    def _points(self, values: dict[str, np.ndarray]) -> np.ndarray:
        """The rows as points in our units."""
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
        return columns.T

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


class CsvSource(TableSource):
    """A CSV file."""

    format = "csv"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """Any text may be one; opening it looks for the header."""
        named = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
        return path.is_file() and bool(named or not is_binary(head))

    def _open(self) -> Table:
        return CsvTable(self.path, POSITIONS, BESIDE_POSITIONS)


def _is_number(cell: str) -> bool:
    return bool(re.match(NUMBER, cell.strip('"').replace(",", ".")))


def _holds_side_info(table: Table) -> bool:
    """Whole numbers beside a noise column are the firmware's own SNR, in 0.1 dB, as TI's script writes it."""
    cells = table.sample("snr") if "noise" in table.offered else []
    whole = bool(cells) and not any(re.search(r"(\.|^-?\d+,)0*[1-9]", cell) for cell in cells)
    return whole and not table.columns["snr"].unit
