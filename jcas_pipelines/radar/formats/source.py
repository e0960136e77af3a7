"""The interface behind which each file format is read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.frame import from_ros_axes, possible
from jcas_pipelines.radar.ti import Profile

BATCH_POINTS = 50_000  # what a reader gathers as Python objects before it hands them over
MAX_RADAR_NAMES = 64


@dataclass(frozen=True)
class Options:
    """What the user has said about a file. Each is a field of a site's radar, or an option of ``jcas decode``."""

    format: str | None = None
    profile: Profile | None = None
    layout: str | None = None
    times: Path | None = None
    topic: str | None = None
    scale: float = 1.0  # metres per unit of x, y and z
    tracks: bool = False  # read TI's on-chip tracks in place of the points: x, y, z, NaN and the track's number


class Batch(NamedTuple):
    """Runs of points that share a frame number and a time stamp, as the file states them."""

    numbers: np.ndarray  # float64 (runs,): NaN where the file gives none
    stamps: np.ndarray  # float64 (runs,): likewise
    sizes: np.ndarray  # int64 (runs,): points in each run, which may be none
    points: np.ndarray  # float32 (sizes.sum(), 5) as POINT_COLUMNS, in TI's axes and metres


@dataclass
class Losses:
    """What was left out while reading."""

    frames_dropped: int = 0
    bytes_skipped: int = 0
    points_dropped: int = 0


class Source(ABC):
    """A file, or a folder, of one radar's points. Its attributes are final once the batches have been read."""

    format: str
    whole_frames = True  # each run is a frame; otherwise a frame's rows have to be gathered
    in_seconds = True  # the stamps' unit is known
    from_board = False  # the frames are surely in their order, and stamped by a host as they came
    ros_axes = False  # the file has X forward and Y to the left, which ``_batch`` turns into TI's axes
    has_tracks = False  # the format can hold TI's on-chip tracks

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.profile = options.profile  # or else the one that the file carries
        self.losses = Losses()
        self.radars: dict[str, bool] = {}  # the names that the file gives to radars, and whether each is being read

    @staticmethod
    @abstractmethod
    def recognises(path: Path, head: bytes) -> bool:
        """Whether this is such a file, by the start of its content, which for a folder is empty."""

    @abstractmethod
    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file, once and in bounded memory."""

    def _batch(
        self, numbers: np.ndarray, stamps: np.ndarray, sizes: np.ndarray, points: np.ndarray, flat: bool = False
    ) -> Batch:
        """Convert the points, and leave out the impossible ones and those that are zero or blank throughout.

        In a ``flat`` file no point has a height.
        """
        with np.errstate(all="ignore"):
            points = points.astype(np.float32, copy=False)
            if self.options.scale != 1:
                points = points * np.array([self.options.scale] * 3 + [1, 1], np.float32)
        if self.ros_axes:
            points = from_ros_axes(points)
        x, y, z = np.abs(points.T[:3]) > 0
        good, placeholder = possible(points, flat), ~(x | y | z)
        self.losses.points_dropped += int(np.count_nonzero(~good & ~placeholder))
        if not (kept := good & ~placeholder).all():
            points, sizes = points[kept], np.diff(np.append(0, np.cumsum(kept))[np.append(0, np.cumsum(sizes))])
        return Batch(np.asarray(numbers, np.float64), np.asarray(stamps, np.float64), np.asarray(sizes, int), points)

    def _is_wanted(self, radar: str) -> bool:
        """Whether to read what the radar of this name saw. The points of two radars must never be mixed."""
        if radar not in self.radars:
            wanted = self._chosen_radar()
            if (wanted is None and self.radars) or len(self.radars) >= MAX_RADAR_NAMES:
                raise self._several([*self.radars, radar])
            self.radars[radar] = wanted is None or wanted.strip("/") == radar.strip("/")
        return self.radars[radar]

    def _wanted_rows(self, radars: pa.Array) -> np.ndarray:
        """``_is_wanted`` for a column of names. Rows without a name are kept."""
        coded = pc.utf8_trim(radars.fill_null(""), " \t\"'").dictionary_encode()
        wanted = [not name or self._is_wanted(name) for name in coded.dictionary.to_pylist()]
        return np.array(wanted, bool)[coded.indices.to_numpy()]

    def _chosen_radar(self) -> str | None:
        return self.options.topic

    def _several(self, names: list[str]) -> InputError:
        return InputError(
            f"{self.path}: it holds several radars, such as {' and '.join(repr(name[:60]) for name in names[:2])}. "
            "List each in site.yaml with this file and its name as 'topic', or choose one with --topic."
        )
