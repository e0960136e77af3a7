"""When each frame of one file happened, from its time stamps, its frame counter and the frame period.

Arrays have one element per frame, in the file's order. ``steps[i]`` is the number of periods between frames i and
i + 1 by the counter, and ``ticks`` their running sum.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.radar.frame import MAX_PERIOD_S, MIN_PERIOD_S

SAME_TIME_S = MIN_PERIOD_S / 2
MAX_COUNTER_JUMP_S = 3600.0  # a longer jump is a restart at another number
SMOOTHING_FRAMES = 31  # a shift in the host's delay that lasts half as long is a pause
STEADY_FRAMES = 301  # over which the delay is averaged: hosts that poll drift through a period in up to 50 frames
MIN_LAG_FRAMES = 8  # a file needs five times as many to show its beat
HELD_UP_PERIODS = 0.6  # a frame stamped closer than this before the next one had waited in a buffer
IN_STEP_PERIODS = 0.4  # two delays, each spread evenly over one period, differ by 0.29 periods in the median
UNIX_TIMES = (6e8, 5e9)  # 1989 to 2128
_LONGEST_UNSTATED_S = 9.9  # no radar takes this long over a frame, so such steps are in a smaller unit


class Stamps(NamedTuple):
    """A file's time stamps, if they are of any use."""

    seconds: np.ndarray | None
    note: str  # how they were read, or why they are of no use


class Clock(NamedTuple):
    """The times of a file's frames."""

    times: np.ndarray  # strictly increasing
    period: float | None  # as given, or else as estimated; None if the times show none
    note: str


def from_epoch_units(stamps: np.ndarray) -> np.ndarray:
    """Unix time in ms, µs or ns as seconds; anything else as it is."""
    known = stamps[stamps > 0]
    size = np.median(known) if known.size else 0.0
    return stamps / next((unit for unit in (1e3, 1e6, 1e9) if UNIX_TIMES[0] < size / unit < UNIX_TIMES[1]), 1)


def counter_steps(numbers: np.ndarray, period: float | None) -> np.ndarray:
    """A counter that goes back, stands still or jumps absurdly has moved one step. A lone wrong number is ignored."""
    wrong = np.flatnonzero(_spikes(numbers))
    steps = np.subtract(numbers[1:], numbers[:-1], dtype=np.float64)
    steps[wrong], steps[wrong - 1] = numbers[wrong + 1] - numbers[wrong - 1] - 1, 1
    steps[(steps <= 0) | (steps > MAX_COUNTER_JUMP_S / (period or 0.1))] = 1
    return steps


def usable_stamps(stamps: np.ndarray, steps: np.ndarray, period: float | None, in_seconds: bool) -> Stamps:
    """Judge the stamps. Unless they are known to be ``in_seconds``, their unit is inferred."""
    if not in_seconds:
        stamps = from_epoch_units(stamps)
    if (stamps > UNIX_TIMES[0]).any():
        stamps = np.where(stamps == 0, np.nan, stamps)  # a placeholder
    known = np.isfinite(stamps)
    if not known.any():
        return Stamps(None, "it has no times")
    values, ticks = stamps[known], _ticks(steps)[known]
    if np.median(np.abs(values)) > UNIX_TIMES[1]:
        return Stamps(None, f"its times, such as {values[0]:.0f}, are neither seconds nor Unix time")
    if len(values) == 1:
        anchored = period is not None or len(stamps) == 1
        return Stamps(stamps, "time stamps") if anchored else Stamps(None, "only one frame has a time")
    changes = np.abs(np.diff(values))
    if not (changes > SAME_TIME_S).any():
        return Stamps(None, f"all its frames have the time {values[0]:.10g}")
    if np.mean(changes == 0) > 0.2 and changes[changes > 0].min() > 1:
        return Stamps(None, "its times are rounded to more than a second")
    pace, longest = (_beat(values, ticks) or _pace(values, ticks)).period, MAX_PERIOD_S
    if not in_seconds and np.abs(values).max() < UNIX_TIMES[0] and not (period and 0.5 < pace / period < 2):
        if not (values % 1).any() and np.mean(changes == np.diff(ticks)) > 0.9:
            return Stamps(None, "its time column only counts the frames")
        for unit, name in ((1e3, "milliseconds"), (1e6, "microseconds"), (1e9, "nanoseconds")):
            like_milliseconds = unit == 1e3 and _LONGEST_UNSTATED_S <= pace <= 2000 and len(values) > 2
            if 0.5 < pace / unit / period < 2 if period else like_milliseconds:
                return Stamps(stamps / unit, f"time stamps, read as {name}")
        longest = _LONGEST_UNSTATED_S if len(values) > 2 else MAX_PERIOD_S
    if not MIN_PERIOD_S * 0.99 <= pace <= longest:
        return Stamps(
            None, f"its times step by {pace:.3g} a frame (if not in seconds, name the column like 'time [us]')"
        )
    return Stamps(stamps, "time stamps")


