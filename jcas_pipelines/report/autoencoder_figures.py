"""Figures of the autoencoder's tables. Where a table has the column ``experiment``, each one gets its own line."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import NullLocator
from scipy.special import stdtrit

LABELS = {
    "loss": "Loss",
    "bmi_bits": "BMI (bits per symbol)",
    "p_d": "Detection rate",
    "p_f": "False-alarm rate",
    "rmse_rad": "RMSE (rad)",
    "gospa_rad": "GOSPA (rad)",
    "comm_gain_db": "Gain to the receiver (dB)",
}
SECTORS = {"radar": ("targets", "C1"), "comm": ("receiver", "C2")}
ESPRIT = {"esprit": ("the paper's ESPRIT", "--"), "esprit_best": ("smoothed, clipped ESPRIT", ":")}
MAX_LABELLED_POINTS = 32


def constellation_figure(constellation: pd.DataFrame) -> Figure:
    """The points with their bit labels, and the circle of power 1."""
    figure, (axes,) = _figure(1, 1, 4.4, 4.4)
    real, imag = constellation["real"], constellation["imag"]
    axes.add_patch(Circle((0, 0), 1, fill=False, color="0.8"))
    axes.plot(real, imag, "o")
    if len(constellation) <= MAX_LABELLED_POINTS:
        for bits, x, y in zip(constellation["bits"], real, imag, strict=True):
            axes.annotate(bits, (x, y), xytext=(0, 7), textcoords="offset points", ha="center", parse_math=False)
    reach = 1.3 * max(real.abs().max(), imag.abs().max(), 1)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel="In phase", ylabel="Quadrature", aspect="equal")
    return figure


def beam_figure(beam: pd.DataFrame) -> Figure:
    """The beam's gain against the angle, with both sectors shaded."""
    figure, (axes,) = _figure(1, 1, 6.4, 3.8)
    axes.plot(beam.angle_deg, beam.gain_db)
    for sector, (label, colour) in SECTORS.items():
        if len(angles := beam.angle_deg[beam.sector == sector]):
            axes.axvspan(angles.min(), angles.max(), color=colour, alpha=0.15, linewidth=0, label=label)
    top = beam.gain_db.max() + 3
    axes.set(xlim=(-90, 90), ylim=(top - 40, top), xticks=range(-90, 91, 30), xlabel="Angle (°)", ylabel="Gain (dB)")
    _legend(figure)
    return figure


def training_figure(history: pd.DataFrame) -> Figure:
    """Each epoch's figures. A network has none in a stage that does not train it; the RMSE is over all targets."""
    figure, panels = _figure(2, 3, 10, 5.6)
    for axes, column in zip(panels, ("loss", "bmi_bits", "comm_gain_db", "rmse_rad", "p_d", "p_f"), strict=True):
        for label, colour, rows in _experiments(history.sort_values("epoch")):
            axes.plot(rows.epoch, rows[column], ".-", markersize=3, color=colour, label=label)
        _mark_stages(axes, history)
        axes.set(ylabel=LABELS[column], yscale="log" if column == "loss" else "linear")
        if history[column].isna().all():
            axes.set_yticks([])
            axes.text(0.5, 0.5, "not trained in this stage", transform=axes.transAxes, ha="center", color="0.4")
    _legend(figure)
    return figure


def false_alarm_figure(history: pd.DataFrame, target: float = 0.01) -> Figure:
    """The paper's Fig. 3: the false-alarm rate of each epoch, on batches that its threshold has not seen."""
    figure, (axes,) = _figure(1, 1, 6.8, 4.2)
    axes.axhspan(0.9 * target, 1.1 * target, color="0.85", label="target ± 10%")
    for label, colour, rows in _experiments(history.dropna(subset="p_f").sort_values("epoch")):
        axes.plot(rows.epoch, rows.p_f, color=colour, label=label)
        if "p_f_low" in rows:
            axes.fill_between(rows.epoch, rows.p_f_low, rows.p_f_high, color=colour, alpha=0.2, linewidth=0)
    _mark_stages(axes, history.dropna(subset="p_f"))
    axes.set_yscale("symlog", linthresh=target / 100, linscale=0.3, subs=range(2, 10))  # a rate of 0 stays on the page
    limits = np.fmin(history.p_f.min(), target / 2) / 1.3, np.fmax(history.p_f.max(), 2 * target) * 1.3
    axes.set(ylabel=LABELS["p_f"], ylim=limits)
    _legend(figure)
    return figure


