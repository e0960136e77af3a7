"""Which runs are alive, and which partitions they have touched.

A run's process holds a file lock, which the system releases however the process ends.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from jcas_pipelines.store.layout import Partition, open_root


@contextmanager
def at_work(home: Path, run_id: str) -> Iterator[None]:
    """Mark this process as working for a run. The mark stays behind only if the process is killed."""
    folder = open_root(home) / "running"
    folder.mkdir(exist_ok=True)
    mark = folder / f"{run_id}.{uuid.uuid4().hex[:8]}.mark"
    with FileLock(mark.with_suffix(".lock")):
        mark.touch()
        try:
            yield
        finally:
            mark.unlink(missing_ok=True)
    mark.with_suffix(".lock").unlink(missing_ok=True)


def killed_runs(home: Path) -> set[str]:
    """The runs of which a process died at work."""
    return {_run_id(mark) for mark in _marks(home) if not _held(mark) and mark.exists()}


def living_runs(home: Path) -> set[str]:
    """The runs that have a process at work now."""
    return {_run_id(mark) for mark in _marks(home) if _held(mark)}


def forget(home: Path, run_id: str) -> None:
    """Remove a killed run's marks."""
    for mark in _marks(home):
        if _run_id(mark) == run_id and not _held(mark):
            mark.unlink(missing_ok=True)
            mark.with_suffix(".lock").unlink(missing_ok=True)


def mark_changed(home: Path, partition: Partition, run_id: str) -> None:
    """Note that the UI may have to be told about a partition. The mark outlasts a kill."""
    mark = open_root(home) / "changed" / "+".join([run_id, partition.line, *partition.ids])
    mark.parent.mkdir(exist_ok=True)
    mark.touch()


def changed(home: Path) -> dict[Partition, dict[str, Path]]:
    """Those marks, by partition and run. Whoever has told the UI removes them."""
    marks: dict[Partition, dict[str, Path]] = {}
    for mark in (open_root(home) / "changed").glob("*+*"):
        run_id, line, *ids = mark.name.split("+")
        marks.setdefault(Partition(line, tuple(ids)), {})[run_id] = mark
    return marks


def _marks(home: Path) -> list[Path]:
    return list((open_root(home) / "running").glob("*.mark"))


def _run_id(mark: Path) -> str:
    return mark.name.partition(".")[0]


def _held(mark: Path) -> bool:
    try:
        with FileLock(mark.with_suffix(".lock"), blocking=False):
            return False
    except Timeout:
        return True
