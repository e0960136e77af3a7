"""DuckDB's view of the store: ``results.duckdb``, queries, and the self-contained export."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq
from filelock import FileLock

from jcas_pipelines.files import atomic
from jcas_pipelines.output_guard import DATABASE, check_output
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.store.layout import SEED_ID, Partition, open_root, partitions_pattern
from jcas_pipelines.store.parquet import Draft
from jcas_pipelines.store.provenance import Origin, hash_data
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import EMPTY, FORMAT_VERSION, KEYS, Table, provenance_table

if TYPE_CHECKING:
    import duckdb
    import pandas as pd


def refresh(home: Path) -> None:
    """Make ``results.duckdb`` current. It needs changing only in a new or moved home, or after an upgrade.

    Views are replaced in place, so tables that users have added to the file stay. While another program
    holds the file it is left as it is, and the next run or command tries again.
    """
    root, path = open_root(home), home / "results.duckdb"
    views = _views(root)
    signature, built = hash_data(views), root / "catalogue.sha256"
    with FileLock(root / ".lock"):
        present = path.exists() and path.stat().st_size > 0
        if present and built.exists() and built.read_text() == signature:
            return
        import duckdb

        _seed(root)
        script = "".join(f"CREATE OR REPLACE VIEW {name} AS {select};" for name, select in views.items())
        if present:
            try:
                with _connect(path) as connection:
                    connection.execute(f"BEGIN; {script} COMMIT;")
            except (duckdb.IOException, duckdb.ConnectionException):
                return
        else:
            with atomic(path) as temporary, _connect(temporary) as connection:
                connection.execute(f"BEGIN; {script} COMMIT;")
        built.write_text(signature)


@contextmanager
def connect(home: Path, sql: str = "") -> Iterator["duckdb.DuckDBPyConnection"]:
    """A connection in memory with the store's views, which works whoever holds ``results.duckdb``.

    Creating a view lists its files, so only those that ``sql`` names are made; all if it names none.
    """
    refresh(home)
    views = _views(open_root(home))
    words = set(re.findall(r"\w+", sql.lower()))
    with _connect(":memory:") as connection:
        for name in words & set(views) or views:
            connection.execute(f"CREATE VIEW {name} AS {views[name]}")
        yield connection


def query(home: Path, sql: str, parameters: list[object] | None = None) -> "pd.DataFrame":
    """Answer a query on the latest and history views."""
    with connect(home, sql) as connection:
        return connection.execute(sql, parameters).df()


def export(home: Path, path: Path, history: bool = False, progress: Progress = silent) -> None:
    """Write one DuckDB file with real tables, which needs no other file."""
    check_output(path, DATABASE)
    refresh(home)
    views = {name: sql for name, sql in _views(open_root(home)).items() if history or not name.endswith("_history")}
    with atomic(path) as temporary, _connect(temporary) as connection:
        for done, (name, select) in enumerate(views.items()):
            progress("exporting", done, len(views))
            connection.execute(f"CREATE TABLE {name} AS {select}")
        connection.execute(f"CREATE TABLE export_format AS SELECT {FORMAT_VERSION} AS format_version")


def _connect(path: Path | str) -> "duckdb.DuckDBPyConnection":
    import duckdb

    return duckdb.connect(
        path, config={"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"}
    )


def _views(root: Path) -> dict[str, str]:
    """Each view's query. A latest view scans once: a second scan could meet a result that the first had missed."""
    views = {}
    for table in TABLES.values():
        keys = ", ".join(KEYS[table.line])
        select, scan = f"SELECT {keys}, {_quoted(table)}, result", _scan(root, table)
        newest = f"SELECT * FROM {scan} QUALIFY rank() OVER (PARTITION BY {keys} ORDER BY result DESC) = 1"
        views[table.name] = f"{select} FROM ({newest}) WHERE NOT {EMPTY}"
        views[f"{table.name}_history"] = f"{select} FROM {scan} WHERE NOT {EMPTY}"
    views["provenance"] = " UNION ALL BY NAME ".join(
        f"SELECT result, {_quoted(table)}, {', '.join(KEYS[table.line])} FROM {_scan(root, table)} WHERE NOT {EMPTY}"
        for table in map(provenance_table, KEYS)
    )
    return views


def _quoted(table: Table) -> str:
    return ", ".join(f'"{name}"' for name in table.names)


def _scan(root: Path, table: Table) -> str:
    """All files of a table, with the ids that end their paths. Hive partitioning would read the home's own path too."""
    folder = glob.escape(root.as_posix()).replace("'", "''")
    files = f"'{folder}/{partitions_pattern(table.line)}/result=*/{table.name}.parquet'"
    ids = (f"regexp_extract(filename, '.*{key}=([\\w.-]+)', 1) AS {key}" for key in (*KEYS[table.line], "result"))
    options = f"filename = true, hive_partitioning = false{_schema_option(root, table)}"
    return f"(SELECT *, {', '.join(ids)} FROM read_parquet({files}, {options}))"


def _schema_option(root: Path, table: Table) -> str:
    """Reads as NULL the columns that are newer than the home. Other homes go without it, as DuckDB 1.0 must."""
    seed = _seed_path(root, table)
    if not seed.exists() or set(table.names) <= set(pq.read_schema(seed).names):
        return ""
    types = {column.name: column.type for column in table.columns} | {EMPTY: "BOOLEAN"}
    entries = (f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}" for name, kind in types.items())
    return f", schema = MAP {{{', '.join(entries)}}}"


def _seed_path(root: Path, table: Table) -> Path:
    partition = Partition(table.line, (SEED_ID,) * len(KEYS[table.line]))
    return root / partition.path / f"result={SEED_ID}" / f"{table.name}.parquet"


def _seed(root: Path) -> None:
    for table in (*TABLES.values(), *map(provenance_table, KEYS)):
        if not (path := _seed_path(root, table)).exists():
            Draft(table, path, Origin(run_id="")).close()
