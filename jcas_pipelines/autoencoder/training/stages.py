"""Training in three stages, each of which starts from the checkpoint before it and survives a kill."""

import dataclasses
import hashlib
import time
from pathlib import Path

import pandas as pd

from jcas_pipelines import __version__
from jcas_pipelines.autoencoder.channels.channel import ChannelFactory, channel_of
from jcas_pipelines.autoencoder.experiment import STAGES, Experiment
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.plugins import BUILT_IN, resolve
from jcas_pipelines.autoencoder.presets import resolve_experiment
from jcas_pipelines.autoencoder.receivers.receiver import ReceiverFactory
from jcas_pipelines.autoencoder.runtime import workers
from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
from jcas_pipelines.autoencoder.training.history import history_table
from jcas_pipelines.autoencoder.training.step import Trainer
from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent

SAVE_INTERVAL_S = 5.0


def train(
    experiment: Experiment | str | Path,
    progress: Progress = silent,
    factory: ReceiverFactory | None = None,
    channel: ChannelFactory | None = None,
) -> Model:
    """Run all three stages of an experiment, a preset or a YAML file.

    A ``factory`` replaces its receiver, and a ``channel`` class its channel.
    """
    if not isinstance(experiment, Experiment):
        experiment = resolve_experiment(experiment)
    for role, given in (("receiver", factory), ("channel", channel)):
        name = getattr(experiment, role)
        if given and name in BUILT_IN[role] and given is not resolve(role, name):
            # Otherwise load() would take the model for one of the built-in kind.
            experiment = experiment.model_copy(update={role: "own:factory"})
    factory = factory or resolve("receiver", experiment.receiver)
    channel = channel or resolve("channel", experiment.channel)
    checkpoint, _ = train_stage(experiment, STAGES[0], None, None, progress, factory, channel)
    for stage in STAGES[1:]:
        checkpoint, _ = train_stage(experiment, stage, checkpoint, None, progress, factory, channel)
    return checkpoint.model(factory, channel)


def train_stage(
    experiment: Experiment,
    stage: int,
    previous: Checkpoint | None,
    resume_dir: Path | None = None,
    progress: Progress = silent,
    factory: ReceiverFactory | None = None,
    channel: ChannelFactory | None = None,
) -> tuple[Checkpoint, pd.DataFrame]:
    """Train one stage, and return its checkpoint and its history. The last stage also calibrates the thresholds.

    With a ``resume_dir``, the state is saved there between epochs, and the same call after a kill goes on from it
    to the same result, bit for bit.
    """
    first, last = (stage - 1) * experiment.steps_per_stage, stage * experiment.steps_per_stage
    _check_order(experiment, stage, previous)
    factory = factory or resolve("receiver", experiment.receiver)
    channel = channel or resolve("channel", experiment.channel)
    with workers(experiment.training.threads) as pool:
        trainer = Trainer(channel_of(experiment, channel), factory, previous)
        partial = resume_dir and resume_dir / _resume_name(trainer)
        if partial and partial.exists():
            trainer = Trainer(channel_of(experiment, channel), factory, Checkpoint.read(partial))
        saved = time.monotonic()
        while trainer.step < last:
            trainer.advance(pool)
            between_epochs = trainer.step % experiment.steps_per_epoch == 0
            if partial and between_epochs and time.monotonic() - saved >= SAVE_INTERVAL_S:
                trainer.checkpoint().write(partial)
                saved = time.monotonic()
            progress(f"stage {stage}", trainer.step - first, last - first)
        checkpoint = trainer.checkpoint()
        if stage == STAGES[-1]:
            counts, thresholds, model = experiment.evaluation.snapshots, {}, checkpoint.model(factory, channel)
            for snapshots, threshold in zip(counts, pool.map(model.threshold, counts), strict=True):
                thresholds[snapshots] = threshold
                progress("calibration", len(thresholds), len(counts))
            checkpoint = dataclasses.replace(checkpoint, thresholds=thresholds)
    if partial:
        partial.unlink(missing_ok=True)
    return checkpoint, history_table([row for row in checkpoint.history if row["stage"] == stage])


def _check_order(experiment: Experiment, stage: int, previous: Checkpoint | None) -> None:
    if stage not in STAGES:
        raise InputError(f"There is no stage {stage}. The stages are 1, 2 and 3.")
    if previous is not None and previous.experiment != experiment:
        raise InputError(f"{experiment.name}: the previous checkpoint has other settings. Train again from stage 1.")
    if (0 if previous is None else previous.step) != (stage - 1) * experiment.steps_per_stage:
        needed = f"the checkpoint of stage {stage - 1}" if stage > 1 else "no checkpoint"
        raise InputError(f"{experiment.name}: stage {stage} starts from {needed}. Run the stages in order.")


def _resume_name(trainer: Trainer) -> str:
    """Names the state that the stage starts from, so that other settings or another network never resume from it."""
    start = trainer.checkpoint().to_bytes() + __version__.encode()
    return f"{hashlib.sha256(start).hexdigest()[:24]}.safetensors"
