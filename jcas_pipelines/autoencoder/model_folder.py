"""The files of a model, their format, and the guard of their folder.

It imports no torch, so that a refusal comes at once.
"""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.errors import InputError
from jcas_pipelines.output_guard import check_folder
from jcas_pipelines.settings import merge, read_yaml

MODEL_FILE = "model.safetensors"
SETTINGS_FILE = "experiment.yaml"
FORMAT = 2


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    """The header of a model file in today's format. Format 1 gave two settings another meaning."""
    experiment = header.get("experiment")
    if header["format"] != 1 or not isinstance(experiment, dict):
        return header
    if experiment.get("receiver") == "unfolded":
        experiment = merge(experiment, {"receiver_options": {"amplitudes": "rayleigh"}})
    if experiment.get("encoding") == "one_hot":
        experiment = experiment | {"encoding": "one_hot_as_printed"}
    return header | {"format": FORMAT, "experiment": experiment}


def check_model_output(out: Path | None, experiment: Experiment, source: Path) -> None:
    """Refuse a folder that holds another recipe's model or settings. ``source`` is the recipe's file, which stays."""
    if out is None:
        return
    check_folder(out)
    model, settings = out / MODEL_FILE, out / SETTINGS_FILE
    if model.exists() and _recipe_in(model) != experiment:
        raise InputError(f"{out} holds another model, which would be overwritten. Choose another --out, or remove it.")
    if settings.exists() and not settings.samefile(source) and _recipe_in(settings) != experiment:
        raise InputError(f"{settings} is yours, and saving the model would replace it. Choose another --out.")


def _recipe_in(path: Path) -> Experiment | None:
    try:
        if path.name == SETTINGS_FILE:
            return Experiment.model_validate(read_yaml(path))
        with safe_open(path, "numpy") as file:
            return Experiment.model_validate(upgraded(json.loads(file.metadata()["jcas"]))["experiment"])
    except (SafetensorError, KeyError, TypeError, ValueError):
        return None
