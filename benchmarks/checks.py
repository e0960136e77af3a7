"""How often the checks refuse or mend a sound capture, which mistakes they catch, and what they cost.

python benchmarks/checks.py sound [FIRST_SEED COUNT] | mistakes DATA_FOLDER | cost
"""

import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.checks import Level, check_capture
from jcas_pipelines.radar.capture import open_capture, write_capture
from jcas_pipelines.radar.simulator import Scenario, load_scenario, simulate
from jcas_pipelines.radar.site import Site


def random_scenario(seed: int) -> Scenario:
    """Two to four unlike radars in any room, with ghosts, and people who wander, pace, sit, wave or walk abreast."""
    rng = np.random.default_rng(seed)
    width, depth = rng.uniform(4, 10, 2)

    def place() -> list[float]:
        return [rng.uniform(0.8, width - 1.5), rng.uniform(0.8, depth - 0.8)]

    spots = [(0.5, 0, 0), (0, 0.5, -90), (1, 0.5, 90), (0.5, 1, 180), (0.02, 0.02, -45), (0.98, 0.98, 135)]
    radars = []
    for number, (x, y, yaw) in enumerate(rng.choice(spots, rng.integers(2, 5), replace=False)):
        height = rng.uniform(0.7, 2.3)
        pose = {"position": [x * width, y * depth, height], "yaw_deg": yaw + rng.normal(0, 6)}
        view = {"tilt_deg": 15 * (height > 1.7), "fov_deg": rng.choice([60, 90, 120, 120, 140])}
        radars.append({"name": f"r{number}", "sensor": {"range_bias_m": rng.uniform(-0.05, 0.1)}} | pose | view)
    if rng.random() < 0.1:
        radars[0] |= {"position": [width / 2, depth / 2, 2.8], "tilt_deg": 90, "fov_deg": 140}
    count, route = rng.choice([1, 1, 2, 2, 3, 5, 10, 30]), np.array([place(), place()])
    people = [
        *[[{"speed_mps": rng.uniform(0.6, 1.5)} for _ in range(count)]] * 4,
        [{"sits": True}] * count,
        [{"route": [place()], "arms": True} for _ in range(min(count, 5))],
        [{"route": [place(), place()]} for _ in range(min(count, 4))],
        [{"route": (route + np.array([apart, 0])).tolist()} for apart in (0, 0.65)],
    ][rng.integers(8)]
    stock = {"groups_peaks": True, "time_multiplexed": True, "doppler_limit_mps": rng.choice([0.65, 1, 1])}
    sensor = stock if rng.random() < 0.25 else {"density": rng.choice([0.2, 0.5, 1, 1])}
    sensor |= {"removes_static": rng.random() < 0.5, "reports_doppler": rng.random() < 0.92}
    bounces = {"gait": True, "wall_bounce": 0.25, "floor_bounce": 0.1} if rng.random() < 0.7 else {}
    return Scenario(
        seed=seed,
        seconds=rng.choice([5, 10, 20, 30, 60]),
        period_s=rng.choice([0.05, 0.1, 0.1, 0.1, 0.2]),
        room={"x": [0, width], "y": [0, depth]},
        radars=radars,
        people=people,
        mirrors=[{"ends": [place(), place()], "strength": rng.uniform(0.3, 1)}] * int(rng.random() < 0.4),
        reflectors=[{"position": [*place(), 1]}] * int(rng.random() < 0.3),
        sensor=sensor | {"doppler_step_mps": rng.choice([0.06, 0.125, 0.3])},
        echoes=bounces | {"in_3d": True, "multipath": rng.choice([0.1, 0.25, 0.6])},
    )


def changed(site: Site, index: int, **changes: object) -> Site:
    """The site with other settings for one radar."""
    radars = [radar.model_copy(update=changes if i == index else {}) for i, radar in enumerate(site.radars)]
    return site.model_copy(update={"radars": tuple(radars)})


