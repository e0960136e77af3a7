"""A radar's map of points that stay in one place and belong to no track."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper
from jcas_pipelines.fusion.tracked.state import Record

CELL = 0.2  # m
CELLS = 128  # along each axis; the map repeats after that
MEMORY_S = 30.0


def new_map() -> np.ndarray:
    """A map without furniture."""
    return np.zeros((CELLS, CELLS))


@helper
def _cell(x: float, y: float) -> tuple[int, int]:
    return math.floor(x / CELL) % CELLS, math.floor(y / CELL) % CELLS


@helper
def density(furniture: np.ndarray, sensor: Record, x: float, y: float) -> float:
    """The furniture's points a frame and square metre. The first two seconds count as two whole ones."""
    frames = max(sensor.furniture_frames, 2.0 / sensor.interval)
    return furniture[_cell(x, y)] / frames / CELL**2


@helper
def around(furniture: np.ndarray, sensor: Record, x: float, y: float) -> float:
    """The furniture's points a frame, in the nine cells that a body at this place would cover."""
    total = 0.0
    for i in range(-1, 2):
        for j in range(-1, 2):
            total += density(furniture, sensor, x + i * CELL, y + j * CELL)
    return total * CELL**2


@helper
def add(furniture: np.ndarray, sensor: Record, x: float, y: float, share: float) -> None:
    """Enter a share of one point."""
    furniture[_cell(x, y)] += share * sensor.furniture_unit


@helper
def age(furniture: np.ndarray, sensor: Record) -> None:
    """Let the map fade by one frame, by making later points count for more."""
    sensor.furniture_frames += sensor.furniture_unit
    sensor.furniture_unit *= 1.0 + sensor.interval / MEMORY_S
    if sensor.furniture_unit > 2.0:
        for i in range(CELLS):
            for j in range(CELLS):
                furniture[i, j] /= sensor.furniture_unit
        sensor.furniture_frames /= sensor.furniture_unit
        sensor.furniture_unit = 1.0
