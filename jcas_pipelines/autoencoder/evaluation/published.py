"""The evaluation protocol of the authors' program, on which the paper's own claims are judged.

It is kinder than this project's: close targets are pushed apart, and snapshots are matched to the truth before they
are averaged. Its metrics carry a suffix, and stand beside the usual ones.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.narrowband import Narrowband
from jcas_pipelines.autoencoder.channels.sets import fixed_scenes
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.model import Model


class Protocol(NamedTuple):
    """How one part of the paper's results was measured."""

    suffix: str
    least_gap_deg: float


VALIDATION, SWEEP = Protocol("published", 1.0), Protocol("published_sweep", 4.0)


def push_apart(angles: Tensor, present: Tensor, gap: float, end: float) -> Tensor:
    """The (N, T_max) angles in ascending order, each at least ``gap`` above the one before and none beyond ``end``."""
    steps = gap * torch.arange(angles.shape[1])
    lowered = (angles.masked_fill(~present, math.inf).sort(1).values - steps).cummax(1).values
    return (lowered.minimum(end - gap * (present.sum(1, keepdim=True) - 1)) + steps).where(present, 0)


def spaced_echoes(bench: Bench, protocol: Protocol) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """The true counts, true angles and echoes of the validation set, in chunks, with its targets pushed apart."""
    gap, end = math.radians(protocol.least_gap_deg), bench.channel.experiment.radar_sector[1]
    channel = Narrowband(bench.channel.experiment)  # the fast path would keep the steering of the angles as drawn
    for scenes in fixed_scenes(channel, "validation", bench.snapshots, bench.scenes):
        angles = push_apart(scenes.angles, scenes.present, gap, end)
        yield scenes.counts, angles, channel.echo(replace(scenes, angles=angles), bench.signal)


@torch.no_grad()
def published_metrics(model: Model, snapshots: int, protocol: Protocol) -> pd.DataFrame:
    """P_d, P_f and the RMSE. Every snapshot count keeps the threshold of one snapshot."""
    bench, chunks = Bench(model.channel, model.signal, snapshots), []
    for *known, z in spaced_echoes(bench, protocol):
        voted = model.encoding.decide(model.sense_tensor(z).scores, model.threshold(1))
        chunks.append((*known, voted, model.sense_tensor(z.flatten(0, 1)[:, None]).angles.unflatten(0, z.shape[:2])))
    true_counts, truth, counts, each = (torch.cat(parts).numpy() for parts in zip(*chunks, strict=True))
    errors = np.mean([metrics.match(true_counts, truth, counts, each[:, index]) for index in range(snapshots)], 0)
    rows = metrics.detection_metrics(true_counts, counts, truth.shape[1]) | {
        "rmse_rad": metrics.root_mean_square(errors)
    }
    return bench.table({f"{name}_{protocol.suffix}": interval for name, interval in rows.items()})
