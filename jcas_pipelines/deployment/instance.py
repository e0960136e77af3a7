"""The Dagster instance that the UI and the commands share."""

import os
import re
import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from dagster import DagsterInstance
from filelock import FileLock

from jcas_pipelines.deployment.internals import NO_COMPUTE_LOGS, default_storage
from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home

FOLDER = Path(__file__).parent


class HomeInstance(DagsterInstance):
    """An instance whose storage follows ``JCAS_HOME``. ``dagster.yaml`` names it; Dagster calls these two hooks."""

    @classmethod
    def config_schema(cls) -> Mapping[str, Any]:
        """It has no settings of its own."""
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, Any]:
        """Dagster's own defaults, in the home's folder rather than in a temporary one."""
        return default_storage(str(history_folder()))


def history_folder() -> Path:
    """Where the home's runs are recorded. Dagster puts the path into a database's URL without quoting it."""
    if re.search(r"\?|%[0-9A-Fa-f]{2}", str(home())):
        raise InputError(f"{home()}: Dagster cannot keep its history under a path with ? or %. Move the home.")
    return home() / "dagster"


def open_instance() -> DagsterInstance:
    """The instance that ``dagster dev`` uses too: the one in ``DAGSTER_HOME`` if that is set, or else the home's."""
    own = not os.environ.get("DAGSTER_HOME")
    (history_folder() if own else home()).mkdir(parents=True, exist_ok=True)
    with FileLock(home() / ".dagster.lock"):  # two processes must not both create its databases
        if not own:
            return DagsterInstance.get()
        # A copy of the terminal's output would cost four processes.
        return DagsterInstance.local_temp(str(FOLDER), overrides={"compute_logs": NO_COMPUTE_LOGS})


@contextmanager
def new_run(instance: DagsterInstance) -> Iterator[str]:
    """The id for a run, whose two event logs stay open meanwhile if they are SQLite files in the home.

    Dagster connects anew for each event, and SQLite folds its write-ahead log into the database whenever the last
    connection closes. An idle connection spares a short run some 150 such flushes, and changes nothing else.
    """
    run_id = str(uuid.uuid4())
    instance.all_logs(run_id)  # which creates its log
    with ExitStack() as connections:
        for path in (home() / "dagster" / "history" / "runs" / f"{name}.db" for name in ("index", run_id)):
            with suppress(sqlite3.Error):  # the history is elsewhere, or the run itself will report the fault
                idle = connections.enter_context(closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)))
                idle.execute("PRAGMA schema_version").fetchall()
        yield run_id
