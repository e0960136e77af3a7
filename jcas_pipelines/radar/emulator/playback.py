"""A capture's frames held in memory, to be played in real time, round and round."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.capture import Capture, open_capture
from jcas_pipelines.radar.frame import Frame, split_frames

MAX_ROWS = 5_000_000  # about 100 MB of points; of a longer capture, only the beginning is played


class Playback:
    """Scene time is 0 at ``origin`` on the capture's clock, and the scene repeats every ``duration`` seconds."""

    def __init__(self, capture: Path | Capture, progress: Progress = silent) -> None:
        self.capture = capture if isinstance(capture, Capture) else open_capture(capture, progress)
        self.site = self.capture.site
        self.period = self.capture.period
        self.cut_short = False
        self.frames: list[tuple[int, Frame]] = []
        rows = 0
        for table in self.capture.tables(progress):
            if rows >= MAX_ROWS:
                self.cut_short = True
                break
            self.frames.extend(split_frames(table))
            rows += len(table)
        if not self.frames:
            raise InputError(f"{self.capture.path}: the capture has no frames to play.")
        self.origin = math.floor(self.frames[0][1].time / self.period) * self.period
        self._times = [frame.time - self.origin for _, frame in self.frames]
        self.duration = (math.floor(self._times[-1] / self.period + 1e-6) + 1) * self.period

    def of(self, radar: int) -> list[Frame]:
        """One radar's frames."""
        return [frame for index, frame in self.frames if index == radar]

    def period_of(self, radar: int) -> float:
        """One radar's frame period: the capture's, unless this radar clearly has another."""
        times = [frame.time for frame in self.of(radar)]
        own = float(np.median(np.diff(times))) if len(times) > 1 else self.period
        return self.period if abs(own / self.period - 1) < 0.2 else round(own, 4)

    def play(self, start: float = 0.0) -> Iterator[tuple[int, Frame]]:
        """Every radar's frames from scene time ``start`` on, without end, stamped with the scene time."""
        lap, within = divmod(start, self.duration)
        skip = bisect_left(self._times, within)
        for number in count(int(lap)):
            for time, (radar, frame) in islice(zip(self._times, self.frames, strict=True), skip, None):
                yield radar, frame._replace(time=number * self.duration + time)
            skip = 0
