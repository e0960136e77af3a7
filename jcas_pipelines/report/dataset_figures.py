"""Figures of an experiment's setting, and of how well a model detects in it."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jcas_pipelines.autoencoder.experiment import Experiment


def dataset_figure(experiment: Experiment) -> Figure:
    """The sectors from which targets and the communication receiver are drawn."""
    figure = Figure(figsize=(5, 3.2))
    axes = figure.add_axes((0.05, -0.22, 0.9, 1.35), polar=True, theta_offset=np.pi / 2, theta_direction=-1)
    axes.set(thetamin=-90, thetamax=90, yticks=[], ylim=(0, 1))
    sectors = {
        f"0 to {experiment.max_targets} targets, {_decibels(experiment.radar_snr_limits)}": experiment.radar_sector,
        f"receiver, {_decibels(experiment.comm_snr_limits)}": experiment.comm_sector,
    }
    for label, (start, end) in sectors.items():
        axes.bar(start, 1, width=end - start, align="edge", alpha=0.6, label=label)
    figure.legend(loc="lower center", ncols=2, frameon=False)
    return figure


def _decibels(limits: tuple[float, float]) -> str:
    return " to ".join(f"{level:g}" for level in dict.fromkeys(limits)) + " dB"


def detection_figure(metrics: pd.DataFrame) -> Figure:
    """The detection rate, overall and for each slot, and the false-alarm rate, with their intervals."""
    rates = metrics[metrics["metric"].str.startswith("p_")]
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1.15), xlabel="probability")
    errors = np.abs([rates["value"] - rates["low"], rates["high"] - rates["value"]])
    axes.bar_label(axes.barh(rates["metric"], rates["value"], xerr=errors), fmt="%.3f", padding=3)
    axes.invert_yaxis()
    return figure
