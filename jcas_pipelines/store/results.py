"""Results: the tables that one run computes for one partition. They become visible all together or not at all."""

import json
import shutil
import uuid
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
from filelock import FileLock

from jcas_pipelines.errors import InputError
from jcas_pipelines.store.activity import living_runs, mark_changed
from jcas_pipelines.store.layout import Partition, open_root, partitions
from jcas_pipelines.store.outdating import new_input, outdated
from jcas_pipelines.store.parquet import MANIFEST, Draft, Stored
from jcas_pipelines.store.provenance import Origin
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import KEYS, Table, provenance_table

_STAMP = "result=%Y%m%dT%H%M%S%f"


def finished_results(home: Path, partition: Partition) -> list[Path]:
    """The folders of a partition's finished results, newest first."""
    return sorted((open_root(home) / partition.path).glob("result=*"), reverse=True)


def latest(home: Path, partition: Partition, table: str) -> Stored | None:
    """``table`` in the newest finished result that has it, unless it is outdated: what the view of that name shows."""
    paths = (result / f"{table}.parquet" for result in finished_results(home, partition))
    path = next(filter(Path.exists, paths), None)
    return None if path is None or _is_marker(path) else Stored(path)


def latest_tables(home: Path, partition: Partition) -> dict[str, Stored]:
    """Each table that a partition has, as ``latest`` gives it."""
    results = reversed(finished_results(home, partition))
    newest = {path.stem: path for result in results for path in result.glob("*.parquet") if path.name != MANIFEST}
    return {name: Stored(path) for name, path in newest.items() if not _is_marker(path)}


def made_from(home: Path, partition: Partition, table: str, input_hash: str | None) -> Stored | None:
    """The latest ``table``, if it is sound and comes from this input. Then there is no need to compute it again."""
    with suppress(InputError):
        stored = latest(home, partition, table)
        if stored is not None and stored.provenance["input_hash"] == input_hash:
            stored.verify()
            return stored
    return None


def computed_by(home: Path, partition: Partition, run_id: str) -> dict[str, Stored]:
    """The tables that one run published, even if another run has finished since."""
    for result in finished_results(home, partition):
        with suppress(InputError):  # another run's result may be damaged
            if Stored(result / MANIFEST).provenance["run_id"] == run_id:
                return {path.stem: Stored(path) for path in tables_in(result)}
    return {}


def tables_in(folder: Path) -> list[Path]:
    """The completely written tables in a result's folder."""
    return sorted(path for path in folder.glob("*.parquet") if path.name != MANIFEST and not _is_marker(path))


def _is_marker(path: Path) -> bool:
    """Whether an empty table is there only to take an outdated one out of its latest view."""
    return path.with_suffix(".outdated").exists()


