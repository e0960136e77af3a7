"""The trade-off between the JCAS link and how well the radars locate people."""

import itertools

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from jcas_pipelines.report import style

MODES = ("cooperation", "federation", "tracked")
METRICS = {"gospa": "GOSPA (m)", "delivered": "Delivered share", "goodput": "Goodput (bits per symbol)"}
AXES = {"comm_snr_db": "Communication SNR (dB)", "symbols": "Symbols an update", "w_r": "Sensing weight w_r"}
WORDS = {"comm_snr_db": "{:g} dB", "symbols": "{:,} symbols", "w_r": "w_r = {:g}"}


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
    figure, panels = style.panels(len(varied) * len(metrics), len(metrics), height=2.6)
    for axes, (name, metric) in zip(panels, itertools.product(varied, metrics), strict=True):
        others = {key: value for key, value in held.items() if key != name}
        if name == "w_r":
            others["comm_snr_db"] = _most_telling_snr(results[results.symbols == held["symbols"]])
        rows = results[(results[list(others)] == pd.Series(others)).all(axis=1)]
        for (mode, bearings), series in rows.groupby(["mode", "bearings"]):
            label, line = (f"{mode} with bearings", "x--") if bearings else (mode, ".-")
            axes.plot(series.groupby(name)[metric].mean(), line, color=style.colour(MODES.index(mode)), label=label)
        axes.set_title(", ".join(WORDS[key].format(value) for key, value in others.items()), fontsize="medium")
        axes.set(xlabel=AXES[name], ylabel=METRICS[metric])
        axes.update_datalim([(rows[name].min(), 0)])
        if name == "symbols":
            budgets = sorted(rows.symbols.unique())
            axes.set_xscale("log")
            axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
            axes.xaxis.set_minor_locator(NullLocator())
    style.legend(figure)
    return figure


def _most_telling_snr(results: pd.DataFrame) -> float:
    spread = results.groupby(["comm_snr_db", "mode", "bearings"]).gospa.std().groupby("comm_snr_db").sum()
    return float(spread.idxmax())
