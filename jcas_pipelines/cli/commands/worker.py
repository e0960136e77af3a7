"""``jcas worker``: execute other processes' steps."""

from typing import Annotated

import typer


def worker(processes: Annotated[int, typer.Option(min=1, help="Steps at a time.")] = 2) -> None:
    """Run a Celery worker for the Redis broker in JCAS_CELERY_BROKER, until stopped."""
    import os
    from importlib.util import find_spec

    from jcas_pipelines.deployment import BROKER
    from jcas_pipelines.errors import InputError

    if not os.environ.get(BROKER):
        raise InputError(f"{BROKER} is not set. Set it to your broker, such as redis://127.0.0.1:6379/0.")
    if find_spec("dagster_celery") is None:
        raise InputError('Celery is not installed. In the checkout, run: pip install ".[celery]"')
    from jcas_pipelines.deployment.scale_out import serve

    serve(processes)