def counted_clock(steps: np.ndarray, period: float) -> Clock:
    """The times of a file that has none: it starts at 0."""
    return Clock(np.round(_ticks(steps) * period, 9), period, "frame counter and period")


def stamped_clock(stamps: Stamps, steps: np.ndarray, period: float | None, counted: bool) -> Clock:
    """Repair the stamps. Those that need no repair stay exactly as they are.

    ``counted`` says that the steps come from a counter in the file, rather than being 1 for want of one.
    """
    assert stamps.seconds is not None
    times, ticks = stamps.seconds.copy(), _ticks(steps)
    known = np.flatnonzero(np.isfinite(times))
    known = known[~_spikes(times[known])]
    if len(times) == 1:
        return Clock(times, period, stamps.note)
    values, notes = times[known], [stamps.note]
    whole_seconds = not (values % 1).any() and np.count_nonzero(np.diff(values) == 0) > 0.1 * len(values)
    beat = None if whole_seconds else _beat(values, ticks[known])
    estimate = beat or _estimate_period(values, ticks[known])
    pace = estimate.period if estimate and (len(known) > 10 or not period) else period or 0.1

    if whole_seconds:
        values = _spread_seconds(values, ticks[known], period or pace)
        notes.append("spread within whole seconds")
    back = np.diff(values) < -max(0.25, 2 * pace)
    if back.any():
        values = values + _ticks(np.where(back, np.diff(ticks[known]) * pace - np.diff(values), 0))
        notes.append("continued where the clock went back")
    if beat and (held_up := _increasing(values, HELD_UP_PERIODS * pace) < values).any():
        values, known = values[~held_up], known[~held_up]
        notes.append("spread where they came in bunches")
    times = _fill(values, known, ticks, pace)
    if (counted or beat) and (smooth := _without_jitter(times, ticks, pace)) is not None:
        times = smooth
        notes.append("smoothed")
    return Clock(_increasing(times, pace / 10), period or (estimate.rounded if estimate else None), ", ".join(notes))


class _Pace(NamedTuple):
    period: float
    jitter: float  # standard deviation of an interval
    error: float  # of the period

    @property
    def rounded(self) -> float:
        """The roundest period that the estimate allows, as people choose round ones."""
        tolerance = max(3 * self.error, 0.001 * self.period)
        for grid in (0.05, 0.01, 0.005, 0.001):
            nearest = round(max(round(self.period / grid), 1) * grid, 6)
            if abs(nearest - self.period) <= tolerance and nearest <= MAX_PERIOD_S:
                return nearest
        return min(max(round(self.period, 6), MIN_PERIOD_S), MAX_PERIOD_S)


def _pace(times: np.ndarray, ticks: np.ndarray) -> _Pace:
    """Time per tick: the sum of the ordinary intervals, in which jitter cancels, over the sum of their steps."""
    distinct = np.append(True, np.abs(np.diff(times)) > SAME_TIME_S)
    distinct[0] = distinct[1] or np.count_nonzero(distinct) < 3  # a log may start late in a time that frames share
    intervals, steps = np.diff(times[distinct]), np.diff(ticks[distinct])
    if not len(intervals):
        intervals, steps = np.diff(times), np.diff(ticks)
    typical = np.quantile(intervals / steps, 0.5, method="lower")
    misses = np.abs(intervals - steps * typical)
    ordinary = misses <= max(7 * np.quantile(misses, 0.5, method="lower"), 0.3 * abs(typical) * np.median(steps))
    total = steps[ordinary].sum()
    period = abs(intervals[ordinary].sum() / total)
    jitter = float(np.std((intervals - steps * period)[ordinary]))
    return _Pace(float(period), jitter, jitter * np.sqrt(1 + np.count_nonzero(~ordinary)) / total)


