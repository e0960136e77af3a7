"""A radar's maps of the points that belong to nobody: furniture in one, fans and recurring ghosts in the other."""

import math

from jcas_pipelines.fusion.tracked.compiled import helper
from jcas_pipelines.fusion.tracked.state import MAP_CELL, MAP_CELLS, Record


@helper
def _cell(place: float) -> int:
    return math.floor(place / MAP_CELL) % MAP_CELLS


@helper
def density(sensor: Record, layer: int, x: float, y: float) -> float:
    """A layer's points a frame and square metre."""
    return sensor.clutter[layer, _cell(x), _cell(y)] / max(sensor.clutter_frames, 1.0) / MAP_CELL**2


@helper
def around(sensor: Record, layer: int, x: float, y: float) -> float:
    """A layer's points a frame, in the nine cells that a body at this place would cover."""
    total = 0.0
    for i in range(-1, 2):
        for j in range(-1, 2):
            total += density(sensor, layer, x + i * MAP_CELL, y + j * MAP_CELL)
    return total * MAP_CELL**2


@helper
def add(sensor: Record, layer: int, x: float, y: float, share: float) -> None:
    """Enter a share of one point."""
    sensor.clutter[layer, _cell(x), _cell(y)] += share * sensor.clutter_unit


@helper
def age(p: Record, sensor: Record) -> None:
    """Let the maps fade by one frame, by making later points count for more."""
    sensor.clutter_frames += sensor.clutter_unit
    sensor.clutter_unit *= 1.0 + sensor.interval / p.clutter_memory
    if sensor.clutter_unit > 2.0:
        maps = sensor.clutter
        for layer in range(2):
            for i in range(MAP_CELLS):
                for j in range(MAP_CELLS):
                    maps[layer, i, j] /= sensor.clutter_unit
        sensor.clutter_frames /= sensor.clutter_unit
        sensor.clutter_unit = 1.0
