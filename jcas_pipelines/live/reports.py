"""The JSON that a node publishes for other programs and other nodes."""

import json
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from jcas_pipelines.fusion.node import POSITION_COLUMNS

VERSION = 1
MAX_STATUS_BYTES = 64 << 10


class Status(BaseModel):
    """A node's health, which is also the beacon that clocks are compared by."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    version: Literal[1] = 1
    node: str
    run: str  # differs after a restart
    mode: str
    time: float = Field(ge=-1e11, le=1e11)
    round_trip_s: float | None = Field(ge=0, le=60)
    frame_rate_hz: float = 0.0
    sidelink_bytes_per_s: float = 0.0
    updates: int = 0
    frames_skipped: int = 0
    unsent: int = 0
    clock_offsets_s: dict[str, float] = {}
    dropped: dict[str, int] = {}


def positions_json(
    node: str, mode: str, time: float, frame_time: float | None, heard: Sequence[str], positions: np.ndarray
) -> bytes:
    """One update. What the mode does not estimate is ``null``."""
    people = [
        dict(zip(POSITION_COLUMNS, (round(value, 4) if math.isfinite(value) else None for value in row), strict=True))
        | {"track": int(row[0])}
        for row in positions.tolist()
    ]
    report = {"version": VERSION, "node": node, "mode": mode, "time": time, "frame_time": frame_time, "heard": heard}
    return json.dumps({**report, "positions": people}, separators=(",", ":")).encode()
