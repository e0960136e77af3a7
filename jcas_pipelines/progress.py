"""Progress of long work. Library code reports through a callback and never prints."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called as ``progress(what, done, total)``; ``total`` is ``None`` when it is not known."""


def silent(what: str, done: float, total: float | None) -> None:
    """Report nothing."""
