"""A capture's tables drawn against time, from its start to its end."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from jcas_pipelines.radar.site import WHOLE_SITE
from jcas_pipelines.report.charts.floors import MAX_MARKS
from jcas_pipelines.report.charts.svg import Chart
from jcas_pipelines.report.colours import colour
from jcas_pipelines.report.origin import site_of
from jcas_pipelines.report.sampling import sample
from jcas_pipelines.report.text import UNIX_S, moment
from jcas_pipelines.store.parquet import Stored

HEIGHT, LANE = 170, 52  # pixels
BINS = 150
MAX_LANES = 12
UNKNOWN, SILENT = "#b8bfc9", "#c1121f"


class _Timed:
    """A chart whose x axis is the capture's clock, in a unit that suits its length."""

    def __init__(self, title: str, times: Sequence[float], top: float = 0, unit: str = "", lanes: Sequence[str] = ()):
        start, end = min(times), max(times)
        self._origin = math.floor(start) if start > UNIX_S else 0
        self._seconds, name = (
            (3600, "hours") if end - start > 9000 else (60, "minutes") if end - start > 600 else (1, "seconds")
        )
        label = f"{name} after {moment(self._origin)}" if self._origin else f"time ({name})"
        y, height = ((0, len(lanes)), LANE * len(lanes)) if lanes else ((0, 1.08 * top or 1), HEIGHT)
        self.chart = Chart(title, (float(self.x(start)), float(self.x(end))), y, (label, unit), height, lanes)

    def x(self, times: "float | pd.Series | np.ndarray") -> np.ndarray:
        return (np.asarray(times, float) - self._origin) / self._seconds


def points_chart(points: Stored) -> Chart:
    """Each radar's detections over time, which shows gaps and a radar that has gone quiet."""

    def frames(rows: pd.DataFrame) -> pd.DataFrame:
        first = rows["time"].ne(rows["time"].shift()) | rows["radar"].ne(rows["radar"].shift())
        return rows[["time", "radar"]].assign(amount=rows["x"].notna(), per=first)

    return _radar_series(
        points, frames, "Each radar's detections; a line breaks where it gave no frame", "mean in a frame"
    )


