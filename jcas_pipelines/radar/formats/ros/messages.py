"""The driver's two messages: RadarScan, which is one point, and PointCloud2, which is a frame. X is forward, Y left."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.formats.columns import match_columns
from jcas_pipelines.radar.formats.grouping import PointIndex
from jcas_pipelines.radar.formats.source import Batch, Options, Source
from jcas_pipelines.radar.frame import POINT_COLUMNS, run_starts

SCAN_FIELDS = ("x", "y", "z", "velocity", "intensity")  # as POINT_COLUMNS
_POINT_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))


class Cloud(NamedTuple):
    """A PointCloud2."""

    stamp: float
    fields: tuple[tuple[str, int, int], ...]  # name, offset and data type
    big_endian: bool
    point_step: int
    size: int
    data: bytes


class RosSource(Source):
    """Turns either kind of message into batches."""

    ros_axes = True

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self._index = PointIndex()
        self._records: dict[object, np.dtype] = {}

    def _scans(self, index: np.ndarray, stamps: np.ndarray, points: np.ndarray) -> Batch:
        """RadarScan messages, by their ``point_id``, time and ``SCAN_FIELDS``."""
        self.whole_frames = False
        numbers = self._index.frames(index, stamps)
        starts = run_starts(numbers)
        return self._batch(numbers[starts], stamps[starts], np.diff(starts, append=len(numbers)), points)

    def _clouds(self, clouds: Sequence[Cloud]) -> Batch:
        sizes = np.array([cloud.size for cloud in clouds], int)
        parts = [self._unpack(cloud) for cloud in clouds if cloud.size]
        stamps = np.array([cloud.stamp or np.nan for cloud in clouds])
        return self._batch(np.full(len(clouds), np.nan), stamps, sizes, np.concatenate([np.empty((0, 5)), *parts]))

    def _unpack(self, cloud: Cloud) -> np.ndarray:
        form = cloud.fields, cloud.big_endian, cloud.point_step
        try:
            if form not in self._records:
                self._records = {form: _record(*form)}
            if len(cloud.data) != cloud.size * cloud.point_step:
                raise ValueError(f"{len(cloud.data)} bytes for {cloud.size} points of {cloud.point_step}")
        except (ValueError, KeyError, OverflowError) as error:
            raise InputError(
                f"{self.path}: a PointCloud2 does not hold the points that it announces ({error}). "
                "Record a bag; 'ros2 topic echo' cuts the data short unless it is given --full-length."
            ) from error
        records = np.frombuffer(cloud.data, self._records[form])
        points = np.full((cloud.size, 5), np.nan, np.float32)
        with np.errstate(all="ignore"):
            for name in records.dtype.names or ():
                points[:, POINT_COLUMNS.index(name)] = records[name]
        return points


def _record(fields: Iterable[tuple[str, int, int]], big_endian: bool, point_step: int) -> np.dtype:
    """The layout of one point, with those of its fields that are ``POINT_COLUMNS``."""
    names, offsets, types = zip(*fields, strict=True)
    places = {name: columns[0].place for name, columns in match_columns(names).items() if name in POINT_COLUMNS}
    if not places.keys() >= set("xyz"):
        raise ValueError("it has no fields x, y and z")
    formats = [(">" if big_endian else "<") + _POINT_FIELD_TYPES[types[place]] for place in places.values()]
    at = [offsets[place] for place in places.values()]
    return np.dtype({"names": list(places), "formats": formats, "offsets": at, "itemsize": point_step})
