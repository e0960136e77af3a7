"""Calibrating and scoring any receiver, learned or classical, on an experiment's fixed sets."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.draws import Part, fixed_links, fixed_scenes
from jcas_pipelines.autoencoder.channels.narrowband import echo, transmit
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.encodings import Counting, Encoding
from jcas_pipelines.autoencoder.receivers.receiver import Sensed
from jcas_pipelines.autoencoder.training.losses import bit_losses

COLUMNS = ["snapshots", "metric", "value", "low", "high"]

Sense = Callable[[Tensor], Sensed]


class Trial(NamedTuple):
    """A receiver's outputs on a whole fixed set, beside the truth."""

    snapshots: int
    counts: Tensor
    angles: Tensor
    sensed: Sensed

    def score(self, counts: Tensor, cutoff: float) -> pd.DataFrame:
        """The metrics table, had the receiver decided on ``counts``."""
        arrays = (self.counts, self.angles, counts, self.sensed.given(counts))
        true_counts, true_angles, decided, angles = (array.numpy() for array in arrays)
        table = metrics.sensing_metrics(true_counts, true_angles, decided, angles, cutoff)
        return table.assign(snapshots=self.snapshots)[COLUMNS]


@torch.no_grad()
def run_trial(
    experiment: Experiment, constellation: Tensor, beam: Tensor, sense: Sense, part: Part, snapshots: int
) -> Trial:
    """Run ``sense`` on the echoes of the calibration or validation set."""
    chunks = [
        (scenes.counts, scenes.angles, *sense(echo(scenes, constellation, beam)))
        for scenes in fixed_scenes(experiment, part, snapshots)
    ]
    counts, angles, scores, estimates = map(torch.cat, zip(*chunks, strict=True))
    return Trial(snapshots, counts, angles, Sensed(scores, estimates))


def calibrate(
    experiment: Experiment, constellation: Tensor, beam: Tensor, sense: Sense, snapshots: int, encoding: Encoding
) -> float:
    """The threshold that gives the experiment's false-alarm rate on the calibration set."""
    trial = run_trial(experiment, constellation, beam, sense, "calibration", snapshots)
    return float(encoding.threshold(trial.sensed.scores, trial.counts))


def score_sensing(
    experiment: Experiment,
    constellation: Tensor,
    beam: Tensor,
    sense: Sense,
    snapshots: int,
    threshold: float | None = None,
) -> pd.DataFrame:
    """The metrics table of a receiver with counting scores. Without a ``threshold`` it is calibrated first."""
    encoding = Counting(experiment.false_alarm_rate)
    if threshold is None:
        threshold = calibrate(experiment, constellation, beam, sense, snapshots, encoding)
    trial = run_trial(experiment, constellation, beam, sense, "validation", snapshots)
    return trial.score(encoding.decide(trial.sensed.scores, threshold), experiment.evaluation.gospa_cutoff_rad)


@torch.no_grad()
def score_link(
    experiment: Experiment, constellation: Tensor, beam: Tensor, demap: Callable[[Tensor, Tensor], Tensor]
) -> pd.DataFrame:
    """A metrics table with the bit-wise mutual information of ``demap(z, kappa)``."""
    losses = [
        bit_losses(demap(*transmit(links, constellation, beam)), links.messages) for links in fixed_links(experiment)
    ]
    bmi = metrics.mean(experiment.bits - torch.cat(losses).double().numpy())
    return metrics.metrics_table([("bmi_bits", bmi)]).assign(snapshots=1)[COLUMNS]
