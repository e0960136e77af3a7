"""Where the store's files lie, and the names that are safe to use there.

::

    store/format.json
    store/LINE/KEY=ID/result=STAMP/TABLE.parquet         finished; written once, never changed
    store/LINE/KEY=ID/result=STAMP/TABLE/FILE            files that belong to a table, such as a checkpoint
    store/LINE/KEY=ID/result=STAMP/TABLE.outdated        says that the empty TABLE.parquet only hides an older one
    store/unfinished/LINE/KEY=ID/RUN/...                 the same, while a run is at work or after it has died
    store/sources/LINE/ID.json                           what a partition is made from
    store/running/, store/changed/                       marks; see ``activity``
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic
from jcas_pipelines.store.integrity import read_json
from jcas_pipelines.tables.schema import FORMAT_VERSION, KEYS

SEED_ID = "-"
"""The partition that holds each table's bare schema, so that a view always has a file. It sorts before every id."""

_SAFE = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_RESERVED = re.compile(r"null|con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # NULL to DuckDB; devices to Windows


def safe_id(name: str, distinguish: str | None = None) -> str:
    """``name`` if it is safe in a path and a partition key, else its readable part and a hash.

    With ``distinguish`` the hash is of that text and is always added.
    """
    if distinguish is None and _SAFE.fullmatch(name) and not _RESERVED.fullmatch(name.partition(".")[0]):
        return name
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", plain))[:48].rstrip("-") or "id"
    digest = hashlib.sha256((name if distinguish is None else distinguish).encode(errors="backslashreplace"))
    return f"{readable}-{digest.hexdigest()[:8]}"


@dataclass(frozen=True)
class Partition:
    """One capture, experiment, pair of them, or night."""

    line: str
    ids: tuple[str, ...]

    @classmethod
    def of(cls, line: str, *names: str) -> "Partition":
        """The partition with these names, one for each of the line's keys."""
        return cls(line, tuple(map(safe_id, names)))

    @classmethod
    def at(cls, folder: Path) -> "Partition":
        """The partition that a folder holds."""
        levels = list(takewhile(lambda level: "=" in level.name, (folder, *folder.parents)))
        return cls(levels[-1].parent.name, tuple(level.name.partition("=")[2] for level in reversed(levels)))

    @property
    def path(self) -> Path:
        """Its folder, relative to the store or to the store's ``unfinished`` folder."""
        return Path(self.line, *(f"{key}={value}" for key, value in zip(KEYS[self.line], self.ids, strict=True)))


def partitions_pattern(line: str) -> str:
    """The glob, relative to the store, of every partition's folder in ``line``."""
    return "/".join([line, *(f"{key}=*" for key in KEYS[line])])


def partitions(root: Path, lines: Iterable[str] = KEYS) -> list[Partition]:
    """The partitions in the store's folder, or in its ``unfinished`` folder."""
    found = (Partition.at(folder) for line in lines for folder in root.glob(partitions_pattern(line)))
    return [partition for partition in found if SEED_ID not in partition.ids]


def open_root(home: Path) -> Path:
    """The store's folder under ``home``, created if new, refused if a later release wrote it."""
    root = home / "store"
    marker = root / "format.json"
    if not marker.exists():
        with atomic(marker) as temporary:
            temporary.write_text(json.dumps({"format_version": FORMAT_VERSION}))
    found = read_json(marker).get("format_version")
    if found != FORMAT_VERSION:
        raise InputError(f"{root} has format {found} and this release reads {FORMAT_VERSION}. Upgrade jcas-pipelines.")
    return root
