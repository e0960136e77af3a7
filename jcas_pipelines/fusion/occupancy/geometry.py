"""Where places lie relative to zones and lines. A place is the complex number x + iy, in metres."""

import numpy as np

from jcas_pipelines.radar.site import Line, Zone


def depth_in(zone: Zone, places: np.ndarray) -> np.ndarray:
    """Each place's distance from the zone's border: positive inside, and negative outside."""
    corners = [complex(*corner) for corner in zone.polygon]
    distance, inside = np.full(places.shape, np.inf), np.zeros(places.shape, bool)
    for start, end in zip(corners, [*corners[1:], corners[0]], strict=True):
        if start != end:
            local = (places - start) / (end - start)  # the edge runs from 0 to 1
            distance = np.minimum(distance, np.abs(local - local.real.clip(0, 1)) * abs(end - start))
            level = (start.imag > places.imag) != (end.imag > places.imag)
            inside ^= level & ((local.imag > 0) == (end.imag > start.imag))  # a ray toward +x meets the edge
    return np.where(inside, distance, -distance)


def left_of(line: Line, places: np.ndarray) -> np.ndarray:
    """Each place's distance from the line, extended without end: positive on its left, seen from its start."""
    start, end = complex(*line.from_), complex(*line.to)
    return ((places - start) / (end - start)).imag * abs(end - start)


def passes_between_ends(line: Line, before: complex, after: complex) -> bool:
    """Whether a step from one side of the extended line to the other goes through the line itself."""
    start, end = complex(*line.from_), complex(*line.to)
    first, second = (before - start) / (end - start), (after - start) / (end - start)
    width = abs(first.imag) + abs(second.imag)
    return 0 <= first.real * abs(second.imag) + second.real * abs(first.imag) <= width
