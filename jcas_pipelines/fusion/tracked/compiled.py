"""How this package's functions are compiled."""

import math

from jcas_pipelines.compiling import compiled

kernel = compiled(error_model="numpy")
"""For a function that Python calls. It is cached on disk."""

helper = compiled(cache=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""For a function that only kernels call. It has no Python wrapper, which halves the time to compile it."""


@helper
def length(x: float, y: float) -> float:
    """``math.hypot`` without its care for overflow, which makes that several times as slow."""
    return math.sqrt(x * x + y * y)


@helper
def clip(value: float, low: float, high: float) -> float:
    """``value`` held within ``low`` and ``high``."""
    return low if value < low else high if value > high else value


@helper
def wrap(difference: float, span: float) -> float:
    """The alias of a difference in Doppler or angle that is nearest to zero."""
    return difference - span * math.floor(difference / span + 0.5)


@helper
def logistic(log_odds: float) -> float:
    """The probability that has these log odds."""
    return 1.0 / (1.0 + math.exp(-log_odds))
