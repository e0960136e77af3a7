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
    place = _most_likely(place, weight, velocity, period, p)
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
