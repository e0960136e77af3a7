"""The learned receiver beside the classical methods."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from jcas_pipelines.report.ofdm_figures import methods_figure

METHODS = {  # label, colour and line style; dashes mark a method that is told the number of targets
    "model": ("trained model", "black", "-"),
    "maximum_likelihood": ("maximum likelihood", "C0", "-"),
    "mdl_esprit": ("MDL, smoothed ESPRIT", "C2", "-"),
    "power_detector": ("power detector", "C5", "-"),
    "maximum_likelihood_told": ("maximum likelihood, told T", "C0", "--"),
    "esprit": ("the paper's ESPRIT, told T", "C3", "--"),
    "esprit_clipped": ("the same, clipped", "C1", "--"),
    "esprit_best": ("smoothed ESPRIT, told T", "C2", "--"),
    "music": ("MUSIC, told T", "C4", "--"),
    "cramer_rao": ("Cramér-Rao bound", "C7", "-."),
    "cramer_rao_alone": ("the same, other angles known", "C7", ":"),
}
PANELS = {"p_d": "Detection rate", "rmse_rad": "RMSE (rad)", "median_error_rad": "Median error (rad)"}
LINKS = {"model": "trained model", "exact_demapper": "its points,\nexact demapper", "psk": "PSK", "qam": "QAM"}


def baselines_figure(baselines: pd.DataFrame, model_metrics: pd.DataFrame | None = None) -> Figure:
    """Detection, angle errors and BMI of every method, with 95% intervals.

    ``model_metrics`` adds the trained model: its snapshot sweep, its validation table, or both concatenated.
    """
    table = baselines
    if model_metrics is not None:
        table = pd.concat([table, model_metrics.drop_duplicates(["snapshots", "metric"]).assign(method="model")])
    if (table.metric == "gospa_m").any():
        return methods_figure(table)
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    *sensing, link = figure.subplots(2, 2).flat
    for axes, (metric, label) in zip(sensing, PANELS.items(), strict=True):
        _against_snapshots(axes, table[table.metric == metric])
        axes.set(ylabel=label, yscale="linear" if metric == "p_d" else "log")
    rows = table[table.metric == "bmi_bits"]
    link.errorbar(rows.value, rows.method.map(LINKS), xerr=(rows.high - rows.low) / 2, fmt="o", color="black")
    link.set(xlabel="BMI on the same beam (bits per symbol)", ymargin=0.2)
    link.locator_params(axis="x", nbins=4)
    lines = {line.get_label(): line for axes in sensing for line in axes.lines}
    shown = [lines[label] for label, _, _ in METHODS.values() if label in lines]
    figure.legend(handles=shown, loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    return figure


def _against_snapshots(axes: Axes, table: pd.DataFrame) -> None:
    for method, (label, colour, style) in METHODS.items():
        rows = table[table.method == method].sort_values("snapshots")
        if len(rows):
            axes.plot(rows.snapshots, rows.value, color=colour, linestyle=style, marker=".", label=label)
            low = rows.low.clip(lower=rows.value / 10)  # an interval that reaches 0 has no end on a log axis
            axes.fill_between(rows.snapshots, low, rows.high, color=colour, alpha=0.12, linewidth=0)
    snapshots = sorted(table.snapshots.unique())
    axes.set(xscale="log", xlabel="Snapshots")
    axes.set_xticks(snapshots, map(str, snapshots))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.3)
