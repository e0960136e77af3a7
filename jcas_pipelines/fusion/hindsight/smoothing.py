"""The second pass: each person's path at every update from their first to their last, smoothed over past and future."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.linalg import solveh_banded

from jcas_pipelines.fusion.hindsight.parameters import Parameters
from jcas_pipelines.fusion.hindsight.tracklets import CARRIED
from jcas_pipelines.fusion.hindsight.windows import WINDOW_UPDATES
from jcas_pipelines.fusion.network import update_time
from jcas_pipelines.fusion.node import POSITION_COLUMNS

MARGIN_S = 20.0  # rows this far outside a window no longer move the path inside it
TRUSTED_GAP_S = 1.5  # this far from any measurement, the straight path counts like one; nearer, momentum prevails


def smooth(
    windows: Iterable[pd.DataFrame], people: pd.DataFrame, period: float, parameters: Parameters
) -> Iterator[pd.DataFrame]:
    """The trajectories of ``people``, as ``linking.link`` gives them, from the tracker's rows."""
    if people.empty:
        return
    margin, windows = int(MARGIN_S / period) + 1, iter(windows)
    tracklets = people[["track", "first", "last", "person"]]
    rows, read, stop = pd.DataFrame(), -np.inf, people["begin"].min()
    while len(ahead := people[people["end"] >= stop]):
        start = max(stop, ahead["begin"].min())
        stop = start + WINDOW_UPDATES
        while read < stop + margin and (window := next(windows, None)) is not None:
            read = window["update"].max()
            window = window[window["measured"]].sort_values("update", kind="stable")
            window = pd.merge_asof(window, tracklets, left_on="update", right_on="first", by="track")
            rows = pd.concat([rows, window[window["update"] <= window["last"]]])
        rows = rows[rows["update"] >= start - margin]
        measured, rows_of = {name: values.to_numpy() for name, values in rows.items()}, rows.groupby("person").indices
        paths = []
        for person, chain in ahead[ahead["begin"] < stop].groupby("person"):
            updates = np.arange(
                max(chain["begin"].iloc[0], start - margin), min(chain["end"].iloc[0] + 1, stop + margin)
            )
            own = rows_of.get(person, np.empty(0, int))
            own = own[measured["update"][own] <= updates[-1]]
            path = _path(updates, {name: values[own] for name, values in measured.items()}, chain, period, parameters)
            inside = (updates >= start) & (updates < stop)
            paths.append({name: values[inside] for name, values in path.items()})
        yield _table({name: np.concatenate([path[name] for path in paths]) for name in paths[0]}, period)


def _table(columns: dict[str, np.ndarray], period: float) -> pd.DataFrame:
    order = np.lexsort((columns["track"], columns["update"]))
    times = update_time(columns["update"][order], period)
    return pd.DataFrame({"time": times, **{name: columns[name][order] for name in POSITION_COLUMNS}})


def _path(
    updates: np.ndarray, rows: dict[str, np.ndarray], chain: pd.DataFrame, period: float, p: Parameters
) -> dict[str, np.ndarray]:
    """One person's columns at consecutive ``updates``, from the measured ``rows`` among them."""
    ends = {name: values.to_numpy() for name, values in chain.items()}
    seen, index = np.unique(np.r_[rows["update"], ends["first"], ends["last"]], return_index=True)
    known = {
        name: np.r_[rows[name], ends[f"first_{name}"], ends[f"last_{name}"]][index] for name in ("place", *CARRIED)
    }
    unseen_s = np.abs(seen[np.searchsorted((seen[:-1] + seen[1:]) / 2, updates)] - updates) * period
    measured = unseen_s == 0

    turns, corners = _turns(ends, period, p)
    order = np.argsort(np.r_[seen, turns])
    place = np.interp(updates, np.r_[seen, turns][order], np.r_[known["place"], corners][order])
    velocity = np.full(len(updates), np.nan, complex)
    velocity[rows["update"] - updates[0]] = rows["velocity"]
    weight = np.where(measured, 1, np.minimum(unseen_s / TRUSTED_GAP_S, 1) ** 4)
    place = _most_likely(place + _lag(place, velocity, period, p), weight, period, p)
    velocity = np.gradient(place, period) if len(place) > 1 else np.zeros(1, complex)

    columns = {"update": updates, "track": np.full(len(updates), ends["person"][0]), "measured": measured}
    columns |= {"x": place.real, "y": place.imag, "vx": velocity.real, "vy": velocity.imag}
    columns |= {name: np.interp(updates, seen, known[name]) for name in CARRIED}
    for name in ("sigma_x", "sigma_y"):
        columns[name] = np.hypot(columns[name], p.unseen_m * np.minimum(unseen_s / TRUSTED_GAP_S, 1))
    return columns


def _turns(ends: dict[str, np.ndarray], period: float, p: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """When and where the person set off or came to rest unseen.

    In a gap that is longer than the walk across it takes, they waited at the end where they were slower.
    """
    lost, found, here, there = ends["last"][:-1], ends["first"][1:], ends["last_place"][:-1], ends["first_place"][1:]
    walk = np.abs(there - here) / p.walking_mps / period
    waited, after = found - lost > walk, np.abs(ends["last_velocity"][:-1]) > np.abs(ends["first_velocity"][1:])
    return np.where(after, lost + walk, found - walk)[waited], np.where(after, there, here)[waited]


def _lag(place: np.ndarray, velocity: np.ndarray, period: float, p: Parameters) -> np.ndarray:
    """How far each filtered place was behind, by the corrections that the filter made next.

    A correction is the part of a step that the velocity (NaN where unknown) does not explain. Handing a fading share of
    each back to the places before it is the backward pass of a Rauch-Tung-Striebel smoother with a constant gain.
    """
    corrections = np.nan_to_num(np.r_[np.diff(place) - period * (velocity[:-1] + velocity[1:]) / 2, 0])
    corrections[np.abs(corrections) > p.max_correction_m] = 0
    ahead = (np.arange(round(5 * p.memory_s / period) + 1) + 0.5) * period
    return np.convolve(corrections[::-1], np.exp(-ahead / p.memory_s))[len(place) - 1 :: -1]


def _most_likely(place: np.ndarray, weight: np.ndarray, period: float, p: Parameters) -> np.ndarray:
    """The path that best fits the places with the least acceleration: a smoothing spline, as one banded system."""
    if len(place) < 3:
        return place
    bands, stiffness, second_difference = np.zeros((3, len(place))), (p.smoothing_s / period) ** 4, (1, -2, 1)
    bands[0] = weight
    for i in range(3):
        for j in range(i, 3):
            bands[j - i, i : len(place) - 2 + i] += stiffness * second_difference[i] * second_difference[j]
    return solveh_banded(bands, weight * place, lower=True)
