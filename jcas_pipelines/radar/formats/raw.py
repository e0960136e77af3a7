"""Raw recordings of the data port, and the arrival times that may be kept beside them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.blocks import read_blocks, read_head
from jcas_pipelines.radar.formats.csv_table import Table
from jcas_pipelines.radar.formats.source import Batch, Losses
from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.ti import Decoder, Profile

SILENT_BYTES = 4096  # a recorded radar that sent less than this, and no frame, was silent rather than unreadable
_NO_ARRIVALS: tuple[np.ndarray, np.ndarray] = (np.empty(0), np.empty(0))


class RawSource:
    """The frames of a raw file. With ``times``, the last frame that each read completed has that read's time."""

    whole_frames = True
    in_seconds = True

    def __init__(self, path: Path, layout: str | None, profile: Profile | None, times: Path | None) -> None:
        self._path = path
        self.decoder = Decoder(layout, profile)
        self._recorded = times is not None
        self._offsets, self._times = read_arrivals(times) if times else _NO_ARRIVALS
        self.format = "raw"
        self.losses = Losses()

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file."""
        decoder, counts = self.decoder, self.decoder.counts
        for block in read_blocks(self._path, progress):
            yield self._batch(decoder.feed(block))
        yield self._batch(decoder.finish())
        silent = self._recorded and counts.bytes_read < SILENT_BYTES
        if decoder.without_point_cloud or not (counts.frames or silent):
            cause = decoder.problem() if counts.bytes_read else "the file is empty. Record or copy it again"
            raise InputError(f"{self._path}: {cause}.")
        self.format = decoder.layout or "raw"
        self.losses = Losses(counts.frames_dropped, counts.bytes_skipped, counts.points_dropped)

    def _batch(self, frames: list[Frame]) -> Batch:
        reads = np.searchsorted(self._offsets, self.decoder.ends)
        stamped = (reads < len(self._offsets)) & (np.diff(reads, append=-1) != 0)
        stamps = np.full(len(frames), np.nan)
        stamps[stamped] = self._times[reads[stamped]]
        return Batch(
            np.array([frame.number for frame in frames], np.float64),
            stamps,
            np.array([len(frame.points) for frame in frames], np.int64),
            np.concatenate([np.empty((0, 5), np.float32)] + [frame.points for frame in frames]),
        )


def read_arrivals(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The rows ``offset,time``: the stream had reached this many bytes at this time. A crash may cut the last line."""
    start = read_head(path, 64)
    if b"offset,time\n".startswith(start.rstrip(b"\0")):
        return _NO_ARRIVALS
    table = Table(path, [("offset", "time")])
    blocks = [np.column_stack([block["offset"], block["time"]]) for block in table.blocks(whole_lines=True)]
    rows = np.concatenate([np.empty((0, 2)), *blocks])
    offsets, times = np.ascontiguousarray(rows[np.isfinite(rows).all(axis=1)].T)
    if (np.diff(offsets) < 0).any():
        raise InputError(f"{path}: the offsets go down, so these are not one recording's times. Restore the file.")
    return offsets, times * table.factor("time")
