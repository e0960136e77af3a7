"""Finding and removing results. Only a sound rerun of the same inputs and settings supersedes one."""

import json
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from jcas_pipelines.errors import InputError
from jcas_pipelines.store.activity import living_runs, mark_changed
from jcas_pipelines.store.layout import Partition, open_root, partitions
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.provenance import hash_data
from jcas_pipelines.store.results import Result, finished_results, latest_tables, tables_in


def superseded(home: Path, keep: int = 1) -> list[Path]:
    """The folders that can go without being named.

    A finished result can when each of its tables has been computed again ``keep`` times, from the same input with the
    same settings, and those files are sound. What a dead run left can, unless it holds training stages that no such
    rerun has replaced.
    """
    found = []
    for partition, unfinished in _idle_partitions(home):
        results = finished_results(home, partition)
        reruns: dict[str | None, list[Stored]] = {}  # by identity, newest first
        for age, folder in enumerate(results):
            tables = [(_identity(stored), stored) for stored in map(Stored, tables_in(folder))]
            repeated = all(key and _sound(reruns.get(key, []), keep) for key, _ in tables)
            if repeated and not _shows(folder, results[:age]):
                found.append(folder)
            for key, stored in tables:
                reruns.setdefault(key, []).append(stored)
        for folder in unfinished:
            stages = [stored for stored in map(Stored, tables_in(folder)) if stored.folder.exists()]
            if all(_replaced(stage, reruns) for stage in stages):
                found.append(folder)
    return sorted(found)


def named(home: Path, results: list[str], history_of: list[str]) -> list[Path]:
    """The results with these ids, and those that no latest view shows of the partitions with these ids."""
    found, unknown = [], {*results, *history_of}
    for partition, _ in _idle_partitions(home):
        folders = finished_results(home, partition)
        for age, folder in enumerate(folders):
            asked = {folder.name.removeprefix("result=")}.intersection(results)
            older = set(partition.ids).intersection(history_of)
            unknown -= asked | older
            if asked or (older and not _shows(folder, folders[:age])):
                found.append(folder)
    if unknown:
        raise InputError(f"{min(unknown)!r} is not in the store, or a run is using it. See jcas sql 'from provenance'.")
    return sorted(found)


def remove(home: Path, folders: Sequence[Path]) -> None:
    """Take each folder out of sight in one step, then delete it, so that no query meets half a result.

    Older tables may show in its place. Whatever does not fit then is outdated, as after a run.
    """
    trash = open_root(home) / "trash"
    before = {each: latest_tables(home, each) for each in {Partition.at(folder.parent) for folder in folders}}
    for folder in folders:
        trash.mkdir(exist_ok=True)
        mark_changed(home, Partition.at(folder.parent), "prune")
        folder.rename(trash / uuid.uuid4().hex)
        shutil.rmtree(trash)
    for partition, tables in before.items():
        if latest_tables(home, partition) != tables:
            Result(home, partition, "prune").hide_outdated()


def _idle_partitions(home: Path) -> Iterator[tuple[Partition, list[Path]]]:
    """Each partition with what dead runs left of it. One with a run at work is left out: that may read any result."""
    root, alive = open_root(home), living_runs(home)
    for partition in {*partitions(root), *partitions(root / "unfinished")}:
        unfinished = list((root / "unfinished" / partition.path).glob("*/"))
        if not any(folder.name in alive for folder in unfinished):
            yield partition, unfinished


def _shows(folder: Path, newer: list[Path]) -> bool:
    """Whether a latest view reads this result, be it only to learn that a table is outdated."""
    return not all(any((other / path.name).exists() for other in newer) for path in folder.glob("*.parquet"))


def _identity(stored: Stored) -> str | None:
    """A hash of the table's name, input and settings. For a damaged table, its result's ``provenance`` has them."""
    with suppress(InputError):
        about = stored.provenance
        return hash_data([stored.path.stem, about["input_hash"], about["config"]])
    with suppress(InputError):
        if row := stored.listing():
            return hash_data([stored.path.stem, row["input_hash"], json.loads(row["config"])])
    return None


def _replaced(stage: Stored, reruns: dict[str | None, list[Stored]]) -> bool:
    """Whether a dead run's stage is useless: it is damaged, or a finished run has it or has repeated it since."""
    if not _sound([stage], 1):
        return True
    written = stage.provenance["written_at"]
    alike = reruns.get(_identity(stage), [])
    return any(_sound([stored], 1) and stored.provenance["written_at"] >= written for stored in alike)


def _sound(tables: list[Stored], count: int) -> bool:
    """Whether at least ``count`` of the tables are undamaged."""
    for stored in tables:
        with suppress(InputError):
            stored.verify()
            count -= 1
        if not count:
            return True
    return False
