"""Where each radar saw the walker, in its own axes and on its own clock."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.checks.blobs import KERNEL_M, find_blobs, in_view, moving
from jcas_pipelines.radar.frame import run_starts
from jcas_pipelines.radar.site import Radar, Site

STEP_S = 0.05
MAX_SECONDS = 1800.0  # of each radar's recording; more adds nothing
SMOOTHING_S = 0.15
SUPPORT_S = 0.5
WALKING_MPS = 1.6
STRAY_M = 0.3
RIVAL_APART_M = 0.7
RIVAL_SHARE = 0.3
BLOBS = 4


class Trail(NamedTuple):
    """The walker's smoothed echo every ``STEP_S`` from the radar's first frame to its last."""

    start: float  # on the radar's own clock
    fov_deg: float
    places: np.ndarray  # complex; NaN where the walker was not seen
    rivals: np.ndarray  # likewise, of anything else that moves and is about as strong: a ghost, or a second person
    crowding: float = 0.0  # the share of sightings that have a rival

    @property
    def times(self) -> np.ndarray:
        """Seconds from ``start``."""
        return np.arange(len(self.places)) * STEP_S

    def at(self, times: np.ndarray) -> np.ndarray:
        """The places at these seconds from ``start``; NaN where there is none."""
        return np.interp(times, self.times, self.places, left=np.nan, right=np.nan)

    def bridged(self) -> "Trail":
        """The same trail with straight lines across its gaps."""
        seen = np.isfinite(self.places)
        return self._replace(places=np.interp(self.times, self.times[seen], self.places[seen]))


def find_trails(tables: Iterable[pd.DataFrame], site: Site) -> list[Trail]:
    """Each radar's trail. Of the site it uses only tilt, roll and field of view."""
    found: list[list[tuple[np.ndarray, ...]]] = [[] for _ in site.radars]
    spans = np.full((len(site.radars), 2), np.nan)
    for table in tables:
        codes, moves = table["radar"].cat.codes.to_numpy(), moving(table)
        stamps, xyz = table["time"].to_numpy(), table[["x", "y", "z"]].to_numpy()
        for index in np.unique(codes):
            radar, rows = site.radars[index], np.flatnonzero(codes == index)
            times = stamps[rows] - radar.clock_offset_s
            first = np.fmin(spans[index, 0], times[0])
            spans[index] = first, min(times[-1], first + MAX_SECONDS)
            level = np.nan_to_num(xyz[rows]) @ radar.model_copy(update={"yaw_deg": 0}).rotation().T
            places = level[:, 0] + 1j * level[:, 1]
            keep = moves[rows] & (np.abs(places) > KERNEL_M) & (times <= first + MAX_SECONDS)
            starts = run_starts(times[keep])
            found[index].append((times[keep][starts] - first, *find_blobs(places[keep], starts, BLOBS)))
    return [_trail(parts, radar, *span) for parts, radar, span in zip(found, site.radars, spans, strict=True)]


