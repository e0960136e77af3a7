"""A recording's answers as tables, from its trajectories and from the times at which its radars gave frames."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jcas_pipelines.fusion.network import update_time
from jcas_pipelines.fusion.occupancy.counting import Counter, Crossing, Visit
from jcas_pipelines.fusion.occupancy.coverage import heard_radars, silence_s
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.site import WHOLE_SITE, Site

WALKING_MPS = 0.2  # slower than this, a track's movement is its own noise or a swaying body, and adds no distance


class Answers(NamedTuple):
    """The store's tables of the same names."""

    occupancy: pd.DataFrame  # zone, start_time, end_time, people, covered
    visits: pd.DataFrame  # zone, track, start_time, end_time, dwell_s
    crossings: pd.DataFrame  # line, track, time, direction
    people: pd.DataFrame  # track, start_time, end_time, distance_m, walking_s, speed_mps
    heat_map: pd.DataFrame  # x, y, seconds
    outages: pd.DataFrame  # radar, start_time, end_time


def answers(
    trajectories: Iterable[pd.DataFrame],
    load: Iterable[pd.DataFrame],
    site: Site,
    period: float,
    settings: FusionSettings,
) -> Answers:
    """Count the people of a recording. ``trajectories`` and ``load`` are those tables, in pieces in time order."""
    counter, walked = Counter(site, period), [pd.DataFrame({"distance_m": [], "walking_s": []})]
    for rows in trajectories:
        counter.add(*(rows[name].to_numpy() for name in ("time", "track", "x", "y")))
        speed = np.hypot(rows["vx"], rows["vy"])
        seconds = period * (speed >= WALKING_MPS)
        walked.append(pd.DataFrame({"distance_m": speed * seconds, "walking_s": seconds}).groupby(rows["track"]).sum())
    counter.finish()

    visits = pd.DataFrame(counter.visits, columns=Visit._fields).astype({"track": np.int64, "start_time": float})
    visits["end_time"] = _on_updates(visits["end_time"], period)
    visits = visits.sort_values(["start_time", "track"], ignore_index=True)
    whole = visits["zone"] == WHOLE_SITE
    people = visits[whole].groupby("track").agg({"start_time": "min", "end_time": "max"})
    people = people.join(pd.concat(walked).groupby(level=0).sum()).reset_index(names="track")
    span, outages = _outages(load, site, period)
    cells = np.array(list(counter.heat), complex)
    return Answers(
        _occupancy(counter, visits, span, outages, heard_radars(site, settings), site),
        visits[~whole].assign(dwell_s=lambda rows: (rows.end_time - rows.start_time).round(6)).reset_index(drop=True),
        pd.DataFrame(counter.crossings, columns=Crossing._fields).sort_values(["time", "track"], ignore_index=True),
        people.assign(speed_mps=people["distance_m"] / people["walking_s"]),
        pd.DataFrame({"x": cells.real, "y": cells.imag, "seconds": list(counter.heat.values())}),
        outages,
    )


def _on_updates(times: ArrayLike, period: float) -> np.ndarray:
    """The times of the nearest updates, to the last bit, so that stretches which meet leave no sliver between them."""
    return update_time(np.rint(np.asarray(times, float) / period), period)


def _outages(load: Iterable[pd.DataFrame], site: Site, period: float) -> tuple[np.ndarray, pd.DataFrame]:
    """The recording's start and end (neither if it has no frames), and the stretches in which each radar was silent."""
    latest: dict[str, float] = {}
    gaps: list[tuple[str, float, float]] = []
    span: list[float] = []

    def hear(name: str, times: np.ndarray, silence: float) -> None:
        times = np.r_[latest.get(name, span[0] - period), times]
        gaps.extend((name, times[i] + period, times[i + 1]) for i in np.flatnonzero(np.diff(times) > silence + period))
        latest[name] = times[-1]

    for rows in filter(len, load):
        times = rows["time"].to_numpy()
        span = [span[0] if span else times[0], times[-1] + period]
        for radar in site.radars:
            hear(radar.name, times[(rows["radar"] == radar.name).to_numpy()], silence_s(radar, period))
    for radar in site.radars if span else ():
        hear(radar.name, np.array(span[1:]), silence_s(radar, period))
    outages = pd.DataFrame(sorted(gaps, key=lambda gap: gap[1]), columns=["radar", "start_time", "end_time"])
    for name in ("start_time", "end_time"):
        outages[name] = _on_updates(outages[name], period)
    return _on_updates(span, period), outages


def _occupancy(
    counter: Counter, visits: pd.DataFrame, span: np.ndarray, outages: pd.DataFrame, heard: Sequence[int], site: Site
) -> pd.DataFrame:
    """Each zone's time, cut wherever its head count or its coverage changes."""
    changes = np.unique(np.r_[span, outages["start_time"], outages["end_time"]])
    working = [
        (index in heard) & (_open_at(outages[outages["radar"] == radar.name], changes) == 0)
        for index, radar in enumerate(site.radars)
    ]
    covers = [counter.coverage.covers(tuple(flags)) for flags in np.transpose(working).tolist()]
    tables = []
    for index, zone in enumerate(counter.zones):
        own = visits[visits["zone"] == zone]
        edges = np.unique(np.r_[changes, own["start_time"], own["end_time"]])
        starts = edges[:-1]
        by_change = np.array([cover[index] for cover in covers], float).reshape(-1, 2)
        share, known = by_change[np.searchsorted(changes, starts, "right") - 1].T
        people = np.where(known, _open_at(own, starts), -1)
        new = (np.diff(people, prepend=-2) != 0) | (np.diff(share, prepend=-1) != 0)
        ends = np.r_[starts[new], edges[-1:]][1:]
        counts = pd.arrays.IntegerArray(people[new], people[new] < 0)
        columns = {"start_time": starts[new], "end_time": ends, "people": counts, "covered": share[new]}
        tables.append(pd.DataFrame({"zone": zone, **columns}))
    return pd.concat(tables, ignore_index=True)


def _open_at(stretches: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    """How many of the stretches have begun and not ended at each time."""
    begun, ended = (np.searchsorted(np.sort(stretches[edge]), times, "right") for edge in ("start_time", "end_time"))
    return begun - ended
