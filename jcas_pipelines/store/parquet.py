"""One table of one result as a Parquet file: writing it with its declared types, and reading it back."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic
from jcas_pipelines.store.integrity import Hashes, damaged, hashes, reading
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.provenance import Origin, code_version
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import EMPTY, FORMAT_VERSION, Table

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "provenance.parquet"
ROWS_PER_GROUP = 200_000
DICTIONARY_BYTES = 160_000  # a column with more distinct values than fit is smaller without a dictionary
_TYPES = {
    "VARCHAR": pa.string(),
    "BOOLEAN": pa.bool_(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "TIMESTAMP": pa.timestamp("us"),
}


@dataclass(frozen=True)
class Stored:
    """A table on disk. It is read only when asked, so that long ones can stream, and verified before it is."""

    path: Path

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """The values of ``schema.PROVENANCE``, with ``config`` as plain data."""
        with reading(self.path):
            return json.loads(pq.read_metadata(self.path).metadata[b"jcas"])

    @property
    def config(self) -> dict[str, Any]:
        """All settings that the table depends on."""
        return self.provenance["config"]

    @property
    def folder(self) -> Path:
        """Where the files that belong to this table lie."""
        return self.path.with_suffix("")

    @property
    def ids(self) -> list[str]:
        """The ids of the partition that a finished table belongs to."""
        return list(Partition.at(self.path.parent.parent).ids)

    @property
    def files(self) -> list[Path]:
        """The files that belong to this table."""
        names = self.provenance.get("files")  # release 0.1 did not list them
        return sorted(self.folder.glob("[!.]*")) if names is None else [self.folder / name for name in names]

    def hashes(self) -> Hashes:
        """The hashes of the files as they are now."""
        with reading(self.path):
            return hashes(self.path, self.files)

    def listing(self) -> dict[str, Any] | None:
        """The table's row in its result's ``provenance``, once that is written."""
        manifest = Stored(self.path.with_name(MANIFEST))
        if self == manifest or not manifest.path.exists():
            return None
        manifest.verify()
        with pq.ParquetFile(manifest.path) as file:
            return next((row for row in file.read().to_pylist() if row["table_name"] == self.path.stem), None)

    def verify(self) -> None:
        """Raise an ``InputError`` unless the table and its files are as they were written."""
        found, whole = self.hashes(), None
        with suppress(InputError):  # a damaged list of the tables does not spoil them
            whole = (self.listing() or {}).get("file_hash")
        if found.content != self.provenance["content_hash"] or whole not in (None, found.file):
            raise damaged(self.path)

    def __len__(self) -> int:
        return self.provenance["rows"]

    def frame(self, columns: list[str] | None = None) -> "pd.DataFrame":
        """All rows at once."""
        self.verify()
        with reading(self.path), pq.ParquetFile(self.path) as file:
            rows = file.read(columns)
        return self._as_declared(rows.slice(0, len(self)), columns)

    def chunks(self, text_as_categories: tuple[str, ...] = ()) -> Iterator["pd.DataFrame"]:
        """The rows in pieces, cut only where two appended pieces met."""
        self.verify()
        with reading(self.path), pq.ParquetFile(self.path, read_dictionary=list(text_as_categories)) as file:
            for group in range(file.num_row_groups if len(self) else 0):
                yield self._as_declared(file.read_row_group(group))

    def _as_declared(self, rows: pa.Table, columns: list[str] | None = None) -> "pd.DataFrame":
        """A column that is newer than the file is empty."""
        table = TABLES.get(self.path.stem)
        for column in table.columns if table else ():
            if column.name not in rows.column_names:
                rows = rows.append_column(column.name, pa.nulls(len(rows), _TYPES[column.type]))
        return rows.select(columns or (table.names if table else rows.column_names[:-1])).to_pandas()

    def copy(self, path: Path) -> None:
        """Copy the table and its files to another result."""
        if self.folder.exists():
            shutil.copytree(self.folder, Stored(path).folder, dirs_exist_ok=True)
        with atomic(path) as temporary:
            shutil.copyfile(self.path, temporary)


class Draft:
    """A table being written, under a hidden name until ``close``."""

    def __init__(self, table: Table, path: Path, origin: Origin) -> None:
        self._table, self._path, self._origin = table, path, origin
        self._schema = pa.schema([*((c.name, _TYPES[c.type]) for c in table.columns), (EMPTY, pa.bool_())])
        self._waiting: list[pa.Table] = []
        self._rows = 0
        self._files: list[Path] = []
        self._temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        path.parent.mkdir(parents=True, exist_ok=True)
        # Points take few distinct values, since radars measure in bins. Estimates share only their leading bytes.
        repeated = [column.name for column in table.columns if column.type in ("VARCHAR", "FLOAT")]
        estimated = [column.name for column in table.columns if column.type == "DOUBLE" and column.name != "time"]
        self._writer = pq.ParquetWriter(
            self._temporary,
            self._schema,
            use_dictionary=repeated,
            dictionary_pagesize_limit=DICTIONARY_BYTES,
            use_byte_stream_split=estimated,
            compression="zstd",
            write_statistics=["time"],
        )

    def append(self, rows: "pd.DataFrame") -> None:
        """Add rows. Columns are matched by name, and a value that its declared type cannot hold is an error."""
        if not len(rows):
            return
        if sorted(rows.columns) != sorted(self._table.names):
            raise ValueError(f"{self._table.name} has the columns {self._table.names}, not {list(rows.columns)}")
        arrays = [pa.array(rows[name], from_pandas=True) for name in self._table.names]
        self._waiting.append(pa.table([*arrays, pa.repeat(False, len(rows))], self._schema.names).cast(self._schema))
        self._rows += len(rows)
        if sum(map(len, self._waiting)) >= ROWS_PER_GROUP:
            self._flush()

    def attach(self, files: Mapping[str, bytes]) -> None:
        """Keep files, such as a checkpoint, with the table."""
        for name, content in sorted(files.items()):
            self._files.append(Stored(self._path).folder / name)
            with atomic(self._files[-1]) as temporary:
                temporary.write_bytes(content)

    def close(self) -> Stored:
        """Flush the table to disk and give it its name."""
        if not self._rows:
            self._waiting.append(pa.Table.from_pylist([{EMPTY: True}], self._schema))
        self._flush()
        provenance = asdict(self._origin) | {
            "table_name": self._table.name,
            "rows": self._rows,
            "written_at": datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds"),
            "content_hash": hashes(self._temporary, self._files, footer=False).content,
            "files": [path.name for path in self._files],
            "code_version": code_version(),
            "format_version": FORMAT_VERSION,
        }
        self._writer.add_key_value_metadata({"jcas": json.dumps(provenance)})
        self._writer.close()
        with atomic(self._path) as temporary:
            self._temporary.rename(temporary)
        return Stored(self._path)

    def discard(self) -> None:
        """Give back the space of a table that will not be finished. A closed one stays."""
        with suppress(OSError):
            self._writer.close()
        self._temporary.unlink(missing_ok=True)

    def _flush(self) -> None:
        if self._waiting:
            group = pa.concat_tables(self._waiting)
            try:
                self._writer.write_table(group, row_group_size=len(group))
            except OSError:  # at once, so that a full disk has room to log the failure
                self.discard()
                raise
            self._waiting.clear()
