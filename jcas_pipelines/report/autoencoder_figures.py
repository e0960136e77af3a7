"""Figures of the autoencoder's tables. Where a table has the column ``experiment``, each one gets its own line."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import NullLocator
from scipy.special import stdtrit

from jcas_pipelines.report import style
from jcas_pipelines.report.curve_figures import band, label_axes, places
from jcas_pipelines.report.labels import METHODS, METRICS, Look

SECTORS = {"radar": ("targets", style.colour(1)), "comm": ("receiver", style.colour(2))}
ESPRIT = {"esprit_same_targets": "--", "esprit_best_same_targets": ":"}
MAX_LABELLED_POINTS = 32


def constellation_figure(constellation: pd.DataFrame) -> style.Panels:
    """The points and the circle of power 1. Those of a single experiment show their bit labels."""
    figure, (axes,) = style.panels(1, height=3.7)
    real, imag = constellation["real"], constellation["imag"]
    axes.add_patch(Circle((0, 0), 1, fill=False, color="0.8"))
    for look, rows in (experiments := list(_experiments(constellation))):
        axes.plot(rows["real"], rows["imag"], "o", color=look.colour, label=look.label)
    if len(experiments) == 1 and len(constellation) <= MAX_LABELLED_POINTS:
        for bits, x, y in zip(constellation["bits"], real, imag, strict=True):
            axes.annotate(bits, (x, y), xytext=(0, 7), textcoords="offset points", ha="center", parse_math=False)
    reach = 1.3 * max(real.abs().max(), imag.abs().max(), 1)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel="In phase", ylabel="Quadrature", aspect="equal")
    style.legend(figure)
    return figure


def beam_figure(beam: pd.DataFrame) -> style.Panels:
    """The beam's gain against the angle, with both sectors shaded."""
    figure, (axes,) = style.panels(1)
    for look, rows in _experiments(beam):
        axes.plot(rows.angle_deg, rows.gain_db, color=look.colour, label=look.label)
    for sector, (label, colour) in SECTORS.items():
        if len(angles := beam.angle_deg[beam.sector == sector]):
            axes.axvspan(angles.min(), angles.max(), color=colour, alpha=0.15, linewidth=0, label=label)
    top = beam.gain_db.max() + 3
    axes.set(xlim=(-90, 90), ylim=(top - 40, top), xticks=range(-90, 91, 30), xlabel="Angle (°)", ylabel="Gain (dB)")
    style.legend(figure)
    return figure


def training_figure(history: pd.DataFrame) -> style.Panels:
    """Each epoch's figures. A network has none in a stage that does not train it; the RMSE is over all targets."""
    figure, panels = style.panels(6, height=2.6)
    for axes, column in zip(panels, ("loss", "bmi_bits", "comm_gain_db", "rmse_rad", "p_d", "p_f"), strict=True):
        for look, rows in _experiments(history.sort_values("epoch", kind="stable")):
            axes.plot(rows.epoch, rows[column], ".-", markersize=3, color=look.colour, label=look.label)
        _mark_stages(axes, history)
        positive_loss = column == "loss" and (history.loss > 0).all()
        axes.set(ylabel=METRICS[column], yscale="log" if positive_loss else "linear", gid=column)
        if history[column].isna().all():
            axes.set_yticks([])
            axes.text(0.5, 0.5, "not trained in this stage", transform=axes.transAxes, ha="center", color=style.MUTED)
    style.legend(figure)
    return figure


def false_alarm_figure(history: pd.DataFrame, target: float = 0.01) -> style.Panels:
    """The paper's Fig. 3: the false-alarm rate of each epoch, on batches that its threshold has not seen."""
    figure, (axes,) = style.panels(1, height=3.2)
    axes.axhspan(0.9 * target, 1.1 * target, color="0.85", label="target ± 10%")
    for look, rows in _experiments(history.dropna(subset="p_f").sort_values("epoch", kind="stable")):
        axes.plot(rows.epoch, rows.p_f, color=look.colour, label=look.label)
        if "p_f_low" in rows:
            axes.fill_between(rows.epoch, rows.p_f_low, rows.p_f_high, color=look.colour, alpha=0.2, linewidth=0)
    _mark_stages(axes, history.dropna(subset="p_f"))
    axes.set_yscale("symlog", linthresh=target / 100, linscale=0.3, subs=range(2, 10))  # a rate of 0 stays on the page
    limits = np.fmin(history.p_f.min(), target / 2) / 1.3, np.fmax(history.p_f.max(), 2 * target) * 1.3
    axes.set(ylabel=METRICS["p_f"], ylim=limits)
    style.legend(figure)
    return figure


