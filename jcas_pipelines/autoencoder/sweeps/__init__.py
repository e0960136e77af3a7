"""Sweeps: settings at several values, each combination with several seeds. The shipped ones are the YAML files here."""

import itertools
import math
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, JsonValue

from jcas_pipelines.autoencoder.evaluation.plan import level
from jcas_pipelines.autoencoder.experiment import Experiment, Seed
from jcas_pipelines.autoencoder.presets import locate, nested, preset_names, resolve_experiment
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import Settings, merge, read_yaml, validate

FOLDER = Path(__file__).parent
MAX_EXPERIMENTS = 1000
Values = Annotated[list[JsonValue], Field(min_length=1)]


class SweepFile(Settings):
    """The content of a sweep's YAML file."""

    base: str = "paper"
    overrides: dict[str, Any] = Field(default_factory=dict)
    setting: str | None = Field(None, min_length=1)  # a dotted key, such as training.radar_weight
    values: Values | None = None
    settings: dict[str, Values] = Field(default_factory=dict)  # several, each with its values
    seeds: list[Seed] = Field(default_factory=list)  # the base's seed when empty


class SweepPoint(NamedTuple):
    """One experiment of a sweep, and its value of the first swept setting."""

    value: JsonValue
    experiment: Experiment


class Sweep(NamedTuple):
    """A resolved sweep. Each experiment has a name of its own."""

    name: str
    setting: str  # the first, which figures run along
    points: list[SweepPoint]
    series: list[str]  # for each point, its values of the other settings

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
    if (file.setting is None) != (file.values is None) or bool(file.setting) == bool(file.settings):
        raise InputError(f"{path}: give either setting and values, or settings with a list of values for each.")
    grid = file.settings or {str(file.setting): file.values or []}
    if math.prod(map(len, grid.values())) * max(len(file.seeds), 1) > MAX_EXPERIMENTS:
        raise InputError(f"{path}: more than {MAX_EXPERIMENTS} experiments. Use fewer values or seeds.")
    if taken := grid.keys() & ({"name", "seed"} if file.seeds else {"name"}):
        raise InputError(f"{path}: each experiment's {min(taken)} is set by the sweep. Sweep another setting.")
    base, common = locate(file.base, beside=path.parent), merge(nested(file.overrides), nested(overrides or {}))
    points: dict[str, SweepPoint] = {}
    series = []
    for values, seed in itertools.product(itertools.product(*grid.values()), file.seeds or (None,)):
        change = dict(zip(grid, values, strict=True))
        name = "-".join([path.stem, *map(level, values)]) + ("" if seed is None else f"-seed{seed}")
        said = [f"{setting} = {level(value)}" for setting, value in change.items()]
        if name in points:
            raise InputError(f"{path}: {name} occurs twice. List each value and each seed once.")
        try:
            experiment = resolve_experiment(base, seed, merge(common, nested(change)) | {"name": name})
        except InputError as error:
            raise InputError(f"{path}: with {', '.join(said)}: {error}") from error
        points[name] = SweepPoint(values[0], experiment)
        series.append(", ".join(said[1:]))
    return Sweep(path.stem, next(iter(grid)), list(points.values()), series)
