"""Sources of echoes as blobs in range, bearing, height and Doppler, and the points drawn from them."""

from typing import NamedTuple

import numpy as np


class Blobs(NamedTuple):
    """Sources as a radar sees them. Each field broadcasts to (frames, sources)."""

    points: np.ndarray  # the expected number
    range: np.ndarray  # along the floor
    bearing: np.ndarray  # radians, anticlockwise from the room's +x
    doppler: np.ndarray
    depth: np.ndarray | float  # this and the next two are standard deviations
    width: np.ndarray | float
    doppler_spread: np.ndarray | float


class Draws(NamedTuple):
    """Points before the detector, one entry each."""

    frame: np.ndarray
    source: np.ndarray
    range: np.ndarray
    bearing: np.ndarray
    doppler: np.ndarray


def distance_and_rate(offset: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of ``offset``, and how fast it grows."""
    distance = np.maximum(np.linalg.norm(offset, axis=-1), 0.01)
    return distance, (offset * velocity).sum(axis=-1) / distance


def wrap(values: np.ndarray, limit: float = np.pi) -> np.ndarray:
    """``values`` folded into ±``limit``."""
    return (values + limit) % (2 * limit) - limit
