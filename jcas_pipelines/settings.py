"""Settings that users write: strict models, YAML files and ``KEY=VALUE`` overrides."""

import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from jcas_pipelines.errors import InputError


class Settings(BaseModel):
    """Base of everything that a user writes: immutable, finite, and a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=BaseModel)

MAX_SMALL_FILE_BYTES = 256 * 1024
MAX_YAML_NODES = 100_000
MAX_FAULTS = 5


class _Loader(yaml.SafeLoader):
    """Safe YAML in which a key may not be repeated, and numbers are read as people mean them."""

    def construct_document(self, node: yaml.Node) -> Any:
        pending = [node]
        for _ in range(MAX_YAML_NODES):  # aliases are followed, so they can neither multiply nor loop
            if not pending:
                return super().construct_document(node)
            current = pending.pop()
            if isinstance(current, yaml.SequenceNode):
                pending += current.value
            elif isinstance(current, yaml.MappingNode):
                _refuse_repeats([key for key, _ in current.value])
                pending += [part for pair in current.value for part in pair]
        raise yaml.YAMLError(f"it expands to more than {MAX_YAML_NODES:,} values")

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads 045 as 37 and 1:30 as 90. They stay text, which a numeric field reads or refuses."""
        return node.value if re.match(r"[-+]?0\d|.*:", node.value) else self.construct_yaml_int(node)

    def construct_truth(self, node: yaml.ScalarNode) -> bool | str:
        """Likewise yes, no, on and off stay text, which a boolean field reads and a numeric field refuses."""
        return self.construct_yaml_bool(node) if node.value.lower() in ("true", "false") else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_truth)


def _refuse_repeats(keys: list[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)


def read_small(path: Path) -> bytes:
    """The content of a file that a person writes, and that therefore has a small size limit."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SMALL_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_SMALL_FILE_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_SMALL_FILE_BYTES // 1024} KiB. Is this the right file?")
    return content


def read_yaml(path: Path) -> Any:
    """The content of a YAML file."""
    content = read_small(path)
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        remedy = "Correct it or the line above"
        if "'\\t'" in str(error.problem):
            remedy = "Indent with spaces, not tabs"
        elif "\xa0".encode() in content:
            remedy = "The file has no-break spaces, as text copied from a web page does: retype them"
        raise InputError(f"{path}: {line}not valid YAML: {error.problem}. {remedy}.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}. Correct the file.") from error


def validate(model: type[S], content: Any, source: str | Path) -> S:
    """Build ``model`` from plain data, naming ``source`` and each wrong field on failure."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = [_describe(fault, model, content) for fault in error.errors()]
        more = f"; and {len(faults) - MAX_FAULTS} more" if len(faults) > MAX_FAULTS else ""
        raise InputError(f"{source}: {'; '.join(faults[:MAX_FAULTS])}{more}.") from error


def _describe(fault: Mapping[str, Any], model: type[BaseModel], content: Any) -> str:
    """One fault as ``where: what``. An item of a list goes by its name if it has one: ``radar 'west': yaw_deg``."""
    where, keys = "", list(model.model_fields)
    annotation: Any = model
    for part in fault["loc"]:
        if isinstance(part, int) and isinstance(content, list):
            content = content[part] if part < len(content) else None
            name = content.get("name") if isinstance(content, dict) else None
            listed = where.removesuffix(".")
            where = f"{listed.removesuffix('s')} {name!r}: " if name else f"{listed}, item {part + 1}: "
            continue
        fields = _fields(annotation)
        keys, annotation = list(fields), fields.get(part)
        content = content.get(part) if isinstance(content, dict) else None
        where += f"{part}."
    where = where.removesuffix(".").removesuffix(": ")

    if fault["type"] == "extra_forbidden":
        meant = get_close_matches(str(fault["loc"][-1]).lower(), keys, n=1, cutoff=0.55)
        what = f"unknown key. Did you mean {meant[0]!r}" if meant else f"unknown key. The keys are {', '.join(keys)}"
    elif fault["type"] == "missing":
        what = "missing. Add it"
    elif fault["type"] == "value_error":
        what = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    else:
        expected = {
            "model_type": f"should be lines of 'key: value' with keys from {', '.join(_fields(annotation))}",
            "tuple_type": "should be a list, as in [a, b]",
            "too_long": f"should have at most {fault.get('ctx', {}).get('max_length')} items (decimals take a point)",
            "string_pattern_mismatch": "has a character that is not allowed",
        }.get(fault["type"], fault["msg"].removeprefix("Input "))
        what = f"{expected}, but is {'empty' if fault['input'] is None else reprlib.repr(fault['input'])}"
    return f"{where}: {what}" if where else what


def _fields(annotation: Any) -> dict[Any, Any]:
    """The fields of the models that an annotation mentions."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {name: field.annotation for name, field in annotation.model_fields.items()}
    return {name: inner for argument in get_args(annotation) for name, inner in _fields(argument).items()}


def parse_overrides(pairs: list[str]) -> dict[str, Any]:
    """Turn ``["a.b=1"]`` into ``{"a": {"b": 1}}``; each value is YAML."""
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{pair!r} is not a setting. Write KEY=VALUE.")
        try:
            value = yaml.load(text, _Loader)
        except (yaml.YAMLError, ValueError) as error:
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


def differences(values: dict[str, Any], defaults: Any, prefix: str = "") -> Iterator[str]:
    """Each changed value as ``--set`` would write it."""
    for key, value in values.items():
        default = defaults.get(key) if isinstance(defaults, dict) else None
        if isinstance(value, dict):
            yield from differences(value, default, f"{prefix}{key}.")
        elif value != default:
            yield f"{prefix}{key}={value if isinstance(value, str) else json.dumps(value)}"
