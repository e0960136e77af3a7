"""The learned receiver beside the classical methods."""

import pandas as pd
from matplotlib.figure import Figure

from jcas_pipelines.report import style
from jcas_pipelines.report.autoencoder_figures import against_snapshots
from jcas_pipelines.report.curve_figures import band
from jcas_pipelines.report.labels import METHODS
from jcas_pipelines.report.ofdm_figures import methods_figure

PANELS = ("p_d", "rmse_rad", "median_error_rad")


def baselines_figure(baselines: pd.DataFrame, model_metrics: pd.DataFrame | None = None) -> Figure:
    """Detection, angle errors and BMI of every method, with 95% intervals.

    ``model_metrics`` adds the trained model: its snapshot sweep, its validation table, or both concatenated.
    """
    table = baselines
    if model_metrics is not None:
        table = pd.concat([table, model_metrics.drop_duplicates(["snapshots", "metric"]).assign(method="model")])
    if (table.metric == "gospa_m").any():
        return methods_figure(table)
    figure, (*sensing, link) = style.panels(4, columns=2, height=3.2)
    for axes, metric in zip(sensing, PANELS, strict=True):
        for method, look in METHODS.items():
            band(axes, table[(table.metric == metric) & (table.method == method)], "snapshots", look, metric != "p_d")
        against_snapshots(axes, table, metric)
    rows = table[table.metric == "bmi_bits"]
    names = [METHODS[method].label.replace(", ", ",\n") if method in METHODS else method for method in rows.method]
    link.errorbar(rows.value, names, xerr=(rows.high - rows.low) / 2, fmt="o", color=style.INK)
    link.set(xlabel="BMI on the same beam (bits)", ymargin=0.2, gid="bmi_bits")
    link.locator_params(axis="x", nbins=4)
    style.legend(figure)
    return figure
