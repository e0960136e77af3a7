"""Finding and removing history that a newer result has superseded."""

import shutil
import uuid
from itertools import groupby
from pathlib import Path

from jcas_pipelines.store.activity import living_runs
from jcas_pipelines.store.layout import open_root, results_pattern
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.results import tables_in
from jcas_pipelines.store.schema import KEYS


def superseded(home: Path, keep: int = 1) -> list[Path]:
    """The folders that can go.

    A finished result can when each of its tables is in ``keep`` newer results of its partition. What a dead run
    left can when each of its tables has been written again since, or taken over, in a finished result.
    Partitions with a run at work are left alone, since the run may be reading any of their results.
    """
    root, alive = open_root(home), living_runs(home)
    found = []
    for line in KEYS:
        results = sorted(root.glob(results_pattern(line)), reverse=True)
        for partition, folders in groupby(results, lambda result: result.parent):
            unfinished = sorted((root / "unfinished" / partition.relative_to(root)).glob("*/"))
            if any(folder.name in alive for folder in unfinished):
                continue
            newer: dict[str, list[Path]] = {}
            for folder in folders:
                tables = tables_in(folder)
                if tables and all(len(newer.get(path.stem, [])) >= keep for path in tables):
                    found.append(folder)
                for path in tables:
                    newer.setdefault(path.stem, []).append(path)
            found += [folder for folder in unfinished if all(_redone(path, newer) for path in tables_in(folder))]
    return sorted(found)


def remove(home: Path, folder: Path) -> None:
    """Take a folder out of sight in one step, then delete it, so that no query meets half a result."""
    trash = open_root(home) / "trash"
    trash.mkdir(exist_ok=True)
    folder.rename(trash / uuid.uuid4().hex)
    shutil.rmtree(trash)


def _redone(path: Path, finished: dict[str, list[Path]]) -> bool:
    written = Stored(path).provenance["written_at"]
    return path.stem in finished and Stored(finished[path.stem][0]).provenance["written_at"] >= written
