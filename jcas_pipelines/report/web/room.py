"""The data that ``room.js`` draws: a site's layout, and one view of the room, for the live page and the replay."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from jcas_pipelines.fusion.node import Mixture
from jcas_pipelines.fusion.occupancy.coverage import REACH_M, in_view
from jcas_pipelines.radar.site import Radar, Site

TRACK_COLUMNS = ["track", "x", "y", "vx", "vy", "measured"]
MAX_COMPONENTS = 48
MAX_PEOPLE = 100
AHEAD_M = 5.0  # how far ahead of each radar to draw, in a site without a room
CLIP_M = 99_999.0  # a wild number must not make a long text

Json = dict[str, Any]


class RadarState(NamedTuple):
    """One radar at one moment."""

    points: np.ndarray  # (n, 2): its latest detections on the floor
    frames_per_s: float
    bytes_per_s: float
    silent: bool


def embed(content: object) -> str:
    """JSON that is safe inside a ``<script>`` element, whatever text it holds."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def extent(site: Site, seen: np.ndarray | None = None) -> list[float]:
    """The floor to draw, as x0, y0, x1, y1. Without a room, it covers the floor positions ``seen``, (n, 2)."""
    places = np.array([radar.position[:2] for radar in site.radars])
    if site.room:
        corners = np.transpose([site.room.x, site.room.y])
    elif seen is not None and len(seen):
        corners = np.percentile(seen, [1, 99], axis=0) + np.array([[-1], [1]])
    else:
        centres = places + np.array([radar.rotation()[:2, 1] for radar in site.radars]) * AHEAD_M / 2
        corners = np.concatenate([centres - AHEAD_M / 2, centres + AHEAD_M / 2])
    marked = [*(zone.polygon for zone in site.zones), *((line.from_, line.to) for line in site.lines)]
    everything = np.concatenate([places, corners, *([] if site.room else marked)])
    return [*everything.min(axis=0).tolist(), *everything.max(axis=0).tolist()]


def heading(radar: Radar) -> float:
    """Where a radar looks, in radians from the room's x axis."""
    x, y = radar.rotation()[:2, 1]
    return math.atan2(y, x)


def layout(site: Site, heard: Collection[int], seen: np.ndarray | None = None) -> Json:
    """The room with its zones, lines and radars, of which those in ``heard`` bear on the positions."""
    radars = [
        {
            "name": radar.name,
            "x": radar.position[0],
            "y": radar.position[1],
            "heading": heading(radar),
            "sees": _outline(radar),
            "heard": index in heard,
        }
        for index, radar in enumerate(site.radars)
    ]
    return {
        "room": site.room.model_dump() if site.room else None,
        "extent": extent(site, seen),
        "radars": radars,
        "zones": [{"name": zone.name, "polygon": zone.polygon} for zone in site.zones],
        "lines": [{"name": line.name, "from": line.from_, "to": line.to} for line in site.lines],
    }


def zone_counts(people: int | None, visits: int, ended: int, seconds: float) -> Json:
    """A zone's head count, the visits that have begun, and the mean length of those that have ended."""
    return {"people": people, "visits": visits, "stay_s": round(seconds / ended, 2) if ended else None}


def view(
    time: float,
    radars: Sequence[RadarState],
    posterior: Mixture,
    tracks: np.ndarray,
    counts: Json,
    max_points: int,
    truth: np.ndarray | None = None,
) -> Json:
    """One picture, of bounded size.

    ``tracks`` has ``TRACK_COLUMNS``, and ``truth`` x and y. ``counts`` holds ``zones`` and ``lines`` in the site's
    order, as ``live.tally.Tally`` gives them.
    """
    step = max(1, math.ceil(sum(len(radar.points) for radar in radars) / max_points))
    weights, means, covariances = posterior
    people, held = len(tracks), int((tracks[:, -1] == 0).sum())
    tracks = tracks[np.argsort(tracks[:, 0])[:MAX_PEOPLE]]
    components = np.column_stack([weights, means[:, :2], covariances[:, [0, 0, 1], [0, 1, 1]]])
    return {
        "time": round(time, 3),
        "points": [_numbers(radar.points[step - 1 :: step].ravel(), 2) for radar in radars],
        "rates": _numbers(np.array([(radar.frames_per_s, radar.bytes_per_s) for radar in radars]), 1, clip=1e12),
        "silent": [radar.silent for radar in radars],
        "posterior": _numbers(components[np.argsort(-weights)[:MAX_COMPONENTS]], 5),
        "people": people,
        "held": held,
        "tracks": [[int(row[0]), *_numbers(row[1:-1], 2), bool(row[-1])] for row in tracks],
        "truth": [] if truth is None else _numbers(truth[:MAX_PEOPLE], 2),
        "zones": list(counts["zones"].values()),
        "lines": list(counts["lines"].values()),
    }


def _outline(radar: Radar) -> list[Any]:
    """The floor that a radar sees, as a polygon: the far end of each ray from it, and then back along the near ends."""
    bearings = heading(radar) + np.radians(np.arange(-179.5, 180))
    rays = complex(*radar.position[:2]) + np.exp(1j * bearings)[:, None] * np.geomspace(0.01, REACH_M, 400)
    (seen,) = in_view([radar], rays)
    rays, seen = rays[seen.any(axis=1)], seen[seen.any(axis=1)]
    near, far = (rays[np.arange(len(rays)), ends] for ends in (seen.argmax(axis=1), -1 - seen[:, ::-1].argmax(axis=1)))
    corners = np.concatenate([far, near[::-1], far[:1]])
    return _numbers(np.column_stack([corners.real, corners.imag]), 2)


def _numbers(values: np.ndarray, decimals: int, clip: float = CLIP_M) -> list[Any]:
    return np.nan_to_num(values.astype(np.float64)).clip(-clip, clip).round(decimals).tolist()
