"""Progress and tables on the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from jcas_pipelines.progress import Progress

LOG_INTERVAL_S = 5.0


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Progress on standard error: a bar on a terminal, and a line every few seconds elsewhere."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(what: str, done: float, total: float | None) -> None:
            nonlocal last
            if time.monotonic() - last >= LOG_INTERVAL_S:
                last = time.monotonic()
                print(f"{what}: {done / total:.0%}" if total else f"{what}: {done:,.0f}", file=sys.stderr, flush=True)

        yield log
        return
    label = rich.progress.TextColumn("{task.description}", markup=False)
    columns = (label, rich.progress.BarColumn(), rich.progress.TaskProgressColumn(), rich.progress.TimeElapsedColumn())
    with rich.progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda what, done, total: bar.update(task, description=what, completed=done, total=total)
