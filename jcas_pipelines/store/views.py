"""The SQL of the store's views."""

import glob
from pathlib import Path

import pyarrow.parquet as pq

from jcas_pipelines.errors import InputError
from jcas_pipelines.store.integrity import reading
from jcas_pipelines.store.layout import SEED_ID, Partition, partitions_pattern
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import EMPTY, KEYS, Table, provenance_table

VIEWS = (*(name + suffix for name in TABLES for suffix in ("", "_history")), "provenance")


def view(root: Path, name: str, guarded: bool = False) -> str:
    """A view's query. If ``guarded``, it fails on reaching the rows of a file that has been changed and is damaged."""
    if "\\" in root.as_posix():
        raise InputError(f"{root.parent}: DuckDB takes a backslash in a name for a separator. Choose another name.")
    if name == "provenance":
        return " UNION ALL BY NAME ".join(
            _select(root, table, ["result", *table.names, *KEYS[table.line]], False, guarded)
            for table in map(provenance_table, KEYS)
        )
    table = TABLES[name if name in TABLES else name.removesuffix("_history")]
    return _select(root, table, [*KEYS[table.line], *table.names, "result"], name in TABLES, guarded)


def files_pattern(table: Table) -> str:
    """The glob, relative to the store, of a table's files."""
    return f"{partitions_pattern(table.line)}/result=*/{table.name}.parquet"


def seed_path(root: Path, table: Table) -> Path:
    """The file that holds a table's bare schema, so that its view always has one to read."""
    partition = Partition(table.line, (SEED_ID,) * len(KEYS[table.line]))
    return root / partition.path / f"result={SEED_ID}" / f"{table.name}.parquet"


def stored_columns(path: Path) -> set[str]:
    """The columns that a file has."""
    with reading(path):
        return set(pq.read_schema(path).names)


def _select(root: Path, table: Table, columns: list[str], newest: bool, guarded: bool) -> str:
    """A latest view scans once: a second scan could meet a result that the first had missed."""
    rows, kept = _scan(root, table), f"NOT {EMPTY}"
    if newest:
        ranked = f"rank() OVER (PARTITION BY {', '.join(KEYS[table.line])} ORDER BY result DESC)"
        rows = f"(SELECT * FROM {rows} QUALIFY {ranked} = 1)"
    if guarded and (files := _damaged(root, table)):
        kept = f"CASE WHEN filename IN ({', '.join(map(_text, files))}) THEN error(filename) ELSE {kept} END"
    names = ", ".join(f'"{name}"' for name in columns)
    return f"SELECT {names} FROM {rows} WHERE {kept}"


def _scan(root: Path, table: Table) -> str:
    """All files of a table, with the ids that end their paths. Hive partitioning would read the home's own path too."""
    types = {column.name: column.type for column in table.columns} | {EMPTY: "BOOLEAN"}
    keys, seed = (*KEYS[table.line], "result"), seed_path(root, table)
    if not seed.exists() and not any(root.glob(files_pattern(table))):  # a read-only home, older than the table
        types |= dict.fromkeys([*keys, "filename"], "VARCHAR")
        return "(SELECT " + ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in types.items()) + " LIMIT 0)"
    options = "filename = true, hive_partitioning = false"
    if not seed.exists() or types.keys() - stored_columns(seed):  # only if needed, since it takes DuckDB 1.4
        entries = (f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}" for name, kind in types.items())
        options += f", schema = MAP {{{', '.join(entries)}}}"
    files = _text(f"{glob.escape(root.as_posix())}/{files_pattern(table)}")
    ids = ", ".join(rf"regexp_extract(filename, '.*{key}=([\w.-]+)', 1) AS {key}" for key in keys)
    return f"(SELECT *, {ids} FROM read_parquet({files}, {options}))"


def _damaged(root: Path, table: Table) -> list[str]:
    """Hashing every file would make each query as slow as the store is large; ``jcas verify`` does that."""
    found = []
    for path in root.glob(files_pattern(table)):
        try:
            if path.stat().st_mtime_ns >= path.parent.stat().st_mtime_ns:  # written to since it was published
                Stored(path).verify()
        except InputError:
            found.append(str(path))
    return found


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
