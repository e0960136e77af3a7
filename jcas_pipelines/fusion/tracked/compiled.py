"""How this package's functions are compiled."""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it on disk.

    Numba notices a change only in the function's own file, although its cache holds the callees too.
    The cache's name therefore carries a checksum of the whole package.
    """
    function.__qualname__ += f"_{_SOURCES:08x}"
    return njit(cache=True, error_model="numpy")(function)


def helper(function: F) -> F:
    """Compile a function that only kernels call. It has no Python wrapper, which halves the time to compile it."""
    return njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


@helper
def length(x: float, y: float) -> float:
    """``math.hypot`` without its care for overflow, which makes that several times as slow."""
    return math.sqrt(x * x + y * y)


@helper
def clip(value: float, low: float, high: float) -> float:
    """``value`` held within ``low`` and ``high``."""
    return low if value < low else high if value > high else value
