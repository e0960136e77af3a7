"""Everything that this project takes from Dagster outside its public API. Check these on each upgrade of Dagster."""

from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef

NO_COMPUTE_LOGS = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def default_storage(folder: str) -> Mapping[str, Any]:
    """Dagster's own defaults for an instance in ``folder``."""
    return InstanceRef.config_defaults(folder)


def planned_assets(job: dg.JobDefinition, run: dg.DagsterRun) -> set[str]:
    """The names of the assets that a whole run computes. A re-execution runs only some of the job's steps."""
    layer, steps = job.asset_layer, run.step_keys_to_execute
    return {
        key.path[-1]
        for key in layer.selected_asset_keys
        if not steps or layer.get_op_output_handle(key).node_handle.name in steps
    }


def job_and_run(context: dg.InputContext | dg.OutputContext) -> tuple[dg.JobDefinition, dg.DagsterRun]:
    """Those of the step that an IO manager is serving."""
    return context.step_context.job_def, context.step_context.dagster_run


def celery_executor(broker: str, watch: Callable[[Any, dg.DagsterInstance, str], Any]) -> dg.Executor:
    """dagster-celery's executor, which waits on ``watch(result, instance, run_id)`` in place of each step's result."""
    from dagster_celery.core_execution_loop import core_celery_execution_loop
    from dagster_celery.executor import CeleryExecutor, RetryMode, _submit_task

    class Watching(CeleryExecutor):
        def execute(self, plan_context: Any, execution_plan: Any) -> Any:
            def submit(*arguments: Any) -> Any:
                return watch(_submit_task(*arguments), plan_context.instance, plan_context.run_id)

            return core_celery_execution_loop(plan_context, execution_plan, submit)

    return Watching(RetryMode.DISABLED, broker=broker, backend=broker)


def run_of_celery_task(arguments: Mapping[str, Any]) -> str:
    """The id of the run whose step a task with these keyword arguments executes."""
    return arguments["execute_step_args_packed"]["run_id"]
