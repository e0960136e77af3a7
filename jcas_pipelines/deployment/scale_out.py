"""Running steps on Celery workers. Needs the ``celery`` extra, and is imported only when a broker is configured."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlsplit

import dagster as dg

from jcas_pipelines.deployment import BROKER, internals
from jcas_pipelines.home import home
from jcas_pipelines.store.activity import at_work, killed_runs

REDELIVERY_S = 60  # for a step whose worker died in the moment between taking it and starting it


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


def broker_address() -> str:
    """The address in the environment. With TLS the server's certificate is checked, unless it says otherwise."""
    address = os.environ[BROKER]
    parts = urlsplit(address)
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parse_qs(parts.query):
        return f"{address}{'&' if parts.query else '?'}ssl_cert_reqs=required"
    return address


@dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
def celery_executor(_: dg.InitExecutorContext) -> dg.Executor:
    """The address comes from the environment, so a password in it is never part of a run's configuration."""
    return internals.celery_executor(broker_address(), _Watched)


def serve(processes: int) -> None:
    """Execute steps until stopped. A worker takes a step only when it can start it, so it dies with none in hand."""
    from celery import signals
    from dagster_celery.app import app

    step = ExitStack()  # each of the worker's processes has its own

    def mark(kwargs: dict[str, Any], **_: Any) -> None:
        """Before the step's imports, which take seconds."""
        step.enter_context(at_work(home(), internals.run_of_celery_task(kwargs)))

    signals.task_prerun.connect(mark, weak=False)
    signals.task_postrun.connect(lambda **_: step.close(), weak=False)
    app.conf.update(
        broker_url=broker_address(),
        result_backend=broker_address(),
        broker_transport_options=app.conf.broker_transport_options | {"visibility_timeout": REDELIVERY_S},
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
    )
    name = f"jcas-{os.getpid()}@%h"
    app.worker_main(["worker", "--concurrency", str(processes), "--hostname", name, "--loglevel", "INFO"])
