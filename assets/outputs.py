"""What all assets share: their options, and how they hand over a table with its plot, numbers and SQL."""

import math
from typing import Any

import dagster as dg
import pandas as pd

from jcas_pipelines.report.images import Picture, data_uri
from jcas_pipelines.report.text import cell, cells
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import KEYS

STORE = "store"
ROWS_SHOWN = 5


def options(partitions: dg.PartitionsDefinition, group: str, pool: str) -> dict[str, Any]:
    """The arguments of ``asset`` and ``multi_asset`` that one group of assets has in common."""
    return {"partitions_def": partitions, "group_name": group, "pool": pool}


def outs(*tables: str, required: bool = True) -> dict[str, dg.AssetOut]:
    """The outputs of a ``multi_asset``, described as their tables are."""
    return {
        name: dg.AssetOut(description=TABLES[name].row, io_manager_key=STORE, is_required=required) for name in tables
    }


def output(stored: Stored, plot: Picture | None = None, named: bool = False, **numbers: Any) -> dg.Output:
    """Hand over a table. Its data version is its content's hash, so what depends on a changed table turns stale.

    A capture's table needs no ``plot``: ``report.charts.by_table`` has one for each.
    """
    name = stored.path.stem
    metadata: dict[str, Any] = {"plot": _plot(stored, plot), "dagster/row_count": len(stored)}
    for key, value in numbers.items():
        if isinstance(value, pd.DataFrame):
            metadata[key] = table(value)
        elif not isinstance(value, float):
            metadata[key] = value
        elif math.isfinite(value):
            metadata[key] = float(cell(value))
    if len(stored):
        metadata["first rows"] = table(next(stored.chunks()).head(ROWS_SHOWN))
    keys = zip(KEYS[TABLES[name].line], stored.ids, strict=True)  # an id holds no quote
    metadata["sql"] = f"SELECT * FROM {name} WHERE " + " AND ".join(f"{key} = '{value}'" for key, value in keys)
    version = dg.DataVersion(stored.provenance["content_hash"])
    return dg.Output(stored, name if named else "result", metadata, version)


def _plot(stored: Stored, plot: Picture | None) -> dg.MetadataValue | str:
    """The picture, or why there is none."""
    from jcas_pipelines.report.charts.by_table import CHARTS, EMPTY_BECAUSE

    name = stored.path.stem
    if plot is None and not len(stored):
        return f"None, because the table has no rows. {EMPTY_BECAUSE.get(name, '')}".strip()
    if plot is None and name not in CHARTS:
        return "None: this table is best read as numbers."
    try:
        return dg.MetadataValue.md(f"![{name}]({data_uri(plot or CHARTS[name](stored))})")
    except (ValueError, ArithmeticError) as error:  # values that no axis can show must not cost the result itself
        return f"None, because it could not be drawn: {error}"


def table(rows: pd.DataFrame) -> dg.MetadataValue:
    """A small table for the UI."""
    schema = dg.TableSchema([dg.TableColumn(name) for name in rows.columns])
    return dg.MetadataValue.table([dg.TableRecord(dict(zip(rows, row, strict=True))) for row in cells(rows)], schema)
