"""Laying one radar's trail over another's, with no first guess of the pose or the clock offset."""

from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.calibration.trails import STEP_S, Trail
from jcas_pipelines.fusion.checks.blobs import behind_surface, in_view

MIN_SHARED_S = 5.0
CONVINCING_S = 20.0  # needed where neither the clocks nor the recordings' spans are near each other
USUAL_OFFSET_S = 5.0
MIN_EXTENT_M = 0.3  # root mean square about the middle: a line of 1 m
MIN_AGREEING = 0.6
MIN_COUNTED = 0.4  # a pose must not explain most sightings away as ghosts
MIN_MANOEUVRE_MPS = 0.2
INLIER_M = 0.35
MAX_WARP_M = 0.2
CANDIDATES = 16
SAMPLES = 500
EQUAL_MISFIT = 1.12  # ratios of two matches' misfits
CLEARLY_WORSE = 1.25


class Pose(NamedTuple):
    """Takes a place z and time t of one trail to ``shift + z exp(i yaw)`` at ``t + lag`` on another."""

    shift: complex = 0j
    yaw: float = 0.0
    lag: float = 0.0

    def apply(self, places: np.ndarray) -> np.ndarray:
        """Places in the outer axes."""
        return self.shift + places * np.exp(1j * self.yaw)

    def after(self, inner: "Pose") -> "Pose":
        """``inner``, and then this pose."""
        return Pose(self.shift + inner.shift * np.exp(1j * self.yaw), self.yaw + inner.yaw, self.lag + inner.lag)


class Match(NamedTuple):
    """One way to lay a trail over another."""

    pose: Pose
    shared_s: float  # for how long the two coincide
    agreeing: float  # that, as a share of the time for which both see someone
    misfit: float  # a typical distance between them, which outliers hardly move


class NoMatch(Exception):
    """Two trails do not fix a pose. The message says why, and what to do."""


def walked(trail: Trail) -> bool:
    """Whether the trail shows someone who moves about for long enough."""
    places = trail.places[np.isfinite(trail.places)]
    return len(places) * STEP_S >= MIN_SHARED_S and bool(places.std() >= MIN_EXTENT_M)


def match(fixed: Trail, loose: Trail, max_offset_s: float | None = None) -> Match:
    """The pose of ``loose`` in the axes of ``fixed``: every lag by correlation, then a robust fit at the best ones."""
    fixed, loose = (trail._replace(places=behind_surface(trail.places)) for trail in (fixed, loose))
    same_clock = loose.start - fixed.start
    matches = [found for lag in _lags(fixed, loose, same_clock, max_offset_s) if (found := _fit(fixed, loose, lag))]
    if max_offset_s is not None:
        matches = [found for found in matches if abs(found.pose.lag - same_clock) <= max_offset_s + STEP_S]
    if not matches:
        raise NoMatch(
            f"they did not see the same walk for {MIN_SHARED_S:g} s. Walk for longer where their views overlap"
        )
    matches = [found for found in matches if found.agreeing >= MIN_AGREEING]
    if not matches:
        raise NoMatch(
            "what they saw is not one person's walk. Record one person alone, who spends longer where the views overlap"
        )
    fullest = max(matches, key=lambda found: found.shared_s)
    if _manoeuvre(fixed, loose, fullest.pose) < MIN_MANOEUVRE_MPS:
        raise NoMatch(
            "a steady line or circle cannot tell a clock offset from a displacement. Stop, turn and change direction"
        )
    same_span = (fixed.times[-1] - loose.times[-1]) / 2
    best = _choose([found for found in matches if found.shared_s > 0.25 * fullest.shared_s], same_clock, same_span)
    surprise = min(abs(best.pose.lag - expected) for expected in (same_clock, same_span))
    if surprise > USUAL_OFFSET_S and best.shared_s < CONVINCING_S:
        raise NoMatch(
            f"their walks coincide for only {best.shared_s:.0f} s, at a clock offset of "
            f"{best.pose.lag - same_clock:.0f} s, which may be chance. Walk for longer where their views overlap"
        )
    return best


