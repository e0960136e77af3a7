"""The data that ``room.js`` draws: a site's layout, and one view of the room. The live page and the report share it."""

import json
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from jcas_pipelines.fusion.node import Mixture
from jcas_pipelines.radar.site import Site

VERSION = 1
MAX_COMPONENTS = 24
MAX_PEOPLE = 40
REACH_M = 5.0  # how far ahead of each radar to draw, in a site without a room
CLIP_M = 99_999.0  # a wild number must not make a long text

Json = dict[str, Any]


def drawing_code() -> str:
    """JavaScript that defines the class ``Room``."""
    return files(__package__).joinpath("room.js").read_text("utf-8")


def embed(content: object) -> str:
    """JSON that is safe inside a ``<script>`` element, whatever text it holds."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def layout(site: Site, seen: np.ndarray | None = None) -> Json:
    """The room and its radars. Without a room, the extent covers the floor positions ``seen``, (n, 2)."""
    places = np.array([radar.position[:2] for radar in site.radars])
    ahead = np.array([radar.rotation()[:2, 1] for radar in site.radars])
    if site.room:
        corners = np.transpose([site.room.x, site.room.y])
    elif seen is not None and len(seen):
        corners = np.percentile(seen, [1, 99], axis=0) + np.array([[-1], [1]])
    else:
        centres = places + ahead * REACH_M / 2
        corners = np.concatenate([centres - REACH_M / 2, centres + REACH_M / 2])
    extent = np.concatenate([places, corners])
    radars = [
        {
            "name": radar.name,
            "x": radar.position[0],
            "y": radar.position[1],
            "heading": math.atan2(y, x),
            "fov": math.radians(radar.fov_deg if math.hypot(x, y) > 0.3 else 360),  # from the ceiling it sees all round
        }
        for radar, (x, y) in zip(site.radars, ahead.tolist(), strict=True)
    ]
    return {
        "version": VERSION,
        "room": site.room.model_dump() if site.room else None,
        "extent": [*extent.min(axis=0).tolist(), *extent.max(axis=0).tolist()],
        "radars": radars,
    }


def view(
    time: float,
    points: Sequence[np.ndarray],
    posterior: Mixture,
    tracks: np.ndarray,
    rates: Sequence[tuple[float, float]],
    max_points: int,
    truth: np.ndarray | None = None,
) -> Json:
    """One picture, of bounded size.

    ``points`` holds each radar's floor positions (n, 2), and ``rates`` its frames and sidelink bytes per second.
    ``tracks`` has the columns track, x, y, vx, vy, and ``truth`` x and y.
    """
    step = max(1, math.ceil(sum(map(len, points)) / max_points))
    weights, means, covariances = posterior
    components = np.column_stack([weights, means[:, :2], covariances[:, [0, 0, 1], [0, 1, 1]]])
    return {
        "time": round(time, 3),
        "points": [_numbers(each[step - 1 :: step].ravel(), 2) for each in points],
        "posterior": _numbers(components[np.argsort(-weights)[:MAX_COMPONENTS]], 5),
        "tracks": [[int(row[0]), *_numbers(row[1:], 2)] for row in tracks[:MAX_PEOPLE]],
        "truth": [] if truth is None else _numbers(truth[:MAX_PEOPLE], 2),
        "rates": _numbers(np.array(rates), 1, clip=1e12),
    }


def _numbers(values: np.ndarray, decimals: int, clip: float = CLIP_M) -> list[Any]:
    return np.nan_to_num(values.astype(np.float64)).clip(-clip, clip).round(decimals).tolist()
