"""Reading several files at once. Inflating and parsing release the interpreter, so threads are enough."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

from jcas_pipelines.progress import Progress

MAX_THREADS = 4
REPORT_INTERVAL_S = 0.2

T = TypeVar("T")


def side_by_side(jobs: Sequence[Callable[[Progress], T]], what: str, progress: Progress) -> list[T]:
    """The jobs' results, or the error of the first that fails; that, or Ctrl-C, stops the rest at their next report."""
    shares = [0.0] * len(jobs)
    stop = threading.Event()

    def report(index: int, _: str, done: float, total: float | None) -> None:
        if stop.is_set():
            raise CancelledError
        shares[index] = done / total if total else 0.0

    with ThreadPoolExecutor(min(MAX_THREADS, (os.cpu_count() or 1) + 1)) as pool:
        try:
            futures = [pool.submit(job, partial(report, index)) for index, job in enumerate(jobs)]
            results = []
            for future in futures:
                while wait([future], REPORT_INTERVAL_S).not_done:
                    progress(what, sum(shares), len(jobs))
                results.append(future.result())
            return results
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
