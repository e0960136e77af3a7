"""Metrics against a setting, and the ROC. A table with the column ``experiment`` shows several models at once."""

from collections.abc import Collection, Iterator

import pandas as pd
from matplotlib.axes import Axes

from jcas_pipelines.report import style
from jcas_pipelines.report.labels import LOGARITHMIC, METHODS, METRICS, SETTINGS, Look

SHOWN = ("p_d", "p_f", "p_found", "gospa_rad", "gospa_m", "rmse_rad", "bmi_bits", "ber", "bler")
LEFT_TO_THE_TABLES = ("esprit_clipped", "esprit_best", "esprit_best_same_targets", "esprit", "music")


def curves_figure(curves: pd.DataFrame, metrics: Collection[str] = SHOWN) -> style.Panels:
    """A panel for each varied setting and each of ``metrics``, with 95% intervals.

    Of several experiments, the classical methods are those of the first: they use its beam.
    """
    curves = curves[(curves.setting != "") & ~curves.method.isin(LEFT_TO_THE_TABLES)]
    tables = [
        (str(setting), metric, rows[rows.metric == metric])
        for setting, rows in curves.groupby("setting", sort=False)
        for metric in metrics
        if (rows.metric == metric).any()
    ]
    figure, panels = style.panels(len(tables), height=2.8)
    looks = _looks(curves)
    for axes, (setting, metric, rows) in zip(panels, tables, strict=True):
        rows = rows.assign(place=places(axes, rows.level))
        for look, line in _lines(rows, looks):
            band(axes, line, "place", look, metric in LOGARITHMIC)
        label_axes(axes, setting, metric)
    style.legend(figure)
    return figure


def roc_figure(roc: pd.DataFrame) -> style.Panels:
    """The detection rate against the false-alarm rate."""
    figure, (axes,) = style.panels(1, height=3.2)
    for look, line in _lines(roc, _looks(roc)):
        band(axes, line.assign(value=line.p_d, low=line.p_d_low, high=line.p_d_high), "p_f", look, marker="")
    axes.set(xscale="log", xlabel=METRICS["p_f"], ylabel=METRICS["p_d"], gid="roc")
    style.legend(figure)
    return figure


def band(axes: Axes, rows: pd.DataFrame, x: str, look: Look, log: bool = False, marker: str = ".") -> None:
    """``value`` against ``x``, shaded from ``low`` to ``high``. On a ``log`` axis, a value of 0 is left out."""
    rows = (rows[rows.value > 0] if log else rows).sort_values(x)
    if len(rows):
        top = 3 if look.colour == style.INK else 2
        axes.plot(rows[x], rows.value, look.style, color=look.colour, marker=marker, label=look.label, zorder=top)
        low = rows.low.clip(lower=rows.value / 10) if log else rows.low
        axes.fill_between(rows[x], low, rows.high, color=look.colour, alpha=0.15, linewidth=0)
        if log:
            axes.set_yscale("log")


def places(axes: Axes, levels: pd.Series) -> pd.Series:
    """Where a setting's values lie along the axis. Unless all are numbers, they stand in a row under their names."""
    numbers = pd.to_numeric(levels.astype(str), errors="coerce")
    if numbers.notna().all():
        if numbers.max() >= 1000 * numbers.min() > 0:
            axes.set_xscale("log")
        return numbers
    codes, names = pd.factorize(levels.astype(str))
    axes.set_xticks(range(len(names)), names, parse_math=False, rotation=20)
    return pd.Series(codes, levels.index)


def label_axes(axes: Axes, setting: str, metric: str) -> None:
    """Label a panel, and name it for its PDF file."""
    axes.set_xlabel(SETTINGS.get(setting, setting), parse_math=False)
    axes.set(ylabel=METRICS.get(metric, metric), gid=f"{metric}-against-{setting}")


def _looks(table: pd.DataFrame) -> dict[tuple[str, str], Look]:
    """By experiment and method. Beside several models, which take the colours, the other methods are dashed."""
    names = list(table.experiment.unique()) if "experiment" in table else [""]
    others = [method for method in table.method.unique() if method not in METHODS]
    known = METHODS | {
        method: Look(method.replace("_", " "), style.colour(index), ("-", "--")[index // len(style.COLOURS) % 2])
        for index, method in enumerate(others)
    }
    if len(names) < 2:
        return {(name, method): look for method, look in known.items() for name in names}
    models = {(name, "model"): Look(name, style.colour(index)) for index, name in enumerate(names)}
    rivals = [method for method in ("maximum_likelihood", "nomp_true", "cramer_rao_alone", "psk") if method in known]
    styles = dict(zip(rivals, ("--", "-.", ":", "--"), strict=False))
    return models | {(names[0], method): Look(known[method].label, style.MUTED, styles[method]) for method in rivals}


def _lines(table: pd.DataFrame, looks: dict[tuple[str, str], Look]) -> Iterator[tuple[Look, pd.DataFrame]]:
    lines = dict(list(table.assign(experiment=table.get("experiment", "")).groupby(["experiment", "method"])))
    return ((look, lines[key]) for key, look in looks.items() if key in lines)