def _beat(times: np.ndarray, ticks: np.ndarray) -> _Pace | None:
    """Time per tick between frames far apart, in which the host's delay cancels however it is spread.

    None unless the ticks keep step with the stamps, or the stamps come in bunches, whose intervals say nothing.
    """
    lag = min(len(times) // 5, STEADY_FRAMES)
    if lag < MIN_LAG_FRAMES:
        return None
    spans, steps = times[lag:] - times[:-lag], ticks[lag:] - ticks[:-lag]
    typical = np.quantile(spans / steps, 0.5, method="lower")
    if typical < SAME_TIME_S:
        return None
    misses = np.abs(spans - steps * typical)
    scatter = float(np.median(misses))
    intervals = np.abs(np.diff(times))
    bunched = np.mean(intervals < typical / 4)
    ordinary = misses <= 5 * scatter + typical / 2 + (np.quantile(intervals, 0.98) if bunched >= 0.01 else 0)
    period = float(spans[ordinary].sum() / steps[ordinary].sum())
    # A rare frame that the counter does not know to be missing lengthens every span by a period or two.
    uncounted = bunched < 0.01 and 0.5 < (period / _pace(times, ticks).period - 1) * lag < 2.5
    if bunched < 0.1 and (scatter > IN_STEP_PERIODS * period or uncounted):
        return None
    return _Pace(period, scatter, misses[ordinary].mean() / np.sqrt(lag * len(times)))


def _estimate_period(times: np.ndarray, ticks: np.ndarray) -> _Pace | None:
    """Under heavy jitter an uncounted missing frame passes for a long interval, so the stamps' rhythm decides."""
    if len(times) < 2 or (pace := _pace(times, ticks)).period < SAME_TIME_S:
        return None
    sample = times[:600] - times[0]
    if pace.jitter < 0.1 * pace.period or len(sample) < 50 or not (sample % 1).any():
        return pace
    periods = pace.period * np.linspace(0.88, 1.02, 2 * len(sample))
    rhythm = np.abs(np.exp(2j * np.pi * sample / periods[:, None]).sum(axis=1)) / np.sqrt(len(sample))
    return pace._replace(period=float(periods[rhythm.argmax()])) if rhythm.max() > 3.3 else pace


def _ticks(steps: np.ndarray) -> np.ndarray:
    return np.append(0.0, np.cumsum(steps))


def _spikes(values: np.ndarray) -> np.ndarray:
    """Values that lie far outside the ascending pair of their neighbours."""
    spikes = np.zeros(len(values), bool)
    before, value, after = values[:-2], values[1:-1], values[2:]
    spikes[1:-1] = (after >= before) & ((value < before - 1) | (value > after + 1))
    return spikes


def _spread_seconds(times: np.ndarray, ticks: np.ndarray, period: float) -> np.ndarray:
    """Space out the frames that share a second. Those of a second that follows a pause lie at its end."""
    first = np.flatnonzero(np.diff(times, prepend=np.nan) != 0)
    sizes = np.diff(first, append=len(times))
    span = ticks[first + sizes - 1] - ticks[first] + 1
    spacing = np.minimum(period, 1 / span)
    late = (np.diff(times[first], prepend=np.nan) != 1) & (np.diff(times[first], append=np.nan) == 1)
    start = np.where(late, 1 - span * spacing, 0) - ticks[first] * spacing
    return times + (np.repeat(start, sizes) + ticks * np.repeat(spacing, sizes))


def _fill(values: np.ndarray, known: np.ndarray, ticks: np.ndarray, period: float) -> np.ndarray:
    """Frames without a stamp count back from the next one that has one, and on from the last."""
    if len(known) == len(ticks):
        return values
    nearest = np.searchsorted(known, np.arange(len(ticks))).clip(max=len(known) - 1)
    counted = values[nearest] + (ticks - ticks[known[nearest]]) * period
    return np.maximum(counted, np.interp(ticks, ticks[known], values, left=-np.inf))


def _without_jitter(times: np.ndarray, ticks: np.ndarray, period: float) -> np.ndarray | None:
    """The radar's steady beat plus the running median of the host's delay, which keeps drift and pauses.

    None if the stamps are steady already, or wander rather than scatter, so that they are the better record.
    """
    delay = times - times[0] - ticks * period
    if len(times) < SMOOTHING_FRAMES or not np.quantile(np.abs(np.diff(delay)), 0.9) > MIN_PERIOD_S:
        return None
    half = SMOOTHING_FRAMES // 2
    median = pd.Series(np.pad(delay, half, "edge")).rolling(SMOOTHING_FRAMES).median().to_numpy()[2 * half :]
    windows = pd.Series(delay).groupby(_stretches(median, period)).rolling(STEADY_FRAMES, min_periods=1, center=True)
    steady = windows.median().to_numpy()
    if np.quantile(np.abs(steady - median), 0.98) < period / 2:
        return np.round(times + (steady - delay), 6)
    # Jitter that is spread evenly between two bounds shows clearly only in the upper quartile.
    scatter, wander = (np.quantile(np.abs(miss), [0.5, 0.75]) for miss in (delay - median, np.diff(delay)))
    return None if (scatter > 0.9 * wander).all() else np.round(times + (median - delay), 6)


def _stretches(delay: np.ndarray, period: float) -> np.ndarray:
    """Number the stretches between the places where a smoothed delay shifts by most of a period or more."""
    shifts = pd.Series(np.diff(delay))
    nearby = shifts.rolling(SMOOTHING_FRAMES, min_periods=1, center=True).sum().abs()
    largest = shifts.abs().rolling(SMOOTHING_FRAMES, min_periods=1, center=True).max()
    return _ticks((shifts.abs() > 0.75 * period) | ((nearby > 0.75 * period) & (shifts.abs() == largest)))


def _increasing(times: np.ndarray, gap: float) -> np.ndarray:
    """Move a frame back until it is ``gap`` before the next: a host can only stamp a frame late."""
    ramp = np.arange(len(times)) * gap
    slack = times - times[0] - ramp
    excess = slack - np.minimum.accumulate(slack[::-1])[::-1]
    return np.where(excess > gap / 100, times - excess, times)
