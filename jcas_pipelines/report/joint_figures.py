"""The trade-off between the JCAS link and how well the radars locate people."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from jcas_pipelines.joint.results import describe_best

COLOURS = {"cooperation": "C0", "federation": "C1", "tracked": "C2"}
METRICS = {
    "delivered": "Delivered share",
    "goodput": "Goodput (bits per symbol)",
    "gospa": "GOSPA (m)",
    "unresolved": "Unresolved share",
}
AXES = {"comm_snr_db": "Communication SNR (dB)", "symbols": "Symbols an update", "w_r": "Sensing weight w_r"}


def joint_figure(results: pd.DataFrame) -> Figure:
    """Each metric against the SNR, the budget and, given the sweeps of several models on one capture, w_r.

    Along one axis the other two are held: the SNR at its highest, the budget at that of the SNR sweep, and w_r at
    its highest. Against w_r the SNR is the one at which the models' GOSPA differs most.
    """
    held = {
        "comm_snr_db": results.comm_snr_db.max(),
        "symbols": results.groupby("symbols").comm_snr_db.nunique().idxmax(),
        "w_r": results.w_r.max(),
    }
    varied = [name for name in AXES if results[name].nunique() > 1] or ["comm_snr_db"]
    metrics = [name for name in METRICS if results[name].notna().any()] or ["delivered"]
    figure = Figure(figsize=(max(4 * len(varied), 9), 2.1 * len(metrics) + 1), layout="constrained")
    grid = figure.subplots(len(metrics), len(varied), sharex="col", sharey="row", squeeze=False)
    for column, name in zip(grid.T, varied, strict=True):
        others = {key: value for key, value in held.items() if key != name}
        if name == "w_r":
            others["comm_snr_db"] = _most_telling_snr(results[results.symbols == held["symbols"]])
        rows = results[(results[list(others)] == pd.Series(others)).all(axis=1)]
        for (mode, bearings), series in rows.groupby(["mode", "bearings"]):
            means = series.groupby(name)[metrics].mean()
            style = {"color": COLOURS[mode], "linestyle": "--" if bearings else "-", "marker": "x" if bearings else "."}
            for axes, metric in zip(column, metrics, strict=True):
                axes.plot(means[metric], label=f"{mode} with bearings" if bearings else mode, **style)
                axes.grid(alpha=0.3, visible=True)
        words = {"comm_snr_db": "{:g} dB", "symbols": "{:,} symbols", "w_r": "w_r = {:g}"}
        column[0].set_title(", ".join(words[key].format(value) for key, value in others.items()), fontsize="medium")
        column[-1].set_xlabel(AXES[name])
        if name == "symbols":
            budgets = sorted(rows.symbols.unique())
            column[-1].set_xscale("log")
            column[-1].set_xticks(budgets, [f"{budget:,}" for budget in budgets])
            column[-1].xaxis.set_minor_locator(NullLocator())
    for axes, metric in zip(grid[:, 0], metrics, strict=True):
        axes.set_ylabel(METRICS[metric])
        axes.update_datalim([(results[varied[0]].min(), 0)])
    figure.legend(handles=list(grid[0, 0].lines), loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(describe_best(results), fontsize="small")
    return figure


def _most_telling_snr(results: pd.DataFrame) -> float:
    spread = results.groupby(["comm_snr_db", "mode", "bearings"]).gospa.std().groupby("comm_snr_db").sum()
    return float(spread.idxmax())
