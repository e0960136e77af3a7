"""The picture of a capture's checks, as the site states it: each fault shows as a shape that a sound capture lacks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jcas_pipelines.fusion.checks import Checked
from jcas_pipelines.fusion.checks.examination import Examination
from jcas_pipelines.fusion.checks.view import View
from jcas_pipelines.radar.site import Room
from jcas_pipelines.report.style import COLOURS, MUTED, colour, legend, panels

MARKS = 4000  # in a panel
TIME_BINS = 60
MIN_SLOTS = 5  # in a bin, for a share to mean anything
TIME_LABEL = "seconds into the capture"


def check_figure(checked: Checked) -> Figure:
    """Where each radar sees walkers, their Doppler against their positions, the agreement over time, and the rates."""
    found = checked.examination
    figure, (floor, doppler, agreement, rates) = panels(4, columns=2, height=3.4)
    start, end = found.sample.seconds["second"].min(), found.sample.seconds["second"].max() + 1
    edges = np.linspace(start, end, int(min(end - start, TIME_BINS)) + 1).round()
    for index, view in enumerate(found.views):
        walkers = view.walkers[:: 1 + len(view.walkers) * len(found.views) // MARKS]
        dots: dict[str, Any] = {"color": colour(index), "markersize": 2, "alpha": 0.5, "marker": ".", "linestyle": ""}
        floor.plot(walkers["place"].real, walkers["place"].imag, **dots)
        doppler.plot(walkers["range_rate"], walkers["doppler"], **dots)
        _draw_radar(floor, view, index)
        _draw_agreement(agreement, found, index, edges)
        own = found.sample.seconds[found.sample.seconds["radar"] == index]
        rate = np.histogram(own["second"], edges, weights=own["frames"])[0] / np.diff(edges)
        label = view.radar.name if index < len(COLOURS) else ""
        rates.stairs(rate, edges - start, baseline=None, color=colour(index), linewidth=1.5, label=label)
    _draw_room(floor, checked.capture.site.room)
    for finding in checked.findings:
        if finding.stretch:
            agreement.axvspan(*np.clip(finding.stretch, start, end) - start, color=MUTED, alpha=0.15, linewidth=0)
    if not agreement.lines:
        agreement.text(0.5, 0.5, "nothing to compare", color=MUTED, ha="center", transform=agreement.transAxes)
    doppler.axline((0, 0), slope=1, color=MUTED, linewidth=0.8)
    floor.set(title="Walkers: the colours should overlap", xlabel="x (m)", ylabel="y (m)")
    floor.set_aspect("equal", "datalim")
    doppler.set(title="Doppler: it should follow the line", xlabel="rate of range (m/s)", ylabel="Doppler (m/s)")
    agreement.set(title="Walkers that another radar confirms", xlabel=TIME_LABEL, ylabel="%", ylim=(-3, 103))
    rates.set(title="Frames a second", xlabel=TIME_LABEL, ylim=(0, 1.15 * rates.get_ylim()[1]))
    for axes in (agreement, rates):
        axes.set_xlim(0, end - start)
    for axes in figure.axes:
        axes.title.set_fontsize(10)
    legend(figure)
    return figure


def _draw_radar(axes: Axes, view: View, index: int) -> None:
    ahead = view.origin + 0.7 * complex(*view.rotation[:2, 1])
    x, y = [view.origin.real, ahead.real], [view.origin.imag, ahead.imag]
    axes.plot(x, y, color=colour(index), linewidth=2.5, marker="s", markevery=[0], markeredgecolor="white", zorder=3)


def _draw_room(axes: Axes, room: Room | None) -> None:
    if room is not None:
        axes.plot(np.take(room.x, [0, 1, 1, 0, 0]), np.take(room.y, [0, 0, 1, 1, 0]), color=MUTED, linewidth=0.8)


def _draw_agreement(axes: Axes, found: Examination, index: int, edges: np.ndarray) -> None:
    """In each bin, the share of the slots in which the radar agrees with the partner that it agrees with best."""
    best = np.full(len(edges) - 1, np.nan)
    for pair, comparison in found.agreement.comparisons.items():
        if index in pair:
            slots, hits = (
                np.histogram(times, edges)[0] for times in (comparison.times, comparison.times[comparison.hits])
            )
            best = np.fmax(best, 100 * hits / np.where(slots >= MIN_SLOTS, slots, np.nan))
    if np.isfinite(best).any():
        axes.plot((edges[1:] + edges[:-1]) / 2 - edges[0], best, ".-", color=colour(index), markersize=4, linewidth=1)
