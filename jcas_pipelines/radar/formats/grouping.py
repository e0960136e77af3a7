"""Which runs of a file's rows make a frame. Arrays have one element per run, as in ``Batch``."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.radar.clock import SAME_TIME_S, UNIX_TIMES, from_epoch_units
from jcas_pipelines.radar.frame import run_starts

WITHIN_FRAME_S = 0.005  # a host stamps one frame's points closer together than this, and no radar's frames


class PointIndex:
    """Numbers the frames of rows that count the points within each frame, from one block to the next."""

    def __init__(self) -> None:
        self._frame, self._index, self._stamp = -1.0, np.inf, np.nan

    def frames(self, index: np.ndarray, stamps: np.ndarray) -> np.ndarray:
        """A frame starts where the count starts over, or skips across a pause: a driver leaves out filtered points."""
        index = pd.Series(np.append(self._index, index)).ffill().to_numpy()
        stamps = np.append(self._stamp, from_epoch_units(stamps))
        with np.errstate(invalid="ignore"):
            steps, paused = np.diff(index), (np.diff(stamps) > WITHIN_FRAME_S) & (stamps[1:] > UNIX_TIMES[0])
        numbers = np.cumsum(np.append(self._frame, (steps <= 0) | ((steps > 1) & paused)))
        self._frame, self._index, self._stamp = numbers[-1], index[-1], stamps[-1]
        return numbers[1:]


def counts_points(numbers: np.ndarray, stamps: np.ndarray) -> bool:
    """Whether a frame column goes up with every row, and either starts over often or does so within one time."""
    with np.errstate(invalid="ignore"):
        steps = np.diff(numbers)
    if not len(steps) or ((steps == 0) & (numbers[1:] > 1)).any() or np.mean(steps == 1) < 0.3:
        return False
    restarts = np.count_nonzero((steps < 0) & (numbers[1:] <= 1))
    seconds = from_epoch_units(stamps)
    intervals = np.abs(np.diff(seconds))
    shared = np.median(intervals[steps == 1]) < SAME_TIME_S and (intervals > WITHIN_FRAME_S).any()
    return bool(restarts >= 2 or (shared and (restarts or (seconds % 1 > 0).any())))


class Index(NamedTuple):
    """The frames of a file."""

    numbers: np.ndarray  # int64: the file's own, or else 0, 1, 2, ...
    stamps: np.ndarray  # float64: the earliest in each frame, as written; NaN for none
    edges: np.ndarray  # int64 (frames + 1,): frame i has the points from edges[i] to edges[i + 1]
    counted: bool  # the numbers come from a counter in the file
    framed: bool  # something in the file tells frames apart
    counts_rows: bool  # the time column held a row counter, and was left out


def group(numbers: np.ndarray, stamps: np.ndarray, sizes: np.ndarray, whole_frames: bool) -> Index:
    """Runs with one number are one frame, and so are a frame's subframes. Without a counter, time tells them apart."""
    kept = ~(_empty_rows if whole_frames else _placeholders)(numbers, stamps, sizes)
    if not kept.all():
        numbers, stamps, sizes = numbers[kept], stamps[kept], sizes[kept]
    counts_rows = not whole_frames and _counts_rows(stamps, sizes)
    if counts_rows:
        if np.isnan(numbers).all() and (restarts := np.diff(stamps, prepend=stamps[0] - 1) <= 0).any():
            numbers = np.cumsum(restarts, dtype=np.float64)
        stamps = np.full(len(stamps), np.nan)
    numbered = bool(np.isfinite(numbers).any())
    numbers = _complete(numbers, stamps) if numbered else numbers
    counted = numbered and bool(numbers.min() < numbers.max())

    edges = np.append(0, np.cumsum(sizes))
    if counted or not whole_frames:
        starts = run_starts(numbers) if counted else _time_changes(stamps)
        if len(starts) < len(sizes):
            numbers, stamps, edges = numbers[starts], np.fmin.reduceat(stamps, starts), edges[np.append(starts, -1)]
    framed = whole_frames or numbered or bool(np.isfinite(stamps).any())
    numbers = numbers.astype(np.int64) if numbered else np.arange(len(stamps))
    return Index(numbers, stamps, edges, counted, framed, counts_rows)


def _placeholders(numbers: np.ndarray, stamps: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Rows that are zero or blank throughout, except where they are the start of a count or of a clock."""
    blank = (sizes == 0) & ~((numbers > 0) | (numbers < 0) | (stamps > 0) | (stamps < 0))
    blank[:-1] &= ~((numbers[:-1] == 0) & (numbers[1:] == 1))
    blank[:1] &= ~(np.isnan(numbers[:1]) & (stamps[:1] == 0))
    return blank


def _empty_rows(numbers: np.ndarray, stamps: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Where a row is a frame, one without points is no frame only if it lacks the number or time that others have."""
    unmarked = np.isnan(numbers) & np.isnan(stamps)
    return (sizes == 0) & unmarked & ~unmarked.all()


def _counts_rows(stamps: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether the stamps are small whole numbers that go up by one a row, or start again."""
    if len(stamps) < 2 or sizes.max() > 1 or not (np.abs(stamps) < UNIX_TIMES[0]).all() or (stamps % 1).any():
        return False
    steps = np.diff(stamps)
    return bool(((steps == 1) | (stamps[1:] <= 1)).all() and (steps == 1).any())


def _complete(numbers: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """A row without a frame number belongs to the next frame if it has that frame's time, and else to the last."""
    if not np.isnan(numbers).any():
        return numbers
    known = pd.DataFrame({"number": numbers, "stamp": np.where(np.isnan(numbers), np.nan, stamps)})
    before, after = known.ffill(), known.bfill()
    follows = before["number"].isna() | ((after["stamp"] == stamps) & (before["stamp"] != stamps))
    return np.where(follows, after["number"], before["number"])


def _time_changes(stamps: np.ndarray) -> np.ndarray:
    opens = np.abs(np.diff(pd.Series(stamps).ffill().to_numpy(), prepend=np.nan)) > SAME_TIME_S
    opens[:1] = True
    return np.flatnonzero(opens)
