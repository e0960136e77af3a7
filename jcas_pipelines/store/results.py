"""Results: the tables that one run computes for one partition. They become visible all together or not at all."""

import json
import uuid
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
from filelock import FileLock

from jcas_pipelines.store.activity import living_runs
from jcas_pipelines.store.layout import Partition, open_root
from jcas_pipelines.store.parquet import Draft, Stored
from jcas_pipelines.store.provenance import Origin
from jcas_pipelines.tables.schema import Table, provenance_table

_STAMP = "result=%Y%m%dT%H%M%S%f"


def finished_results(home: Path, partition: Partition) -> list[Path]:
    """The folders of a partition's finished results, newest first."""
    return sorted((open_root(home) / partition.path).glob("result=*"), reverse=True)


def latest(home: Path, partition: Partition, table: str) -> Stored | None:
    """``table`` in the newest finished result that has it: what the view of that name shows."""
    paths = (result / f"{table}.parquet" for result in finished_results(home, partition))
    return next((Stored(path) for path in paths if path.exists()), None)


def latest_tables(home: Path, partition: Partition) -> dict[str, Stored]:
    """Each table that a partition has, as ``latest`` gives it."""
    results = reversed(finished_results(home, partition))
    return {path.stem: Stored(path) for result in results for path in tables_in(result)}


def computed_by(home: Path, partition: Partition, run_id: str) -> dict[str, Stored]:
    """The tables that one run published, even if another run has finished since."""
    for result in finished_results(home, partition):
        if Stored(result / "provenance.parquet").provenance["run_id"] == run_id:
            return {path.stem: Stored(path) for path in tables_in(result)}
    return {}


def tables_in(folder: Path) -> list[Path]:
    """The completely written tables in a result's folder."""
    return sorted(path for path in folder.glob("*.parquet") if path.stem != "provenance")


class Result:
    """One run's work on one partition. The run's steps may be in several processes, each with its own ``Result``."""

    def __init__(self, home: Path, partition: Partition, run_id: str) -> None:
        self.home, self.partition, self.run_id = home, partition, run_id
        self.folder = open_root(home) / "unfinished" / partition.path / run_id

    def draft(self, table: Table, origin: Origin) -> Draft:
        """Start writing a table."""
        return Draft(table, self.folder / f"{table.name}.parquet", origin)

    def leftovers(self, table: str) -> list[Stored]:
        """``table`` as each run left it that died before it had finished."""
        alive = living_runs(self.home) | {self.run_id}
        return [Stored(path) for path in self.folder.parent.glob(f"*/{table}.parquet") if path.parent.name not in alive]

    def load(self, table: str, planned: Collection[str]) -> Stored | None:
        """An input: this run's own ``table``, or else the one last written.

        If a dead run wrote it, this run carries on from there: it takes over that run's tables, apart from the
        ``planned`` ones that it computes itself. A run that only reads the partition gets finished tables alone.
        """
        own = self.folder / f"{table}.parquet"
        if own.exists():
            return Stored(own)
        finished = latest(self.home, self.partition, table)
        candidates = [*(self.leftovers(table) if planned else []), *([] if finished is None else [finished])]
        if not candidates:
            return None
        newest = max(reversed(candidates), key=lambda stored: stored.provenance["written_at"])
        if newest is finished:
            return finished
        with self._lock():
            self.folder.mkdir(exist_ok=True)
            for path in tables_in(newest.path.parent):
                if path.stem not in planned and not (self.folder / path.name).exists():
                    Stored(path).copy(self.folder / path.name)
        return Stored(own)

    def hand_over(self, table: str, planned: Collection[str]) -> Path | None:
        """Declare a written table done with. The last of ``planned`` publishes the result, and returns its folder."""
        with self._lock():
            (self.folder / f".{table}.done").touch()
            marks = [self.folder / f".{name}.done" for name in planned]
            if not all(mark.exists() for mark in marks):
                return None
            for mark in marks:
                mark.unlink()
            rows = pd.DataFrame([Stored(path).provenance for path in tables_in(self.folder)])
            draft = self.draft(provenance_table(self.partition.line), Origin(self.run_id))
            draft.append(rows.assign(config=rows.config.map(json.dumps), written_at=pd.to_datetime(rows.written_at)))
            draft.close()
            target = open_root(self.home) / self.partition.path / self._next_name()
            target.parent.mkdir(parents=True, exist_ok=True)
            self.folder.rename(target)  # the one step that readers see
            return target

    def _next_name(self) -> str:
        """A name that sorts after every earlier result's, even if the clock has been set back."""
        now = datetime.now(UTC).replace(tzinfo=None)
        for previous in finished_results(self.home, self.partition)[:1]:
            now = max(now, datetime.strptime(previous.name.partition("-")[0], _STAMP) + timedelta(microseconds=1))
        return f"{now.strftime(_STAMP)}-{uuid.uuid4().hex[:6]}"

    def _lock(self) -> FileLock:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder.parent / ".lock")
