"""Writes the reference part of tables.md from the declared schemas: python docs/write_tables.py"""

from itertools import groupby
from pathlib import Path

from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import KEYS, Table, provenance_table

PAGE = Path(__file__).with_name("tables.md")
MARK = "<!-- Everything below is written by docs/write_tables.py. -->\n"


def describe(table: Table) -> str:
    """One table's section."""
    groups = groupby(table.columns, lambda column: (column.type, column.meaning))
    rows = [f"| {', '.join(f'`{c.name}`' for c in group)} | {kind} | {meaning} |" for (kind, meaning), group in groups]
    return "\n".join([f"\n### `{table.name}`\n", table.row, "\n| Columns | Type | Meaning |\n|---|---|---|", *rows, ""])


def page() -> str:
    """The page as it should be."""
    parts = [PAGE.read_text("utf-8").partition(MARK)[0], MARK, describe(provenance_table("captures"))]
    for line, keys in KEYS.items():
        parts.append(f"\n## Tables by {' and '.join(f'`{key}`' for key in keys)}\n")
        tables = [table for table in TABLES.values() if table.line == line]
        parts += [describe(table) for table in tables if table.name not in ("stage_2", "stage_3")]
    return "".join(parts).replace("### `stage_1`", "### `stage_1`, `stage_2`, `stage_3`")


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
