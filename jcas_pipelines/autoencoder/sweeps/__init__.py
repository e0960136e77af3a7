"""Sweeps: one setting at several values, each with several seeds. The shipped ones are the YAML files here."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, JsonValue

from jcas_pipelines.autoencoder.experiment import Experiment, Seed
from jcas_pipelines.autoencoder.presets import locate, nested, preset_names, resolve_experiment
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import Settings, merge, read_yaml, validate

FOLDER = Path(__file__).parent
MAX_EXPERIMENTS = 1000


class SweepFile(Settings):
    """The content of a sweep's YAML file."""

    base: str = "paper"
    overrides: dict[str, Any] = Field(default_factory=dict)
    setting: str = Field(min_length=1)  # a dotted key, such as training.radar_weight
    values: list[JsonValue] = Field(min_length=1)
    seeds: list[Seed] = Field(default_factory=list)  # the base's seed when empty


class SweepPoint(NamedTuple):
    """One experiment of a sweep, and its value of the swept setting."""

    value: JsonValue
    experiment: Experiment


class Sweep(NamedTuple):
    """A resolved sweep. Each experiment has a name of its own."""

    name: str
    setting: str
    points: list[SweepPoint]

    @property
    def experiments(self) -> list[Experiment]:
        """The experiments to run."""
        return [point.experiment for point in self.points]


def sweep_names() -> list[str]:
    """The names of the shipped sweeps."""
    return preset_names(FOLDER)


def resolve_sweep(name_or_path: str | Path, overrides: dict[str, Any] | None = None) -> Sweep:
    """A shipped sweep or a YAML file, with ``overrides`` laid over each experiment. All are checked before any runs."""
    path = locate(name_or_path, FOLDER)
    file = validate(SweepFile, read_yaml(path), path)
    if len(file.values) * max(len(file.seeds), 1) > MAX_EXPERIMENTS:
        raise InputError(f"{path}: more than {MAX_EXPERIMENTS} experiments. Use fewer values or seeds.")
    if file.setting == "name" or (file.setting == "seed" and file.seeds):
        raise InputError(f"{path}: each experiment's {file.setting} is set by the sweep. Sweep another setting.")
    base, common = locate(file.base, beside=path.parent), merge(nested(file.overrides), nested(overrides or {}))
    points: dict[str, SweepPoint] = {}
    for value in file.values:
        change = nested({file.setting: value})
        text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for seed in file.seeds or (None,):
            name = f"{path.stem}-{text}" + ("" if seed is None else f"-seed{seed}")
            if name in points:
                raise InputError(f"{path}: {name} occurs twice. List each value and each seed once.")
            try:
                points[name] = SweepPoint(value, resolve_experiment(base, seed, merge(common, change) | {"name": name}))
            except InputError as error:
                raise InputError(f"{path}: with {file.setting} = {text}: {error}") from error
    return Sweep(path.stem, file.setting, list(points.values()))
