"""How a table is declared: its line of work, its columns and their types."""

from dataclasses import dataclass
from typing import NamedTuple

FORMAT_VERSION = 1

KEYS = {
    "captures": ("capture",),
    "experiments": ("experiment",),
    "links": ("capture", "experiment"),
    "nights": ("night",),
}
"""The lines of work, each with the columns that name one of its partitions."""

EMPTY = "_empty"
"""True in the single row that stands for a table without rows; without it an older result would show through."""


class Column(NamedTuple):
    """One declared column."""

    name: str
    type: str  # VARCHAR, BOOLEAN, INTEGER, BIGINT, FLOAT, DOUBLE or TIMESTAMP
    meaning: str


@dataclass(frozen=True)
class Table:
    """A declared table. Its views add the line's key columns before these, and ``result`` after them."""

    name: str
    line: str
    row: str  # what one row is
    columns: tuple[Column, ...]
    is_asset: bool = True  # otherwise it is stored with another table, and has no page in the UI

    @property
    def names(self) -> list[str]:
        """The declared columns' names, in order."""
        return [column.name for column in self.columns]


def columns(names: str, type: str, meaning: str) -> tuple[Column, ...]:
    """Columns that share a type and a meaning, such as ``columns("x y z", "FLOAT", "metres")``."""
    return tuple(Column(name, type, meaning) for name in names.split())


PROVENANCE = (
    *columns("table_name", "VARCHAR", "the table described"),
    *columns("rows", "BIGINT", "its number of rows"),
    *columns("run_id", "VARCHAR", "the Dagster run that computed it"),
    *columns("written_at", "TIMESTAMP", "when, in UTC"),
    *columns("config", "VARCHAR", "all settings that it depends on, as JSON"),
    *columns("seed", "BIGINT", "the seed, where anything was drawn"),
    *columns("input_hash", "VARCHAR", "SHA-256 of the capture's files or of the recipe; for a night, its date"),
    *columns("content_hash", "VARCHAR", "SHA-256 of the stored rows and files"),
    *columns("code_version", "VARCHAR", "the package's version and a hash of its source"),
    *columns("format_version", "INTEGER", "the store's format"),
    *columns("source", "VARCHAR", "the folder, scenario, preset or file that the input came from"),
    *columns("file_hash", "VARCHAR", "SHA-256 of its Parquet file"),
)


def provenance_table(line: str) -> Table:
    """The table that each finished result of ``line`` carries to describe its other tables."""
    return Table("provenance", line, "One table of one result.", PROVENANCE)
