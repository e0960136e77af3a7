"""The figures of each epoch, gathered from the training batches at no extra cost."""

import math
from collections import Counter

import numpy as np
import pandas as pd
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Channel, Scenes, Signal
from jcas_pipelines.autoencoder.evaluation.metrics import ratio
from jcas_pipelines.autoencoder.receivers.encodings import encoding_of
from jcas_pipelines.autoencoder.training.losses import angle_loss, distances
from jcas_pipelines.tables import TABLES

COLUMNS = TABLES["stage_1"].names


class EpochRecord:
    """Sums over one epoch. Sensing is measured on the last block, where scenes have up to T_max targets.

    Each batch is judged with the threshold of the batch before it, which has not seen it.
    """

    def __init__(self, channel: Channel) -> None:
        self.channel, self.encoding = channel, encoding_of(channel.experiment)
        self.sums: Counter[str] = Counter()
        self.alarms: list[tuple[int, int]] = []  # each batch's false alarms and empty slots
        self.threshold: Tensor | None = None

    def add(self, **values: float) -> None:
        """Add to the named sums."""
        self.sums.update(values)

    def add_detections(self, scores: Tensor, scenes: Scenes, threshold: Tensor) -> None:
        """Count one batch's detections and false alarms."""
        if self.threshold is not None:
            counts = self.encoding.decide(scores, self.threshold)
            hits, targets = int(counts.minimum(scenes.counts).sum()), int(scenes.counts.sum())
            self.add(hits=hits, targets=targets)
            self.alarms.append((int(counts.sum()) - hits, scenes.present.numel() - targets))
        self.threshold = threshold

    def add_angles(self, angles: Tensor, scenes: Scenes) -> None:
        """Add one batch's squared errors, over all its targets, detected or not."""
        squared = 2 * scenes.present.numel() * float(angle_loss(angles, scenes, "permute"))
        self.add(squared=squared, pairs=int(scenes.counts.sum()))

    def row(self, step: int, signal: Signal) -> dict[str, float]:
        """The history row of the epoch that ends after ``step`` batches."""
        experiment = self.channel.experiment
        # The batch is the sample here, because its threshold moves all its decisions together.
        alarms, empty = np.reshape(self.alarms, (-1, 2)).T
        p_f, p_f_low, p_f_high = np.clip(ratio(alarms, empty), 0, 1).tolist()
        return {
            "stage": math.ceil(step / experiment.steps_per_stage),
            "epoch": step // experiment.steps_per_epoch,
            "step": step,
            "loss": self._ratio("loss", "steps"),
            "bmi_bits": experiment.bits - self._ratio("comm", "steps"),
            "rmse_rad": math.sqrt(self._ratio("squared", "pairs")),
            "p_d": self._ratio("hits", "targets"),
            "p_f": p_f,
            "p_f_low": p_f_low,
            "p_f_high": p_f_high,
            "least_distance": float(distances(signal.constellation).min()),
            "comm_gain_db": self.channel.sector_gain_db(signal.beam, experiment.comm_sector),
            "radar_gain_db": self.channel.sector_gain_db(signal.beam, experiment.radar_sector),
        }

    def _ratio(self, numerator: str, denominator: str) -> float:
        return self.sums[numerator] / self.sums[denominator] if self.sums[denominator] else math.nan


def history_table(rows: list[dict[str, float]]) -> pd.DataFrame:
    """One row per epoch. What a stage does not run is NaN."""
    return pd.DataFrame(rows, columns=COLUMNS).astype({"stage": int, "epoch": int, "step": int})
