"""A walker's limbs: their Doppler swings with each step, from nothing to over twice the trunk's."""

import numpy as np

from jcas_pipelines.radar.simulator.blobs import Draws

STEPS_PER_S = 1.8
SPREAD_MPS = 0.17  # within one limb; with the swing, a walker's cloud has the 0.3 m/s of real ones
SIDEWAYS_SHARE = 0.3  # of the points, when the range does not change and the limbs share a few Doppler cells
FULL_RATE_MPS = 0.6

# The trunk, the arms and the legs.
SHARES = (0.55, 0.2, 0.25)
AMPLITUDES = np.array([0.1, 0.6, 1.3])  # of the swing, as a share of the body's speed
HEIGHTS_M = np.array([0.2, 0.05, -0.5])  # above the cloud's centre
HEIGHT_SPREAD_M = 0.2


def swing(times: np.ndarray, people: np.ndarray) -> np.ndarray:
    """(times, people): 1 as the legs pass each other, and 0 with both feet on the floor. Nobody is in step."""
    return np.abs(np.sin(np.pi * STEPS_PER_S * times[:, None] + people))


def share(range_rate: np.ndarray) -> np.ndarray:
    """The share of a walker's points that is left at this range rate."""
    return SIDEWAYS_SHARE + (1 - SIDEWAYS_SHARE) * np.minimum(np.abs(range_rate) / FULL_RATE_MPS, 1)


def on_limbs(draws: Draws, swings: np.ndarray, rng: np.random.Generator) -> Draws:
    """Each point put on the trunk or on a limb, which goes forward or stays behind. No foot goes backwards."""
    part = rng.choice(len(SHARES), len(swings), p=SHARES)
    factor = np.maximum(1 + rng.choice([-1, 1], len(swings)) * AMPLITUDES[part] * swings, 0)
    return draws._replace(
        doppler=draws.doppler * factor,
        height=draws.height + HEIGHTS_M[part],
        height_spread=np.full(len(swings), HEIGHT_SPREAD_M),
    )
