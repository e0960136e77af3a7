"""Figures of the fusion tables. Each draws a bounded sample of its input, so its cost does not grow with it."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from jcas_pipelines.fusion.paper.mixtures import density
from jcas_pipelines.fusion.tables import mixtures_of
from jcas_pipelines.radar.site import Site

MAX_MARKS = 2000
MAX_NAMES = 8  # radars that get a label each
POINTS_WINDOW_S = 0.2
TRAIL_S = 3.0

_COLOURS = colormaps["tab10"](np.arange(10))
_TRUTH: dict[str, Any] = {"color": "black", "marker": "x", "linestyle": ""}
_POSITION: dict[str, Any] = {"color": "crimson", "marker": "o", "fillstyle": "none", "markersize": 13, "linestyle": ""}


def top_view(
    site: Site,
    points: pd.DataFrame | None = None,
    posteriors: pd.DataFrame | None = None,
    positions: pd.DataFrame | None = None,
    truth: pd.DataFrame | None = None,
    time: float | None = None,
) -> Figure:
    """The room from above at one update: cleaned points in their radar's colour, the posterior, positions and truth.

    Any table may be missing, or be only its first chunk. Without ``time``, the view is of the middle of what the
    tables share.
    """
    figure, axes = _figure(5.6, 5.4, "x (m)", "y (m)", bottom=0.16)
    time = _common_time(points, posteriors, positions) if time is None else time
    recent = _between(points, time - POINTS_WINDOW_S, time).tail(MAX_MARKS)
    trail, people = _between(positions, time - TRAIL_S, time), _nearest(positions, time)
    extent = _extent(site, recent, people)
    handles = []
    if len(current := _nearest(posteriors, time)):
        grid = np.stack(np.meshgrid(np.linspace(*extent[:2], 100), np.linspace(*extent[2:], 100)), axis=-1)
        (mixture,) = mixtures_of(current.nlargest(32, "weight")).values()
        image = density(mixture, grid.reshape(-1, 2)).reshape(100, 100)
        axes.imshow(image, extent=extent, origin="lower", cmap="Greys", vmin=0, vmax=1.3 * image.max() or 1)
        handles.append(Line2D([], [], color="0.5", marker="s", markersize=9, linestyle="", label="posterior"))
    if len(recent):
        inlier = recent["cluster"].to_numpy() >= 0
        inlier |= not inlier.any()  # the tracked mode does not cluster
        radars = pd.Index([radar.name for radar in site.radars]).get_indexer(recent["radar"].astype(str))
        x, y = recent["x"].to_numpy(), recent["y"].to_numpy()
        if not inlier.all():
            handles += axes.plot(x[~inlier], y[~inlier], ".", color="tan", markersize=3, label="outliers")
        for colour in np.unique(radars % 10):
            shown = inlier & (radars % 10 == colour)
            axes.plot(x[shown], y[shown], ".", color=_COLOURS[colour], markersize=3, alpha=min(1, 600 / len(x) + 0.1))
    if len(trail):
        trail = _sample(trail)
        axes.plot(trail["x"], trail["y"], ".", color="crimson", markersize=1.5, alpha=0.5)
        handles += axes.plot(people["x"], people["y"], label="positions", **_POSITION)
    if len(true := _nearest(truth, time)):
        handles += axes.plot(true["x"], true["y"], label="truth", **_TRUTH)
    _draw_site(axes, site)
    axes.set(xlim=extent[:2], ylim=extent[2:], aspect="equal")
    axes.set_title(f"Top view at {time:.2f} s", fontsize=11, y=1.0)
    if handles:
        figure.legend(handles=handles, loc="lower center", ncols=4, frameon=False, handletextpad=0.2)
    return figure


def fits_figure(fits: pd.DataFrame) -> Figure:
    """Where each radar's mixture components lay, over the whole capture."""
    figure, axes = _figure(5.6, 5.4, "x (m)", "y (m)", bottom=0.19)
    shown = _sample(fits)
    radars = shown["radar"].astype("category")
    codes, x, y = radars.cat.codes.to_numpy(), shown["x"].to_numpy(), shown["y"].to_numpy()
    for code, name in enumerate(radars.cat.categories):
        axes.plot(x[codes == code], y[codes == code], ".", color=_COLOURS[code % 10], markersize=3, label=name)
    axes.set_aspect("equal", adjustable="datalim")
    return _finish(figure, axes, "Means of the mixture components", len(fits))


def positions_figure(positions: pd.DataFrame, truth: pd.DataFrame | None = None) -> Figure:
    """All positions from above, coloured by track, over the true paths."""
    figure, axes = _figure(5.6, 5.4, "x (m)", "y (m)", bottom=0.16)
    if truth is not None and len(truth):
        true = _sample(truth)
        axes.plot(true["x"], true["y"], ".", color="0.8", markersize=9, label="truth")
    shown = _sample(positions)
    x, y, colours = shown["x"].to_numpy(), shown["y"].to_numpy(), pd.factorize(shown["track"])[0] % 10
    for colour in np.unique(colours):
        label = None if colour else "positions, a colour for each track"
        axes.plot(x[colours == colour], y[colours == colour], ".", color=_COLOURS[colour], markersize=3, label=label)
    axes.set_aspect("equal", adjustable="datalim")
    return _finish(figure, axes, "Positions", len(positions))