class Result:
    """One run's work on one partition. The run's steps may be in several processes, each with its own ``Result``."""

    def __init__(self, home: Path, partition: Partition, run_id: str) -> None:
        self.home, self.partition, self.run_id = home, partition, run_id
        self.folder = open_root(home) / "unfinished" / partition.path / run_id

    def draft(self, table: Table, origin: Origin) -> Draft:
        """Start writing a table."""
        mark_changed(self.home, self.partition, self.run_id)
        return Draft(table, self.folder / f"{table.name}.parquet", origin)

    def leftovers(self, table: str) -> list[Stored]:
        """``table`` as each run left it that died before it had finished."""
        alive = living_runs(self.home) | {self.run_id}
        return [Stored(path) for path in self.folder.parent.glob(f"*/{table}.parquet") if path.parent.name not in alive]

    def take_over(self, run_id: str, planned: Collection[str]) -> None:
        """Carry on from a run that did not finish: copy its tables, apart from the ``planned`` ones."""
        with self._lock():
            for path in tables_in(self.folder.with_name(run_id)):
                if path.stem not in planned and not (self.folder / path.name).exists():
                    self.folder.mkdir(exist_ok=True)
                    Stored(path).copy(self.folder / path.name)

    def load(self, table: str, planned: Collection[str]) -> Stored | None:
        """An input: this run's own ``table``, or else the finished one, unless it was this run's to compute."""
        own = self.folder / f"{table}.parquet"
        if own.exists():
            return Stored(own)
        return None if table in planned else latest(self.home, self.partition, table)

    def hand_over(self, table: str, planned: Collection[str], unless_stored: bool = False) -> Path | None:
        """Declare a written table done with. The last of ``planned`` publishes the result, and returns its folder.

        With ``unless_stored`` the result is dropped if another run has stored these tables of this input meanwhile.
        """
        with self._lock():
            (self.folder / f".{table}.done").touch()
            marks = [self.folder / f".{name}.done" for name in planned]
            if not all(mark.exists() for mark in marks):
                return None
            for mark in marks:
                mark.unlink()
            own = {path.stem: Stored(path) for path in tables_in(self.folder)}
            if unless_stored and all(
                made_from(self.home, self.partition, name, _input_hash(stored)) is not None
                for name, stored in own.items()
            ):
                shutil.rmtree(self.folder)
                return None
            earlier = latest_tables(self.home, self.partition)
            stale = outdated(earlier | _read_by(self.home, self.partition), own, new_input(earlier, own))
            if stale & own.keys():
                raise InputError(f"{min(stale & own.keys())} comes from outdated tables. Run the whole job.")
            target = self._publish(own, stale & earlier.keys())
        self._outdate_links()
        return target

    def hide_outdated(self) -> None:
        """Take the tables that no longer fit the others out of the latest views, here and in this partition's links."""
        with self._lock():
            tables, read = latest_tables(self.home, self.partition), _read_by(self.home, self.partition)
            if stale := outdated(tables, read, _input_hash((tables | read).get("radar_capture"))) & tables.keys():
                self._publish({}, stale)
        self._outdate_links()

    def _publish(self, own: dict[str, Stored], stale: Collection[str]) -> Path:
        for name in stale:
            self.draft(TABLES[name], Origin(self.run_id)).close().path.with_suffix(".outdated").touch()
        table = provenance_table(self.partition.line)
        rows = [stored.provenance | {"file_hash": stored.hashes().file} for stored in own.values()]
        listed = pd.DataFrame(rows, columns=table.names, dtype=object)
        draft = self.draft(table, Origin(self.run_id))
        draft.append(listed.assign(config=listed.config.map(json.dumps), written_at=pd.to_datetime(listed.written_at)))
        draft.close()
        target = open_root(self.home) / self.partition.path / self._next_name()
        target.parent.mkdir(parents=True, exist_ok=True)
        self.folder.rename(target)  # the one step that readers see
        return target

    def _outdate_links(self) -> None:
        """A link's tables are made from those of a capture and an experiment."""
        for link in partitions(open_root(self.home), ["links"]):
            if self.partition in _ends(link):
                Result(self.home, link, self.run_id).hide_outdated()

    def _next_name(self) -> str:
        """A name that sorts after every earlier result's, even if the clock has been set back."""
        now = datetime.now(UTC).replace(tzinfo=None)
        for previous in finished_results(self.home, self.partition)[:1]:
            now = max(now, datetime.strptime(previous.name.partition("-")[0], _STAMP) + timedelta(microseconds=1))
        return f"{now.strftime(_STAMP)}-{uuid.uuid4().hex[:6]}"

    def _lock(self) -> FileLock:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder.parent / ".lock")


def _ends(partition: Partition) -> list[Partition]:
    """A link's capture and experiment. Other partitions have none."""
    pairs = zip(KEYS["links"], partition.ids, strict=True) if partition.line == "links" else ()
    return [Partition(f"{key}s", (name,)) for key, name in pairs]


def _read_by(home: Path, partition: Partition) -> dict[str, Stored]:
    """The tables of other partitions that this one's may be made from."""
    return {name: stored for end in _ends(partition) for name, stored in latest_tables(home, end).items()}


def _input_hash(stored: Stored | None) -> str | None:
    with suppress(InputError):
        return None if stored is None else stored.provenance["input_hash"]
    return None
