"""One pass over a capture, which keeps a bounded sample of its points from its whole length."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.checks.blobs import MAX_POINTS, moving
from jcas_pipelines.radar.frame import run_starts

SLOT_S = 0.1  # frames this near in time show the same scene, and are pooled
SLOTS_PER_SNIPPET = 20
WHOLE_S = 600.0  # so much is kept of each radar; of a longer capture, the busiest snippet of each equal part
RADAR_SECONDS = 6000.0  # and so much of all radars together: at most 3.8 million points of 25 bytes
SCATTERED_POINTS = 2000  # of each radar, moving or not
GOLDEN = (5**0.5 - 1) / 2  # its multiples thin a sequence evenly, whatever the sequence's own period

POINT = np.dtype([("radar", "i1"), ("time", "f8"), ("xyz", "f4", 3), ("doppler", "f4")])


class Sample(NamedTuple):
    """What the checks know of a capture. Points are ``POINT`` records in their radar's own axes, in time order."""

    moving: list[np.ndarray]  # by radar: the moving points of the kept snippets, thinned to about 64 a slot
    scattered: list[np.ndarray]  # by radar: any points, evenly from the whole capture
    seconds: pd.DataFrame  # radar (its index), second, frames, points, first, last: each second that has a frame
    whole: bool  # no snippet was left out


def take_sample(tables: Iterable[pd.DataFrame], radars: int) -> Sample:
    """Read points tables once."""
    most = int(whole_s(radars) / SLOT_S / SLOTS_PER_SNIPPET)
    kept, scattered, seconds = [np.empty(0, POINT)], np.empty(0, POINT), []
    counts, stride, snippets = np.zeros(radars), 1, 0
    luck = np.empty(0)
    for table in filter(len, tables):
        radar, time = table["radar"].cat.codes.to_numpy(), table["time"].to_numpy()
        starts = run_starts(radar, time)
        sizes = np.diff(starts, append=len(table)) * table["x"].iloc[starts].notna().to_numpy()
        seconds.append(_by_second(radar[starts], time[starts], sizes))

        placed = table["y"].to_numpy() != 0  # y is exactly 0 where the firmware's angle estimates contradict each other
        kept.append(_records(table, _thin(np.flatnonzero(moving(table) & placed), radar, time, radars)))
        snippets += len(run_starts(_snippet(time[starts])))
        if snippets > 2 * most:
            busiest, stride = _busiest(np.concatenate(kept), most, stride)
            kept, snippets = [busiest], most

        # Each point draws a lot, and a radar keeps those whose lots are under a bar that falls as its count grows.
        counts += np.bincount(radar[starts], sizes, radars)
        bar = SCATTERED_POINTS / np.maximum(counts, 1)
        lots = _lots(len(table), counts.sum())
        rows = np.flatnonzero((lots < bar[radar]) & table["x"].notna().to_numpy())
        stay = luck < bar[scattered["radar"]]
        scattered, luck = np.concatenate([scattered[stay], _records(table, rows)]), np.append(luck[stay], lots[rows])
    points, stride = _busiest(np.concatenate(kept), most, stride)
    by_radar = ([part[part["radar"] == index] for index in range(radars)] for part in (points, scattered))
    return Sample(next(by_radar), next(by_radar), _merged(seconds), stride == 1)


def whole_s(radars: int) -> float:
    """The longest capture of so many radars that is kept unbroken."""
    return min(WHOLE_S, RADAR_SECONDS / radars)


def slot_of(times: np.ndarray) -> np.ndarray:
    """The number of the slot in which each time lies."""
    return np.floor(times / SLOT_S + 1e-3).astype(np.int64)  # a frame right on the edge belongs to the later one


def _snippet(times: np.ndarray) -> np.ndarray:
    return slot_of(times) // SLOTS_PER_SNIPPET


def _lots(count: int, first: float = 0) -> np.ndarray:
    multiples = (first + np.arange(count)) * GOLDEN
    return multiples - np.floor(multiples)


def _thin(rows: np.ndarray, radar: np.ndarray, time: np.ndarray, radars: int) -> np.ndarray:
    """``rows``, less some of each slot in which a radar has more than ``MAX_POINTS`` of them."""
    starts = run_starts(radar[rows], time[rows])
    sizes = np.diff(starts, append=len(rows))
    _, group = np.unique(slot_of(time[rows[starts]]) * radars + radar[rows[starts]], return_inverse=True)
    return rows[_lots(len(rows)) < np.repeat(MAX_POINTS / np.bincount(group, sizes)[group], sizes)]


def _records(table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    points = np.empty(len(rows), POINT)
    points["radar"] = table["radar"].cat.codes.to_numpy()[rows]
    for name in ("time", "doppler"):
        points[name] = table[name].to_numpy()[rows]
    for axis, name in enumerate("xyz"):
        points["xyz"][:, axis] = np.nan_to_num(table[name].to_numpy()[rows])
    return points


def _busiest(points: np.ndarray, most: int, stride: int) -> tuple[np.ndarray, int]:
    """Of every ``stride`` snippets the one with the most points, with the stride doubled until few enough are left."""
    snippet = _snippet(points["time"])
    starts = run_starts(snippet)
    sizes = np.diff(starts, append=len(points))
    while len(run_starts(snippet[starts] // stride)) > most + 1:
        stride *= 2
    order = np.lexsort((-sizes, snippet[starts] // stride))
    keep = np.zeros(len(starts), bool)
    keep[order[run_starts(snippet[starts][order] // stride)]] = keep[-1:] = True  # the last may not be complete yet
    return points[np.repeat(keep, sizes)], stride


def _by_second(radar: np.ndarray, time: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Rows of radar, second, frames, points, first time and last time."""
    order = np.argsort(radar, kind="stable")
    radar, time, sizes = radar[order], time[order], sizes[order]
    starts = run_starts(radar, np.floor(time))
    frames, first = np.diff(starts, append=len(time)), time[starts]
    points = np.add.reduceat(sizes, starts)
    return np.column_stack([radar[starts], np.floor(first), frames, points, first, time[starts + frames - 1]])


def _merged(parts: list[np.ndarray]) -> pd.DataFrame:
    how = {"frames": "sum", "points": "sum", "first": "min", "last": "max"}
    rows = pd.DataFrame(np.concatenate([np.empty((0, 6)), *parts]), columns=["radar", "second", *how])
    return rows.astype({"radar": int}).groupby(["radar", "second"], as_index=False).agg(how)
