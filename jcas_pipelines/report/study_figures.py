"""Figures of the fusion studies: Figures 4 to 6 and Table I of Savazzi et al., and the robustness studies."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jcas_pipelines.fusion.paper.mixtures import density
from jcas_pipelines.fusion.studies.experiments import BIN_M
from jcas_pipelines.fusion.tables import mixtures_of
from jcas_pipelines.report import style

MAX_LOCAL = 4  # radars shown alone

_COLOURS = {
    "local": style.MUTED,
    "cooperation": style.colour(0),
    "federation": style.colour(1),
    "tracked": style.colour(2),
}
_STUDY_LABELS = {
    "clock_offset_s": "clock error of the other radars (± s)",
    "loss": "share of packets lost",
    "delay_s": "sidelink delay (s)",
    "topology": "topology",
    "beam_deg": "beam of two radars (degrees)",
    "fov_deg": "field of view of two radars (degrees)",
    "density": "density (1 is 25 points a person)",
}


def posteriors_figure(posteriors: pd.DataFrame, landmarks: pd.DataFrame) -> Figure:
    """Fig. 4: each posterior on the floor, scaled to a peak of 1, around the people at consecutive updates."""
    variants = [*_local(posteriors), "cooperation", "federation"]
    people = landmarks[landmarks["kind"] == "person"]
    updates = sorted({*posteriors["update"], *people["update"]}) or [1]
    figure = Figure(figsize=(1.3 * len(updates) + 0.7, 1.25 * len(variants) + 0.7), layout="constrained")
    panels = figure.subplots(len(variants), len(updates), sharex=True, sharey=True, squeeze=False)
    corners = (people if len(people) else landmarks)[["x", "y"]]
    (left, bottom), (right, top) = corners.min() - 0.8, corners.max() + 0.8
    grid = np.stack(np.meshgrid(np.linspace(left, right, 90), np.linspace(bottom, top, 90)), axis=-1).reshape(-1, 2)
    for row, variant in zip(panels, variants, strict=True):
        for axes, update in zip(row, updates, strict=True):
            values = np.zeros(len(grid))
            for mixture in mixtures_of(posteriors.query("variant == @variant and update == @update")).values():
                values = density(mixture, grid) / density(mixture, mixture.means[:, :2]).max()
            extent = (left, right, bottom, top)
            axes.imshow(values.reshape(90, 90), extent=extent, origin="lower", cmap="Blues", vmin=0, vmax=1)
            true = people[people["update"] == update]
            axes.plot(true["x"], true["y"], "x", color="crimson")
        row[0].set_ylabel(f"{_label(variant)}\ny (m)", fontsize=9, parse_math=False)
    for first, last, update in zip(panels[0], panels[-1], updates, strict=True):
        first.set_title(f"update {update}", fontsize=10)
        last.set_xlabel("x (m)")
    return figure


def divergence_figure(divergence: pd.DataFrame) -> Figure:
    """Fig. 5: how the divergence from the global posterior is distributed over the updates."""
    figure, (axes,) = style.panels()
    axes.set(xscale="log", xlabel="KL divergence from the global posterior (nats)", ylabel="share of updates")
    edges = np.logspace(-3, 3, 37)
    for index, variant in enumerate(["federation", *_local(divergence)]):
        values = divergence["divergence_nats"][divergence["variant"] == variant].fillna(edges[-1])
        shares = np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / max(len(values), 1)
        colour = style.colour(index + 2) if index else _COLOURS[variant]
        axes.stairs(shares, edges, color=colour, ls="--" if index else "-", lw=1.6, label=_label(variant))
    style.legend(figure)
    return figure


def histograms_figure(histograms: pd.DataFrame, accuracy: pd.DataFrame) -> Figure:
    """Fig. 6: estimated positions of two people who are apart or close, with the share of unresolved close pairs."""
    figure, panels = style.panels(len(_COLOURS), columns=2, height=2.2)
    unresolved = accuracy[accuracy["situation"] == "all"].set_index("variant")["unresolved"]
    for axes, variant in zip(panels, _COLOURS, strict=True):
        for situation, colour in (("apart", style.colour(5)), ("close", style.colour(0))):
            bars = histograms.query("variant == @variant and situation == @situation")
            axes.bar(bars["position_m"], bars["share"], BIN_M, color=colour, alpha=0.7, label=f"people {situation}")
            for half in histograms["true_m"][histograms["situation"] == situation].unique():
                axes.vlines([-half, half], 0, 1, colour, ":", lw=1, transform=axes.get_xaxis_transform())
        note = f": {unresolved[variant]:.0%} unresolved when close" if unresolved[variant] >= 0 else ""
        axes.set_title(_label(variant) + note, fontsize=10, loc="left")
        axes.set(xlabel="position along the line (m)", ylabel="share")
        axes.sharex(panels[0])
    style.legend(figure)
    return figure


def accuracy_figure(accuracy: pd.DataFrame) -> Figure:
    """Table I: error and unresolved pairs with their 95% intervals, and each radar's load in three forms."""
    table = accuracy[accuracy["situation"] == "all"].set_index("variant").loc[list(_COLOURS)]
    figure, (*panels, load) = style.panels(4, columns=2, height=1.9)
    rows = np.arange(len(table))
    titles = {"gospa_m": "GOSPA (m)", "mae_m": "MAE per axis (m)", "unresolved": "share of close pairs unresolved"}
    for axes, (metric, title) in zip(panels, titles.items(), strict=True):
        axes.barh(rows, table[metric], color=list(_COLOURS.values()))
        axes.hlines(rows, table[f"{metric}_low"], table[f"{metric}_high"], "black")
        axes.set_xlabel(title)
    forms = {"json_kbps": ("JSON", "s"), "paper_kbps": ("the paper's count", "D"), "binary_kbps": ("binary", "o")}
    for column, (label, marker) in forms.items():
        load.plot(table[column].where(table[column] > 0), rows, marker, color="0.2", mfc="none", label=label)
    load.set_xlabel("sent by each radar (kbit/s)")
    for axes in figure.axes:
        axes.set(yticks=rows, yticklabels=map(_label, table.index), ylim=(3.6, -0.6))
    if (table["binary_kbps"] > 0).any():
        load.set_xscale("log")
    style.legend(figure)
    return figure


