"""Where a step's progress goes: to the command that started the run, or else to the run's log."""

import dagster as dg

from jcas_pipelines.progress import Progress, listener, occasional


def reporter() -> Progress:
    """The progress callback for the step that is running."""
    return listener.get() or occasional(dg.get_dagster_logger().info)
