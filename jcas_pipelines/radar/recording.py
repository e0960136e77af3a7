"""One radar's file, raw or CSV, read once: an index of its frames in memory, and its points in a spool."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.blocks import read_head
from jcas_pipelines.radar.clock import (
    SAME_TIME_S,
    UNIX_TIMES,
    Clock,
    Stamps,
    counted_clock,
    counter_steps,
    stamped_clock,
    usable_stamps,
)
from jcas_pipelines.radar.csv.points import CsvSource
from jcas_pipelines.radar.frame import POINT_COLUMNS, points_table, run_starts
from jcas_pipelines.radar.raw import RawSource
from jcas_pipelines.radar.source import Source
from jcas_pipelines.radar.ti import MAGIC, Profile

EXPORT_COLUMNS = ("frame", "time", *POINT_COLUMNS)
MAX_FRAMES = 20_000_000
MAX_FRAME_POINTS = 65_536
SPOOL_MEMORY_BYTES = 16 << 20  # beyond this the points wait in a temporary file
TABLE_ROWS = 200_000
TABLE_FRAMES = 4096
_POINT_BYTES = 20


class Recording:
    """The frames of a file. ``period`` overrides the profile's; ``times`` holds a raw file's arrival times."""

    def __init__(
        self,
        path: Path,
        profile: Profile | None = None,
        period: float | None = None,
        layout: str | None = None,
        times: Path | None = None,
        progress: Progress = silent,
    ) -> None:
        self.path = path
        self.period = period or (profile.frame_period_s if profile else None)
        self.source = _open_source(path, layout, profile, times)
        self._spool = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115 (it lives as long as we do)
        self._lock = threading.Lock()
        weakref.finalize(self, self._spool.close)

        numbers, stamps, sizes = _without_placeholders(*self._read(progress))
        lack = None
        if not self.source.whole_frames and _counts_rows(stamps, sizes):
            if np.isnan(numbers).all() and (restarts := np.diff(stamps, prepend=stamps[0] - 1) <= 0).any():
                numbers = np.cumsum(restarts, dtype=np.float64)
            stamps, lack = np.full(len(stamps), np.nan), "its time column only counts the rows"
        self.counted = bool(np.fmin.reduce(numbers, initial=np.inf) < np.fmax.reduce(numbers, initial=-np.inf))
        self.framed = self.source.whole_frames or bool(np.isfinite(numbers).any() or np.isfinite(stamps).any())
        numbers = _complete(numbers, stamps)
        starts = self._frame_starts(numbers, stamps)
        self.numbers = (np.arange(len(starts)) if np.isnan(numbers[:1]).any() else numbers[starts]).astype(np.int64)
        self.edges = np.append(0, np.cumsum(sizes))[np.append(starts, len(sizes))]  # frame i has points edges[i:i+2]
        if np.diff(self.edges).max(initial=0) > MAX_FRAME_POINTS:
            raise InputError(
                f"{path}: a frame has over {MAX_FRAME_POINTS:,} points, which is the limit. "
                "Check that a column 'frame' or 'time' tells the frames apart."
            )
        self._steps = counter_steps(self.numbers, self.period)
        self.stamps = Stamps(None, lack or "it has no frames")
        if len(starts) and not lack:
            stamps = np.fmin.reduceat(stamps, starts)
            self.stamps = usable_stamps(stamps, self._steps, self.period, self.source.in_seconds)

    @property
    def frames_missing(self) -> int:
        """Frames that the counter skips."""
        return int(self._steps.sum()) - len(self._steps)

    def clock(self) -> Clock | None:
        """The frames' times; None if the file has no usable time and no period is known."""
        if not len(self.numbers):
            return Clock(np.empty(0), self.period, "no frames")
        if self.stamps.seconds is not None:
            return stamped_clock(self.stamps, self._steps, self.period, self.counted)
        return counted_clock(self._steps, self.period) if self.period else None

    def check_order(self) -> None:
        """Refuse rows that were sorted by something other than time, which would pass for endless restarts."""
        order = self.numbers if self.counted or self.stamps.seconds is None else self.stamps.seconds
        back = np.count_nonzero(np.diff(order) < 0)
        if back > max(2, 0.35 * len(order)) and not isinstance(self.source, RawSource):
            raise InputError(f"{self.path}: the rows are not in the order of recording. Sort them by time or frame.")

    def points(self, first: int, last: int) -> np.ndarray:
        """The points of the frames from ``first`` up to but not including ``last``, float32 (n, 5)."""
        with self._lock:
            self._spool.seek(int(self.edges[first]) * _POINT_BYTES)
            data = self._spool.read(int(self.edges[last] - self.edges[first]) * _POINT_BYTES)
        return np.frombuffer(data, np.float32).reshape(-1, 5)

    def export(self, empty_frames: bool = False, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """Tables with ``EXPORT_COLUMNS``. A CSV file's own times are passed on unrepaired; what is unknown is NaN."""
        times = self.stamps.seconds
        if times is None or isinstance(self.source, RawSource):
            times = found.times if (found := self.clock()) else np.full(len(self.numbers), np.nan)
        sizes = np.diff(self.edges)
        for part in table_slices(sizes):
            kept = np.arange(part.start, part.stop)
            kept = kept if empty_frames else kept[sizes[part] > 0]
            points = self.points(part.start, part.stop)
            yield points_table(np.zeros(len(kept)), self.numbers[kept], times[kept], sizes[kept], points, [""])
            progress("writing", part.stop, len(sizes))

    def _read(self, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        numbers, stamps, sizes = [np.empty(0)], [np.empty(0)], [np.empty(0, np.int64)]
        runs = 0
        for batch in self.source.batches(progress):
            runs += len(batch.sizes)
            if runs > MAX_FRAMES:
                raise InputError(
                    f"{self.path}: over the limit of {MAX_FRAMES:,} frames or time stamps. Split the file."
                )
            self._spool.write(batch.points.tobytes())
            numbers.append(batch.numbers)
            stamps.append(batch.stamps)
            sizes.append(batch.sizes)
        return np.concatenate(numbers), np.concatenate(stamps), np.concatenate(sizes)

    def _frame_starts(self, numbers: np.ndarray, stamps: np.ndarray) -> np.ndarray:
        """The runs that open a frame. Runs with one number are one frame, and so are a frame's subframes."""
        if self.counted:
            return run_starts(numbers)
        if self.source.whole_frames:
            return np.arange(len(numbers))
        stamps = pd.Series(stamps).ffill().to_numpy()
        opens = np.abs(np.diff(stamps, prepend=np.nan)) > SAME_TIME_S
        opens[:1] = True
        return np.flatnonzero(opens)


def table_slices(sizes: np.ndarray) -> Iterator[slice]:
    """Frames of these sizes, cut into tables of bounded size."""
    first = 0
    while first < len(sizes):
        rows = np.cumsum(sizes[first : first + TABLE_FRAMES])
        last = first + max(1, int(np.searchsorted(rows, TABLE_ROWS, "right")))
        yield slice(first, last)
        first = last


def _open_source(path: Path, layout: str | None, profile: Profile | None, times: Path | None) -> Source:
    head = read_head(path, 1 << 16)
    named_text = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    binary = b"\0" in head or len(head.decode(errors="ignore")) < 0.8 * len(head)
    if MAGIC in head or (not named_text and (binary or layout or times or not head)):
        return RawSource(path, layout, profile, times)
    if layout or times:
        raise InputError(f"{path}: 'layout' and 'times' are for raw recordings, and this is a CSV file. Remove them.")
    return CsvSource(path)


def _without_placeholders(
    numbers: np.ndarray, stamps: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Drop rows that are zero or blank throughout, except where they are frame 0 of a count or a clock."""
    blank = (sizes == 0) & ~(np.abs(numbers) > 0) & ~(np.abs(stamps) > 0)
    opens_count = (numbers == 0) & (np.append(numbers[1:], 1) == 1)
    opens_clock = np.isnan(numbers) & (stamps == 0) & (np.arange(len(sizes)) == 0)
    kept = ~blank | opens_count | opens_clock
    return (numbers, stamps, sizes) if kept.all() else (numbers[kept], stamps[kept], sizes[kept])


def _counts_rows(stamps: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether the stamps are small whole numbers that go up by one a row, or start again."""
    if len(stamps) < 2 or sizes.max() > 1 or not (np.abs(stamps) < UNIX_TIMES[0]).all() or (stamps % 1).any():
        return False
    steps = np.diff(stamps)
    return bool(((steps == 1) | (stamps[1:] <= 1)).all() and (steps == 1).any())


def _complete(numbers: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """A row without a frame number belongs to the next frame if it has that frame's time, and else to the last."""
    if not np.isnan(numbers).any():
        return numbers
    known = pd.DataFrame({"number": numbers, "stamp": np.where(np.isnan(numbers), np.nan, stamps)})
    before, after = known.ffill(), known.bfill()
    follows = before["number"].isna() | ((after["stamp"] == stamps) & (before["stamp"] != stamps))
    return np.where(follows, after["number"], before["number"])
