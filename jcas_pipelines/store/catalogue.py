"""DuckDB's view of the store: ``results.duckdb``, queries, and the self-contained export."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from jcas_pipelines import __version__
from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic
from jcas_pipelines.output_guard import DATABASE, check_output
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.store.layout import open_root, partitions
from jcas_pipelines.store.parquet import MANIFEST, Draft, Stored
from jcas_pipelines.store.provenance import Origin, hash_data
from jcas_pipelines.store.results import finished_results, latest_tables
from jcas_pipelines.store.views import VIEWS, files_pattern, seed_path, stored_columns, view
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import FORMAT_VERSION, KEYS, provenance_table

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

_ALL_TABLES = (*TABLES.values(), *map(provenance_table, KEYS))


def refresh(home: Path) -> None:
    """Make ``results.duckdb`` current. It needs changing only in a new or moved home, or after an upgrade.

    Views are replaced in place, so tables that users have added to the file stay. While another program
    holds the file it is left as it is, and the next run or command tries again.
    """
    root, path = open_root(home), home / "results.duckdb"
    declared = [(table.name, table.line, table.names) for table in _ALL_TABLES]
    signature, built = hash_data([root.as_posix(), __version__, declared]), root / "catalogue.sha256"
    with FileLock(root / ".lock"):
        present = path.exists() and path.stat().st_size > 0
        seeded = all(seed_path(root, table).exists() for table in _ALL_TABLES)
        if present and seeded and built.exists() and built.read_bytes() == signature.encode():
            return
        import duckdb

        _seed(root)
        script = "".join(f"CREATE OR REPLACE VIEW {name} AS {view(root, name)};" for name in VIEWS)
        with suppress(duckdb.IOException, duckdb.ConnectionException):
            with nullcontext(path) if present else atomic(path) as file, _connect(file) as connection:
                connection.execute(f"BEGIN; {script} COMMIT;")
            built.write_text(signature)


@contextmanager
def connect(home: Path, sql: str = "") -> Iterator["duckdb.DuckDBPyConnection"]:
    """A connection in memory with the store's views, which works whoever holds ``results.duckdb``.

    Creating a view lists its files, so only those that ``sql`` names are made; all if it names none.
    """
    with suppress(OSError, InputError):  # a home that cannot be written can still be read
        refresh(home)
    root, words = open_root(home), set(re.findall(r"\w+", sql.lower()))
    with _connect(":memory:") as connection, _damage_named(root):
        for name in words & set(VIEWS) or VIEWS:
            connection.execute(f"CREATE VIEW {name} AS {view(root, name, guarded=True)}")
        yield connection


def query(home: Path, sql: str, parameters: list[object] | None = None) -> "pd.DataFrame":
    """Answer a query on the latest and history views."""
    with connect(home, sql) as connection:
        return connection.execute(sql, parameters).df()


def export(home: Path, path: Path, history: bool = False, progress: Progress = silent) -> None:
    """Write one DuckDB file with real tables, which needs no other file. Every table that goes in is verified."""
    check_output(path, DATABASE)
    root = open_root(home)
    for partition in partitions(root):
        results = finished_results(home, partition)
        tables = [file for result in results for file in (result.glob("*.parquet") if history else [result / MANIFEST])]
        for stored in [*map(Stored, tables), *latest_tables(home, partition).values()]:
            progress(f"verifying {partition.ids[0]}", 0, None)
            stored.verify()
    names = [name for name in VIEWS if history or not name.endswith("_history")]
    with atomic(path) as temporary, _connect(temporary) as connection, _damage_named(root):
        for done, name in enumerate(names):
            progress("exporting", done, len(names))
            connection.execute(f"CREATE TABLE {name} AS {view(root, name)}")
        connection.execute(f"CREATE TABLE export_format AS SELECT {FORMAT_VERSION} AS format_version")


@contextmanager
def _damage_named(root: Path) -> Iterator[None]:
    """Where DuckDB fails on a damaged file of the store, say that."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        for file in re.findall(rf"{re.escape(root.as_posix())}/[\w=./-]+\.parquet", str(error)):
            Stored(Path(file)).verify()
        raise


def _connect(path: Path | str) -> "duckdb.DuckDBPyConnection":
    import duckdb

    if {"?", "\\"} & set(Path(path).as_posix()):
        raise InputError(f"{Path(path).parent}: DuckDB cannot write under a path with ? or \\. Choose another one.")
    return duckdb.connect(
        path, config={"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"}
    )


def _seed(root: Path) -> None:
    """Give each table its file without rows. That has the columns which all of the table's files have."""
    for table in _ALL_TABLES:
        if not (path := seed_path(root, table)).exists():
            common = set(table.names)
            for file in root.glob(files_pattern(table)):
                with suppress(InputError):
                    common &= stored_columns(file)
            columns = tuple(column for column in table.columns if column.name in common)
            Draft(replace(table, columns=columns), path, Origin(run_id="")).close()
