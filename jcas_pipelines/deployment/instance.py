"""The Dagster instance that the UI and the commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dagster import DagsterInstance
from dagster._core.instance.config import is_dagster_home_set
from dagster._core.instance.ref import InstanceRef
from filelock import FileLock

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
        return InstanceRef.config_defaults(str(home() / "dagster"))


def open_instance() -> DagsterInstance:
    """The instance that ``dagster dev`` uses too: the one in ``DAGSTER_HOME`` if that is set, or else the home's."""
    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / ".dagster.lock"):  # two processes must not both create its databases
        if is_dagster_home_set():
            return DagsterInstance.get()
        return DagsterInstance.from_ref(InstanceRef.from_dir(str(FOLDER), overrides=_for_commands()))


def _for_commands() -> dict[str, Any]:
    """A quicker way into the same event log, and no copy of the terminal's output, which would cost four processes."""
    events = {"base_dir": str(home() / "dagster" / "history" / "runs")}
    return {
        "event_log_storage": {"module": f"{__package__}.event_log", "class": "OpenEventLog", "config": events},
        "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    }