def _trail(parts: list[tuple[np.ndarray, ...]], radar: Radar, first: float, last: float) -> Trail:
    if not sum(len(times) for times, *_ in parts):
        return Trail(first, radar.fov_deg, np.full(1, np.nan, complex), np.full(1, np.nan, complex))
    times, centres, sizes = map(np.concatenate, zip(*parts, strict=True))
    support = _support(times, centres, sizes * ~_fixtures(centres, sizes))
    # Multipath takes a longer way, so a blob with a rival in front of it is likely that rival's ghost.
    distance = np.abs(centres)
    shadowed = ((distance[:, None] < distance[:, :, None]) & (support[:, None] > 0.5 * support[:, :, None])).any(axis=2)
    best = np.arange(len(times)), np.where(shadowed, 0.4 * support, support).argmax(axis=1)
    others = support * (np.abs(centres - centres[best][:, None]) > RIVAL_APART_M)
    has_rival, rival = others.max(axis=1) > RIVAL_SHARE * support[best], centres[best[0], others.argmax(axis=1)]
    places, support, sizes = centres[best], support[best], sizes[best]
    seen = (support > 0.08 * np.quantile(support, 0.9)) & in_view(places, radar.fov_deg)
    step, weights = np.round(times / STEP_S).astype(int), seen * sizes / (sizes + 5)
    smoothing = max(SMOOTHING_S, float(np.median(np.diff(times))) if len(times) > 1 else 0)
    length, trust = int((last - first) / STEP_S) + 2, np.ones(len(times))
    for _ in range(3):
        smooth = _smooth(times, places, weights * trust, length, min(smoothing, 0.5))
        trust = np.maximum(1 - np.nan_to_num(np.abs(places - smooth[step]) / STRAY_M / 1.5, nan=1) ** 2, 0) ** 2
    frame = np.minimum(np.searchsorted(times, np.arange(length) * STEP_S), len(times) - 1)
    rivals = np.where(has_rival[frame] & np.isfinite(smooth), rival[frame], np.nan)
    return Trail(first, radar.fov_deg, smooth, rivals, float((seen & has_rival).sum() / max(seen.sum(), 1)))


def _fixtures(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Blobs at places that are occupied half the time: fans, curtains, and furniture where there is no Doppler."""
    fixed = np.zeros(centres.shape, bool)
    for shift in (0, 0.5, 0.5j, 0.5 + 0.5j):
        _, cell = np.unique(np.round(centres / (1.5 * KERNEL_M) + shift), return_inverse=True)
        cell = cell.reshape(centres.shape)
        fixed |= np.bincount(cell.ravel(), sizes.ravel() > 0)[cell] > 0.5 * len(centres)
    return fixed


def _support(times: np.ndarray, centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each blob, the points within walking distance of it in the frames just before and after."""
    support = np.zeros(sizes.shape)
    for shift in range(1, len(times)):
        apart = (times[shift:] - times[:-shift])[:, None, None]
        if apart.min() > SUPPORT_S:
            break
        near = np.abs(centres[shift:, :, None] - centres[:-shift, None]) < STRAY_M + WALKING_MPS * apart
        near &= apart <= SUPPORT_S
        support[shift:] += (near * sizes[:-shift, None]).max(axis=2)
        support[:-shift] += (near * sizes[shift:, :, None]).max(axis=1)
    return np.sqrt(support * sizes) * support**0.25


def _smooth(times: np.ndarray, places: np.ndarray, weights: np.ndarray, length: int, width: float) -> np.ndarray:
    """Local linear regression onto the grid; NaN where the sightings are few, to one side, or on no one line."""
    reach = round(3 * width / STEP_S)
    cells = np.round(times / STEP_S).astype(int)[:, None] + np.arange(-reach, reach + 1)
    lag = times[:, None] - cells * STEP_S
    kernel = weights[:, None] * np.exp(-0.5 * (lag / width) ** 2) * (cells >= 0) * (cells < length)
    cells = np.clip(cells, 0, length - 1).ravel()
    mass = np.bincount(cells, kernel.ravel(), length) + 1e-12

    def mean(values: np.ndarray) -> np.ndarray:
        weighted = (kernel * values).ravel()
        return (np.bincount(cells, weighted.real, length) + 1j * np.bincount(cells, weighted.imag, length)) / mass

    mean_lag, place = mean(lag).real, mean(places[:, None])
    lag_variance = mean(lag**2).real - mean_lag**2 + 1e-6
    velocity = (mean(lag * places[:, None]) - mean_lag * place) / lag_variance
    scatter = mean(np.abs(places[:, None]) ** 2).real - np.abs(place) ** 2 - np.abs(velocity) ** 2 * lag_variance
    sound = (mass > 0.3) & (mean_lag**2 < 0.5 * lag_variance) & (lag_variance > (0.4 * width) ** 2)
    sound &= (scatter < STRAY_M**2) & (np.abs(velocity) < 2.5 * WALKING_MPS)
    return np.where(sound, place - velocity * mean_lag, np.nan)