def _lags(fixed: Trail, loose: Trail, same_clock: float, max_offset_s: float | None) -> list[float]:
    """The lags at which a rigid motion fits best. Procrustes' sums for all lags are cross-correlations."""
    size = len(fixed.places) + len(loose.places)

    def spectra(trail: Trail) -> np.ndarray:
        seen = np.isfinite(trail.places)
        places = np.where(seen, trail.places - trail.places[seen].mean(), 0)
        return np.fft.fft([seen, places, np.abs(places) ** 2], size)

    ours, theirs = spectra(fixed), spectra(loose).conj()
    terms = np.roll(np.fft.ifft(ours[[0, 1, 0, 1, 2, 0]] * theirs[[0, 0, 1, 1, 0, 2]]), len(loose.places), axis=1)
    lags = (np.arange(size) - len(loose.places)) * STEP_S
    count = np.maximum(terms[0].real, 1)
    a, b, ab, aa, bb = terms[1:] / count
    variance = (aa + bb).real - np.abs(a) ** 2 - np.abs(b) ** 2
    fit = np.log(np.maximum(variance, 1e-6) / np.maximum(variance - 2 * np.abs(ab - a * b), 0.02))

    overlap = np.minimum(fixed.times[-1], loose.times[-1] + lags) - np.maximum(lags, 0)
    allowed = (overlap >= 0.5 * min(fixed.times[-1], loose.times[-1])) & (count * STEP_S >= MIN_SHARED_S)
    if max_offset_s is not None:
        allowed &= np.abs(lags - same_clock) <= max_offset_s + STEP_S
    fit = np.where(allowed, fit, -np.inf)
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(fit, 10, "edge"), 21).max(axis=1)
    peaks = np.flatnonzero(allowed & (fit == nearby))
    best = peaks[np.argsort(-fit[peaks] * count[peaks] ** 0.25)[:CANDIDATES]]
    likely = [peaks[np.argsort(np.abs(lags[peaks] - lag))[:2]] for lag in (same_clock, 0)]
    return lags[np.unique(np.concatenate([best, *likely]))].tolist()


