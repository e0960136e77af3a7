"""A summary of an experiment's data. The data itself is drawn again from the seed whenever it is needed."""

import hashlib

import pandas as pd
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Scenes, channel_of
from jcas_pipelines.autoencoder.channels.sets import TrainingBatches, fixed_scenes, set_size
from jcas_pipelines.autoencoder.experiment import STAGES, Experiment
from jcas_pipelines.autoencoder.runtime import fixed_threads


def describe_dataset(experiment: Experiment) -> pd.DataFrame:
    """One row per ``part`` and snapshot count: its ``scenes``, their expected ``mean_targets``, and a ``digest``.

    The digest covers the part's size and its first batch as drawn, so it changes with the seed, the channel and the
    code that draws.
    """
    training, slots = experiment.training, experiment.max_targets
    rows = []
    with fixed_threads(1):
        channel = channel_of(experiment)
        draws, steps = TrainingBatches(channel), len(STAGES) * experiment.steps_per_stage
        mean_targets = (slots + 1) / 4 if training.curriculum else slots / 2
        for snapshots in sorted(set(training.snapshots)):
            turns = [turn for turn, count in enumerate(training.snapshots) if count == snapshots]
            size = training.batch_size * sum(len(range(turn, steps, len(training.snapshots))) for turn in turns)
            rows.append(("training", snapshots, size, mean_targets, _digest(draws.scenes(turns[0]), size)))
        for part in ("calibration", "validation"):
            for snapshots in experiment.evaluation.snapshots:
                size, first = set_size(experiment, snapshots), next(fixed_scenes(channel, part, snapshots))
                rows.append((part, snapshots, size, slots / 2, _digest(first, size)))
    return pd.DataFrame(rows, columns=["part", "snapshots", "scenes", "mean_targets", "digest"])


def _digest(scenes: Scenes, size: int) -> str:
    digest = hashlib.sha256(str(size).encode())
    for drawn in vars(scenes).values():
        if isinstance(drawn, Tensor):
            digest.update(drawn.numpy(force=True).tobytes())
    return digest.hexdigest()[:16]
