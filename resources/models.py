"""The models as resources: which autoencoder receiver is trained, and how points become positions."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import Field

from jcas_pipelines.autoencoder.experiment import STAGES, Experiment
from jcas_pipelines.autoencoder.plugins import BUILT_IN, own_names, resolve
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.home import home
from jcas_pipelines.progress import Progress
from jcas_pipelines.settings import merge, validate
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.provenance import code_version, hash_data, hash_files
from resources.strict import StrictResource

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model

CHECKPOINT = "checkpoint.safetensors"


class AutoencoderModel(StrictResource):
    """Builds, trains and loads the networks. Torch is imported only when one of those happens."""

    receiver: str | None = Field(
        default=None, description="paper, unfolded or module:callable; by default the experiment's"
    )

    def choose(self, experiment: Experiment) -> Experiment:
        """The experiment with this resource's receiver."""
        if self.receiver is None:
            return experiment
        return validate(Experiment, experiment.model_dump() | {"receiver": self.receiver}, "autoencoder_model")

    def own_code(self, experiment: Experiment) -> dict[str, str]:
        """For the provenance: hashes of a user's own receiver and channel. Edited code never resumes an old run."""
        hashes = {}
        for role, name in own_names(experiment).items():
            resolve(role, name)
            if file := getattr(sys.modules.get(name.partition(":")[0]), "__file__", None):
                hashes[f"{role}_hash"] = hash_files([Path(file)])
        return hashes

    def train(self, stage: int, previous: Stored, progress: Progress) -> tuple[pd.DataFrame, dict[str, bytes]]:
        """Train one stage from the dataset or the stage before. Returns the history and the files to keep with it."""
        from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
        from jcas_pipelines.autoencoder.training.stages import train_stage

        experiment = experiment_of(previous)
        factory = resolve("receiver", experiment.receiver)
        start = None if stage == STAGES[0] else Checkpoint.from_bytes((previous.folder / CHECKPOINT).read_bytes())
        code = [code_version(), *(previous.config.get(f"{role}_hash") for role in BUILT_IN)]
        resume = home() / "resume" / hash_data(code)[:16]  # other code must not go on from this state
        checkpoint, history = train_stage(experiment, stage, start, resume, progress, factory)
        files = {CHECKPOINT: checkpoint.to_bytes()}
        if stage == STAGES[-1]:
            with TemporaryDirectory() as folder:
                checkpoint.model(factory).save(Path(folder))
                files |= {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        return history, files

    def load(self, trained: Stored) -> "Model":
        """The model that the last stage stored."""
        from jcas_pipelines.autoencoder import load

        trained.verify()
        experiment = experiment_of(trained)
        return load(trained.folder, resolve("receiver", experiment.receiver), resolve("channel", experiment.channel))


class FusionModel(StrictResource):
    """The mixture fitter and the fusion mode."""

    mode: str = Field(default="tracked", description="tracked, federation, cooperation or local")
    fitter: str = Field(default="compiled", description="compiled or scikit-learn")
    overrides: dict[str, Any] = Field(default={}, description="Any other fusion setting")

    @property
    def settings(self) -> FusionSettings:
        """All settings, checked."""
        return validate(
            FusionSettings, merge({"mode": self.mode, "fitter": self.fitter}, self.overrides), "fusion_model"
        )


def experiment_of(stored: Stored) -> Experiment:
    """The experiment that a table belongs to."""
    return validate(Experiment, stored.config["experiment"], stored.path)
