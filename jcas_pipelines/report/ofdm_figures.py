"""Figures of OFDM experiments: a scene's pictures, the classical methods, and sensing against rate."""

import pandas as pd
from matplotlib.figure import Figure

from jcas_pipelines.report import style

ACROSS = {"angle_deg": "Angle (°)", "speed_mps": "Speed, receding (m/s)"}
METRICS = {"p_d": "Detection rate", "gospa_m": "GOSPA (m)", "bmi_bits": "BMI (bits per symbol)"}
FIXED = {"fixed_qpsk": "fixed beam, QPSK", "fixed_qam": "fixed beam, QAM"}
RECEIVERS = {"nomp": "NOMP", "grid_pursuit": "grid pursuit", "fft_cfar": "FFT, CFAR"}
METHODS = {
    "model": "trained model",
    **FIXED,
    **{
        f"{key}_{array}": f"{name}, {array}"
        for key, name in RECEIVERS.items()
        for array in ("true", "calibrated", "assumed")
    },
    "psk": "its beam, PSK",
    "qam": "its beam, QAM",
}


def picture_figure(picture: pd.DataFrame) -> Figure:
    """The range-angle and, with several symbols, the range-Doppler spectrum, under the truth and the detections."""
    spectrum, targets, detections = (picture[picture.kind == kind] for kind in ("spectrum", "target", "detection"))
    planes = [across for across in ACROSS if spectrum[across].notna().any()]
    figure, panels = style.panels(len(planes), height=3.6)
    for axes, across in zip(panels, planes, strict=True):
        plane = spectrum.dropna(subset=across).pivot(index="range_m", columns=across, values="level_db")
        top = max(spectrum.level_db.max(), 1)
        axes.pcolormesh(plane.columns, plane.index, plane, cmap="Blues", vmin=0, vmax=top, rasterized=True)
        axes.plot(targets[across], targets.range_m, "o", color=style.colour(5), fillstyle="none", ms=11, label="target")
        axes.plot(detections[across], detections.range_m, "+", color=style.colour(1), ms=8, mew=1.5, label="detection")
        axes.set(xlabel=ACROSS[across], ylabel="Range (m)", title=f"Blank is the noise, strongest +{top:.0f} dB")
    style.legend(figure)
    return figure


def methods_figure(table: pd.DataFrame) -> Figure:
    """Each ``method``'s detection rate, GOSPA and BMI with 95% intervals. A receiver's name ends in its array."""
    figure, panels = style.panels(len(METRICS), height=3.4)
    for axes, (metric, label) in zip(panels, METRICS.items(), strict=True):
        rows = table[table.metric == metric].set_index("method")
        rows = rows.loc[[method for method in reversed(METHODS) if method in rows.index]]
        colours = [style.INK if method == "model" else style.colour(0) for method in rows.index]
        bars = axes.barh(rows.index.map(METHODS), rows.value, xerr=(rows.high - rows.low) / 2, color=colours)
        axes.bar_label(bars, fmt="%.3g", padding=3, fontsize="small")
        axes.set(xlabel=label, xmargin=0.25)
    return figure


def trade_off_figure(validation: pd.DataFrame, baselines: pd.DataFrame) -> Figure:
    """Sensing against rate along a sweep's ``setting_value``, beside the fixed beam at the same power splits."""
    table = pd.concat([validation.assign(method="model"), baselines[baselines.method.isin(FIXED)]])
    table = table.assign(margin=(table.high - table.low) / 2)
    figure, panels = style.panels(2, height=3.4)
    for index, (method, rows) in enumerate(table.groupby("method")):
        means = rows.pivot_table(index="setting_value", columns="metric", values=["value", "margin"])
        means = means.sort_values(("value", "bmi_bits"))
        colour = style.INK if method == "model" else style.colour(index)
        for axes, metric in zip(panels, ("p_d", "gospa_m"), strict=True):
            x, y, margin = means.value.bmi_bits, means.value[metric], means.margin[metric]
            axes.errorbar(x, y, margin, marker=".", color=colour, elinewidth=0.6, label=METHODS[method])
            axes.set(xlabel=METRICS["bmi_bits"], ylabel=METRICS[metric])
    style.legend(figure)
    return figure
