"""Which experiment a partition stands for."""

import uuid
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.presets import preset_names, resolve_experiment
from jcas_pipelines.autoencoder.sweeps import resolve_sweep, sweep_names
from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home
from jcas_pipelines.settings import merge, validate
from jcas_pipelines.store.layout import Partition, safe_id
from jcas_pipelines.store.provenance import Origin, hash_files
from jcas_pipelines.store.results import Result, latest
from jcas_pipelines.store.sources import Sources
from jcas_pipelines.tables import TABLES
from resources.strict import StrictConfig


class ExperimentConfig(StrictConfig):
    """The launchpad's choice of experiment. With nothing set, it is the one that the partition is named after."""

    preset: str | None = Field(default=None, description="A preset's name or a YAML file")
    seed: int | None = None
    settings: dict[str, Any] = Field(default={}, description="Changes, such as {training: {radar_weight: 0.5}}")

    def experiment(self, experiment_id: str) -> Experiment:
        """The checked settings."""
        if self.preset is not None:
            return resolve_experiment(self.preset, self.seed, self.settings)
        if source := Sources(home(), "experiments").get(experiment_id):
            base = source["settings"]
        elif known := built_in().get(experiment_id):
            base = known.model_dump(mode="json")
        elif self.settings:
            base = {"name": experiment_id}
        else:
            raise InputError(f"{experiment_id} is not a known experiment. Give the dataset a preset in the launchpad.")
        seed = {} if self.seed is None else {"seed": self.seed}
        return validate(Experiment, merge(base, self.settings) | seed, experiment_id)


@cache
def built_in() -> dict[str, Experiment]:
    """The presets and the points of the shipped sweeps, by id."""
    presets = [resolve_experiment(name) for name in preset_names()]
    points = [experiment for name in sweep_names() for experiment in resolve_sweep(name).experiments]
    return {safe_id(experiment.name): experiment for experiment in (*presets, *points)}


def register_experiment(name: str, origin: str | None, experiment: Experiment) -> str:
    """The id of an experiment, under which the UI can train it again. A built-in id keeps its meaning.

    Without an ``origin`` the user has chosen the name, and it replaces whatever else had that name.
    """
    sources = Sources(home(), "experiments")
    origin = origin or (sources.get(name) or {}).get("origin", name)
    if built_in().get(safe_id(name), experiment) != experiment:
        name = safe_id(name, distinguish=origin)
    return sources.register(name, origin, {"settings": experiment.model_dump(mode="json")})


def adopt_model(model: Path) -> str:
    """The id of the experiment that holds a model: a stored one by name, or else a model's folder, copied in."""
    if not model.exists() and latest(home(), Partition.of("experiments", str(model)), "stage_3") is not None:
        return safe_id(str(model))
    from jcas_pipelines.autoencoder.model import MODEL_FILE, load

    experiment = load(model).experiment  # refuses a folder that names code to run
    file, origin = model if model.is_file() else model / MODEL_FILE, str(model.resolve())
    experiment_id = register_experiment(f"model-{model.resolve().name}", origin, experiment)
    result = Result(home(), Partition.of("experiments", experiment_id), run_id=f"import-{uuid.uuid4()}")
    config, stored = {"experiment": experiment.model_dump(mode="json")}, latest(home(), result.partition, "stage_3")
    if stored is None or stored.provenance["input_hash"] != hash_files([file]):
        draft = result.draft(TABLES["stage_3"], Origin(result.run_id, config, experiment.seed, hash_files([file])))
        draft.attach({MODEL_FILE: file.read_bytes()})
        draft.close()
        result.hand_over("stage_3", ["stage_3"])
    return experiment_id