def load_figure(load: pd.DataFrame) -> Figure:
    """What each radar sent over the sidelink, in kbit/s."""
    figure, axes = _figure(6.4, 3.6, "time since the first update (s)", "kbit/s", bottom=0.28)
    if len(load):
        times = load["time"].to_numpy()
        times = times - times.min()
        step = float(np.diff(np.unique(times[:MAX_MARKS])).min(initial=times.max() or 1.0))
        width = step * math.ceil((times.max() / step + 1) / 60)  # whole updates, or the rate would ripple
        bins = ((times + step / 2) / width).astype(np.int64)
        starts = np.arange(bins.max() + 1) * width
        seconds = np.minimum(width, times.max() + step - starts)
        radars = load["radar"].astype("category")
        names, cells = radars.cat.categories, radars.cat.codes.to_numpy().astype(np.int64) * len(starts) + bins
        sent = np.bincount(cells, load["bytes"].to_numpy(), len(names) * len(starts)).reshape(len(names), -1)
        for index, name in enumerate(names):
            axes.plot(starts + seconds / 2, sent[index] * 8e-3 / seconds, color=_COLOURS[index % 10], label=name)
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1] if sent.any() else 1)
    return _finish(figure, axes, "Sidelink load", len(load))


def _figure(width: float, height: float, x_label: str, y_label: str, bottom: float) -> tuple[Figure, Axes]:
    """A fixed layout and few ticks: laying out text is most of what a small figure costs."""
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0.13, bottom, 0.83, 1 - bottom - 0.35 / height), xlabel=x_label, ylabel=y_label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_label_coords(0.5, -0.3 / (height * (1 - bottom) - 0.35))
    axes.yaxis.set_label_coords(-0.11, 0.5)
    return figure, axes


def _finish(figure: Figure, axes: Axes, title: str, rows: int) -> Figure:
    axes.set_title(title if rows else f"{title}: none", fontsize=11, y=1.0)
    lines = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_child")]
    if 0 < len(lines) <= MAX_NAMES:
        labels = [_short(str(line.get_label()), 36 if len(lines) < 3 else 14) for line in lines]
        legend = figure.legend(lines, labels, loc="lower center", ncols=4, frameon=False, markerscale=2, fontsize=9)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw_site(axes: Axes, site: Site) -> None:
    """The walls, and each radar with the edges of its field of view."""
    if site.room:
        axes.plot(np.take(site.room.x, [0, 1, 1, 0, 0]), np.take(site.room.y, [0, 0, 1, 1, 0]), color="0.4", lw=1)
    wedges, colours = [], _COLOURS[np.arange(len(site.radars)) % 10]
    for radar, colour in zip(site.radars, colours, strict=True):
        place = np.array(radar.position[:2])
        angles = np.radians(radar.yaw_deg + np.array([-0.5, 0.5, 180 / radar.fov_deg]) * radar.fov_deg)
        left, right, behind = np.column_stack([-np.sin(angles), np.cos(angles)])
        wedges.append([place + 0.5 * left, place, place + 0.5 * right])
        if len(site.radars) <= MAX_NAMES:
            turn = 90 * (abs(behind[0]) > abs(behind[1]))
            (x, y), name = place + 0.25 * behind, _short(radar.name, 20)
            axes.text(x, y, name, color=colour, rotation=turn, ha="center", va="center", size=9, parse_math=False)
    axes.add_collection(LineCollection(wedges, colors=colours, linewidths=2), autolim=False)


def _extent(site: Site, *tables: pd.DataFrame) -> tuple[float, float, float, float]:
    """The radars with the room or, if the site has none, with what is drawn."""
    if site.room:
        places = [np.transpose([site.room.x, site.room.y])]
    else:
        places = [table[["x", "y"]].dropna().to_numpy(np.float64) for table in tables if len(table)]
    corners = np.concatenate([[radar.position[:2] for radar in site.radars], *places])
    low, high = corners.min(axis=0), corners.max(axis=0)
    margin = np.maximum(0.5, (0.7 * max(high - low) - (high - low)) / 2)
    return low[0] - margin[0], high[0] + margin[0], low[1] - margin[1], high[1] + margin[1]


def _common_time(*tables: pd.DataFrame | None) -> float:
    """The middle time of the last table that has rows, among those that the others reach."""
    times = [table["time"].to_numpy() for table in tables if table is not None and len(table)]
    if not times:
        return 0.0
    shared = times[-1][times[-1] <= min(column.max() for column in times)]
    return float(shared[len(shared) // 2] if len(shared) else times[-1][0])


def _between(table: pd.DataFrame | None, start: float, end: float) -> pd.DataFrame:
    if table is None or not len(table):
        return pd.DataFrame({"time": [], "x": [], "y": []})
    times = table["time"].to_numpy()
    return table.iloc[np.flatnonzero((times > start + 1e-6) & (times <= end + 1e-6))]


def _nearest(table: pd.DataFrame | None, time: float) -> pd.DataFrame:
    """The rows of the time that is nearest to ``time``, if there is one close by."""
    near = _between(table, time - POINTS_WINDOW_S, time + POINTS_WINDOW_S)
    times = near["time"].to_numpy()
    return near[times == times[np.abs(times - time).argmin()]] if len(near) else near


def _sample(table: pd.DataFrame) -> pd.DataFrame:
    """At random, because every n-th row of a table that cycles through radars or people would miss some."""
    if len(table) <= MAX_MARKS:
        return table
    return table.iloc[np.sort(np.random.default_rng(0).choice(len(table), MAX_MARKS, replace=False))]


def _short(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length - 1]}…"
