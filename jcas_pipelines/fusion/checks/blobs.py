"""The person-sized blobs in many frames at once. Floor positions are complex here: x + iy, so a yaw is a product."""

import numpy as np
import pandas as pd

MAX_POINTS = 64  # a denser frame is sampled evenly
KERNEL_M = 0.2
BODY_RADIUS_M = 0.45
FRAMES_AT_ONCE = 256

NEAR_SURFACE_M = 0.07
"""A body's echo lies about this much nearer to the radar than its centre."""


def moving(table: pd.DataFrame) -> np.ndarray:
    """Which rows of a points table move. All do for a radar that reports no Doppler, or only zeros."""
    radar, doppler = table["radar"].cat.codes.to_numpy(), table["doppler"].to_numpy()
    has_doppler = np.bincount(radar, np.abs(doppler) > 0) > 0
    return np.isfinite(table["x"].to_numpy()) & ((doppler != 0) | ~has_doppler[radar])


def frame_rows(starts: np.ndarray, total: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each frame, and how many points each stands for (0 for padding); both (frames, at most 64)."""
    lengths = np.diff(starts, append=total)[:, None]
    width = min(int(lengths.max(initial=1)), MAX_POINTS)
    stride = np.maximum(lengths / width, 1)
    offsets = (np.arange(width) * stride).astype(int)
    return starts[:, None] + np.minimum(offsets, lengths - 1), ((offsets < lengths) * stride).astype(np.float32)


def find_blobs(points: np.ndarray, starts: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres and numbers of points, each (frames, count), of the densest blobs of each frame, by mean shift.

    Frame ``i`` is ``points[starts[i]:starts[i + 1]]``. A frame with fewer blobs has sizes of 0.
    """
    picked, weights = frame_rows(starts, len(points))
    padded = points[picked].astype(np.complex64)
    centres, sizes = np.zeros((len(starts), count), complex), np.zeros((len(starts), count))
    for first in range(0, len(starts), FRAMES_AT_ONCE):
        rows = slice(first, first + FRAMES_AT_ONCE)
        cloud, free = padded[rows], weights[rows]
        affinity = _kernel(cloud[:, :, None] - cloud[:, None])
        for blob in range(count):
            density = (affinity @ free[..., None])[..., 0] * (free > 0)
            centre = np.take_along_axis(cloud, density.argmax(axis=1)[:, None], axis=1)
            for _ in range(3):
                pull = free * _kernel(cloud - centre)
                centre = centre + (pull * (cloud - centre)).sum(1, keepdims=True) / (pull.sum(1, keepdims=True) + 1e-9)
            inside = np.abs(cloud - centre) < BODY_RADIUS_M
            centres[rows, blob], sizes[rows, blob] = centre[:, 0], (free * inside).sum(axis=1)
            free = free * ~inside
    return centres, sizes


def in_view(own: np.ndarray, fov_deg: float) -> np.ndarray:
    """Whether a whole body at these positions, in the radar's own axes, lies inside its field of view."""
    half_width = np.arctan2(KERNEL_M, np.abs(own))
    return np.abs(np.angle(own / 1j)) + half_width < np.radians(fov_deg / 2)


def behind_surface(own: np.ndarray, depth: float = NEAR_SURFACE_M) -> np.ndarray:
    """Body centres from echoes, both relative to the radar."""
    return own * (1 + depth / np.maximum(np.abs(own), KERNEL_M))


def _kernel(offsets: np.ndarray) -> np.ndarray:
    return np.exp(np.maximum((offsets.real**2 + offsets.imag**2) * (-0.5 / KERNEL_M**2), -30))