def _fit(fixed: Trail, loose: Trail, lag: float) -> Match | None:
    """The best of the poses through pairs of sightings, refined with its lag by reweighted Gauss-Newton steps."""
    both = np.flatnonzero(np.isfinite(fixed.at(loose.times + lag) + loose.places))
    if len(both) * STEP_S < MIN_SHARED_S:
        return None
    rows = both[:: -(-len(both) // SAMPLES)]
    times, places = loose.times[rows], loose.places[rows]
    targets = fixed.at(times + lag)
    one, two = np.random.default_rng(0).integers(len(rows), size=(2, 48, 1))
    turns = np.exp(1j * np.angle((targets[one] - targets[two]) * (places[one] - places[two]).conj()))
    best = np.minimum(np.abs(targets - targets[one] - turns * (places - places[one])), 2 * INLIER_M).sum(1).argmin()
    pose = Pose((targets[one] - turns * places[one])[best, 0], float(np.angle(turns[best, 0])), lag)
    bridged = fixed.bridged()
    for scale in (0.4, 0.3, 0.2, 0.2, 0.15, 0.15):
        error = fixed.at(times + pose.lag) - pose.apply(places)
        velocity = (bridged.at(times + pose.lag + 0.15) - bridged.at(times + pose.lag - 0.15)) / 0.3
        slopes = np.column_stack([*_rigid_slopes(pose.apply(places) - pose.shift), -velocity])
        weights = np.nan_to_num(1 / (1 + np.abs(error / scale) ** 2))
        x, y, yaw, later = _solve(np.nan_to_num(slopes) * weights[:, None], np.nan_to_num(error) * weights)
        pose = Pose(pose.shift + complex(x, y), pose.yaw + yaw, pose.lag + float(np.clip(later, -0.2, 0.2)))
    return _judge(fixed, loose, pose)


def _judge(fixed: Trail, loose: Trail, pose: Pose) -> Match | None:
    """How well a pose fits. A radar sees ghosts of a walker who is out of its view, so those times do not count."""
    targets, placed = fixed.at(loose.times + pose.lag), pose.apply(loose.places)
    errors = targets - placed
    visible = in_view(placed, fixed.fov_deg) & in_view((targets - pose.shift) * np.exp(-1j * pose.yaw), loose.fov_deg)
    counted = visible | (np.abs(errors) < INLIER_M)
    too_few = counted.sum() < max(MIN_SHARED_S / STEP_S, MIN_COUNTED * np.isfinite(errors).sum())
    places, errors = loose.places[counted], errors[counted]
    if too_few:
        return None
    inliers = places[np.abs(errors) < INLIER_M]
    roams = len(inliers) * STEP_S >= MIN_SHARED_S and inliers.std() >= MIN_EXTENT_M
    return Match(pose, len(inliers) * STEP_S, roams * len(inliers) / len(errors), _misfit(places, errors))


def _misfit(places: np.ndarray, errors: np.ndarray) -> float:
    """The geometric mean error after a small smooth warp: an antenna's distortion says nothing about the lag."""
    z = places - places.mean()
    terms = np.column_stack([np.ones_like(z), z, z.conj(), z**2, z * z.conj(), z.conj() ** 2])
    weights = 1 / (1 + np.abs(errors / INLIER_M) ** 2)
    warp = terms @ np.linalg.lstsq(terms * weights[:, None], errors * weights)[0]
    left = np.abs(errors - warp / np.maximum(np.abs(warp) / MAX_WARP_M, 1))
    return float(np.exp(np.log(np.hypot(np.minimum(left, 2 * INLIER_M), 0.05)).mean()))


def _manoeuvre(fixed: Trail, loose: Trail, pose: Pose) -> float:
    """The speed that no translation or rotation mimics, which is what shows a lag. Only what both radars see counts."""
    times = loose.times
    velocities = np.array(
        [
            fixed.at(times + pose.lag + 0.2) - fixed.at(times + pose.lag - 0.2),
            pose.apply(loose.at(times + 0.2)) - pose.apply(loose.at(times - 0.2)),
        ]
    )
    places = pose.apply(loose.places)
    good = np.isfinite(velocities).all(axis=0) & (np.abs(fixed.at(times + pose.lag) - places) < INLIER_M)
    slopes = np.column_stack(_rigid_slopes(places[good]))
    one, two = (velocity - slopes @ _solve(slopes, velocity) for velocity in velocities[:, good] / 0.4)
    return float(np.sqrt(max((one * two.conj()).real.sum(), 0) / max(good.sum(), 1)))


def _choose(matches: list[Match], same_clock: float, same_span: float) -> Match:
    """A walk to and fro also fits half a lap later and turned round. Its irregularities decide, or else the clocks."""
    distinct: list[Match] = []
    for found in sorted(matches, key=lambda found: found.misfit):
        if all(abs(found.pose.lag - other.pose.lag) > 0.5 for other in distinct):
            distinct.append(found)
    best = distinct[0]
    rivals = [found for found in distinct if found.misfit < CLEARLY_WORSE * best.misfit]
    if len(rivals) == 1:
        return best
    votes = []
    for expected in (same_clock, same_span):
        nearest, second = sorted(rivals, key=lambda found: abs(found.pose.lag - expected))[:2]
        if abs(nearest.pose.lag - expected) < min(abs(second.pose.lag - expected) / 4, 1.0):
            votes.append((abs(nearest.pose.lag - expected), nearest))
    votes.sort(key=lambda vote: vote[0])
    settled = votes and (votes[0][1] is votes[-1][1] or votes[0][0] < votes[-1][0] / 4)
    if settled and votes[0][1].misfit < EQUAL_MISFIT * best.misfit:
        return votes[0][1]
    offsets = sorted((found.pose.lag - same_clock for found in rivals), key=abs)
    raise NoMatch(
        f"the walk repeats itself, so clock offsets of {offsets[0]:.2f} s and {offsets[1]:.2f} s fit equally well. "
        "Walk a less regular route, or bound the offset with --max-offset"
    )


def _rigid_slopes(places: np.ndarray) -> list[np.ndarray]:
    """How places move with x, y and a turn about the origin."""
    return [np.ones_like(places), np.full_like(places, 1j), 1j * places]


def _solve(slopes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Real least-squares coefficients for complex equations."""
    normal = (slopes.conj().T @ slopes).real + 1e-3 * np.eye(slopes.shape[1])
    return np.linalg.solve(normal, (slopes.conj().T @ values).real)
