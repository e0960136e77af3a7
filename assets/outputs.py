"""What all assets share: their options, and how they hand over a table with its key numbers and its plot."""

import math
from typing import TYPE_CHECKING, Any

import dagster as dg
import pandas as pd

from jcas_pipelines.report.images import data_uri
from jcas_pipelines.report.text import cells
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.tables import TABLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STORE = "store"


def options(partitions: dg.PartitionsDefinition, group: str, pool: str) -> dict[str, Any]:
    """The arguments of ``asset`` and ``multi_asset`` that one group of assets has in common."""
    return {"partitions_def": partitions, "group_name": group, "pool": pool}


def outs(*tables: str, required: bool = True) -> dict[str, dg.AssetOut]:
    """The outputs of a ``multi_asset``, described as their tables are."""
    return {
        name: dg.AssetOut(description=TABLES[name].row, io_manager_key=STORE, is_required=required) for name in tables
    }


def output(stored: Stored, plot: "Figure | None" = None, named: bool = False, **numbers: Any) -> dg.Output:
    """Hand over a table. Its data version is its content's hash, so what depends on a changed table turns stale."""
    metadata: dict[str, Any] = {"dagster/row_count": len(stored)}
    for name, value in numbers.items():
        if isinstance(value, pd.DataFrame):
            metadata[name] = table(value)
        elif not isinstance(value, float) or math.isfinite(value):
            metadata[name] = value
    if plot is not None:
        try:
            metadata["plot"] = dg.MetadataValue.md(f"![{stored.path.stem}]({data_uri(plot)})")
        except ValueError as error:  # values that no axis can show must not cost the result itself
            metadata["plot"] = f"It could not be drawn: {error}"
    version = dg.DataVersion(stored.provenance["content_hash"])
    return dg.Output(stored, stored.path.stem if named else "result", metadata, version)


def table(rows: pd.DataFrame) -> dg.MetadataValue:
    """A small table for the UI."""
    schema = dg.TableSchema([dg.TableColumn(name) for name in rows.columns])
    return dg.MetadataValue.table([dg.TableRecord(dict(zip(rows, row, strict=True))) for row in cells(rows)], schema)
