"""Finding and removing history that a newer result has superseded."""

import shutil
import uuid
from pathlib import Path

from jcas_pipelines.store.activity import living_runs
from jcas_pipelines.store.layout import open_root, partitions_pattern
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.results import tables_in
from jcas_pipelines.tables.schema import KEYS


def superseded(home: Path, keep: int = 1) -> list[Path]:
    """The folders that can go.

    A finished result can when each of its tables is in ``keep`` newer results of its partition. What a dead run
    left can, unless it holds training stages that no finished result has replaced or taken over.
    Partitions with a run at work are left alone, since the run may be reading any of their results.
    """
    root, alive = open_root(home), living_runs(home)
    found = []
    for line in KEYS:
        pattern = partitions_pattern(line)
        names = {path.relative_to(top) for top in (root, root / "unfinished") for path in top.glob(pattern)}
        for partition in names:
            unfinished = list((root / "unfinished" / partition).glob("*/"))
            if any(folder.name in alive for folder in unfinished):
                continue
            newer: dict[str, list[Path]] = {}
            for folder in sorted((root / partition).glob("result=*"), reverse=True):
                tables = tables_in(folder)
                if tables and all(len(newer.get(path.stem, [])) >= keep for path in tables):
                    found.append(folder)
                for path in tables:
                    newer.setdefault(path.stem, []).append(path)
            found += [folder for folder in unfinished if all(_expendable(path, newer) for path in tables_in(folder))]
    return sorted(found)


def remove(home: Path, folder: Path) -> None:
    """Take a folder out of sight in one step, then delete it, so that no query meets half a result."""
    trash = open_root(home) / "trash"
    trash.mkdir(exist_ok=True)
    folder.rename(trash / uuid.uuid4().hex)
    shutil.rmtree(trash)


def _expendable(path: Path, finished: dict[str, list[Path]]) -> bool:
    if not Stored(path).folder.exists():  # no checkpoint
        return True
    written = Stored(path).provenance["written_at"]
    return path.stem in finished and Stored(finished[path.stem][0]).provenance["written_at"] >= written
