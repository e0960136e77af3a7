"""What the reader of a file format hands over."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from jcas_pipelines.progress import Progress


class Batch(NamedTuple):
    """Runs of points that share a frame number and a time stamp, as the file states them."""

    numbers: np.ndarray  # float64 (runs,): NaN where the file gives none
    stamps: np.ndarray  # float64 (runs,): likewise
    sizes: np.ndarray  # int64 (runs,): points in each run, which may be none
    points: np.ndarray  # float32 (sizes.sum(), 5) as POINT_COLUMNS


@dataclass
class Losses:
    """What was left out while reading."""

    frames_dropped: int = 0
    bytes_skipped: int = 0
    points_dropped: int = 0


class Source(Protocol):
    """A file of points. ``format`` and ``losses`` are final once the batches have been read."""

    format: str
    losses: Losses
    whole_frames: bool  # each run is a frame; otherwise a frame's rows have to be gathered
    in_seconds: bool  # the stamps' unit is known

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file, once."""
