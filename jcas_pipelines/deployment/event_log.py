"""The event log as the commands write it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS


class OpenEventLog(SqliteEventLogStorage):
    """Dagster's SQLite event log, in the same files, with its connections kept open.

    Dagster connects, compiles its SQL and checkpoints the database anew for each event, which is a tenth of a short
    run. A command has one run, so it holds just two databases.
    """

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engines(self) -> dict[str, sqlalchemy.Engine]:
        return {}

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                address, waiting = self.conn_string_for_shard(shard), {"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
                self._engines[shard] = sqlalchemy.create_engine(address, connect_args=waiting)
                sqlalchemy.event.listen(self._engines[shard], "connect", _flush_at_checkpoints)
                self._initdb(self._engines[shard])
            with self._engines[shard].begin() as connection:
                yield connection

    def dispose(self) -> None:
        super().dispose()
        for engine in self._engines.values():
            engine.dispose()


def _flush_at_checkpoints(connection: Any, _: Any) -> None:
    """With a write-ahead log this cannot damage the history; a power cut can cost its last events."""
    connection.execute("PRAGMA synchronous = NORMAL")
