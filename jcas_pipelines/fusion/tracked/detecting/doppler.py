"""Is a radar's Doppler what the tracker takes it for: the rate of range, in m/s?

Probes follow clusters of moving points by position alone, so they work when wrong Doppler prevents all tracks.
Each half second of steady walking is a stretch, whose change of range is set against its Doppler at many scales.
"""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, kernel, length, wrap
from jcas_pipelines.fusion.tracked.state import Record

PROBES = 4
PROBE_POINTS = 200  # a larger frame is thinned to about so many

# None is below -1 or above 3: such a scale would also explain Doppler that aliases, while the walker's speed is steady.
_SIZES = 2.0 ** (np.arange(-64, 13) / 8)
SCALES = np.concatenate([_SIZES, -_SIZES[_SIZES <= 1.0], [np.nan]])
RIVAL = ~((SCALES > 0.75) & (SCALES < 1.35))  # the others are too near 1 to be told from it
HANDICAP = np.where(np.log2(np.abs(SCALES)) % 1 == 0, 1.0, 1.2)  # in a close contest a power of two wins

FRAMES, POINTS, T, TT, R, RR, TR, COS, SIN = range(9)  # sums over a stretch: of time, range and Doppler as a phase
PROBE = np.dtype([*((name, "f8") for name in ("x", "y", "vx", "vy", "began", "seen")), ("sums", "f8", 9)], align=True)
CHECK = np.dtype(
    [
        ("position", "f8", 3),  # of the radar
        ("time", "f8"),  # of the last frame that was looked at
        ("fastest", "f8"),  # the largest Doppler so far, as logged
        ("tries", "i8"),  # of points on which to start a probe
        ("signed", "?"),  # some Doppler has been negative
        ("fractional", "?"),  # some has not been a whole number
        ("odd", "i8"),  # slow stretches while either was lacking
        ("doubted", "?"),
        ("scale", "f8"),  # the best convincing one, or NaN
        ("lead", "f8", len(SCALES)),  # Page's cumulative sum, for each scale against scale 1
        ("misfit", "f8", (2, len(SCALES))),  # fading sums, [approaching or receding][scale]
        ("stretches", "f8", 2),  # and their weights
    ],
    align=True,
)


