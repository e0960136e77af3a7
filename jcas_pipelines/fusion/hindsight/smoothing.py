"""The second pass: each person's path at every update from their first to their last, smoothed over past and future."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.linalg import solveh_banded

from jcas_pipelines.fusion.hindsight.parameters import Parameters
from jcas_pipelines.fusion.hindsight.windows import WINDOW_UPDATES
from jcas_pipelines.fusion.network import update_time
from jcas_pipelines.fusion.node import POSITION_COLUMNS

MARGIN_S = 20.0  # rows this far outside a window no longer move the path inside it
GAP_WEIGHT = 0.01  # of the straight path through a gap, against a measured position's 1
CARRIED = ("z", "sigma_x", "sigma_y", "weight")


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
    at = rows["update"] - updates[0]
    measured = np.zeros(len(updates), bool)
    measured[at] = True
    place = np.interp(updates, *_waypoints(chain, rows, period, p))
    velocity = np.full(len(updates), np.nan, complex)
    velocity[at] = rows["vx"] + 1j * rows["vy"]
    place = _most_likely(place, np.where(measured, 1.0, GAP_WEIGHT), velocity, period, p)
    velocity = np.gradient(place, period) if len(place) > 1 else np.zeros(1, complex)
    columns = {"update": updates, "track": np.full(len(updates), chain["person"].iloc[0]), "measured": measured}
    columns |= {"x": place.real, "y": place.imag, "vx": velocity.real, "vy": velocity.imag}
    for name in CARRIED:
        columns[name] = np.interp(updates, rows["update"], rows[name]) if len(at) else np.full(len(updates), np.nan)
    return columns


def _waypoints(
    chain: pd.DataFrame, rows: dict[str, np.ndarray], period: float, p: Parameters
) -> tuple[np.ndarray, np.ndarray]:
    """Updates, and places between which the person is taken to have gone straight.

    In a gap that is longer than the walk across it takes, they waited at the end where they were slower.
    """
    t = {name: values.to_numpy() for name, values in chain.items()}
    lost, found, here, there = t["last"][:-1], t["first"][1:], t["last_place"][:-1], t["first_place"][1:]
    walk = np.abs(there - here) / p.walking_mps / period
    waited, before = found - lost > walk, np.abs(t["last_velocity"][:-1]) < np.abs(t["first_velocity"][1:])
    turns = np.where(before, found - walk, lost + walk)[waited], np.where(before, here, there)[waited]
    updates = np.r_[rows["update"], t["first"], t["last"], turns[0]]
    places = np.r_[rows["x"] + 1j * rows["y"], t["first_place"], t["last_place"], turns[1]]
    updates, index = np.unique(updates, return_index=True)
    return updates, places[index]


def _most_likely(
    place: np.ndarray, weight: np.ndarray, velocity: np.ndarray, period: float, p: Parameters
) -> np.ndarray:
    """The path that best fits the places and the velocities (NaN where unknown) with the least acceleration.

    This is the fixed-interval smoother of a constant-velocity model, solved as one banded least-squares problem.
    """
    if len(place) < 3:
        return place
    weight = weight * period / p.position_noise**2
    bands, target = np.zeros((3, len(place))), weight * place
    bands[0] = weight

    step = (velocity[:-1] + velocity[1:]) / 2 * period
    pull = np.isfinite(step) / (period * p.velocity_noise**2)
    step = np.nan_to_num(step) * pull
    bands[0, :-1] += pull
    bands[0, 1:] += pull
    bands[1, :-1] -= pull
    target[:-1] -= step
    target[1:] += step

    stiffness, second_difference = 1 / (period**3 * p.acceleration_noise**2), (1, -2, 1)
    for i in range(3):
        for j in range(i, 3):
            bands[j - i, i : len(place) - 2 + i] += stiffness * second_difference[i] * second_difference[j]
    return solveh_banded(bands, target, lower=True)
