"""Which experiment a partition stands for."""

import uuid
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.plugins import own_names, resolve
from jcas_pipelines.autoencoder.presets import locate, nested, preset_names, resolve_experiment
from jcas_pipelines.autoencoder.sweeps import resolve_sweep, sweep_names
from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home
from jcas_pipelines.settings import merge, validate
from jcas_pipelines.store.layout import Partition, safe_id
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.provenance import Origin, hash_data, hash_files
from jcas_pipelines.store.results import Result, latest, made_from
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
        known = experiment_named(experiment_id)
        if known is None and "name" not in self.settings:  # with a name, the settings are a whole recipe
            raise InputError(
                f"{experiment_id} is not a known experiment. Give the dataset a preset in the launchpad, such as quick."
            )
        base, seed = known.model_dump(mode="json") if known else {}, {} if self.seed is None else {"seed": self.seed}
        return validate(Experiment, merge(base, nested(self.settings)) | seed, experiment_id)

    def id_for(self, experiment_id: str, experiment: Experiment) -> str:
        """The id to store ``experiment`` under: the partition's, unless that stands for other settings."""
        known = experiment_named(experiment_id)
        if known is None:
            source = self.preset and _recipe_file(self.preset)
            register_experiment(experiment_id, None, experiment, source)
        if known is None or known == experiment:
            return experiment_id
        changes = nested(self.settings)
        if experiment.receiver != self.experiment(experiment_id).receiver:
            changes["receiver"] = experiment.receiver
        if self.preset is not None:
            return register_recipe(self.preset, experiment, changes)
        name = experiment_id + (f"-seed{self.seed}" if self.seed else "")
        return _register_variant(name, experiment_id, experiment, changes)


def experiment_named(experiment_id: str) -> Experiment | None:
    """The experiment that an id stands for."""
    if known := built_in().get(experiment_id):
        return known
    entry = Sources(home(), "experiments").get(experiment_id)
    return validate(Experiment, entry["settings"], experiment_id) if entry else None


def source_of(experiment_id: str, experiment: Experiment) -> str:
    """The preset or the file that an experiment's recipe came from."""
    return (Sources(home(), "experiments").get(experiment_id) or {}).get("source") or experiment.name


@cache
def built_in() -> dict[str, Experiment]:
    """The presets and the points of the shipped sweeps, by id."""
    presets = [resolve_experiment(name) for name in preset_names()]
    points = [experiment for name in sweep_names() for experiment in resolve_sweep(name).experiments]
    return {safe_id(experiment.name): experiment for experiment in (*presets, *points)}


def register_experiment(name: str, origin: str | None, experiment: Experiment, source: str | None = None) -> str:
    """The id of an experiment, under which the UI can train it again. A built-in id keeps its meaning.

    Without an ``origin`` the user has chosen the name, and it replaces whatever else had that name.
    """
    sources = Sources(home(), "experiments")
    origin = origin or (sources.get(name) or {}).get("origin", name)
    if built_in().get(safe_id(name), experiment) != experiment:
        name = safe_id(name, distinguish=origin)
    settings, known = experiment.model_dump(mode="json"), sources.get(name) or {}
    if known.get("origin") == origin and known.get("settings") == settings:  # as when a sweep's worker trains it
        source = known.get("source")
    return sources.register(name, origin, {"settings": settings, "source": source})


def register_recipe(preset_or_path: str, experiment: Experiment, changes: dict[str, Any]) -> str:
    """The id of a preset or a file with a seed and ``changes``: the same from a command as from the launchpad."""
    name = experiment.name + (f"-seed{experiment.seed}" if experiment.seed else "")
    return _register_variant(name, _recipe_file(preset_or_path), experiment, changes)


def _register_variant(name: str, source: str, experiment: Experiment, changes: dict[str, Any]) -> str:
    origin = hash_data([source, experiment.seed, changes])
    return register_experiment(safe_id(name, distinguish=origin) if changes else name, origin, experiment, source)


def _recipe_file(preset_or_path: str) -> str:
    preset = preset_or_path.lower()
    return preset if preset in preset_names() else str(locate(preset_or_path).resolve())


def stored_model(model: Path) -> Stored | None:
    """The last stage of the experiment of this name, unless there is such a folder or file."""
    return None if model.exists() else latest(home(), Partition.of("experiments", str(model)), "stage_3")


def adopt_model(model: Path, trust: bool = False) -> str:
    """The id of the experiment that holds a model: a stored one by name, or else a model's folder, copied in.

    The store's experiments are trusted, so a folder that names code of its own is refused unless ``trust`` is given.
    """
    if stored_model(model) is not None:
        return safe_id(str(model))
    from jcas_pipelines.autoencoder.model import MODEL_FILE, load
    from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint

    file, origin = model if model.is_file() else model / MODEL_FILE, str(model.resolve())
    experiment = Checkpoint.read(file).experiment
    if not trust and (own := own_names(experiment)):
        raise InputError(
            f"{model}: this model runs {' and '.join(own.values())}, and loading never imports code. "
            "Name the stored experiment that trained it, or give jcas evaluate the option --trust."
        )
    load(file, resolve("receiver", experiment.receiver))  # weights that do not fit are refused before they are stored
    experiment_id = register_experiment(f"model-{model.resolve().name}", origin, experiment, origin)
    result = Result(home(), Partition.of("experiments", experiment_id), run_id=f"import-{uuid.uuid4()}")
    config, content = {"experiment": experiment.model_dump(mode="json")}, hash_files([file])
    if made_from(home(), result.partition, "stage_3", content) is None:
        draft = result.draft(TABLES["stage_3"], Origin(result.run_id, config, experiment.seed, content, origin))
        draft.attach({MODEL_FILE: file.read_bytes()})
        draft.close()
        result.hand_over("stage_3", ["stage_3"])
    return experiment_id
