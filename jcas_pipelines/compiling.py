"""Compiling with numba: a cache that is never stale, that needs no writable install, and that shows progress."""

import hashlib
import inspect
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numba.core import event
from numba.extending import is_jitted

from jcas_pipelines.progress import listener

F = TypeVar("F", bound=Callable[..., Any])

_digests: dict[str, str] = {}  # by module


def compiled(cache: bool = True, **options: Any) -> Callable[[F], F]:
    """``numba.njit`` with these options. Use it for every compiled function, and import what it uses at the top.

    Numba notices a change only in a function's own file, although its cache also holds the callees and constants
    of other files. The cache's name therefore carries a digest of all that the function's module has imported.
    """

    def decorate(function: F) -> F:
        digest = _digest(function.__globals__)
        if cache:
            function.__qualname__ += f"_{digest}"
            try:
                return njit(cache=True, **options)(function)
            except RuntimeError:  # neither the install nor the user's cache folder can be written
                pass
        return njit(**options)(function)

    return decorate


def _digest(module: dict[str, Any]) -> str:
    """A module's source, and its globals as they are when its first function is compiled."""
    name = module["__name__"]
    if name not in _digests:
        _digests[name] = ""  # what the module defines itself is in its source
        values = [_frozen(value) for key, value in list(module.items()) if not key.startswith("__")]
        _digests[name] = hashlib.sha256(Path(module["__file__"]).read_bytes() + b"\0".join(values)).hexdigest()[:12]
    return _digests[name]


def _frozen(value: Any) -> bytes:
    """What of a global could end up in machine code."""
    if is_jitted(value):
        return _digest(value.py_func.__globals__).encode()
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape)).encode() + value.tobytes()
    if isinstance(value, tuple):
        return b",".join(map(_frozen, value))
    if isinstance(value, int | float | complex | str | np.generic | np.dtype):
        return repr(value).encode()
    if inspect.ismodule(value):
        return _digest(vars(value)).encode() if value.__name__.startswith(f"{__package__}.") else b""
    record = inspect.isclass(value) and issubclass(value, tuple | Enum)
    if (record or inspect.isfunction(value)) and value.__module__.startswith(f"{__package__}."):
        return Path(inspect.getfile(value)).read_bytes()
    return b""


class _ShowProgress(event.Listener):
    """Tells the progress listener of each function that is compiled. One that is loaded from the cache is not."""

    done = 0

    def on_start(self, started: event.Event) -> None:
        if report := listener.get():
            report("compiling, once after installing; functions", self.done, None)

    def on_end(self, ended: event.Event) -> None:
        self.done += 1


event.register("numba:compile", _ShowProgress())
