"""Running steps on Celery workers. Needs the ``celery`` extra, and is imported only when a broker is configured."""

import os
from dataclasses import dataclass
from typing import Any

import dagster as dg
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, RetryMode, _submit_task

from jcas_pipelines.deployment import BROKER
from jcas_pipelines.home import home
from jcas_pipelines.store.activity import killed_runs


@dataclass
class _Watched:
    """A step on a worker. Celery would wait for ever for one whose worker was killed; this fails it."""

    result: Any
    instance: dg.DagsterInstance
    run_id: str

    def ready(self) -> bool:
        run = self.instance.get_run_by_id(self.run_id)
        return self.result.ready() or self.run_id in killed_runs(home()) or run is None or run.is_finished

    def get(self) -> Any:
        if not self.result.ready():
            raise RuntimeError("A worker was killed. Earlier results are whole; run the job again.")
        return self.result.get()

    def revoke(self) -> None:
        self.result.revoke()


class _Executor(CeleryExecutor):
    def execute(self, plan_context: Any, execution_plan: Any) -> Any:
        def submit(*arguments: Any) -> _Watched:
            return _Watched(_submit_task(*arguments), plan_context.instance, plan_context.run_id)

        return core_celery_execution_loop(plan_context, execution_plan, submit)


@dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
def celery_executor(_: dg.InitExecutorContext) -> CeleryExecutor:
    """The address comes from the environment, so a password in it is never part of a run's configuration."""
    return _Executor(RetryMode.DISABLED, broker=os.environ[BROKER], backend=os.environ[BROKER])


def serve(processes: int) -> None:
    """Execute steps until stopped."""
    from dagster_celery.app import app

    app.conf.update(broker_url=os.environ[BROKER], result_backend=os.environ[BROKER], worker_prefetch_multiplier=1)
    name = f"jcas-{os.getpid()}@%h"
    app.worker_main(["worker", "--concurrency", str(processes), "--hostname", name, "--loglevel", "INFO"])
