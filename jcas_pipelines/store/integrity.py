"""The hashes by which a stored file is known to be as it was written."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from jcas_pipelines.errors import InputError

_BLOCK_BYTES = 1 << 20


class Hashes(NamedTuple):
    """The two hashes in ``provenance``."""

    content: str  # of a table's rows and attached files; the footer, which names the run and holds this, is left out
    file: str  # of the whole Parquet file


def damaged(path: Path) -> InputError:
    """The one message for a file of the store that is not as it was written."""
    return InputError(f"{path} is damaged. Restore it from a backup, or run jcas verify to see what else can be done.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the many ways in which a damaged or missing file fails to parse into that message."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(path) from error


def read_json(path: Path) -> dict[str, Any]:
    """One of the store's small JSON files."""
    with reading(path):
        return dict(json.loads(path.read_bytes()))


def hashes(table: Path, attached: Sequence[Path], footer: bool = True) -> Hashes:
    """Hash a Parquet file and the files kept with it. A process does so once, unless they change."""
    states = tuple((status.st_ino, status.st_size, status.st_mtime_ns) for status in map(Path.stat, [table, *attached]))
    return _hashes(table, tuple(sorted(attached)), footer, states)


@lru_cache(maxsize=256)
def _hashes(table: Path, attached: tuple[Path, ...], footer: bool, states: object) -> Hashes:
    content, rolling = hashlib.sha256(), hashlib.sha256()
    for path in attached:
        content.update(path.name.encode() + path.read_bytes())
    with table.open("rb") as file:
        pages = file.seek(0, 2)
        if footer:  # a Parquet file ends with its footer, the footer's length in four bytes, and "PAR1"
            pages = file.seek(-8, 2) - int.from_bytes(file.read(4), "little")
        file.seek(0)
        for start in range(0, pages, _BLOCK_BYTES):
            rolling.update(file.read(min(_BLOCK_BYTES, pages - start)))
        content.update(rolling.digest())
        rolling.update(file.read())
    return Hashes(content.hexdigest(), rolling.hexdigest())
