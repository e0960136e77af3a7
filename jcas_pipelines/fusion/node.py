"""What every fusion mode is: one node per radar, which observes, sends a message and fuses what it hears."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

POSITION_COLUMNS = ("track", "x", "y", "z", "vx", "vy", "sigma_x", "sigma_y", "weight", "measured")
NOBODY = np.empty((0, len(POSITION_COLUMNS)))


class Cloud(NamedTuple):
    """One radar's frame after cleaning."""

    time: float
    points: np.ndarray  # float32 (n, 5): x, y, z in the room, Doppler (NaN when unknown) and SNR
    clusters: np.ndarray  # int32 (n,): DBSCAN label, -1 for an outlier; the tracked mode neither makes nor reads them


class Mixture(NamedTuple):
    """A Gaussian mixture in room coordinates."""

    weights: np.ndarray  # (m,)
    means: np.ndarray  # (m, 3)
    covariances: np.ndarray  # (m, 3, 3)


class Estimate(NamedTuple):
    """What a node believes at one update."""

    posterior: Mixture
    positions: np.ndarray  # float64 (people, 10) as POSITION_COLUMNS; NaN for what the mode does not estimate
    reply: bytes = b""  # a parameter server's message to every radar; empty when the mode has none
    candidates: np.ndarray = NOBODY  # as positions, for tracks that are not reported but may be, or were


class Observation(NamedTuple):
    """What a node makes of one of its own frames."""

    fit: Mixture
    message: bytes  # for the sidelink; empty when the mode sends nothing
    numbers: int = 0  # the message as the paper counts it, in 64-bit numbers; 0 where that count does not apply
    points: int = 0  # how many the fit was given: DBSCAN's inliers, or in the tracked mode all


class Node(Protocol):
    """One radar's recursion, or a parameter server's, which only fuses. Batch, live and node runs all call this."""

    def observe(self, cloud: Cloud) -> Observation:
        """Fit one of this radar's frames. The node keeps the result for its next ``fuse``."""

    def fuse(self, time: float, messages: Sequence[bytes]) -> Estimate:
        """Fuse the frames observed and the neighbours' messages received since the last update."""
