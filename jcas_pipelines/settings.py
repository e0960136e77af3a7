"""Settings that users write: strict models, YAML files and ``KEY=VALUE`` overrides."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from jcas_pipelines.errors import InputError


class Settings(BaseModel):
    """Base of everything that a user writes: immutable, finite, and a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=BaseModel)


def read_yaml(path: Path) -> Any:
    """The content of a YAML file."""
    try:
        return yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error


def validate(model: type[S], content: Any, source: str | Path) -> S:
    """Build ``model`` from plain data, naming ``source`` and each wrong field on failure."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise InputError(f"{source}: {'; '.join(faults)}") from error


def parse_overrides(pairs: list[str]) -> dict[str, Any]:
    """Turn ``["a.b=1"]`` into ``{"a": {"b": 1}}``; each value is YAML."""
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{pair!r} is not a setting. Write KEY=VALUE.")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise InputError(f"{pair!r}: the value is not valid YAML. Quote it.") from error
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        overrides = merge(overrides, value)
    return overrides


def merge(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """``base`` with ``overrides`` laid over it, section by section."""
    merged = dict(base)
    for key, value in overrides.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if nested else value
    return merged
