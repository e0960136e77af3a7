"""A whole capture replayed in the browser, as a fragment of HTML."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from markupsafe import Markup

from jcas_pipelines.fusion.occupancy.counting import DIRECTIONS
from jcas_pipelines.fusion.occupancy.coverage import silence_s
from jcas_pipelines.fusion.paper.mixtures import EMPTY
from jcas_pipelines.fusion.tables import mixtures_of
from jcas_pipelines.radar.site import Radar, Site
from jcas_pipelines.report import web
from jcas_pipelines.report.origin import heard_in, site_of
from jcas_pipelines.report.sampling import TOLERANCE_S, before
from jcas_pipelines.report.text import duration
from jcas_pipelines.report.web.room import TRACK_COLUMNS, Json, RadarState, embed, layout, view, zone_counts
from jcas_pipelines.store.parquet import Stored

MAX_VIEWS = 600
MAX_POINTS = 160  # in one view
MIN_STEP_S = 0.099
MAX_WAIT_S = 0.25  # between two pictures as they play
POINTS_AGE_S = 0.3
RATE_WINDOW_S = 2.0


def replay_html(tables: Mapping[str, Stored]) -> Markup:
    """A player for the tables of one fusion run, on the clock of its ``positions``. A page may hold several.

    It shows at most ``MAX_VIEWS`` updates from the first to the last, so its size does not grow with the capture.
    """
    positions, load = tables["positions"], tables["sidelink_load"].frame(["time", "radar", "messages", "bytes"])
    if not len(load):
        return Markup("<p>There is nothing to replay: the capture has no frames.</p>")
    site, period = site_of(positions), positions.config["period_s"]
    times, step = _moments(load["time"].to_numpy(), period)
    age = max(2 * period, POINTS_AGE_S)
    points = before(tables["cleaned_points"], times, age)
    radars = [_Radar(radar, period, points, load) for radar in site.radars]
    posteriors = before(tables["fused_posteriors"], times, 0)
    mixtures = {round(time / period): mixture for time, mixture in mixtures_of(posteriors).items()}
    tracks = _Timeline(before(positions, times, 0).fillna({"measured": True}), TRACK_COLUMNS)
    truth = _Timeline(before(tables["capture_truth"], times + period / 2, age), ["x", "y"])
    views = [
        view(
            time,
            [radar.state(time, age) for radar in radars],
            mixtures.get(round(time / period), EMPTY),
            tracks.latest(time, 0),
            counts,
            MAX_POINTS,
            truth.latest(time + period / 2, age),
        )
        for time, counts in zip(times.tolist(), _counts(site, tables, times), strict=True)
    ]
    room = layout(site, heard_in(positions), points[["x", "y"]].dropna().to_numpy(float))
    content = embed({"layout": room, "views": views, "wait_s": min(step, MAX_WAIT_S)})
    script = f"{web.source(*web.ROOM, 'replay.js')}\nreplay(document.currentScript.parentElement, {content});"
    pace = f", and plays {round(step / MAX_WAIT_S, 1):,g} times as fast" if step > 1.05 * MAX_WAIT_S else ""
    note = f"The replay covers all {duration(np.ptp(times) + period)}, with a picture every {duration(step)}{pace}."
    element = Markup('<div class="replay"><p class="note">{}</p><script>(() => {{\n{}\n}})();</script></div>')
    return element.format(note, Markup(script))


def _moments(updates: np.ndarray, period: float) -> tuple[np.ndarray, float]:
    """Evenly spread times of updates, silences included, and their usual spacing.

    No one silence gets more pictures than all the rest, or a night between two sessions would crowd them out.
    """
    numbers = np.unique(np.round(updates / period).astype(np.int64))
    lengths = np.r_[0, np.minimum(np.diff(numbers), len(numbers)).cumsum()]
    stride = max(math.ceil(MIN_STEP_S / period), math.ceil(lengths[-1] / (MAX_VIEWS - 1)))
    chosen = np.interp(np.r_[np.arange(0, lengths[-1], stride), lengths[-1]], lengths, numbers)
    return chosen.round() * period, stride * period


def _counts(site: Site, tables: Mapping[str, Stored], times: np.ndarray) -> list[Json]:
    """The zones and lines at each time, as the stored tables count them."""
    counts: list[Json] = [{"zones": {}, "lines": {}} for _ in times]
    if "occupancy" not in tables:
        return counts
    occupancy, visits, crossings = (tables[name].frame() for name in ("occupancy", "visits", "crossings"))

    def so_far(stamps: pd.Series) -> list[int]:
        return np.searchsorted(np.sort(stamps), times + TOLERANCE_S).tolist()

    for zone in site.zones:
        heads, stays = occupancy[occupancy["zone"] == zone.name], visits[visits["zone"] == zone.name]
        people = [None, *(None if pd.isna(count) else int(count) for count in heads["people"])]
        seconds = [0.0, *stays.sort_values("end_time")["dwell_s"].cumsum()]
        moments = zip(counts, *map(so_far, (heads["start_time"], stays["start_time"], stays["end_time"])), strict=True)
        for moment, stretch, begun, ended in moments:
            moment["zones"][zone.name] = zone_counts(people[stretch], begun, ended, seconds[ended])
    for line in site.lines:
        own = crossings[crossings["line"] == line.name]
        totals = [so_far(own["time"][own["direction"] == direction]) for direction in DIRECTIONS]
        for moment, *crossed in zip(counts, *totals, strict=True):
            moment["lines"][line.name] = dict(zip(DIRECTIONS, crossed, strict=True))
    return counts


class _Timeline:
    """Columns of a table that is sorted by time."""

    def __init__(self, table: pd.DataFrame, columns: list[str]) -> None:
        self.times = table["time"].to_numpy(float)
        self.values = table[columns].to_numpy(float)

    def between(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.times, [start - TOLERANCE_S, end + TOLERANCE_S]))

    def latest(self, time: float, max_age: float) -> np.ndarray:
        """The rows of the last time up to ``time``, if that is recent enough, less those of an empty frame."""
        recent = self.times[self.between(time - max_age, time)]
        rows = self.values[self.between(recent[-1], recent[-1])] if len(recent) else self.values[:0]
        return rows[~np.isnan(rows[:, 0])]


class _Radar:
    def __init__(self, radar: Radar, period: float, points: pd.DataFrame, load: pd.DataFrame) -> None:
        self._silence = silence_s(radar, period)
        self._points = _Timeline(points[points["radar"] == radar.name], ["x", "y"])
        self._load = _Timeline(load[load["radar"] == radar.name], ["messages", "bytes"])

    def state(self, time: float, max_age: float) -> RadarState:
        """Its rates are those around ``time``. It sends a message for each frame, unless the mode sends none."""
        window = self._load.between(time - RATE_WINDOW_S / 2, time + RATE_WINDOW_S / 2)
        times, (messages, sent) = self._load.times[window], self._load.values[window][1:].T
        seconds = (np.ptp(times) if len(times) else 0) or math.inf
        silent = not len(self._load.latest(time, self._silence))
        return RadarState(
            self._points.latest(time, max_age), messages.clip(1).sum() / seconds, sent.sum() / seconds, silent
        )
