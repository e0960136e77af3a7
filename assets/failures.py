"""What went wrong in a run, and runs whose process has died."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import dagster as dg

from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home
from jcas_pipelines.store import activity

BAD_INPUT = {"InputError", "LinkError"}
SYSTEM = {"OSError", "PermissionError", "FileNotFoundError"}  # such as a full disk: no traceback would help
INTERRUPTED = "the run was interrupted"


class Fault(NamedTuple):
    """Why a run failed."""

    message: str
    bad_input: bool  # running it again on the same input would fail again
    trace: str = ""


@contextmanager
def cause_first() -> Iterator[None]:
    """Let the run's page show bad input's message, and not Dagster's wrapper around it."""
    try:
        yield
    except InputError as error:
        raise dg.Failure(str(error)) from error


def fault_of(instance: dg.DagsterInstance, run_id: str) -> Fault:
    """The first failure of a run that did not succeed."""
    kinds = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
    for entry in instance.all_logs(run_id, of_type=kinds):
        error = getattr(entry.get_dagster_event().event_specific_data, "error", None)
        if error is None:
            return Fault(entry.get_dagster_event().message or "the run failed", False)
        if error.cls_name == "DagsterExecutionInterruptedError":
            break
        trace = error.to_string()
        while error.cause and str(error.cls_name).startswith(("Dagster", "Failure")):
            error = error.cause
        message = error.message.partition(": ")[2].partition("\n\nStack Trace:")[0].strip() or str(error.cls_name)
        if error.cls_name in SYSTEM:
            return Fault(
                f"{message}. Check the free space and permissions of {home()}. Earlier results are whole.", False
            )
        return Fault(message, error.cls_name in BAD_INPUT, trace)
    return Fault(INTERRUPTED, False)


def fail_killed_runs(instance: dg.DagsterInstance) -> None:
    """Mark as failed the runs that were killed. Dagster would count them against the queue's limits for ever."""
    for run_id in activity.killed_runs(home()):
        run = instance.get_run_by_id(run_id)
        if run and not run.is_finished:
            instance.report_run_failed(run, "A process of this run was killed. Earlier results are whole.")
        activity.forget(home(), run_id)
