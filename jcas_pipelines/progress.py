"""Progress of long work. Library code reports through a callback and never prints."""

import time
from collections.abc import Callable
from contextvars import ContextVar

Progress = Callable[[str, float, float | None], None]
"""Called as ``progress(what, done, total)``; ``total`` is ``None`` when it is not known."""

listener: ContextVar[Progress | None] = ContextVar("listener", default=None)
"""The running command's callback, for work that none can be handed to: a job's steps, and the compiler."""


def silent(what: str, done: float, total: float | None) -> None:
    """Report nothing."""


def occasional(write: Callable[[str], object], interval_s: float = 5.0) -> Progress:
    """Report to a log: one line every few seconds."""
    last = time.monotonic()

    def report(what: str, done: float, total: float | None) -> None:
        nonlocal last
        if time.monotonic() - last >= interval_s:
            last = time.monotonic()
            write(f"{what}: {done / total:.0%}" if total else f"{what}: {done:,.0f}")

    return report
