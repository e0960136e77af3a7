"""Random rooms from this project's simulator, and ways to vary a recording, for training the scorer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.tracking.cases import Case
from jcas_pipelines.radar.simulator import load_scenario, simulate


def _radar(rng, name, side, width, depth):
    along, height = rng.uniform(0.3, 0.7), rng.choice([0.8, 1.2, 1.4, 2.0, 2.3])
    x, y = [(along * width, 0), (0, along * depth), (width, along * depth), (along * width, depth)][side]
    yaw = [0, -90, 90, 180][side] + rng.uniform(-15, 15)
    return {"name": name, "position": [x, y, height], "yaw_deg": yaw, "tilt_deg": 15 * (height > 1.5)}


def _person(rng, width, depth, seconds):
    person = {"speed_mps": rng.uniform(0.5, 1.4), "arms": rng.random() < 0.2, "sits": rng.random() < 0.25}
    if rng.random() < 0.12:  # already there, and staying
        place = rng.uniform(1, [width - 1, depth - 1]).tolist()
        return person | {"route": [[*place, seconds], place], "shift_every_s": 6}
    if rng.random() < 0.35:
        door = [width * rng.integers(2), rng.uniform(1, depth - 1)]
        return person | {
            "door": door,
            "enter_s": rng.uniform(1, seconds / 2),
            "leave_s": rng.uniform(0.7, 1.3) * seconds,
        }
    return person | {"shift_every_s": 8}


def random_room(seed, seconds=20):
    """A room, its radars, their firmware and its echoes, each drawn from what labs have."""
    rng = np.random.default_rng(seed)
    width, depth = rng.uniform(4.5, 9, 2)
    sides = rng.permutation(4)[: rng.choice([1, 1, 1, 2, 2, 3])]
    radars = [_radar(rng, f"radar{side}", side, width, depth) for side in sides]
    if rng.random() < 0.1:
        radars = [{"name": "above", "position": [width / 2, depth / 2, 2.9], "tilt_deg": 90, "fov_deg": 140}]
    stock, physics = rng.random() < 0.2, rng.random() < 0.75
    places = rng.uniform(0.5, [width - 0.5, depth - 0.5], (6, 2)).tolist()
    x = width * rng.uniform(0.15, 0.85)
    pane = places[2:4] if rng.random() < 0.5 else [[x, 1], [x, depth - 1]]
    scenario = {
        "seed": seed,
        "seconds": seconds,
        "period_s": rng.choice([0.1, 0.1, 0.1, 0.05, 0.2]),
        "room": {"x": [0, width], "y": [0, depth]},
        "radars": radars,
        "people": [_person(rng, width, depth, seconds) for _ in range(rng.choice([0, 0, 1, 1, 2, 2, 3, 3, 4, 6, 12]))],
        "reflectors": [
            {"position": [*place, rng.uniform(0.3, 2)], "points": rng.uniform(1, 10), "doppler_spread_mps": spread}
            for place, spread in zip(places, rng.uniform(0.45, 1.4, rng.choice([0, 0, 1, 1, 2, 3])), strict=False)
        ],
        "mirrors": [{"ends": pane, "strength": rng.uniform(0.15, 0.55)}] * (rng.random() < 0.45),
        "sensor": {
            "density": 1.0 if stock else np.exp(rng.uniform(np.log(0.12), np.log(2))),
            "doppler_step_mps": rng.choice([0.07, 0.125, 0.125, 0.29]),
            "doppler_limit_mps": 1.0 if stock else rng.uniform(1.5, 4),
            "removes_static": not stock and rng.random() < 0.5,
            "groups_peaks": stock,
            "time_multiplexed": stock,
            "wrong_elevation": rng.uniform(0, 0.06),
        },
        "echoes": {
            "multipath": rng.uniform(0.05, 0.3),
            "noise_points": rng.uniform(0.1, 2),
            "furniture": rng.integers(9),
            "gait": physics,
            "wall_bounce": physics * rng.uniform(0, 0.25),
            "floor_bounce": physics * rng.uniform(0, 0.1),
            "in_3d": True,
        },
    }  # fmt: skip
    return Case.of(f"room {seed}", simulate(load_scenario("demo", _plain(scenario))))


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def varied(case, rng):
    """The case as another lab might have logged it: without a room, Doppler, SNR or height, or with fewer points."""
    points, radars = case.points.copy(), case.site.radars
    for column, chance in (("doppler", 0.12), ("snr", 0.2)):
        if rng.random() < chance:
            points[column] = np.float32(np.nan)
    if rng.random() < 0.1 and not any(radar.tilt_deg for radar in radars):
        points["y"], points["z"] = np.hypot(points["y"], points["z"]), np.float32(0)
    dropped = rng.random(len(points)) > (rng.uniform(0.25, 0.8) if rng.random() < 0.25 else 1)
    if len(radars) > 1 and rng.random() < 0.15:  # something blocks a radar
        dropped |= (points["radar"] != radars[rng.integers(len(radars))].name).to_numpy()
    points.loc[dropped, "y"] = 0  # a placeholder row, so that no frame is lost
    case = replace(case, points=points)
    return case.without_room() if rng.random() < 0.35 else case


def overlaid(case, rng, seconds):
    """Two stretches of a one-radar recording, laid over each other: twice the people, each with their own ghosts."""
    starts = rng.uniform(case.points["time"].min(), case.points["time"].max() - seconds, 2)
    first, second = (case.between(start, start + seconds) for start in starts)
    times = np.unique(first.points["time"])
    shift = times[0] - second.points["time"].min()
    nearest = np.searchsorted(times + case.period / 2, second.points["time"] + shift).clip(max=len(times) - 1)
    numbers = first.points.groupby("time")["frame"].first().to_numpy()
    points = second.points.assign(time=times[nearest], frame=numbers[nearest])
    truth = second.truth.assign(time=second.truth["time"] + shift, target=second.truth["target"].astype(str) + " again")
    if rng.random() < 0.5:  # mirrored in the boresight
        radar = case.site.radars[0]
        right = radar.rotation()[:2, 0]
        places = truth[["x", "y"]].to_numpy()
        truth[["x", "y"]] = places - 2 * np.outer((places - radar.position[:2]) @ right, right)
        points["x"] = -points["x"]
    both = pd.concat([first.points, points]).sort_values("time", kind="stable")
    both[["x", "y"]] = both[["x", "y"]].fillna(0)
    return replace(first, points=both, truth=pd.concat([first.truth.astype({"target": str}), truth]))
