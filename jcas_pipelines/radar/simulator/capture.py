"""A scenario as a capture: frame clocks, faults of the logs, streaming, and publishing as a folder."""

import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.capture import write_capture
from jcas_pipelines.radar.frame import POINT_COLUMNS
from jcas_pipelines.radar.simulator.echoes import RadarModel
from jcas_pipelines.radar.simulator.people import Paths
from jcas_pipelines.radar.simulator.scenario import Scenario

POINTS_PER_TABLE = 200_000

_ROOM, _PEOPLE, _RADAR, _CLOCK, _POINTS = range(5)  # each has its own random stream


class _Log(NamedTuple):
    """The frames of one radar that reach its file."""

    number: np.ndarray
    taken: np.ndarray  # true time
    stamped: np.ndarray  # time on the capture's clock
    placeholder: np.ndarray


class SimulatedCapture:
    """Has the attributes of ``Capture``. Points are generated on demand, the same ones every time."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.site = scenario.site()
        self.period = scenario.period_s
        self.folder = None
        self.assumed: tuple[str, ...] = ()
        self.files: list[Path] = []
        self.profiles = (None,) * len(scenario.radars)
        self._ticks = np.arange(round(scenario.seconds / self.period)) * self.period
        paths = Paths(scenario, self._rng(_PEOPLE))
        self.truth = paths.truth(self._ticks.round(9))
        low, high = np.transpose([scenario.room.x, scenario.room.y])
        furniture = self._rng(_ROOM).uniform(low, high, (scenario.echoes.furniture, 2))
        indices = range(len(scenario.radars))
        self.models = [RadarModel(scenario, i, paths, furniture, self._rng(_RADAR, i)) for i in indices]
        self._logs = [self._log(i) for i in indices]
        self._points = np.zeros(len(indices), int)

    def tables(self, progress: Progress = silent, placeholders: bool = False) -> Iterator[pd.DataFrame]:
        """The points of all radars in time order. Only files have ``placeholders``: reading drops them."""
        stamps = np.sort(np.concatenate([log.stamped for log in self._logs]))
        density = max(self.scenario.sensor_of(index).density for index in range(len(self.models)))
        frames = max(int(POINTS_PER_TABLE / (density * 30 * (1 + len(self.scenario.people)))), 10 * len(self.models))
        edges = np.append(np.unique(stamps[::frames]), np.inf)
        self._points[:] = 0
        for block in range(len(edges) - 1):
            parts = [self._rows(index, block, edges, placeholders) for index in range(len(self.models))]
            radar, number, time, points = map(np.concatenate, zip(*filter(None, parts), strict=True))
            order = np.argsort(time, kind="stable")
            yield pd.DataFrame(
                {
                    "radar": pd.Categorical.from_codes(radar[order], [radar.name for radar in self.site.radars]),
                    "frame": number[order],
                    "time": time[order],
                    **dict(zip(POINT_COLUMNS, points[order].T, strict=True)),
                }
            )
            progress("simulating", block + 1, len(edges) - 1)

    def statistics(self) -> pd.DataFrame:
        """One row per radar, after a full pass of ``tables``."""
        frames = np.array([len(log.number) for log in self._logs])
        return pd.DataFrame(
            {
                "radar": [radar.name for radar in self.site.radars],
                "format": "simulated",
                "frames": frames,
                "points": self._points,
                "frames_dropped": 0,
                "frames_missing": len(self._ticks) - frames,
                "bytes_skipped": 0,
                "points_dropped": 0,
                "period_s": self.period,
                "clock": "simulated",
            }
        )

    def write(self, folder: Path, progress: Progress = silent) -> None:
        """Write a capture folder, with its ``scenario.yaml``. It appears whole, and replaces nothing."""
        if folder.exists():
            if not folder.is_dir() or any(folder.iterdir()):
                raise InputError(f"{folder}: already exists, and a capture is never overwritten. Name a new folder.")
            self._write(folder, progress)  # it is no capture until site.yaml, the last file, is there
            return
        hidden = folder.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
        try:
            self._write(hidden, progress)
            hidden.rename(folder)
        finally:
            shutil.rmtree(hidden, ignore_errors=True)

    def _write(self, folder: Path, progress: Progress) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        recipe = {"version": self.scenario.version} | self.scenario.model_dump(mode="json", exclude_unset=True)
        text = yaml.safe_dump(recipe, sort_keys=False, default_flow_style=None)
        (folder / "scenario.yaml").write_text(text, encoding="utf-8")
        write_capture(folder, self.site, self.tables(progress, placeholders=True), self.truth)

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.scenario.seed, spawn_key=stream))

    def _log(self, index: int) -> _Log:
        logs, rng, count = self.scenario.logs, self._rng(_CLOCK, index), len(self._ticks)
        taken = self._ticks + rng.uniform(0, self.period)  # radars are not triggered together
        jitter = np.clip(logs.jitter_s * rng.standard_normal(count), -0.45 * self.period, 0.45 * self.period)
        stamped = (taken + jitter + self.scenario.radars[index].clock_error_s).round(6)
        number = np.arange(count) % max(round(min((logs.restart_every_s or np.inf) / self.period, count)), 2)
        kept = rng.random(count) >= logs.missing
        kept[0] = True
        return _Log(number[kept], taken[kept], stamped[kept], (rng.random(count) < logs.placeholders)[kept])

    def _rows(self, index: int, block: int, edges: np.ndarray, placeholders: bool) -> tuple[np.ndarray, ...]:
        """Radar, frame number, time and points of one radar's frames in one block; nothing if it has none."""
        span = slice(*np.searchsorted(self._logs[index].stamped, edges[block : block + 2]))
        log = _Log(*(values[span] for values in self._logs[index]))
        if not len(log.taken):
            return ()
        rng = self._rng(_POINTS, index, block)
        frame, points, _ = self.models[index].detect(log.taken, rng)
        self._points[index] += len(frame)
        shuffled = rng.permutation(len(frame))  # a row's place must not tell a person from a ghost
        zeros = np.flatnonzero(log.placeholder & placeholders)
        empty = np.setdiff1d(np.flatnonzero(np.bincount(frame, minlength=len(log.taken)) == 0), zeros)
        frame = np.concatenate([frame[shuffled], zeros, empty])
        filler = np.repeat(np.array([[0] * 5, [np.nan] * 5], np.float32), [len(zeros), len(empty)], axis=0)
        points = np.concatenate([points[shuffled], filler])
        return np.full(len(frame), index, np.int8), log.number[frame], log.stamped[frame], points


def simulate(scenario: Scenario) -> SimulatedCapture:
    """The capture that ``scenario`` describes."""
    return SimulatedCapture(scenario)
