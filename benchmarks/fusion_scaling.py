"""How the cost of fusion grows with the number of radars, and with the length of a capture.

python benchmarks/fusion_scaling.py [--modes MODE ...]

The hall grows with its radars, each of which hears two neighbours. Times are CPU times, without the simulation.
"""

import argparse
import resource
import time

from jcas_pipelines.fusion.batch import fuse
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.settings import MODES, FusionSettings
from jcas_pipelines.radar.simulator import load_scenario, simulate


def seconds_to_fuse(capture, tables, mode):
    settings = FusionSettings(mode=mode)
    start = time.process_time()
    for _ in fuse(clean(tables, capture.site, settings), capture.site, capture.period, settings):
        pass
    return time.process_time() - start


def with_radars(modes):
    print("radars   points a frame   " + "   ".join(f"{mode} µs a frame" for mode in modes))
    for radars in (3, 10, 30):
        capture = simulate(load_scenario("hall", {"hall": {"radars": radars, "neighbours": 2}}))
        tables = list(capture.tables())
        frames = sum(len(table[["radar", "time"]].drop_duplicates()) for table in tables)
        costs = [1e6 * min(seconds_to_fuse(capture, tables, mode) for _ in range(3)) / frames for mode in modes]
        cells = "".join(f"{cost:{len(mode) + 14}.0f}" for mode, cost in zip(modes, costs, strict=True))
        print(f"{radars:6} {sum(map(len, tables)) / frames:16.0f}{cells}")


def with_length(modes):
    capture = simulate(load_scenario("paper"))
    tables, span = list(capture.tables()), capture.scenario.seconds
    for mode in modes:
        for laps in (1, 10):
            repeated = (table.assign(time=table["time"] + lap * span) for lap in range(laps) for table in tables)
            seconds = seconds_to_fuse(capture, repeated, mode)
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kilobytes
            print(f"{mode}, {laps * span:.0f} s of capture: {seconds:.2f} s, peak so far {megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["federation", "tracked"])
    chosen = parser.parse_args().modes
    with_radars(chosen)
    with_length(chosen)
