"""Between a message's integer codes and physical values."""

import math
from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.filtering.registration import displacement
from jcas_pipelines.fusion.tracked.geometry import sight
from jcas_pipelines.fusion.tracked.messages import (
    BEARING_STEP,
    DOPPLER_STEP,
    EVIDENCE_STEP,
    HEIGHT_STEP,
    MAX_AGE,
    RANGE_STEP,
    UNKNOWN,
)
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record

GAUSSIAN = np.dtype([("weight", "f8"), ("mean", "f8", 3), ("covariance", "f8", (3, 3))])
"""One component of a ``Mixture``."""

MAX_STRETCH = 10.0  # of a Doppler from the line of sight to the floor; beneath a radar it says nothing of walking

_FROM_LOG = 2.0 ** (np.arange(256) / 8 - 18)


class Measurement(NamedTuple):
    """One received component."""

    id: int
    age: float
    evidence: float
    x: float
    y: float
    z: float
    doppler: float  # on the floor
    span: float  # the interval at which that may repeat
    ux: float  # unit vector from the radar
    uy: float
    slant: float
    range_variance: float
    cross_variance: float
    doppler_variance: float  # infinite without Doppler


@helper
def to_log(value: float) -> int:
    """A positive value as one byte: eight steps to the octave, from 2⁻¹⁸."""
    return int(clip(8.0 * (math.log2(value + 1e-9) + 18.0) + 0.5, 0.0, 255.0))


@helper
def from_log(code: int) -> float:
    """The inverse of :func:`to_log`."""
    return _FROM_LOG[code]


@helper
def _steps(value: float, step: float, most: float) -> int:
    return math.floor(clip(value / step, -most, most) + 0.5)


@helper
def write(summary: Record, component: Record, radar: Record, surface: float) -> None:
    """Encode a component, moved from the reflecting surface to the body's centre."""
    ux, uy, distance, slant = sight(radar, component.mean_x, component.mean_y, component.z)
    stretch = min(slant / distance, MAX_STRETCH)
    summary.id = component.id
    summary.age = int(clip(component.age, 0.0, MAX_AGE)) * (component.id != 0)
    summary.evidence = _steps(component.evidence, EVIDENCE_STEP, 127.0)
    summary.range = _steps(distance + surface * distance / slant, RANGE_STEP, 65_535.0)
    summary.bearing = _steps(math.atan2(uy, ux), BEARING_STEP, 65_536.0) & 0xFFFF
    summary.doppler = _steps((component.doppler + component.offset[DOPPLER]) * stretch, DOPPLER_STEP, 32_767.0)
    summary.z = _steps(component.z - radar.position[2], HEIGHT_STEP, 127.0)
    summary.variance[RANGE] = to_log(component.noise[RANGE])
    summary.variance[CROSS] = to_log(component.noise[CROSS])
    summary.variance[DOPPLER] = to_log(component.noise[DOPPLER] * stretch**4)  # the elevation is uncertain too


@helper
def read(summary: Record, radar: Record) -> Measurement:
    """Decode a component that ``radar`` sent, and take off the learned error of its pose."""
    distance, bearing, height = summary.range * RANGE_STEP, summary.bearing * BEARING_STEP, summary.z * HEIGHT_STEP
    ux, uy, slant = math.cos(bearing), math.sin(bearing), length(distance, height)
    x, y = radar.position[0] + distance * ux, radar.position[1] + distance * uy
    dx, dy = displacement(radar, x, y)
    return Measurement(
        id=summary.id,
        age=float(summary.age),
        evidence=summary.evidence * EVIDENCE_STEP,
        x=x - dx,
        y=y - dy,
        z=radar.position[2] + height,
        doppler=summary.doppler * DOPPLER_STEP,
        span=radar.span * clip(slant / (distance + 1e-9), 1.0, MAX_STRETCH),
        ux=ux,
        uy=uy,
        slant=slant,
        range_variance=from_log(summary.variance[RANGE]),
        cross_variance=from_log(summary.variance[CROSS]),
        doppler_variance=math.inf if summary.variance[DOPPLER] == UNKNOWN else from_log(summary.variance[DOPPLER]),
    )
