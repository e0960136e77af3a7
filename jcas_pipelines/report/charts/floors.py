"""A capture's tables drawn on the floor of its room."""

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.occupancy.counting import CELL_M
from jcas_pipelines.radar.site import Site
from jcas_pipelines.report.charts.svg import Chart
from jcas_pipelines.report.colours import INK, MUTED, colour
from jcas_pipelines.report.origin import site_of
from jcas_pipelines.report.sampling import before, sample
from jcas_pipelines.report.text import duration
from jcas_pipelines.report.web.room import extent, heading
from jcas_pipelines.store.parquet import Stored

MAX_MARKS = 3000
MAX_NAMES = 8  # radars that get a label each
MARGIN_M = 0.5
SHADES = 8
POSTERIOR, ZONE, HEAT = "#7b3fbf", "#0b7285", "#e8590c"
AXES = ("x (m)", "y (m)")


def plan_chart(radars: Stored) -> Chart:
    """Where the radars, zones and lines are."""
    site = site_of(radars)
    return _with_plan(_floor("The site as its file describes it", site), site)


def by_radar_chart(table: Stored, what: str) -> Chart:
    """Places from the whole capture, in their radar's colour."""
    site, rows = site_of(table), sample(table, MAX_MARKS)
    chart = _floor(f"{what}{_share(table)}", site, rows)
    for index, radar in enumerate(site.radars):
        own = rows[rows["radar"] == radar.name]
        chart.dots(own["x"], own["y"], colour(index), 2.5, 0.6)
    return _with_plan(chart, site)


def paths_chart(table: Stored, what: str, truth: Stored | None = None) -> Chart:
    """Positions from the whole capture with a colour for each person, over the true ones."""
    site, rows = site_of(table), sample(table, MAX_MARKS)
    chart = _floor(f"{what}, a colour for each person{_share(table)}", site, rows)
    if truth is not None and len(truth):
        true = sample(truth, MAX_MARKS)
        chart.keys["the truth"] = "#ccd2da"
        chart.dots(true["x"], true["y"], chart.keys["the truth"], 9)
    held = rows["measured"].eq(False).to_numpy(bool) if "measured" in rows else np.zeros(len(rows), bool)
    people = pd.factorize(rows["track" if "track" in rows else "target"])[0]
    colours = np.where(held, INK, [colour(person) for person in people])
    for each in np.unique(colours):
        chart.dots(rows["x"][colours == each], rows["y"][colours == each], each)
    chart.keys |= {"held, with no radar measuring": INK} if held.any() else {}
    return _with_plan(chart, site)


def posterior_chart(posteriors: Stored) -> Chart:
    """The posterior at one update from the middle of the capture, close up."""
    times = sample(posteriors, 99)["time"].to_numpy()
    rows = before(posteriors, times[[len(times) // 2]], 0).nlargest(48, "weight")
    variances, directions = np.linalg.eigh(rows[["cov_xx", "cov_xy", "cov_xy", "cov_yy"]].to_numpy().reshape(-1, 2, 2))
    turn = np.linspace(0, 2 * np.pi, 33)
    rims = (directions * np.sqrt(variances.clip(0))[:, None]) @ [np.cos(turn), np.sin(turn)]
    means = rows[["x", "y"]].to_numpy()[..., None]
    larger = max(1, int(np.ptp(means, axis=0).max() / (20 * rims.max() or np.inf)))  # or a centimetre would be a speck
    rims *= larger
    low, high = (means + 2 * rims).min(axis=(0, 2)), (means + 2 * rims).max(axis=(0, 2))
    margin = np.maximum(MARGIN_M / 2, (max(high - low) / 2 - (high - low)) / 2)
    title = f"Where people probably are at {rows['time'].iloc[0]:.2f} s: each component of the posterior at 1σ and 2σ"
    title += f", drawn {larger} times too large" * (larger > 1)
    chart = Chart(title, *zip(low - margin, high + margin, strict=True), AXES)  # type: ignore[call-arg, arg-type]
    for mean, rim, weight in zip(means, rims, rows["weight"] / rows["weight"].max(), strict=True):
        for sigmas in (1, 2):
            chart.line(*(mean + sigmas * rim), POSTERIOR, 0.8, fill=0.05 + 0.3 * weight)  # type: ignore[call-arg, misc]
    return chart


def heat_chart(heat_map: Stored) -> Chart:
    """Where people spent their time."""
    site, cells = site_of(heat_map), heat_map.frame()
    longest = cells["seconds"].max()
    title = f"Time spent in each square of {CELL_M:g} m; the strongest colour is {duration(longest)}"
    chart = _floor(title, site, cells)
    for shade, rows in cells.groupby(np.ceil(SHADES * np.sqrt(cells["seconds"] / longest))):
        x, y = ([rows[axis] - CELL_M / 2, rows[axis] + CELL_M / 2] for axis in "xy")
        chart.boxes(x, y, HEAT, shade / SHADES)
    return _with_plan(chart, site)


def _share(table: Stored) -> str:
    return f" ({MAX_MARKS:,} of {len(table):,}, drawn at random from the whole capture)" * (len(table) > MAX_MARKS)


def _floor(title: str, site: Site, rows: pd.DataFrame | None = None) -> Chart:
    x0, y0, x1, y1 = extent(site, None if rows is None else rows[["x", "y"]].dropna().to_numpy(float))
    return Chart(title, (x0 - MARGIN_M, x1 + MARGIN_M), (y0 - MARGIN_M, y1 + MARGIN_M), AXES)


def _with_plan(chart: Chart, site: Site) -> Chart:
    """Add the walls, the zones, the lines, and each radar with the edges of its field of view."""
    if site.room:
        chart.line(np.take(site.room.x, [0, 1, 1, 0, 0]), np.take(site.room.y, [0, 0, 1, 1, 0]), MUTED)
    outlines = [(zone.name, (*zone.polygon, zone.polygon[0])) for zone in site.zones]
    for name, corners in (*outlines, *((line.name, (line.from_, line.to)) for line in site.lines)):
        x, y = np.transpose(corners)
        chart.line(x, y, ZONE, 1 if len(corners) > 2 else 2.5)
        chart.text((x.min() + x.max()) / 2, y.max() - MARGIN_M / 2, name, ZONE)
    for index, radar in enumerate(site.radars):
        place, turns = (
            complex(*radar.position[:2]),
            heading(radar) + np.radians(radar.fov_deg) * np.array([-0.5, 0, 0.5]),
        )
        wedge = place + 0.4 * np.exp(1j * turns) * [1, 0, 1]
        chart.line(wedge.real, wedge.imag, colour(index), 2.5)
        if len(site.radars) <= MAX_NAMES:
            chart.text(
                place.real,
                place.imag + (-0.28 if np.sin(turns[1]) > 0.5 else 0.28 if np.sin(turns[1]) < -0.5 else 0.6),
                radar.name,
                colour(index),
            )
    return chart
