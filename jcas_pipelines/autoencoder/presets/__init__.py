"""The shipped experiments, one YAML file each, and experiments from users' files."""

from pathlib import Path
from typing import Any

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import merge, read_yaml, validate

FOLDER = Path(__file__).parent


def preset_names(folder: Path = FOLDER) -> list[str]:
    """The names of the shipped experiments."""
    return sorted(path.stem for path in folder.glob("*.yaml"))


def locate(name_or_path: str | Path, folder: Path = FOLDER, beside: Path = Path()) -> Path:
    """The shipped file of that name in ``folder``, or else the user's file, relative to ``beside``."""
    if str(name_or_path).lower() in preset_names(folder):
        return folder / f"{str(name_or_path).lower()}.yaml"
    path = beside / Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(
            f"{path}: no such file or preset. Give a YAML file or one of {', '.join(preset_names(folder))}."
        )
    return path


def resolve_experiment(
    preset_or_path: str | Path, seed: int | None = None, overrides: dict[str, Any] | None = None
) -> Experiment:
    """A preset or a YAML file, with ``overrides`` and then ``seed`` laid over it.

    A file's key ``base`` names the preset or the file that it changes; the default is ``paper``.
    """
    path = locate(preset_or_path)
    content = merge(_read(path, ()), nested(overrides or {}))
    if seed is not None:
        content["seed"] = seed
    return validate(Experiment, content, preset_or_path)


def nested(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings with their dotted keys, such as ``training.radar_weight``, turned into sections."""
    sections: dict[str, Any] = {}
    for key, value in settings.items():
        section, dot, rest = str(key).partition(".")
        sections = merge(sections, {section: nested({rest: value}) if dot else value})
    return sections


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise InputError(f"{path}: it is its own base. Let the chain of bases end at a preset.")
    content = read_yaml(path)
    if content is None:
        content = {}
    if not isinstance(content, dict):
        raise InputError(f"{path}: not a list of settings. Write one 'key: value' a line, such as 'base: quick'.")
    base = content.pop("base", None)
    inherited = {} if base is None else _read(locate(str(base), beside=path.parent), (*children, path.resolve()))
    return merge(inherited, {"name": path.stem, **nested(content)})
