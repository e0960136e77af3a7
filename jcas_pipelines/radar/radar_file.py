"""One radar's file, read once: an index of its frames in memory, and its points in a spool."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.clock import (
    Clock,
    Stamps,
    counted_clock,
    counter_steps,
    stamped_clock,
    usable_stamps,
)
from jcas_pipelines.radar.formats.detection import open_source
from jcas_pipelines.radar.formats.grouping import group
from jcas_pipelines.radar.formats.source import Options
from jcas_pipelines.radar.frame import MAX_RANGE_M, POINT_COLUMNS, points_table

EXPORT_COLUMNS = ("frame", "time", *POINT_COLUMNS)
MAX_FRAMES = 20_000_000
MAX_FRAME_POINTS = 65_536
SPOOL_MEMORY_BYTES = 16 << 20  # beyond this the points wait in a temporary file
TABLE_ROWS = 200_000
TABLE_FRAMES = 4096
_POINT_BYTES = 20


class RadarFile:
    """The frames of a file, or of a folder that is one recording. ``period`` overrides the profile's."""

    def __init__(
        self, path: Path, options: Options | None = None, period: float | None = None, progress: Progress = silent
    ) -> None:
        self.path = path
        self.source = open_source(path, options or Options())
        self.period = period or (self.source.profile.frame_period_s if self.source.profile else None)
        self._spool = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115 (it lives as long as we do)
        self._lock = threading.Lock()
        weakref.finalize(self, self._spool.close)

        index = group(*self._read(progress), self.source.whole_frames)
        self.numbers, self.edges, self.counted, self.framed = index.numbers, index.edges, index.counted, index.framed
        if np.diff(self.edges).max(initial=0) > MAX_FRAME_POINTS:
            raise InputError(
                f"{path}: a frame has over {MAX_FRAME_POINTS:,} points, which is the limit. "
                "Check that a column 'frame' or 'time' tells the frames apart."
            )
        self._check_what_was_left_out()
        self._steps = counter_steps(self.numbers, self.period)
        self.stamps = usable_stamps(index.stamps, self._steps, self.period, self.source.in_seconds)
        if index.counts_rows:
            self.stamps = Stamps(None, "its time column only counts the rows")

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
        if back > max(2, 0.35 * len(order)) and not self.source.from_board:
            raise InputError(f"{self.path}: the rows are not in the order of recording. Sort them by time or frame.")

    def points(self, first: int, last: int) -> np.ndarray:
        """The points of the frames from ``first`` up to but not including ``last``, float32 (n, 5)."""
        with self._lock:
            self._spool.seek(int(self.edges[first]) * _POINT_BYTES)
            data = self._spool.read(int(self.edges[last] - self.edges[first]) * _POINT_BYTES)
        return np.frombuffer(data, np.float32).reshape(-1, 5)

    def export(self, empty_frames: bool = False, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """Tables with ``EXPORT_COLUMNS``. A table's own times are passed on unrepaired; what is unknown is NaN."""
        times = self.stamps.seconds
        if times is None or self.source.from_board:
            times = found.times if (found := self.clock()) else np.full(len(self.numbers), np.nan)
        sizes = np.diff(self.edges)
        for part in table_slices(sizes):
            kept = np.arange(part.start, part.stop)
            kept = kept if empty_frames else kept[sizes[part] > 0]
            points = self.points(part.start, part.stop)
            yield points_table(np.zeros(len(kept)), self.numbers[kept], times[kept], sizes[kept], points, [""])
            progress("writing", part.stop, len(sizes))

    def _check_what_was_left_out(self) -> None:
        source, kept = self.source, int(self.edges[-1])
        if source.radars and not any(source.radars.values()):
            raise InputError(
                f"{self.path}: it has no topic or radar {source.options.topic!r}. "
                f"Choose from {', '.join(source.radars)[:300]}."
            )
        if source.losses.points_dropped > kept and not source.from_board:
            raise InputError(
                f"{self.path}: {source.losses.points_dropped:,} of {source.losses.points_dropped + kept:,} points "
                f"lack a coordinate, lie over {MAX_RANGE_M:g} m away or are impossibly fast. If the file is not in "
                "metres and m/s, add the unit to each column's name, as in 'x [mm]', or give the radar 'units: cm' or "
                "'units: mm' in site.yaml."
            )

    def _read(self, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        numbers, stamps, sizes = bytearray(), bytearray(), bytearray()  # these grow in place
        for batch in self.source.batches(progress):
            self._spool.write(batch.points.tobytes())
            numbers += batch.numbers.tobytes()
            stamps += batch.stamps.tobytes()
            sizes += batch.sizes.astype(np.int32).tobytes()
            if len(numbers) > 8 * MAX_FRAMES:
                raise InputError(f"{self.path}: over the limit of {MAX_FRAMES:,} frames or times. Split the file.")
        return np.frombuffer(numbers), np.frombuffer(stamps), np.frombuffer(sizes, np.int32)


def table_slices(sizes: np.ndarray) -> Iterator[slice]:
    """Frames of these sizes, cut into tables of bounded size."""
    first = 0
    while first < len(sizes):
        rows = np.cumsum(np.maximum(sizes[first : first + TABLE_FRAMES], 1))
        last = first + max(1, int(np.searchsorted(rows, TABLE_ROWS, "right")))
        yield slice(first, last)
        first = last
