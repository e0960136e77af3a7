"""Raw recordings of the data port, and the arrival times that may be kept beside them."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.blocks import numbered_files, read_blocks, read_head
from jcas_pipelines.radar.formats.csv_table import CsvTable
from jcas_pipelines.radar.formats.source import Batch, Losses, Options, Source
from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.ti import MAGIC, Decoder

PARTS = re.compile(r"pHistBytes_(\d+)\.bin", re.IGNORECASE)
SILENT_BYTES = 4096  # a recorded radar that sent less than this, and no frame, was silent rather than unreadable
_NO_ARRIVALS: tuple[np.ndarray, np.ndarray] = (np.empty(0), np.empty(0))


class RawSource(Source):
    """The frames of a raw file. With ``times``, the last frame that each read completed has that read's time."""

    format = "raw"
    from_board = True
    has_tracks = True

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self._files = numbered_files(path, PARTS)
        unpadded = _lacks_padding(read_head(self._files[0]), options.layout)
        self.decoder = Decoder(options.layout, options.profile, tracks=options.tracks, unpadded=unpadded)
        self._offsets, self._times = read_arrivals(options.times) if options.times else _NO_ARRIVALS

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """It has a magic word, or is a folder of the Industrial Visualizer's pieces."""
        return bool(numbered_files(path, PARTS)) if path.is_dir() else MAGIC in head

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file."""
        decoder, counts = self.decoder, self.decoder.counts
        for file in self._files:
            for block in read_blocks(file, progress):
                yield self._stamped(decoder.feed(block))
        yield self._stamped(decoder.finish())
        silent = self.options.times and counts.bytes_read < SILENT_BYTES
        if (decoder.without_point_cloud and not self.options.tracks) or not (counts.frames or silent):
            raise InputError(f"{self.path}: {self._problem()}.")
        self.format = decoder.layout or "raw"
        self.losses = Losses(counts.frames_dropped, counts.bytes_skipped, counts.points_dropped)

    def _problem(self) -> str | None:
        counts = self.decoder.counts
        if not counts.bytes_read:
            return "the file is empty. Record or copy it again"
        if counts.frames or counts.frames_dropped or self.options.times:
            return self.decoder.problem()
        return (
            f"{counts.bytes_read:,} bytes but no frames: this is a binary file of no known kind, without TI's magic "
            "word. Raw ADC samples, such as a DCA1000's, hold no point cloud: record the board's data port"
        )

    def _stamped(self, frames: list[Frame]) -> Batch:
        reads = np.searchsorted(self._offsets, self.decoder.ends)
        stamped = (reads < len(self._offsets)) & (np.diff(reads, append=-1) != 0)
        stamps = np.full(len(frames), np.nan)
        stamps[stamped] = self._times[reads[stamped]]
        points = np.concatenate([np.empty((0, 5), np.float32)] + [frame.points for frame in frames])
        points[:, :3] *= self.options.scale
        return Batch(
            np.array([frame.number for frame in frames], np.float64),
            stamps,
            np.array([len(frame.points) for frame in frames], np.int64),
            points,
        )


def _lacks_padding(head: bytes, layout: str | None) -> bool:
    """Whether a logger has cut the padding of most frames short. In a few, bytes may as well be missing elsewhere."""
    decoder = Decoder(layout, unpadded=True)
    decoder.feed(head)
    decoder.finish()
    return decoder.counts.frames_short >= max(2, decoder.counts.frames / 2)


def read_arrivals(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The rows ``offset,time``: the stream had reached this many bytes at this time. A crash may cut the last line."""
    start = read_head(path, 64)
    if b"offset,time\n".startswith(start.rstrip(b"\0")):
        return _NO_ARRIVALS
    table = CsvTable(path, [("offset", "time")])
    blocks = [np.column_stack([block["offset"], block["time"]]) for block in table.blocks(whole_lines=True)]
    rows = np.concatenate([np.empty((0, 2)), *blocks])
    offsets, times = np.ascontiguousarray(rows[np.isfinite(rows).all(axis=1)].T)
    if (np.diff(offsets) < 0).any():
        raise InputError(f"{path}: the offsets go down, so these are not one recording's times. Restore the file.")
    return offsets, times * table.factor("time")
