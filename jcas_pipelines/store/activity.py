"""Which runs are alive. A run's process holds a file lock, which the system releases however the process ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from jcas_pipelines.store.layout import open_root


@contextmanager
def at_work(home: Path, run_id: str) -> Iterator[None]:
    """Mark this process as working for a run. The mark stays behind only if the process is killed."""
    folder = open_root(home) / "running"
    folder.mkdir(exist_ok=True)
    mark = folder / f"{run_id}.{os.getpid()}.mark"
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
