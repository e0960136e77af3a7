"""Whether the radars of a site put people in the same places."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.calibration.blobs import behind_surface, find_blobs, in_view, moving
from jcas_pipelines.radar.frame import run_starts
from jcas_pipelines.radar.site import Radar, Room, Site

TOLERANCE_M = 0.27
INSTANT_S = 0.1  # frames this near in time show the same scene
MAX_FRAMES = 480
MIN_INSTANTS = 25
MIN_COMPARISONS = 12
MIN_POINTS = 3
RELIABLE_RANGE_M = 6.5
BLOBS = 6


class Agreement(NamedTuple):
    """The verdict of ``agreement``."""

    radars: pd.DataFrame  # radar, gap_m (NaN when it shares too little with any other), comparisons, agrees
    passed: bool
    message: str


def agreement(cleaned: pd.DataFrame | Iterable[pd.DataFrame], site: Site) -> Agreement:
    """Compare the radars on a bounded sample of cleaned points, with any number of people.

    The gap of two radars is the median distance from a strong blob of one to the nearest blob of the other, where
    that other can see. A radar's gap is the lower median over its partners, so one bad radar does not blame the rest.
    """
    count = len(site.radars)
    sample = _sample([cleaned] if isinstance(cleaned, pd.DataFrame) else cleaned, site)
    instant, radar = pd.factorize(sample["instant"])[0], sample["radar"].to_numpy(int)
    starts = run_starts(instant, radar)
    centres = np.zeros((count, instant.max(initial=0) + 1, BLOBS), complex)
    sizes = np.zeros(centres.shape)
    cells = radar[starts], instant[starts]
    centres[cells], sizes[cells] = find_blobs(sample["place"].to_numpy(complex), starts, BLOBS)
    origins = np.array([complex(*radar.position[:2]) for radar in site.radars])[:, None, None]
    centres = origins + behind_surface(centres - origins)

    gaps: list[list[float]] = [[] for _ in range(count)]
    comparisons = np.zeros(count, np.int64)
    for pair in combinations(range(count), 2):
        ways = [_distances(centres[a], sizes[a], centres[b], sizes[b], site.radars[b]) for a, b in (pair, pair[::-1])]
        if ways := [distances for distances in ways if len(distances) >= MIN_COMPARISONS]:
            for index in pair:
                gaps[index].append(min(float(np.median(distances)) for distances in ways))
                comparisons[index] += sum(map(len, ways))
    gap = np.array([sorted(values)[(len(values) - 1) // 2] if values else np.nan for values in gaps])
    names = [radar.name for radar in site.radars]
    agrees = ~(gap > TOLERANCE_M) & [_faces(radar, site.room) for radar in site.radars]
    radars = pd.DataFrame({"radar": names, "gap_m": gap, "comparisons": comparisons, "agrees": agrees})
    return Agreement(radars, bool(radars["agrees"].all()), _verdict(radars))


def _sample(tables: Iterable[pd.DataFrame], site: Site) -> pd.DataFrame:
    """The moving points of one frame per radar at scattered instants, ordered by instant and radar."""
    wanted = max(MAX_FRAMES // len(site.radars), MIN_INSTANTS)
    names = pd.CategoricalDtype([radar.name for radar in site.radars], ordered=True)
    sample = pd.DataFrame({"instant": np.zeros(0, int), "radar": np.zeros(0, int), "place": np.zeros(0, complex)})
    for table in tables if len(site.radars) > 1 else ():
        table = table.astype({"radar": names})
        rows = np.flatnonzero(moving(table))
        radar, time = table["radar"].cat.codes.to_numpy()[rows], table["time"].to_numpy()[rows]
        starts = run_starts(radar, time)
        frames = pd.DataFrame({"instant": (time[starts] // INSTANT_S).astype(np.int64), "radar": radar[starts]})
        lengths = np.diff(starts, append=len(rows))
        frames = frames[(lengths >= MIN_POINTS) & ~frames["instant"].isin(sample["instant"])].drop_duplicates()
        frames = frames[frames.duplicated("instant", keep=False)]
        instants = np.union1d(frames["instant"], sample["instant"])
        chosen = instants[np.argsort(pd.util.hash_array(instants))[:wanted]]  # the same whatever the chunks are
        frames = frames[frames["instant"].isin(chosen)]
        rows = rows[np.repeat(np.isin(np.arange(len(starts)), frames.index), lengths)]
        points = frames.loc[frames.index.repeat(lengths[frames.index])]
        points = points.assign(place=table["x"].to_numpy()[rows] + 1j * table["y"].to_numpy()[rows])
        sample = pd.concat([sample[sample["instant"].isin(chosen)], points], ignore_index=True)
    return sample.sort_values(["instant", "radar"], kind="stable")


def _distances(
    centres: np.ndarray, sizes: np.ndarray, other_centres: np.ndarray, other_sizes: np.ndarray, other: Radar
) -> np.ndarray:
    """From each strong blob that the other radar should see, to the nearest blob that it does see."""
    own = (centres - complex(*other.position[:2])) * np.exp(-1j * np.radians(other.yaw_deg))
    strong = sizes >= np.maximum(0.5 * sizes.max(axis=1, keepdims=True), MIN_POINTS)
    asked = strong & in_view(own, other.fov_deg) & (np.abs(own) < RELIABLE_RANGE_M) & (other_sizes[:, :1] >= MIN_POINTS)
    instant = np.nonzero(asked)[0]
    distances = np.abs(centres[asked][:, None] - other_centres[instant])
    return np.where(other_sizes[instant] >= 2, distances, np.inf).min(axis=1)


def _faces(radar: Radar, room: Room | None) -> bool:
    """Whether the boresight crosses the room. If not, cleaning leaves too few of the radar's points to compare."""
    if room is None:
        return True
    x, y, _ = (radar.position + np.outer(np.arange(0.5, 50, 0.25), radar.rotation()[:, 1])).T
    return bool(((room.x[0] <= x) & (x <= room.x[1]) & (room.y[0] <= y) & (y <= room.y[1])).any())


def _verdict(radars: pd.DataFrame) -> str:
    faults = [
        f"{row.radar} is {row.gap_m:.2f} m from the others"
        if row.gap_m > TOLERANCE_M
        else f"{row.radar} faces out of the room"
        for row in radars[~radars["agrees"]].itertuples()
    ]
    if faults:
        return (
            f"The radars disagree about where people are: {'; '.join(faults)}. "
            "Check position, yaw_deg and clock_offset_s, or record one person walking and run jcas calibrate."
        )
    apart = radars["radar"][radars["gap_m"].isna()]
    if len(apart) == len(radars):
        return "No two radars saw enough of the same movement to be compared."
    unchecked = f" Not compared, for lack of shared movement: {', '.join(apart)}." if len(apart) else ""
    return f"The radars agree within {radars['gap_m'].max():.2f} m.{unchecked}"
