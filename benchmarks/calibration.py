"""Calibration errors on simulated walks, over many seeds: ``python benchmarks/calibration.py [SEEDS]``."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.calibration import calibrate
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.simulator import load_scenario, simulate


def laps(rng, ends=((2.6, 1.2), (3.2, 5.0))):
    """To and fro along one line, turning a little differently each time, as people do."""
    return [{"route": [[*(ends[lap % 2] + rng.normal(0, 0.1, 2)), rng.uniform(0, 0.6)] for lap in range(30)]}]


def radars(rng, *poses, **more):
    """The first radar as given; the others askew, and with clocks that are wrong by up to 5 s."""
    return [
        {"name": f"radar{i}", "position": [x, y, 1.2], "yaw_deg": yaw + rng.uniform(-10, 10), **more}
        | {"clock_error_s": rng.uniform(-5, 5) if i else 0}
        for i, (x, y, yaw) in enumerate(poses)
    ]


WALLS = (3, 0, 0), (0, 2.6, -90), (6, 3.4, 90)
CASES = {
    "wandering": lambda rng: {},
    "wandering, 20 s": lambda rng: {"seconds": 20},
    "thin clouds": lambda rng: {"sensor": {"density": 0.2}},
    "strong ghosts": lambda rng: {"echoes": {"multipath": 0.8, "noise_points": 4}},
    "no Doppler": lambda rng: {"sensor": {"reports_doppler": False}},
    "narrow views": lambda rng: {"radars": radars(rng, *WALLS, fov_deg=60)},
    "one line": lambda rng: {"people": laps(rng)},
    "one line, facing radars": lambda rng: {"people": laps(rng), "radars": radars(rng, (3, 0, 0), (3, 6, 180))},
    "one line, like clockwork": lambda rng: {"people": [{"route": [[2.6, 1.2], [3.2, 5.0]]}]},
    "corridor of four": lambda rng: {
        "room": {"x": [0, 16], "y": [0, 5]},
        "radars": radars(rng, (2, 0, 0), (6, 5, 180), (10, 0, 0), (14, 5, 180)),
        "seconds": 120,
    },
}


def errors(case, seed):
    """The worst radar's errors, or nothing but the time taken when the walk is refused."""
    rng = np.random.default_rng(seed)
    base = load_scenario("walk", {"seed": seed, "radars": radars(rng, *WALLS)})
    scenario = base.changed(echoes={"bias_m": rng.uniform(0.03, 0.1)}).changed(**CASES[case](rng))
    with tempfile.TemporaryDirectory() as folder:
        simulate(scenario).write(Path(folder))
        capture = open_capture(folder)
        tables, start = list(capture.tables()), time.process_time()
    try:
        pairs = list(zip(calibrate(tables, capture.site).site.radars, scenario.radars, strict=True))
    except InputError as refusal:
        print(f"{case}, seed {seed}: {refusal}", file=sys.stderr)
        return {"case": case, "refused": True, "cpu_s": time.process_time() - start}
    return {
        "case": case,
        "refused": False,
        "cpu_s": time.process_time() - start,
        "m": max(np.linalg.norm(np.subtract(found.position, true.position)) for found, true in pairs),
        "deg": max(abs((found.yaw_deg - true.yaw_deg + 180) % 360 - 180) for found, true in pairs),
        "ms": max(abs(found.clock_offset_s + true.clock_error_s) * 1000 for found, true in pairs),
    }


if __name__ == "__main__":
    runs = pd.DataFrame(errors(case, seed) for case in CASES for seed in range(int((sys.argv[1:] or [20])[0])))
    runs["within"] = (runs.m <= 0.1) & (runs.deg <= 1) & (runs.ms <= 20)
    columns = {"within": "sum", "refused": "sum", "cpu_s": "median"} | {
        u: ["median", "max"] for u in ("m", "deg", "ms")
    }
    print(runs.groupby("case", sort=False).agg(columns).round(3).to_string())
