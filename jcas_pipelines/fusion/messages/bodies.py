"""What the messages of the paper's modes say, and the limits that both wire forms obey."""

from typing import Any, NamedTuple

import numpy as np

from jcas_pipelines.fusion.header import Kind
from jcas_pipelines.fusion.node import Mixture

MAX_MESSAGE_BYTES = 2**20
MAX_POINTS = 10_000  # in one message, as JSON too; a sender thins what is larger
MAX_COMPONENTS = 255
MAX_COUNT = 65_535  # points behind one component
MAX_COORDINATE_M = 1e5
MIN_SPREAD_M, MAX_SPREAD_M = 1e-3, 1e3  # the diagonal of a covariance's Cholesky factor


class Points(NamedTuple):
    """A radar's cleaned points Q̂ (equation 2), one cluster after the other."""

    xyz: np.ndarray  # float32 (n, 3) in the room
    sizes: list[int]  # points in each cluster, none of them 0

    @property
    def numbers(self) -> int:
        """The paper's count: three numbers a point."""
        return self.xyz.size

    @property
    def size(self) -> int:
        return len(self.xyz)

    @property
    def too_large(self) -> bool:
        return len(self.sizes) > MAX_COMPONENTS or self.size > MAX_POINTS

    def limited(self) -> "Points":
        """The largest clusters, subsampled to what a message can hold."""
        sizes = np.array(self.sizes)
        kept = np.isin(np.arange(len(sizes)), np.argsort(-sizes, kind="stable")[:MAX_COMPONENTS])
        largest = Points(self.xyz[kept.repeat(sizes)], sizes[kept].tolist())
        return largest.reduced(min(largest.size, MAX_POINTS))

    def reduced(self, size: int) -> "Points":
        """An even subsample of ``size`` points, which keeps the clusters' proportions."""
        rows = ((np.arange(size) + 0.5) * len(self.xyz) / max(size, 1)).astype(np.int64)
        sizes = np.diff(np.searchsorted(rows, np.cumsum([0, *self.sizes])))
        return Points(self.xyz[rows], sizes[sizes > 0].tolist())


class Posterior(NamedTuple):
    """A posterior's parameters (equation 8), with the points Q_km behind each component."""

    mixture: Mixture
    counts: list[int]

    @property
    def numbers(self) -> int:
        """The paper's count: Q_k, M_k and 14 numbers a component."""
        return 2 + 14 * self.size

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def too_large(self) -> bool:
        return self.size > MAX_COMPONENTS

    def limited(self) -> "Posterior":
        """As many of the heaviest components as a message can hold."""
        return self.reduced(MAX_COMPONENTS)

    def reduced(self, size: int) -> "Posterior":
        """The ``size`` heaviest components."""
        weights, means, covariances = self.mixture
        rows = np.sort(np.argsort(-weights, kind="stable")[:size])
        kept = Mixture(weights[rows] / weights[rows].sum(), means[rows], covariances[rows])
        return Posterior(kept, [self.counts[row] for row in rows])


class Message(NamedTuple):
    """A decoded sidelink message."""

    kind: Kind
    sender: int
    time: float
    body: Any  # Points, Posterior, or the tracked mode's Summaries
