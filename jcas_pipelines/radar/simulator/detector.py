"""What firmware and antennas do to the echoes: grouped peaks and wrong angles."""

import numpy as np

from jcas_pipelines.radar.simulator.blobs import Draws

PEAK_RANGE_M = 0.35  # this and the next are the size of a group; they leave about 4 points on a walker
PEAK_DOPPLER_MPS = 0.7
SPLIT_LOBE = 0.19  # in sin(azimuth): where 8 antennas peak when 4 of them are half a turn out of phase


def group_peaks(draws: Draws) -> Draws:
    """One point from each group of a source's neighbouring range-Doppler cells."""
    cells = draws.frame, draws.source, draws.range // PEAK_RANGE_M, draws.doppler // PEAK_DOPPLER_MPS
    return draws.only(np.unique(np.column_stack(cells), axis=0, return_index=True)[1])


def split_aliased(points: np.ndarray, doppler: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move aliased points to either side of their bearing. ``doppler`` is the true one, in units of the limit.

    The firmware corrects the second transmitter's phase for the Doppler that it measured, so each fold leaves half
    of the array wrong by half a turn.
    """
    folded = np.round(doppler / 2) % 2
    x, y, z = points.T
    level = np.hypot(x, y)
    shifted = np.clip(x + folded * SPLIT_LOBE * rng.choice([-1, 1], len(x)) * level, -level, level)
    return np.column_stack([shifted, np.sqrt(level**2 - shifted**2), z])


def scatter_elevation(points: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Give a share of the points any elevation. Their range and x stay, as with two rows of antennas."""
    x, y, z = points.T
    angle = np.where(rng.random(len(x)) < share, rng.uniform(-np.pi / 2, np.pi / 2, len(x)), np.arctan2(z, y))
    return np.column_stack([x, np.hypot(y, z) * np.cos(angle), np.hypot(y, z) * np.sin(angle)])
