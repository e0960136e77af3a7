"""Sources of echoes as blobs in range, bearing, height and Doppler, and the points drawn from them."""

from typing import NamedTuple

import numpy as np

REFERENCE_RANGE_M = 3.5  # at which counts and SNRs are stated
BODY_HEIGHT_M = 1.0
HEIGHT_SPREAD_M = 0.32


class Blobs(NamedTuple):
    """Sources as a radar sees them. Each field broadcasts to (frames, sources)."""

    points: np.ndarray  # the expected number
    range: np.ndarray  # along the floor
    bearing: np.ndarray  # radians, anticlockwise from the room's +x
    doppler: np.ndarray
    depth: np.ndarray | float  # this and the next two are standard deviations
    width: np.ndarray | float
    doppler_spread: np.ndarray | float
    height: np.ndarray | float = BODY_HEIGHT_M  # of the centre, above the floor
    height_spread: np.ndarray | float = HEIGHT_SPREAD_M
    swing: np.ndarray | float = 0.0  # how fast the limbs move against the trunk, from 0 to 1


class Draws(NamedTuple):
    """Points before the detector, one entry each."""

    frame: np.ndarray
    source: np.ndarray
    range: np.ndarray
    bearing: np.ndarray
    doppler: np.ndarray
    height: np.ndarray  # this and the next are the mean and standard deviation that the height is drawn from
    height_spread: np.ndarray

    def only(self, kept: np.ndarray) -> "Draws":
        """The points that a mask or an index selects."""
        return Draws(*(values[kept] for values in self))


def distance_and_rate(offset: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of ``offset``, and how fast it grows."""
    distance = np.maximum(np.linalg.norm(offset, axis=-1), 0.01)
    return distance, (offset * velocity).sum(axis=-1) / distance


def wrap(values: np.ndarray, limit: float = np.pi) -> np.ndarray:
    """``values`` folded into ±``limit``."""
    return (values + limit) % (2 * limit) - limit
