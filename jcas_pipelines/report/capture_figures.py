"""Figures of a capture as it was read."""

import pandas as pd
from matplotlib.figure import Figure


def points_per_frame(points: pd.DataFrame | None) -> Figure:
    """Each radar's number of detections over time, which shows gaps and a radar that has gone quiet."""
    figure = Figure(figsize=(6, 2.8))
    axes = figure.add_axes((0.11, 0.18, 0.86, 0.78), xlabel="seconds from the first frame", ylabel="points in a frame")
    if points is not None:
        start = points["time"].min()
        radars = points.groupby("radar", observed=True)
        counts = [rows.groupby("time")["x"].count() for _, rows in radars]
        lines = [axes.plot(count.index - start, count, linewidth=0.8)[0] for count in counts]
        legend = axes.legend(lines[:8], list(radars.groups)[:8], loc="upper right", ncols=4, fontsize="small")
        for text in legend.get_texts():
            text.set_parse_math(False)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.2)
    return figure
