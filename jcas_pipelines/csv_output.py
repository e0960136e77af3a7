"""Writing CSV files: quickly, in bounded memory, and all or nothing."""

import gzip
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jcas_pipelines.files import atomic

FORMULA = r"^([=+\-@\t\r])"
"""How text starts that a spreadsheet would run."""


@contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends a table's ``columns``. The file appears on success; ``.gz`` compresses it."""
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=16_384)
    with atomic(path) as temporary, temporary.open("wb") as file:
        compress = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) if compress else file as sink:
            sink.write((",".join(columns) + "\n").encode())

            def append(table: pd.DataFrame) -> None:
                if len(table):
                    cells = pa.table({name: _cells(table[name]) for name in columns})
                    pyarrow.csv.write_csv(cells, sink, options)

            yield append


def write_csv(tables: Iterable[pd.DataFrame], path: Path, columns: Sequence[str]) -> int:
    """Write the tables as one file, with NaN as an empty cell. Returns the number of rows."""
    rows = 0
    with csv_writer(path, columns) as append:
        for table in tables:
            append(table)
            rows += len(table)
    return rows


def _cells(column: pd.Series) -> pa.Array:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    cells = pa.array(column, from_pandas=True)
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return pc.replace_substring_regex(cells, FORMULA, r"'\1")
    return cells