def load_chart(load: Stored) -> Chart:
    """What each radar sent over the sidelink."""

    def bits(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[["time", "radar"]].assign(amount=rows["bytes"] * 8e-3)

    return _radar_series(load, bits, "What each radar sends to the others", "kbit/s")


def _radar_series(table: Stored, amounts: Callable[[pd.DataFrame], pd.DataFrame], title: str, unit: str) -> Chart:
    """Each radar's ``amount`` over time: for each ``per``, or without that column for each second."""
    period = table.config["period_s"]
    parts = []
    for chunk in table.chunks(text_as_categories=("radar",)):
        rows = amounts(chunk)
        updates = np.ceil(rows.pop("time") / period - 1e-3).astype(np.int64).rename("update")
        parts.append(rows.groupby(["radar", updates], observed=True).sum().reset_index())
    rows = pd.concat(parts)
    first, last = rows["update"].min(), rows["update"].max()
    width = max(math.ceil((last - first + 1) / BINS), round(0.5 / period))  # whole updates, or a rate would ripple
    starts = np.arange(first, last + 1, width)
    seconds = np.minimum(width, last + 1 - starts) * period
    series = {}
    for name, own in rows.groupby("radar", observed=True):
        sums = own.drop(columns="radar").groupby((own["update"] - first) // width).sum().reindex(range(len(starts)))
        series[name] = (sums["amount"] / sums.get("per", seconds)).to_numpy()
    timed = _Timed(title, [first * period, (last + 1) * period], np.nanmax(list(series.values())), unit)
    for index, name in enumerate(dict.fromkeys([*(radar.name for radar in site_of(table).radars), *series])):
        if name in series:
            timed.chart.keys[name] = colour(index)
            timed.chart.line(timed.x(starts * period + seconds / 2), series[name], colour(index))
    return timed.chart


def occupancy_chart(occupancy: Stored) -> Chart:
    """Each zone's head count over time, with the time for which it is not known."""
    rows = occupancy.frame()
    zones, title = _first(list(rows["zone"].unique()), "People over time")
    peaks = rows.groupby("zone")["people"].max().dropna()
    most = {zone: f", at most {peak:.0f}" for zone, peak in peaks.items()}
    names = [("Whole site" if zone == WHOLE_SITE else zone) + most.get(zone, "") for zone in zones]
    timed = _Timed(title, _span(rows), lanes=names[::-1])
    for lane, zone in enumerate(reversed(zones)):
        own = rows[rows["zone"] == zone]
        known, unknown = own[own["people"] > 0], own[own["people"].isna()]
        heights = 0.65 * known["people"].to_numpy(float) / max([1, *peaks])
        timed.chart.boxes(_ends(timed, known), [lane, lane + heights], colour(0))
        timed.chart.boxes(_ends(timed, unknown), [lane, lane + 0.65], UNKNOWN)
    timed.chart.keys |= {"not known: the radars did not see enough": UNKNOWN} if rows["people"].isna().any() else {}
    return timed.chart


def outages_chart(outages: Stored) -> Chart:
    """When each radar was silent."""
    rows = outages.frame()
    radars, title = _first(list(rows["radar"].unique()), "When radars were silent")
    timed = _Timed(title, _span(rows), lanes=radars[::-1])
    for lane, radar in enumerate(reversed(radars)):
        timed.chart.boxes(_ends(timed, rows[rows["radar"] == radar]), [lane + 0.1, lane + 0.6], SILENT)
    return timed.chart


def visits_chart(visits: Stored) -> Chart:
    """When each visit began, and how long it lasted."""
    return _events(visits, "zone", "dwell_s", "Each visit, at its start", "stay (s)")


def people_chart(people: Stored) -> Chart:
    """When each person appeared, and how far they walked."""
    return _events(people, None, "distance_m", "Each person, when first seen", "distance walked (m)")


def crossings_chart(crossings: Stored) -> Chart:
    """How the crossings of each line add up in each direction."""
    rows = crossings.frame()
    groups = rows.groupby(["line", "direction"])["time"]
    timed = _Timed("Crossings so far", [rows["time"].min() - 1, rows["time"].max() + 1], groups.size().max(), "count")
    for index, ((line, direction), times) in enumerate(groups):
        counts = np.unique(np.linspace(1, len(times), BINS).round().astype(int))
        timed.chart.keys[f"{line}, to the {direction}"] = colour(index)
        x = timed.x(times.to_numpy()[counts - 1].repeat(2))
        timed.chart.line(x, np.r_[0, counts.repeat(2)[:-1]], colour(index))
    return timed.chart


def _events(table: Stored, by: str | None, value: str, title: str, unit: str) -> Chart:
    rows = sample(table, MAX_MARKS)
    title += f" ({MAX_MARKS:,} of {len(table):,}, drawn at random)" * (len(table) > MAX_MARKS)
    timed = _Timed(title, _span(rows), rows[value].fillna(0).max(), unit)
    for index, (name, own) in enumerate(rows.groupby(by) if by else [("", rows)]):
        timed.chart.dots(timed.x(own["start_time"]), own[value], colour(index), 7, 0.8)
        timed.chart.keys |= {name: colour(index)} if by else {}
    return timed.chart


def _first(names: list[str], title: str) -> tuple[list[str], str]:
    return names[:MAX_LANES], title + f" (the first {MAX_LANES} of {len(names)})" * (len(names) > MAX_LANES)


def _span(stretches: pd.DataFrame) -> list[float]:
    return [stretches["start_time"].min(), stretches["end_time"].max()]


def _ends(timed: _Timed, stretches: pd.DataFrame) -> list[np.ndarray]:
    return [timed.x(stretches["start_time"]), timed.x(stretches["end_time"])]