def robustness_figure(robustness: pd.DataFrame) -> Figure:
    """GOSPA of each mode in each study, with its 95% interval."""
    studies = robustness.groupby("study", sort=False)
    figure, panels = style.panels(len(studies), height=2.6)
    for axes, (study, table) in zip(panels, studies, strict=True):
        _draw_study(axes, table)
        axes.set(xlabel=_STUDY_LABELS[study], ylabel="GOSPA (m)")
        axes.set_ylim(0, 1.05 * robustness[["gospa_m", "gospa_m_high"]].max(axis=None))
    style.legend(figure)
    return figure


def _draw_study(axes: Axes, table: pd.DataFrame) -> None:
    named = table["value"].isna().all()
    for mode, rows in table.groupby("mode", sort=False):
        levels = rows["level"].str.replace(" ", "\n").tolist() if named else rows["value"]
        axes.plot(levels, rows["gospa_m"], "o" if named else "o-", color=_COLOURS[mode], ms=4, label=_label(mode))
        axes.vlines(levels, rows["gospa_m_low"], rows["gospa_m_high"], _COLOURS[mode], lw=1)


def _local(table: pd.DataFrame) -> list[str]:
    """The radars alone. The first is listed even when it has no rows."""
    return ["local", *(name for name in table["variant"].unique() if name.startswith("local:"))][:MAX_LOCAL]


def _label(variant: str) -> str:
    if variant.startswith("local"):
        return f"{variant.partition(':')[2][:16] or 'first radar'} alone"
    return variant