def new_check(position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One CHECK record that trusts the Doppler of a radar at ``position``, and its idle probes."""
    check, probes = np.zeros(1, CHECK), np.zeros(PROBES, PROBE)
    check["position"], check["scale"] = position, np.nan
    check["time"] = probes["seen"] = -np.inf
    return check, probes


@helper
def _misfit(p: Record, rate: float, doppler: float, fastest: float, scale: float) -> float:
    """How badly a stretch's Doppler, times ``scale``, explains its rate of range."""
    if math.isnan(scale):
        return p.no_scale_misfit
    limit = abs(scale) * fastest
    if limit < min(
        abs(rate) + p.limb_speed, p.lowest_doppler_limit - p.zero_bin / 3.0
    ):  # it would have aliased lower than the tracker allows for
        return p.worst_misfit
    return min(
        0.5 * (wrap(rate - scale * doppler, 2.0 * max(limit, p.lowest_doppler_limit)) / p.rate_noise) ** 2,
        p.worst_misfit,
    )


@helper
def _judge(p: Record, check: Record, rate: float, doppler: float) -> None:
    """Add a stretch to the evidence. Once scale 1 is clearly beaten, the verdict is the best convincing scale."""
    way, as_logged = int(rate > 0.0), _misfit(p, rate, doppler, check.fastest, 1.0)
    misfits, stretches = check.misfit, check.stretches
    stretches[way] = p.stretch_fading * stretches[way] + 1.0
    both_ways = stretches[0] > p.least_stretches and stretches[1] > p.least_stretches
    best, least, beaten = math.nan, math.inf, False
    for k in range(len(SCALES)):
        misfit = _misfit(p, rate, doppler, check.fastest, SCALES[k])
        check.lead[k] = max(check.lead[k] + as_logged - misfit, 0.0)
        beaten |= RIVAL[k] and check.lead[k] > p.clear_lead
        misfits[way, k] = p.stretch_fading * misfits[way, k] + misfit
        total = HANDICAP[k] * (misfits[0, k] + misfits[1, k])
        convincing = (
            misfits[0, k] < p.convincing_misfit * stretches[0] and misfits[1, k] < p.convincing_misfit * stretches[1]
        )
        disguised = abs(SCALES[k]) > 1.0 and abs(SCALES[k]) * check.fastest < p.least_rescaled
        if both_ways and convincing and not disguised and total < least:
            best, least = SCALES[k], total
    if best == 1.0:  # a long good record outweighs a few bad stretches
        check.doubted = False
    elif beaten:
        check.doubted = True
    check.scale = best


@helper
def _note_slow(p: Record, check: Record) -> None:
    """Someone who keeps their range shows no scale, but their limbs go both ways, and not at whole m/s."""
    for k in range(len(SCALES)):
        check.lead[k] *= p.lead_fading
    if not check.signed or (not check.fractional and check.fastest >= 3.0):
        check.odd += 1
        if check.odd == p.odd_stretches:
            check.doubted = True


@helper
def _follow(p: Record, probe: Record, check: Record, cloud: np.ndarray, stride: int) -> None:
    """Move a probe to the centre of the moving points around it, and add them to its stretch."""
    sums, elapsed = probe.sums, min(check.time - probe.seen, p.probe_gap)
    x, y = ahead = probe.x + probe.vx * elapsed, probe.y + probe.vy * elapsed
    count = slant = cos = sin = 0.0
    for step in range(2):
        count = sum_x = sum_y = 0.0
        for i in range(0, len(cloud), stride):
            px, py, doppler = cloud[i, 0], cloud[i, 1], cloud[i, 3]
            if (px - x) * (px - x) + (py - y) * (py - y) < p.probe_radius**2 and 0.0 < abs(doppler) < math.inf:
                count, sum_x, sum_y = count + 1.0, sum_x + px, sum_y + py
                if step:
                    phase, radar = math.pi * doppler / check.fastest, check.position  # aliases share a phase
                    cos, sin = cos + math.cos(phase), sin + math.sin(phase)
                    slant += length(length(px - radar[0], py - radar[1]), cloud[i, 2] - radar[2])
        if count < 2.0:
            return
        x, y = sum_x / count, sum_y / count
    if sums[FRAMES]:
        probe.vx += (x - ahead[0]) / (elapsed + p.probe_lag)
        probe.vy += (y - ahead[1]) / (elapsed + p.probe_lag)
    else:
        probe.began = check.time
    probe.x, probe.y, probe.seen = x, y, check.time
    t, r = check.time - probe.began, slant / count
    terms = (1.0, count, t, t * t, r, r * r, t * r, cos / count, sin / count)
    for i in range(len(sums)):
        sums[i] += terms[i]


@helper
def _clear(probe: Record) -> None:
    for i in range(len(probe.sums)):
        probe.sums[i] = 0.0


@helper
def _finish(p: Record, probe: Record, check: Record) -> None:
    """Fit a line to the ranges of a probe's stretch, and have it judged if it was a steady walk."""
    sums, frames = probe.sums, probe.sums[FRAMES]
    spread = sums[TT] - sums[T] * sums[T] / frames
    rate = (sums[TR] - sums[T] * sums[R] / frames) / spread
    scatter = (sums[RR] - sums[R] * sums[R] / frames - rate * rate * spread) / (frames - 2.0)
    steady = scatter < p.stretch_scatter**2 and abs(rate) < p.fastest_stretch
    if steady and abs(rate) > p.slowest_stretch:
        _judge(p, check, rate, math.atan2(sums[SIN], sums[COS]) * check.fastest / math.pi)
    elif steady:
        _note_slow(p, check)
    _clear(probe)


@helper
def _restart(p: Record, probe: Record, probes: np.ndarray, check: Record, cloud: np.ndarray) -> bool:
    """Put a probe on a moving point away from the other probes. Returns whether a few tries found one."""
    _clear(probe)
    probe.seen, probe.vx, probe.vy = -math.inf, 0.0, 0.0
    for _ in range(min(len(cloud), 8)):
        check.tries += 1
        i = check.tries * 7919 % len(cloud)  # a prime, to scatter the tries over a cloud that is sorted
        probe.x, probe.y, free = cloud[i, 0], cloud[i, 1], abs(cloud[i, 3]) > 0.0
        for other in probes:
            free &= other.seen == -math.inf or length(other.x - probe.x, other.y - probe.y) > p.probe_spacing
        if free:
            return True
    return False


@kernel
def doppler_scale(
    parameters: np.ndarray, checks: np.ndarray, probes: np.ndarray, time: float, cloud: np.ndarray
) -> float:
    """Look at a radar's next frame, and return the factor that makes its Doppler right.

    That is exactly 1 until the evidence against it is clear, and NaN when no factor does.
    """
    p, check, stride = parameters[0], checks[0], 1 + len(cloud) // PROBE_POINTS
    if abs(time - check.time) >= p.probe_interval:
        check.time = time
        for i in range(len(cloud)):
            doppler = cloud[i, 3]
            if abs(doppler) < math.inf:
                check.fastest = max(check.fastest, abs(doppler))
                check.signed |= doppler < 0.0
                check.fractional |= doppler != np.floor(doppler)
        for probe in probes:
            if 0.0 < time - probe.seen < p.probe_gap or _restart(p, probe, probes, check, cloud):
                _follow(p, probe, check, cloud, stride)
            for other in probes:  # two probes on one cluster would count its evidence twice
                senior = other.seen == time and other.sums[POINTS] > probe.sums[POINTS]
                if senior and length(other.x - probe.x, other.y - probe.y) < p.probe_radius:
                    probe.seen = -math.inf
            if probe.seen == time and time - probe.began > p.stretch_time and probe.sums[FRAMES] >= 4.0:
                _finish(p, probe, check)
    return check.scale if check.doubted else 1.0
