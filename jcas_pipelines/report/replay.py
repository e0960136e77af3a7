"""A capture replayed in the browser, as a fragment of HTML that needs nothing else."""

import math
from importlib.resources import files

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.paper.mixtures import EMPTY
from jcas_pipelines.fusion.tables import mixtures_of
from jcas_pipelines.radar.site import Site
from jcas_pipelines.report.room import Json, drawing_code, embed, layout, view

MAX_VIEWS = 400
MAX_POINTS = 160  # in one view
MIN_STEP_S = 0.099
RATE_WINDOW_S = 2.0
TOLERANCE_S = 1e-5


def replay_html(
    site: Site,
    points: pd.DataFrame,
    posteriors: pd.DataFrame,
    positions: pd.DataFrame,
    load: pd.DataFrame,
    truth: pd.DataFrame | None = None,
) -> str:
    """A player for the tables of one fusion run; ``points`` are the cleaned ones. A page may hold several.

    It shows at most ``MAX_VIEWS`` updates, evenly spread, so its size is bounded whatever the capture's length.
    """
    tables = (points, posteriors, positions, load)
    points, posteriors, positions, load = (table.sort_values("time", kind="stable") for table in tables)
    updates = np.unique(np.concatenate([table["time"].to_numpy(float) for table in (posteriors, positions, load)]))
    if not len(updates):
        return "<p>There is nothing to replay.</p>"
    period = float(np.median(np.diff(updates))) if len(updates) > 1 else MIN_STEP_S
    stride = max(math.ceil(MIN_STEP_S / period), math.ceil(len(updates) / MAX_VIEWS))
    times = updates[::stride]
    mixtures = mixtures_of(posteriors[posteriors["time"].isin(times)])
    radars = [_Radar(radar.name, points, load) for radar in site.radars]
    tracks = _Timeline(positions, ["track", "x", "y", "vx", "vy"])
    people = None if truth is None else _Timeline(truth.sort_values("time", kind="stable"), ["x", "y"])
    views: list[Json] = [
        view(
            time - updates[0],
            [radar.points.latest(time, max(2 * period, 0.3)) for radar in radars],
            mixtures.get(time, EMPTY),
            tracks.latest(time, 0),
            [radar.rates(time) for radar in radars],
            MAX_POINTS,
            people.latest(time + period / 2, max(period, 0.2)) if people else None,
        )
        for time in times.tolist()
    ]
    seen = points[["x", "y"]].iloc[:: len(points) // 100_000 + 1].dropna().to_numpy(float)
    content = embed({"layout": layout(site, seen), "views": views, "step": stride * period})
    player = files(__package__).joinpath("replay.js").read_text("utf-8")
    start = f"replay(document.currentScript.parentElement, {content});"
    return f'<div class="replay"><script>(() => {{\n{drawing_code()}\n{player}\n{start}\n}})();</script></div>'


class _Timeline:
    """Columns of a table that is sorted by time."""

    def __init__(self, table: pd.DataFrame, columns: list[str]) -> None:
        self.times = table["time"].to_numpy(float)
        self.values = table[columns].to_numpy(np.float32)

    def between(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.times, [start - TOLERANCE_S, end + TOLERANCE_S]))

    def latest(self, time: float, max_age: float) -> np.ndarray:
        """The rows of the last time up to ``time``, if that is recent enough, less those of an empty frame."""
        recent = self.times[self.between(time - max_age, time)]
        rows = self.values[self.between(recent[-1], recent[-1])] if len(recent) else self.values[:0]
        return rows[~np.isnan(rows[:, 0])]


class _Radar:
    def __init__(self, name: str, points: pd.DataFrame, load: pd.DataFrame) -> None:
        self.points = _Timeline(points[points["radar"] == name], ["x", "y"])
        self.load = _Timeline(load[load["radar"] == name], ["bytes"])

    def rates(self, time: float) -> tuple[float, float]:
        """Frames and sidelink bytes per second, around ``time``."""
        window = (time - RATE_WINDOW_S / 2, time + RATE_WINDOW_S / 2)
        frames = np.unique(self.points.times[self.points.between(*window)])
        sent = self.load.between(*window)
        return _rate(frames, np.ones(len(frames))), _rate(self.load.times[sent], self.load.values[sent, 0])


def _rate(times: np.ndarray, amounts: np.ndarray) -> float:
    return float(amounts[1:].sum() / (times[-1] - times[0])) if len(times) and times[-1] > times[0] else 0.0
