"""The default joint sweep of one or more models on a capture, timed.

python benchmarks/joint.py CAPTURE MODEL... [--radars N] [--set KEY=VALUE] [--figure FILE.png]
"""

import argparse
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from jcas_pipelines.autoencoder import load
from jcas_pipelines.joint.results import describe_best
from jcas_pipelines.joint.settings import JointSettings
from jcas_pipelines.joint.sweep import sweep
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.report.joint_figures import joint_figure
from jcas_pipelines.settings import parse_overrides, validate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--radars", type=int, help="use only the first few")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--figure", type=Path)
    arguments = parser.parse_args()
    settings = validate(JointSettings, parse_overrides(arguments.set), "--set")
    whole = open_capture(arguments.capture)
    site = whole.site.model_copy(update={"radars": whole.site.radars[: arguments.radars]})
    names = [radar.name for radar in site.radars]
    capture = SimpleNamespace(
        site=site,
        period=whole.period,
        truth=whole.truth,
        tables=lambda progress: (table[table.radar.isin(names)] for table in whole.tables(progress)),
    )
    tables = []
    for folder in arguments.models:
        wall, cpu = time.perf_counter(), time.process_time()
        tables.append(sweep(capture, load(folder), settings))
        print(tables[-1].drop(columns=["simulated", "seconds"]).round(4).to_string(index=False))
        print(f"{folder}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} CPU-seconds")
    results = pd.concat(tables)
    print(describe_best(results))
    if arguments.figure:
        joint_figure(results).savefig(arguments.figure)


if __name__ == "__main__":
    main()
