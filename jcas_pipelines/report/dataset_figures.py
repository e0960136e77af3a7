"""Figures of an experiment's setting, and of how well a model detects in it."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.ofdm.settings import options_of, user_sectors


def dataset_figure(experiment: Experiment) -> Figure:
    """The sectors from which targets and the communication receiver are drawn."""
    figure = Figure(figsize=(5, 3.2))
    axes = figure.add_axes((0.05, -0.22, 0.9, 1.35), polar=True, theta_offset=np.pi / 2, theta_direction=-1)
    axes.set(thetamin=-90, thetamax=90, yticks=[], ylim=(0, 1))
    if experiment.channel == "ofdm":
        options = options_of(experiment)
        targets, users = (_between(limits, "m") for limits in (options.range_m, options.user_range_m))
        receivers = {f"user {number}, {users}": sector for number, sector in enumerate(user_sectors(experiment), 1)}
    else:
        targets = _between(experiment.radar_snr_limits, "dB")
        receivers = {f"receiver, {_between(experiment.comm_snr_limits, 'dB')}": experiment.comm_sector}
    sectors = {f"0 to {experiment.max_targets} targets, {targets}": experiment.radar_sector, **receivers}
    for label, (start, end) in sectors.items():
        axes.bar(start, 1, width=end - start, align="edge", alpha=0.6, label=label)
    figure.legend(loc="lower center", ncols=2, frameon=False)
    return figure


def _between(limits: tuple[float, float], unit: str) -> str:
    return " to ".join(f"{level:g}" for level in dict.fromkeys(limits)) + f" {unit}"


def detection_figure(metrics: pd.DataFrame) -> Figure:
    """The detection rate, overall and for each slot, and the false-alarm rate, with their intervals."""
    rates = metrics[metrics["metric"].str.startswith("p_")]
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1.15), xlabel="probability")
    errors = np.abs([rates["value"] - rates["low"], rates["high"] - rates["value"]])
    axes.bar_label(axes.barh(rates["metric"], rates["value"], xerr=errors), fmt="%.3f", padding=3)
    axes.invert_yaxis()
    return figure
