"""The JSON that a node publishes for other programs and other nodes."""

import json
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from jcas_pipelines.fusion.node import POSITION_COLUMNS
from jcas_pipelines.report.web.room import Json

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
    node: str,
    mode: str,
    time: float,
    frame_time: float | None,
    heard: Sequence[str],
    positions: np.ndarray,
    counts: Json,
) -> bytes:
    """One update with its ``Tally`` counts. What the mode does not estimate, or no radar can tell, is ``null``."""
    people = [
        dict(zip(POSITION_COLUMNS, (round(value, 4) if math.isfinite(value) else None for value in row), strict=True))
        | {"track": int(row[0]), "measured": bool(row[POSITION_COLUMNS.index("measured")])}
        for row in positions.tolist()
    ]
    report = {"version": VERSION, "node": node, "mode": mode, "time": time, "frame_time": frame_time, "heard": heard}
    return _compact({**report, "positions": people, **counts})


def heat_map_json(node: str, time: float, heat_map: Json) -> bytes:
    """Where people have been since the node started."""
    return _compact({"version": VERSION, "node": node, "time": time, **heat_map})


def _compact(content: Json) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()
