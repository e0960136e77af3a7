"""Checking a whole store."""

from collections.abc import Callable
from pathlib import Path

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.store.integrity import read_json
from jcas_pipelines.store.layout import open_root, partitions_pattern
from jcas_pipelines.store.parquet import MANIFEST, Stored
from jcas_pipelines.tables.schema import KEYS


def verify(home: Path, progress: Progress = silent) -> tuple[int, list[Path]]:
    """How many files were checked, and those that are damaged or missing. A table stands for its attached files."""
    root = open_root(home)
    folders = [folder for line in KEYS for folder in sorted(root.glob(f"{partitions_pattern(line)}/result=*"))]
    sound = {path: _passes(read_json, path) for path in root.glob("sources/*/*.json")}
    for done, folder in enumerate(folders):
        progress("verifying", done, len(folders))
        manifest = folder / MANIFEST
        sound[manifest] = _passes(Stored.verify, Stored(manifest))
        listed = Stored(manifest).frame(["table_name"])["table_name"] if sound[manifest] else []
        for path in {*folder.glob("*.parquet"), *(folder / f"{name}.parquet" for name in listed)} - {manifest}:
            sound[path] = _passes(Stored.verify, Stored(path))
    return len(sound), sorted(path for path, passed in sound.items() if not passed)


def _passes(check: Callable[..., object], subject: object) -> bool:
    try:
        check(subject)
    except InputError:
        return False
    return True
