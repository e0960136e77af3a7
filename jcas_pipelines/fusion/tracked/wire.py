"""Between a message's integer codes and physical values."""

import math
from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.messages import (
    BEARING_STEP,
    DOPPLER_STEP,
    EVIDENCE_STEP,
    HEIGHT_STEP,
    RANGE_STEP,
    UNKNOWN,
)
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, RANGE, Record

_FROM_LOG = 2.0 ** (np.arange(256) / 8 - 18)


class Measurement(NamedTuple):
    """One received component."""

    id: int
    age: float
    evidence: float
    x: float
    y: float
    z: float
    doppler: float
    ux: float  # unit vector from the radar
    uy: float
    range: float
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
    along, across = component.range + component.offset[RANGE], component.offset[CROSS]
    distance, height = length(along, across), component.z - radar.position[2]
    slant = length(distance, height) / distance  # Doppler is measured along the slanted line of sight
    bearing = component.bearing + math.atan2(across, along)
    summary.id = component.id
    summary.age = int(clip(component.age, 0.0, 255.0))
    summary.evidence = _steps(component.evidence, EVIDENCE_STEP, 127.0)
    summary.range = _steps(distance + surface, RANGE_STEP, 65_535.0)
    summary.bearing = _steps(bearing, BEARING_STEP, 65_536.0) & 0xFFFF
    summary.doppler = _steps((component.doppler + component.offset[DOPPLER]) * slant, DOPPLER_STEP, 32_767.0)
    summary.z = _steps(height, HEIGHT_STEP, 127.0)
    summary.variance[RANGE] = to_log(component.noise[RANGE])
    summary.variance[CROSS] = to_log(component.noise[CROSS])
    summary.variance[DOPPLER] = to_log(component.noise[DOPPLER] * slant**4)


@helper
def read(summary: Record, radar: Record) -> Measurement:
    """Decode a component that ``radar`` sent."""
    distance, bearing = summary.range * RANGE_STEP, summary.bearing * BEARING_STEP
    ux, uy = math.cos(bearing), math.sin(bearing)
    return Measurement(
        summary.id,
        float(summary.age),
        summary.evidence * EVIDENCE_STEP,
        radar.position[0] + distance * ux,
        radar.position[1] + distance * uy,
        radar.position[2] + summary.z * HEIGHT_STEP,
        summary.doppler * DOPPLER_STEP,
        ux,
        uy,
        distance,
        from_log(summary.variance[RANGE]),
        from_log(summary.variance[CROSS]),
        math.inf if summary.variance[DOPPLER] == UNKNOWN else from_log(summary.variance[DOPPLER]),
    )
