"""Is a radar's Doppler the rate of range in m/s? Walkers' positions give that rate without it."""

import numpy as np

from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.checks.refit import Move, coincide, simultaneous
from jcas_pipelines.fusion.checks.walkers import doppler_limit, walked_s
from jcas_pipelines.radar.site import Radar

SLOWEST_MPS = 0.35  # along the line of sight; waving arms and a seated person's jitter stay under it
JITTER_SHARE = 0.3
TOLERANCE_MPS = 0.2
LOWEST_LIMIT_MPS = 0.5  # no profile for people aliases lower
USUAL_LIMIT_MPS = 0.9  # nor is a lower one believed of a rescaled Doppler
MIN_WALK_S = 2.5
EACH_WAY_S, LONG_WALK_S = 1.0, 5.0  # a reversal needs either; a scale needs both, since one fits any short pass
MOST_SIGHTINGS = 1500
CONVINCING = 0.5  # the share that a scale must explain beyond chance
LEAD = 0.3  # and by how much more than the stated scale
NEAR_ENOUGH = 1.7  # real recordings give factors from 0.75 to 1.1, since coarse Doppler bins round up
SWAYING_SCALE = 0.22  # down to this, lunges and short paces explain a Doppler that is faster than the smoothed range
STRAIGHT_S = 0.8
SCALES = np.outer([1, -1], 2.0 ** (np.arange(-88, 41) / 8)).ravel()
USUAL_SCALES = np.array([1, 2, 4, 1 / 2, 1 / 4, 1 / 100, 1 / 1000])


def check_doppler(radar: Radar, points: np.ndarray, walkers: np.ndarray) -> Finding:
    """Sign and scale, from the radar's moving points and its walkers."""

    def finding(level: Level, message: str, **settings: float) -> Finding:
        return Finding(radar.name, "doppler", level, message, settings)

    if len(points) and not (np.abs(points["doppler"]) > 0).any():
        return finding(Level.NOTE, "It has no Doppler, so people are told from furniture by their movement alone.")
    walkers = walkers[(np.abs(walkers["range_rate"]) > SLOWEST_MPS) & np.isfinite(walkers["doppler"])]
    if len(speeds := np.abs(walkers["doppler"])):  # in whatever unit, jitter that passes for a walk has little of it
        walkers = walkers[speeds >= JITTER_SHARE * np.quantile(speeds, 0.8)]
    if walked_s(walkers) < MIN_WALK_S:
        return finding(Level.NOTE, "Its Doppler is not checked, since hardly anyone walks towards it or away.")
    ways = [walked_s(walkers[way * walkers["range_rate"] > 0]) for way in (-1, 1)]
    if min(ways) >= MIN_WALK_S and not points["doppler"].min() < 0 < points["doppler"].max():
        message = "Its Doppler has one sign whether people come or go, so it is of no use."
        return finding(Level.MENDED, message, doppler_scale=0.0)

    shares = _explained(walkers[:: 1 + len(walkers) // MOST_SIGHTINGS], doppler_limit(points), np.append(SCALES, 1))
    best, stated = shares.max(), shares[-1]
    scale = _refined(walkers, float(SCALES[shares[:-1].argmax()]))
    if SWAYING_SCALE < abs(scale) < 1 and _straight_s(walkers) < MIN_WALK_S:
        scale = float(np.sign(scale))
    enough = (any if scale == -1 else all)([min(ways) >= EACH_WAY_S, sum(ways) >= LONG_WALK_S])
    if enough and best >= max(CONVINCING, stated + LEAD) and not 1 / NEAR_ENOUGH < scale < NEAR_ENOUGH:
        total = float(f"{radar.doppler_scale * scale:.3g}")
        if abs(total) <= 100:
            fault = "is reversed" if scale == -1 else f"is {1 / scale:.3g} times the rate at which ranges change"
            doubt = " If its Doppler is right, its times are wrong: check frame_period_s." * (0.2 < scale < 5)
            return finding(Level.MENDED, f"Its Doppler {fault}.{doubt}", doppler_scale=total)
    if stated < CONVINCING / 2:
        return finding(Level.NOTE, "Its Doppler is not confirmed: no sign and scale clearly fit how ranges change.")
    return finding(Level.OK, f"Its Doppler has the right sign and scale, over {walked_s(walkers):.0f} s of walking.")


def _straight_s(walkers: np.ndarray) -> float:
    """For how long a walker is found again a little later, where their velocity has taken them."""
    later = Move(lag=STRAIGHT_S).apply(walkers)
    later["place"] += STRAIGHT_S * later["velocity"]
    a, b = simultaneous(walkers, later)
    return walked_s(a[coincide(a, b)])


def _explained(walkers: np.ndarray, limit: float, scales: np.ndarray) -> np.ndarray:
    """For each scale, the share of range rates that the scaled Doppler or an alias of it gives, beyond chance."""
    errors = walkers["range_rate"] - scales[:, None] * walkers["doppler"]
    span = 2 * np.abs(scales) * limit
    span[span < 2 * np.where(np.abs(scales) == 1, LOWEST_LIMIT_MPS, USUAL_LIMIT_MPS)] = 1000
    errors -= span[:, None] * np.round(errors / span[:, None])
    chance = 2 * TOLERANCE_MPS / span
    return ((np.abs(errors) < TOLERANCE_MPS).mean(axis=1) - chance) / (1 - chance)


def _refined(walkers: np.ndarray, scale: float) -> float:
    """The median ratio near ``scale``, or the usual mistake if there is one within a fifth of it."""
    near = np.abs(walkers["range_rate"] - scale * walkers["doppler"]) < 1.5 * TOLERANCE_MPS
    if near.any():
        scale = float(np.median(walkers["range_rate"][near] / walkers["doppler"][near]))
    apart = np.abs(np.log(abs(scale) / USUAL_SCALES))
    return float(np.sign(scale) * USUAL_SCALES[apart.argmin()]) if apart.min() < np.log(1.2) else scale