def sound(first: str = "30000", count: str = "1000") -> None:
    """Random sound scenes, whose yaws are stated with an error of about 1°."""
    levels: Counter[str] = Counter()
    for seed in range(int(first), int(first) + int(count)):
        capture, rng = simulate(random_scenario(seed)), np.random.default_rng(seed)
        for index, radar in enumerate(capture.site.radars):
            capture.site = changed(capture.site, index, yaw_deg=radar.yaw_deg + rng.normal())
        checked = check_capture(capture)
        levels[checked.level.name.lower().replace("stop", "refused or mended")] += 1
        if checked.level > Level.WARNING:
            print(f"seed {seed}: {checked.concerns[0]}", flush=True)
    print(dict(levels))


def turn(rows: pd.DataFrame, degrees: float, since: float = 0) -> pd.DataFrame:
    """The points of a level radar that is turned after this share of the capture."""
    late = rows["time"] >= rows["time"].quantile(since)
    places = (rows["x"] + 1j * rows["y"]).to_numpy() * np.exp(-1j * np.radians(degrees) * late.to_numpy())
    return rows.assign(x=places.real, y=places.imag)


ALONE: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "cm": lambda rows: rows.assign(x=rows["x"] * 100, y=rows["y"] * 100, z=rows["z"] * 100),
    "ROS axes": lambda rows: turn(rows, 90),
    "reversed": lambda rows: rows.assign(doppler=-rows["doppler"]),
    "Doppler x 4": lambda rows: rows.assign(doppler=4 * rows["doppler"]),
}
AMONG_OTHERS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "clock + 30 s": lambda rows: rows.assign(time=rows["time"] + 30),
    "turned at 40%": lambda rows: turn(rows, 29, since=0.4),
}


def mistakes(data: str) -> None:
    """Each mistake in the last radar of each capture under ``data``: what becomes of it."""
    outcomes = {}
    for site_file in sorted(Path(data).rglob("site.yaml")):
        capture = open_capture(site_file)
        site, table = capture.site, pd.concat(capture.tables())
        last, several = table["radar"] == site.radars[-1].name, len(site.radars) > 1
        cases = {name: (site, change) for name, change in (ALONE | (AMONG_OTHERS if several else {})).items()}
        if several:
            yaw = site.radars[-1].yaw_deg + 40
            cases["yaw + 40°"] = changed(site, len(site.radars) - 1, yaw_deg=yaw), lambda rows: rows
        row = outcomes[f"{site_file.parent.parent.name}/{site_file.parent.name}"] = {}
        for name, (stated, change) in cases.items():
            with tempfile.TemporaryDirectory() as folder:
                write_capture(Path(folder), stated, [table[~last], change(table[last])])
                try:
                    checked = check_capture(folder)
                    worst = [each.subject for each in checked.concerns if each.level == checked.level]
                    row[name] = f"{checked.level.name.lower()} {'+'.join(worst)}" if worst else "MISSED"
                except InputError as error:
                    row[name] = "stop units" if "units: cm" in str(error) else "stop reading"
    print(pd.DataFrame(outcomes).T.fillna("").to_string())


def cost() -> None:
    """CPU time and peak memory for three radars and three people. The long captures repeat one of 10 minutes."""
    for seconds in (30, 1800, 8 * 3600):
        capture = simulate(load_scenario("demo", {"people": 3, "seconds": min(seconds, 600)}))
        tables, laps = list(capture.tables()), max(seconds // 600, 1)
        capture.tables = lambda progress=None, tables=tables, laps=laps: (
            table.assign(time=table["time"] + 600 * lap) for lap in range(laps) for table in tables
        )
        began = time.process_time()
        verdict = check_capture(capture).verdict
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{seconds} s: {time.process_time() - began:.2f} s of CPU, {peak:.0f} MB at the peak. {verdict}")


if __name__ == "__main__":
    {"sound": sound, "mistakes": mistakes, "cost": cost}[sys.argv[1]](*sys.argv[2:])
