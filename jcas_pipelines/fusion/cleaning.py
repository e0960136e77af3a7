"""Equation 2: move a radar's points into the room, and mark the outliers."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from jcas_pipelines.compiling import compiled
from jcas_pipelines.fusion.node import Cloud
from jcas_pipelines.fusion.paper.density import Density
from jcas_pipelines.fusion.paper.fitters import make_fitter
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.frame import TABLE_COLUMNS, Frame, split_frames, to_table
from jcas_pipelines.radar.site import Site

CLEANED_COLUMNS = (*TABLE_COLUMNS, "cluster")
"""A points table in room coordinates, with each point's int32 DBSCAN label; -1 marks an outlier or an empty frame."""

MAX_RANGE_M = 500.0  # beyond any mmWave radar: such a point is a corrupted one
MOVING_SHARE = 0.21  # of a cluster's points: furniture has none with Doppler, somebody standing about a third

_NO_CLUSTER = np.full(1, -1, np.int32)


class Cleaner:
    """Cleans one radar's frames, in order. DBSCAN follows the density of the frames so far, never of later ones.

    The tracked mode tells people from clutter itself, so there DBSCAN does not run and every label is -1.
    """

    def __init__(self, site: Site, index: int, settings: FusionSettings) -> None:
        radar, margin = site.radars[index], settings.cleaning.room_margin_m
        self._pose = np.column_stack([radar.rotation(), radar.position])
        extent = [site.room.x, site.room.y] if site.room else [(-math.inf, math.inf)] * 2
        self._bounds = np.array([(min(axis) - margin, max(axis) + margin) for axis in extent])
        self._settings = settings.cleaning
        self._clustered = settings.mode != "tracked"
        self._fitter = make_fitter(settings.fitter)
        self._has_doppler = False
        self.density = Density()

    def __call__(self, frame: Frame) -> Cloud:
        """The frame in room coordinates, without placeholder rows and points outside the room."""
        own = np.ascontiguousarray(frame.points, np.float32)
        points = _place(own if own.flags.writeable else own.copy(), self._pose, self._bounds)
        clusters = self._cluster(frame, points) if self._clustered else None
        return Cloud(frame.time, points, _NO_CLUSTER.repeat(len(points)) if clusters is None else clusters)

    def _cluster(self, frame: Frame, points: np.ndarray) -> np.ndarray | None:
        """The points' labels, or None while the radar sees nobody."""
        # Some exports fill a Doppler column with zeros, so zero means "static" only once something has moved.
        self._has_doppler = self._has_doppler or bool((np.abs(frame.points[:, 3]) > 0).any())
        xy, moving = _on_floor(points, self._has_doppler and self._settings.drop_static)
        self.density.add(frame.time, xy, moving)
        if not (self.density.occupied or self._settings.min_samples):
            return None
        eps = self._settings.eps_m or self.density.eps
        clusters = self._fitter.cluster(xy, eps, self._settings.min_samples or self.density.min_samples)
        _drop_furniture(clusters, moving)
        return clusters


@compiled()
def _place(own: np.ndarray, pose: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The valid points in the room, to the millimetre, float32 (n, 5)."""
    points, kept = np.empty((len(own), 5), np.float32), 0
    for i in range(len(own)):
        x, y, z = own[i, 0], own[i, 1], 0.0 if math.isnan(own[i, 2]) else own[i, 2]
        # y is exactly 0 in a placeholder row, and where the firmware's angle estimates contradict each other.
        if y == 0 or not x * x + y * y + z * z < MAX_RANGE_M * MAX_RANGE_M:
            continue
        for a in range(3):
            metres = pose[a, 0] * x + pose[a, 1] * y + pose[a, 2] * z + pose[a, 3]
            points[kept, a] = np.rint(metres * 1000) / 1000  # further digits are noise, and would double the store
        if not (bounds[0, 0] <= points[kept, 0] <= bounds[0, 1] and bounds[1, 0] <= points[kept, 1] <= bounds[1, 1]):
            continue
        points[kept, 3], points[kept, 4] = own[i, 3], own[i, 4]
        kept += 1
    return points[:kept]


@compiled()
def _on_floor(points: np.ndarray, zero_is_static: bool) -> tuple[np.ndarray, np.ndarray]:
    """The points' floor positions, float64 (n, 2), and which of them move."""
    xy, moving = np.empty((len(points), 2)), np.empty(len(points), np.bool_)
    for i in range(len(points)):
        xy[i, 0], xy[i, 1] = points[i, 0], points[i, 1]
        moving[i] = not (zero_is_static and points[i, 3] == 0)
    return xy, moving


@compiled()
def _drop_furniture(clusters: np.ndarray, moving: np.ndarray) -> None:
    """Mark the clusters in which hardly a point moves as outliers, and renumber the others, in place."""
    surplus, numbers, kept = np.zeros(len(clusters)), np.empty(len(clusters), np.int32), 0
    for i in range(len(clusters)):
        if clusters[i] >= 0:
            surplus[clusters[i]] += moving[i] - MOVING_SHARE
    for cluster in range(len(clusters)):
        numbers[cluster] = kept if surplus[cluster] > 0 else -1
        kept += surplus[cluster] > 0
    for i in range(len(clusters)):
        if clusters[i] >= 0:
            clusters[i] = numbers[clusters[i]]


def clean(tables: Iterable[pd.DataFrame], site: Site, settings: FusionSettings) -> Iterator[pd.DataFrame]:
    """Turn points tables into tables of ``CLEANED_COLUMNS``, one for one. Every frame keeps at least one row."""
    cleaners = [Cleaner(site, index, settings) for index in range(len(site.radars))]
    for table in tables:
        radars, frames, clusters = [], [], [_NO_CLUSTER[:0]]
        for index, frame in _frames(table, site):
            cloud = cleaners[index](frame)
            radars.append(index)
            frames.append(Frame(frame.number, frame.time, cloud.points))
            clusters.append(cloud.clusters if len(cloud.points) else _NO_CLUSTER)
        cleaned = to_table(frames, radars, [radar.name for radar in site.radars])
        cleaned["cluster"] = np.concatenate(clusters)
        yield cleaned


def clean_frames(tables: Iterable[pd.DataFrame], site: Site, settings: FusionSettings) -> Iterator[tuple[int, Cloud]]:
    """What ``clouds`` makes of ``clean``, without the tables in between."""
    cleaners = [Cleaner(site, index, settings) for index in range(len(site.radars))]
    for table in tables:
        for index, frame in _frames(table, site):
            yield index, cleaners[index](frame)


def clouds(cleaned: Iterable[pd.DataFrame], site: Site) -> Iterator[tuple[int, Cloud]]:
    """Each frame of the cleaned tables, with its radar's index."""
    for table in cleaned:
        clusters, row = table["cluster"].to_numpy(np.int32, copy=True), 0
        for index, frame in _frames(table, site):
            yield index, Cloud(frame.time, frame.points, clusters[row : row + len(frame.points)])
            row += len(frame.points) or 1


def _frames(table: pd.DataFrame, site: Site) -> Iterator[tuple[int, Frame]]:
    """The frames of a table that may have come back from a query, with its radars as text or in another order."""
    radars = table["radar"].astype("category").cat.set_categories([radar.name for radar in site.radars])
    if radars.hasnans:
        raise ValueError("the table has points of a radar that is not in the site")
    return split_frames(table.assign(radar=radars))
