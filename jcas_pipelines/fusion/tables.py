"""The result of fusion as tables. Lengths are in metres, times in seconds, and coordinates are the room's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.node import NOBODY, POSITION_COLUMNS, Mixture
from jcas_pipelines.fusion.paper.mixtures import EMPTY
from jcas_pipelines.fusion.settings import SERVER_NAME

if TYPE_CHECKING:
    from jcas_pipelines.fusion.network import Update

COVARIANCE_COLUMNS = ("cov_xx", "cov_xy", "cov_xz", "cov_yy", "cov_yz", "cov_zz")
LOAD_COUNTS = ("points", "messages", "bytes", "numbers", "packets", "delivered", "delivered_bytes")

_POINTS, _MESSAGES, _BYTES, _NUMBERS, _PACKETS, _DELIVERED, _DELIVERED_BYTES = range(len(LOAD_COUNTS))
_UPPER = np.triu_indices(3)


class Fused(NamedTuple):
    """Some consecutive updates, or all of them."""

    fits: pd.DataFrame  # a row per component of each frame's fit: time, radar, component, weight, x, y, z, cov_*
    posteriors: pd.DataFrame  # a row per component of the viewpoint's posterior at each update; as fits, less radar
    positions: pd.DataFrame  # a row per person and update: time and POSITION_COLUMNS
    load: pd.DataFrame  # a row per update and sender: time, radar and LOAD_COUNTS
    candidates: pd.DataFrame  # as positions, for the tracks that are not reported at that update

    @staticmethod
    def concat(chunks: Iterable["Fused"]) -> "Fused":
        """Join consecutive chunks."""
        return Fused(*(pd.concat(tables, ignore_index=True) for tables in zip(*chunks, strict=True)))


class TableBuilder:
    """Collects updates, keeping neither their points nor their messages, and turns them into one :class:`Fused`."""

    def __init__(self, names: Sequence[str], viewpoint: int) -> None:
        self._names = list(names)
        self._viewpoint = viewpoint
        self.times: list[float] = []
        self._posteriors: list[Mixture] = []
        self._positions: list[np.ndarray] = []
        self._candidates: list[np.ndarray] = []
        self.frames: list[tuple[float, int]] = []
        self._fits: list[Mixture] = []
        self._load: dict[tuple[float, int], list[int]] = defaultdict(lambda: [0] * len(LOAD_COUNTS))

    def add(self, update: "Update") -> None:
        """Take in the next update."""
        time, estimate = update.time, update.estimates[self._viewpoint]
        self.times.append(time)
        self._posteriors.append(estimate.posterior)
        self._positions.append(estimate.positions)
        self._candidates.append(estimate.candidates)
        for index, cloud, observation in update.observations:
            self.frames.append((cloud.time, index))
            self._fits.append(observation.fit)
            self._count(time, index, observation.message, observation.numbers, observation.points)
        if estimate.reply:
            self._count(time, SERVER, estimate.reply, 0, 0)
        for packet in update.sent:
            self._load[time, packet.sender][_PACKETS] += 1
        for packet in update.delivered:
            counts = self._load[time, packet.sender]
            counts[_DELIVERED] += 1
            counts[_DELIVERED_BYTES] += len(packet.message)

    def build(self) -> Fused:
        """The tables of the updates so far."""
        frames, senders = np.reshape(self.frames, (-1, 2)), np.reshape(list(self._load), (-1, 2))
        fits = _mixture_table(self._fits, time=frames[:, 0], radar=self._radars(frames[:, 1]))
        posteriors = _mixture_table(self._posteriors, time=np.array(self.times))
        positions, candidates = (_positions_table(self.times, rows) for rows in (self._positions, self._candidates))
        counts = np.array(list(self._load.values()), np.int64).reshape(-1, len(LOAD_COUNTS))
        load = {"time": senders[:, 0], "radar": self._radars(senders[:, 1])}
        load |= zip(LOAD_COUNTS, counts.T, strict=True)
        return Fused(fits, posteriors, positions, pd.DataFrame(load), candidates)

    def _count(self, time: float, sender: int, message: bytes, numbers: int, points: int) -> None:
        counts = self._load[time, sender]
        counts[_POINTS] += points
        counts[_MESSAGES] += bool(message)
        counts[_BYTES] += len(message)
        counts[_NUMBERS] += numbers

    def _radars(self, indices: np.ndarray) -> pd.Categorical:
        names = [*self._names, SERVER_NAME] if self._viewpoint == SERVER else self._names
        return pd.Categorical.from_codes(np.minimum(indices, len(self._names)).astype(np.int64), names)


def _positions_table(times: list[float], updates: list[np.ndarray]) -> pd.DataFrame:
    columns = {"time": np.array(times).repeat(np.array([len(rows) for rows in updates], np.int64))}
    columns |= zip(POSITION_COLUMNS, np.concatenate([NOBODY, *updates]).T, strict=True)
    columns["track"], columns["measured"] = columns["track"].astype(np.int64), columns["measured"].astype(bool)
    return pd.DataFrame(columns)


def _mixture_table(mixtures: list[Mixture], **keys: np.ndarray | pd.Categorical) -> pd.DataFrame:
    sizes = np.array([len(mixture.weights) for mixture in mixtures], np.int64)
    weights, means, covariances = (np.concatenate(parts) for parts in zip(EMPTY, *mixtures, strict=True))
    columns = {name: values.repeat(sizes) for name, values in keys.items()}
    columns["component"] = np.arange(len(weights)) - (sizes.cumsum() - sizes).repeat(sizes)
    values = (weights, *means.T, *covariances[:, *_UPPER].T)
    columns |= zip(("weight", "x", "y", "z", *COVARIANCE_COLUMNS), values, strict=True)
    return pd.DataFrame(columns)


def mixtures_of(table: pd.DataFrame) -> dict[float, Mixture]:
    """The mixture at each time of a posteriors table, or of one radar's rows of a fits table."""
    weights, means = table["weight"].to_numpy(np.float64), table[["x", "y", "z"]].to_numpy(np.float64)
    covariances = np.empty((len(table), 3, 3))
    covariances[:, *_UPPER] = covariances[:, *_UPPER[::-1]] = table[list(COVARIANCE_COLUMNS)].to_numpy(np.float64)
    groups = table.groupby("time").indices
    return {float(time): Mixture(weights[rows], means[rows], covariances[rows]) for time, rows in groups.items()}
