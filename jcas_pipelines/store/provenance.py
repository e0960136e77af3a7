"""What a stored table was made from."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import jcas_pipelines


@dataclass(frozen=True)
class Origin:
    """The run, settings, seed and input behind a table."""

    run_id: str
    config: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    input_hash: str | None = None
    source: str | None = None  # the folder, scenario, preset or file, for people to read
    inputs: dict[str, str] = field(default_factory=dict)  # the content hash of each table that was read


def hash_files(paths: Iterable[Path]) -> str:
    """SHA-256 over the names and contents of ``paths``, in the order given."""
    total = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            total.update(path.name.encode(errors="backslashreplace") + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def hash_data(content: Any) -> str:
    """SHA-256 of plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@cache
def code_version() -> str:
    """The release and a hash of the source, which also tells apart edited copies of one release."""
    root = Path(jcas_pipelines.__file__).parent.parent
    sources = sorted(path for name in ("jcas_pipelines", "assets", "resources") for path in (root / name).rglob("*.py"))
    return f"{jcas_pipelines.__version__}+{hash_files(sources)[:12]}"