def snapshot_figure(sweep: pd.DataFrame, baselines: pd.DataFrame | None = None, suffix: str = "") -> style.Panels:
    """The paper's Figs. 2 and 4: RMSE and detection against snapshots with 95% intervals, beside ESPRIT.

    ``baselines`` are those of one experiment. Dashed rates keep the threshold of one snapshot, as the paper does.
    With the ``suffix`` ``_published_sweep``, all is measured by the authors' protocol.
    """
    figure, panels = style.panels(3)
    for axes, metric in zip(panels, ("rmse_rad", "p_d", "p_f"), strict=True):
        for look, rows in _experiments(sweep):
            own, held = (rows[rows.metric == f"{metric}{suffix}{end}"] for end in ("", "_held"))
            band(axes, own, "snapshots", look._replace(label=look.label or "trained model"), metric == "rmse_rad")
            band(axes, held, "snapshots", Look("", look.colour, "--"))
            if len(held):
                axes.set_title("dashed: the threshold of one snapshot", fontsize="small")
        against_snapshots(axes, sweep, metric)
    if baselines is not None and len(baselines):
        for method, dashes in ESPRIT.items():
            rows = baselines[(baselines.method == method) & (baselines.metric == f"rmse_rad{suffix}")]
            band(panels[0], rows, "snapshots", Look(METHODS[method].label, style.INK, dashes), log=True)
    style.legend(figure)
    return figure


def against_snapshots(axes: Axes, table: pd.DataFrame, metric: str) -> None:
    """Give a panel a logarithmic axis with a tick at each of the table's snapshot counts."""
    axes.set_xscale("log")
    axes.set_xticks(ticks := sorted(table.snapshots.unique()), map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    label_axes(axes, "snapshots", metric)


def sweep_figure(validation: pd.DataFrame, setting: str) -> style.Panels:
    """Metrics against the column ``setting_value``, and the trade-off between BMI and detection.

    Each value of a column ``series`` gets its own line. Dots are single runs. The band is the 95% interval of their
    mean: from their spread, and never less than a run's.
    """
    wanted = ("bmi_bits", "p_d", "rmse_rad", "gospa_rad", "gospa_m", "comm_gain_db")
    metrics = [metric for metric in wanted if (validation.metric == metric).any()]
    figure, (*panels, trade_off) = style.panels(len(metrics) + 1, height=2.8)
    table = validation.reset_index(drop=True).assign(margin=lambda rows: (rows.high - rows.low) / 2)
    for axes, metric in zip(panels, metrics, strict=True):
        table["place"] = places(axes, table.setting_value)
        for look, runs in _experiments(table[table.metric == metric], "series"):
            axes.plot(runs.place, runs.value, ".", color=look.colour, alpha=0.4)
            band(axes, _means(runs), "place", look)
        label_axes(axes, setting, metric)
    for look, runs in _experiments(table, "series"):
        curve, names = runs.pivot_table("value", "place", "metric"), runs.groupby("place").setting_value.first()
        trade_off.plot(curve.bmi_bits, curve.p_d, "o-", color=look.colour, label=look.label)
        for name, point in zip(names, zip(curve.bmi_bits, curve.p_d, strict=True), strict=True):
            trade_off.annotate(str(name), point, xytext=(4, 4), textcoords="offset points", size=8, parse_math=False)
    trade_off.set(xlabel=METRICS["bmi_bits"], ylabel=METRICS["p_d"], xmargin=0.15, ymargin=0.15, gid="trade-off")
    style.legend(figure)
    return figure


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    means = runs.groupby("place").agg(
        value=("value", "mean"), spread=("value", "sem"), margin=("margin", "mean"), runs=("value", "count")
    )
    margin = np.fmax(stdtrit(means.runs - 1, 0.975) * means.spread, means.margin)
    return means.assign(low=means.value - margin, high=means.value + margin).reset_index()


def _experiments(table: pd.DataFrame, column: str = "experiment") -> Iterator[tuple[Look, pd.DataFrame]]:
    """The look and the rows of each experiment, in the table's order."""
    if column not in table:
        yield Look("", style.colour(0)), table
        return
    for index, (name, rows) in enumerate(table.groupby(column, observed=True, sort=False)):
        yield Look(str(name), style.colour(index)), rows


def _mark_stages(axes: Axes, history: pd.DataFrame) -> None:
    for first in history.groupby("stage").epoch.min().iloc[1:]:
        axes.axvline(first - 0.5, color=style.MUTED, linewidth=0.8)
    if len(history):
        axes.set(xlabel="Epoch", xlim=(history.epoch.min() - 1, history.epoch.max() + 1))
    axes.locator_params(axis="x", integer=True)
