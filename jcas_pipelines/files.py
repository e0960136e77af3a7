"""Writing a file so that readers see all of it or none of it."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path, keep_suffix: bool = False) -> Iterator[Path]:
    """Yield a hidden temporary name beside ``path``; on success flush it to disk and rename it to ``path``."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp{path.suffix if keep_suffix else ''}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def copy_files(paths: Iterable[Path], folder: Path) -> None:
    """Copy files into ``folder``, each one whole."""
    for path in paths:
        with atomic(folder / path.name) as temporary:
            shutil.copyfile(path, temporary)
