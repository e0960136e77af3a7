"""Sightings of people who walk, found by position alone, so that a wrong Doppler or pose cannot hide them.

Only walkers say anything about a set-up: a fan that one radar sees can be laid over a seated person that another sees.
"""

import numpy as np

from jcas_pipelines.fusion.checks.blobs import BODY_RADIUS_M, behind_surface, find_blobs, frame_rows
from jcas_pipelines.fusion.checks.sample import SLOT_S, slot_of
from jcas_pipelines.radar.frame import run_starts
from jcas_pipelines.radar.site import Radar

BLOBS = 8  # in a slot
REACH = 3  # a blob is followed through so many slots either way
MIN_LINKS = 4  # of which it must be found in so many
MAX_SPAN_S = 1.6
GATE_M, GATE_MPS = 0.2, 1.5  # how far it can have gone since it was last found
MAX_SCATTER_M = 0.14  # about a straight line; a real cloud's centre jitters by 0.07 m
SLOWEST_MPS, FASTEST_MPS = 0.4, 2.5
MIN_POINTS = 10  # along the whole stretch
STRAY_HEIGHT_M = 1.2  # from the usual height: points with a wrong elevation form blobs that seem to walk

WALKER = np.dtype(
    [
        ("time", "f8"),
        ("interval", "f8"),  # the time that it stands for: a slot, or a slow radar's period
        ("place", "c16"),  # in the room, as x + iy
        ("velocity", "c16"),
        ("height", "f8"),
        ("prominence", "f8"),  # its share of the radar's moving points
        ("range_rate", "f8"),  # as the positions show it
        ("doppler", "f8"),  # as the radar says; NaN if it does not
    ]
)


def find_walkers(points: np.ndarray, radar: Radar) -> np.ndarray:
    """``WALKER`` records, in time order, from one radar's moving points."""
    if not len(points):
        return np.empty(0, WALKER)
    offsets = points["xyz"] @ radar.rotation().T
    floor, starts = offsets[:, 0] + 1j * offsets[:, 1], run_starts(slot_of(points["time"]))
    times = np.add.reduceat(points["time"], starts) / np.diff(starts, append=len(points))
    centres, sizes = find_blobs(floor, starts, BLOBS)
    slot, blob = np.nonzero(sizes)
    place, velocity, steady = _follow(times, np.where(sizes > 0, centres, np.inf), sizes, slot, blob)
    walks = steady & (np.abs(velocity) > SLOWEST_MPS) & (np.abs(velocity) < FASTEST_MPS)
    slot, blob, place, velocity = slot[walks], blob[walks], place[walks], velocity[walks]

    rows, weights = (values[slot] for values in frame_rows(starts, len(points)))
    members = weights * (np.abs(floor[rows] - centres[slot, blob, None]) < BODY_RADIUS_M + 1e-3)
    above = (members * offsets[rows, 2]).sum(axis=1) / members.sum(axis=1)
    walkers = np.empty(len(slot), WALKER)
    walkers["time"], walkers["velocity"], walkers["height"] = times[slot], velocity, above + radar.position[2]
    walkers["interval"] = np.clip(np.median(np.diff(times)) if len(times) > 1 else 0, SLOT_S, MAX_SPAN_S / REACH)
    walkers["prominence"] = sizes[slot, blob] / weights.sum(axis=1)
    walkers["place"] = behind_surface(place) + complex(*radar.position[:2])
    walkers["range_rate"] = (velocity * place.conj()).real / np.maximum(np.hypot(np.abs(place), above), 0.1)
    limit = doppler_limit(points)
    phasors = np.exp(1j * np.pi / limit * np.nan_to_num(points["doppler"]))  # aliases share a phase
    total = (members * (phasors * (np.abs(points["doppler"]) > 0))[rows]).sum(axis=1)
    walkers["doppler"] = np.where(total == 0, np.nan, np.angle(total) * limit / np.pi)
    return walkers[np.abs(above - np.median(above)) < STRAY_HEIGHT_M] if len(walkers) else walkers


def doppler_limit(points: np.ndarray) -> float:
    """The Doppler at which these points would alias: just over the largest, but for a few corrupted ones."""
    speeds = np.abs(points["doppler"])
    return 1.05 * float(np.quantile(speeds[speeds > 0], 0.999)) if (speeds > 0).any() else 1.0


def walked_s(walkers: np.ndarray) -> float:
    """For how long these sightings show anyone walking."""
    return float(walkers["interval"][run_starts(walkers["time"])].sum())


def _follow(
    times: np.ndarray, centres: np.ndarray, sizes: np.ndarray, slot: np.ndarray, blob: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each blob's place and velocity by a line through its neighbours in time, and whether they lie on that line."""
    start, points = centres[slot, blob], sizes[slot, blob]
    lags, steps = np.zeros((2 * REACH + 1, len(slot))), np.zeros((2 * REACH + 1, len(slot)), complex)
    found = np.ones(lags.shape, bool)
    for way in (-1, 1):
        here, when = start, times[slot]
        for step in way * np.arange(1, REACH + 1):
            other = np.clip(slot + step, 0, len(times) - 1)
            nearest = np.abs(centres[other] - here[:, None]).argmin(axis=1)
            there, lag = centres[other, nearest], times[other] - times[slot]
            near = np.abs(there - here) < GATE_M + GATE_MPS * np.abs(times[other] - when)
            found[step] = near & (other == slot + step) & (np.abs(lag) < MAX_SPAN_S)
            here, when = np.where(found[step], there, here), np.where(found[step], times[other], when)
            lags[step], steps[step] = lag * found[step], (here - start) * found[step]
            points = points + sizes[other, nearest] * found[step]
    count = found.sum(axis=0)
    mean_lag, mean_step = lags.sum(axis=0) / count, steps.sum(axis=0) / count
    lags, steps = (lags - mean_lag) * found, (steps - mean_step) * found
    velocity = (lags * steps).sum(axis=0) / np.maximum((lags**2).sum(axis=0), 1e-9)
    scatter = np.sqrt((np.abs(steps - velocity * lags) ** 2).sum(axis=0) / np.maximum(count - 2, 1))
    steady = (count > MIN_LINKS) & (scatter < MAX_SCATTER_M) & (points >= MIN_POINTS)
    return start + mean_step - velocity * mean_lag, velocity, steady
