"""Calibrating and scoring any receiver, learned or classical, on a channel's fixed sets."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Channel, Signal
from jcas_pipelines.autoencoder.channels.sets import Part, fixed_links, fixed_scenes
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.receivers.encodings import Counting, Encoding
from jcas_pipelines.autoencoder.receivers.receiver import Sense, Sensed
from jcas_pipelines.autoencoder.training.losses import bit_table
from jcas_pipelines.tables import TABLES

COLUMNS = TABLES["validation_metrics"].names

Demap = Callable[[Tensor, Tensor, Signal], Tensor]


class Trial(NamedTuple):
    """A receiver's outputs on a whole fixed set, beside the truth."""

    counts: Tensor
    angles: Tensor
    sensed: Sensed


@dataclass(frozen=True)
class Bench:
    """A signal on a channel's calibration and validation sets, by default of the experiment's size."""

    channel: Channel
    signal: Signal
    snapshots: int = 1
    scenes: int | None = None

    @property
    def counting(self) -> Counting:
        """The encoding of the classical receivers."""
        return Counting(self.channel.experiment.false_alarm_rate)

    @torch.no_grad()
    def run(self, sense: Sense, part: Part = "validation") -> Trial:
        """Run ``sense`` on the echoes of one set."""
        chunks = [
            (scenes.counts, scenes.angles, *sense(self.channel.echo(scenes, self.signal)))
            for scenes in fixed_scenes(self.channel, part, self.snapshots, self.scenes)
        ]
        counts, angles, scores, estimates = map(torch.cat, zip(*chunks, strict=True))
        return Trial(counts, angles, Sensed(scores, estimates))

    def calibrate(self, sense: Sense, encoding: Encoding | None = None) -> float:
        """The threshold that gives the experiment's false-alarm rate on the calibration set."""
        trial = self.run(sense, "calibration")
        return float((encoding or self.counting).threshold(trial.sensed.scores, trial.counts))

    def score(self, trial: Trial, counts: Tensor) -> pd.DataFrame:
        """The metrics table, had the receiver decided on ``counts``."""
        arrays = (trial.counts, trial.angles, counts, trial.sensed.given(counts))
        table = self.channel.sensing_metrics(*(array.numpy() for array in arrays))
        return table.assign(snapshots=self.snapshots)[COLUMNS]

    def told(self, trial: Trial) -> pd.DataFrame:
        """The angle errors of a receiver that is told the true count."""
        table = self.score(trial, trial.counts)
        return table[table.metric.isin(["rmse_rad", "median_error_rad"])]

    def table(self, rows: dict[str, metrics.Interval]) -> pd.DataFrame:
        """A metrics table of figures that were worked out elsewhere."""
        return metrics.metrics_table(rows.items()).assign(snapshots=self.snapshots)[COLUMNS]

    def sensing(self, sense: Sense, threshold: float | None = None) -> pd.DataFrame:
        """The metrics table of a receiver with counting scores. Without a ``threshold`` it is calibrated first."""
        trial = self.run(sense)
        threshold = self.calibrate(sense) if threshold is None else threshold
        return self.score(trial, self.counting.decide(trial.sensed.scores, threshold))

    @torch.no_grad()
    def link(self, demap: Demap) -> pd.DataFrame:
        """The BMI, and the error rates of bits and of uncoded blocks, of ``demap(z, kappa, signal)``."""
        experiment, chunks = self.channel.experiment, []
        labels = bit_table(experiment.messages).bool()
        for links in fixed_links(self.channel, self.scenes):
            llr = demap(*self.channel.transmit(links, self.signal), self.signal)
            errors = ((llr > 0) != labels[links.messages]).sum(1)
            chunks.append((self.channel.bit_losses(llr, links, self.signal), errors))
        losses, wrong = (torch.cat(parts).double().numpy() for parts in zip(*chunks, strict=True))
        # Symbols that share a fade are not independent, so each interval takes them as one sample.
        held, block = experiment.link.coherence_symbols, min(experiment.evaluation.block_symbols, len(wrong))
        failed = _sums(wrong[: len(wrong) // block * block], block) > 0
        symbols, blocks_held = _sums(np.ones(len(wrong)), held), math.ceil(held / block)
        # A demapper that is too sure of itself can lose more than all its bits, but no rate is below 0.
        bmi, low, high = np.maximum(metrics.ratio(_sums(experiment.bits - losses, held), symbols), 0).tolist()
        return self.table(
            {
                "bmi_bits": (bmi, low, high),
                "ber": metrics.rate(_sums(wrong, held), experiment.bits * symbols),
                "bler": metrics.rate(_sums(failed, blocks_held), _sums(np.ones(len(failed)), blocks_held)),
            }
        )


def _sums(values: np.ndarray, length: int) -> np.ndarray:
    return np.add.reduceat(values.astype(float), np.arange(0, len(values), length))
