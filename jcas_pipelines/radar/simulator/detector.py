"""What firmware and antennas do to the echoes: bins, the field of view, grouped peaks and wrong angles."""

import numpy as np

from jcas_pipelines.radar.simulator.blobs import REFERENCE_RANGE_M, Draws, wrap
from jcas_pipelines.radar.simulator.scenario import Sensor
from jcas_pipelines.radar.site import Radar

PEAK_RANGE_M = 0.35  # this and the next are the size of a group; they leave about 4 points on a walker
PEAK_DOPPLER_MPS = 0.7
SPLIT_LOBE = 0.19  # in sin(azimuth): where 8 antennas peak when 4 of them are half a turn out of phase


def measure(
    draws: Draws, snr_db: np.ndarray, radar: Radar, sensor: Sensor, in_3d: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The points in the radar's own axes and bins, float32 (n, 5), and which of them it reports."""
    size, half_fov = len(snr_db), np.radians(radar.fov_deg / 2)
    height = rng.normal(draws.height, draws.height_spread) - radar.position[2]
    offset = np.column_stack([draws.range * np.cos(draws.bearing), draws.range * np.sin(draws.bearing), height])
    own, slant = offset @ radar.rotation(), np.hypot(draws.range, height)
    in_view = np.abs(np.arctan2(own[:, 0], own[:, 1])) <= half_fov
    in_view &= np.abs(np.arcsin(own[:, 2] / slant)) <= half_fov if in_3d else draws.range > 0.1
    if sensor.time_multiplexed:
        own = _split_aliased(own, draws.doppler / sensor.doppler_limit_mps, rng)
    if sensor.wrong_elevation:
        own = _scatter_elevation(own, sensor.wrong_elevation, rng)
    binned = np.maximum(np.round((slant + sensor.range_bias_m) / sensor.range_bin_m), 1) * sensor.range_bin_m
    doppler = wrap(draws.doppler, sensor.doppler_limit_mps)
    doppler = np.round(doppler / sensor.doppler_step_mps) * sensor.doppler_step_mps + 0.0  # never -0.0
    snr = snr_db - 10 * np.log10(binned / REFERENCE_RANGE_M) + rng.normal(0, 3, size)
    reported = doppler if sensor.reports_doppler else np.full(size, np.nan)
    points = np.column_stack([(own * (binned / slant)[:, None]).round(3), reported, snr.round(1)])
    seen = in_view & (binned <= sensor.max_range_m) & ~(sensor.removes_static & (doppler == 0))
    return points.astype(np.float32), seen


def group_peaks(draws: Draws) -> Draws:
    """One point from each group of a source's neighbouring range-Doppler cells."""
    cells = draws.frame, draws.source, draws.range // PEAK_RANGE_M, draws.doppler // PEAK_DOPPLER_MPS
    return draws.only(np.unique(np.column_stack(cells), axis=0, return_index=True)[1])


def _split_aliased(points: np.ndarray, doppler: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move aliased points to either side of their bearing. ``doppler`` is the true one, in units of the limit.

    The firmware corrects the second transmitter's phase for the Doppler that it measured, so each fold leaves half
    of the array wrong by half a turn.
    """
    folded = np.round(doppler / 2) % 2
    x, y, z = points.T
    level = np.hypot(x, y)
    shifted = np.clip(x + folded * SPLIT_LOBE * rng.choice([-1, 1], len(x)) * level, -level, level)
    return np.column_stack([shifted, np.sqrt(level**2 - shifted**2), z])


def _scatter_elevation(points: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Give a share of the points any elevation. Their range and x stay, as with two rows of antennas."""
    x, y, z = points.T
    angle = np.where(rng.random(len(x)) < share, rng.uniform(-np.pi / 2, np.pi / 2, len(x)), np.arctan2(z, y))
    return np.column_stack([x, np.hypot(y, z) * np.cos(angle), np.hypot(y, z) * np.sin(angle)])