def snapshot_figure(sweep: pd.DataFrame, baselines: pd.DataFrame | None = None) -> Figure:
    """The paper's Figs. 2 and 4: RMSE and detection against snapshots with 95% intervals, beside ESPRIT.

    ``baselines`` are those of one experiment. Dashed rates keep the threshold of one snapshot, as the paper does.
    """
    figure, panels = _figure(1, 3, 11, 4.2)
    for axes, metric in zip(panels, ("rmse_rad", "p_d", "p_f"), strict=True):
        for label, colour, rows in _experiments(sweep):
            _band(axes, rows[rows.metric == metric], "snapshots", colour, "-", label or "trained model")
            _band(axes, rows[rows.metric == f"{metric}_held"], "snapshots", colour, "--", "")
        axes.set(xscale="log", xlabel="Snapshots", ylabel=LABELS[metric])
        axes.set_xticks(ticks := sorted(sweep.snapshots.unique()), map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
    if baselines is not None and len(baselines):
        for method, (label, style) in ESPRIT.items():
            rows = baselines[(baselines.method == method) & (baselines.metric == "rmse_rad")]
            _band(panels[0], rows, "snapshots", "black", style, label)
    if panels[0].dataLim.ymax > 0:  # a model that detects nothing has no RMSE
        panels[0].set_yscale("log")
    for axes in panels[1:]:
        axes.set_title("dashed: the threshold of one snapshot", fontsize="small")
    _legend(figure)
    return figure


def sweep_figure(validation: pd.DataFrame, setting: str) -> Figure:
    """Metrics against the column ``setting_value``, and the trade-off between BMI and detection.

    Dots are single runs. The band is the 95% interval of their mean: from their spread, and never less than a run's.
    """
    numbers = pd.to_numeric(validation.setting_value, errors="coerce")
    codes, names = pd.factorize(validation.setting_value.astype(str))
    numeric = numbers.notna().all() and numbers.dtype != bool
    table = validation.assign(place=numbers if numeric else codes, margin=(validation.high - validation.low) / 2)
    means = table.groupby(["metric", "place"]).agg(
        value=("value", "mean"), spread=("value", "sem"), margin=("margin", "mean"), runs=("value", "count")
    )
    margin = np.fmax(stdtrit(means.runs - 1, 0.975) * means.spread, means.margin)
    means = means.assign(low=means.value - margin, high=means.value + margin).reset_index()
    figure, (*panels, trade_off) = _figure(2, 3, 10, 6)
    for axes, metric in zip(panels, ("bmi_bits", "p_d", "rmse_rad", "gospa_rad", "comm_gain_db"), strict=True):
        runs = table[table.metric == metric]
        axes.plot(runs.place, runs.value, ".", color="0.6")
        _band(axes, means[means.metric == metric], "place", "C0", "-", "")
        axes.set_xlabel(setting, parse_math=False)
        axes.set_ylabel(LABELS[metric])
        if not numeric:
            axes.set_xticks(range(len(names)), names, parse_math=False, rotation=20)
    curve = means.pivot_table(index="place", columns="metric", values="value")
    trade_off.plot(curve.bmi_bits, curve.p_d, "o-")
    for place, row in curve.iterrows():
        label, point = f"{place:g}" if numeric else names[place], (row.bmi_bits, row.p_d)
        trade_off.annotate(label, point, xytext=(4, 4), textcoords="offset points", fontsize=8, parse_math=False)
    trade_off.set(xlabel=LABELS["bmi_bits"], ylabel=LABELS["p_d"], xmargin=0.15, ymargin=0.15)
    return figure


def _figure(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.grid(alpha=0.3)
    return figure, panels


def _experiments(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """A label, a colour and the rows of each experiment."""
    if "experiment" not in table:
        yield "", "C0", table
        return
    for index, (name, rows) in enumerate(table.groupby("experiment", observed=True)):
        yield str(name), f"C{index}", rows


def _band(axes: Axes, rows: pd.DataFrame, x: str, colour: str, style: str, label: str) -> None:
    if len(rows := rows.sort_values(x)):
        axes.plot(rows[x], rows.value, color=colour, linestyle=style, marker=".", label=label)
        low = rows.low.where(rows.low != 0, rows.value / 10)  # 0 has no place on a log axis
        axes.fill_between(rows[x], low, rows.high, color=colour, alpha=0.2, linewidth=0)


def _mark_stages(axes: Axes, history: pd.DataFrame) -> None:
    for first in history.groupby("stage").epoch.min().iloc[1:]:
        axes.axvline(first - 0.5, color="0.5", linewidth=0.8)
    if len(history):
        axes.set(xlabel="Epoch", xlim=(history.epoch.min() - 1, history.epoch.max() + 1))
    axes.locator_params(axis="x", integer=True)


def _legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if labels:
        columns = int(figure.get_figwidth() // 2.6)
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
