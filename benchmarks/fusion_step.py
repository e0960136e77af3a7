"""The cost of one fusion update, beside scikit-learn's DBSCAN and GaussianMixture on the same frames.

python benchmarks/fusion_step.py [CAPTURE] [--command]

Without a capture it simulates the `paper` preset. `--command` also measures one more update through `jcas fuse`,
from gzipped CSV to the store, as the difference between a run on the capture and a run on it repeated.
Times are CPU times, so that other work on the machine does not count. Linux only.
"""

import argparse
import gzip
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import numpy as np
import sklearn.cluster
import sklearn.mixture  # noqa: F401 (loaded now, so that the thread limit below reaches its libraries)
from threadpoolctl import threadpool_limits

from jcas_pipelines.fusion.batch import fuse
from jcas_pipelines.fusion.cleaning import Cleaner, clean
from jcas_pipelines.fusion.network import Network, update_number
from jcas_pipelines.fusion.paper.fitters import ScikitLearnFitter
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import MODES, FusionSettings
from jcas_pipelines.fusion.tables import Fused
from jcas_pipelines.radar.capture import open_capture, write_capture
from jcas_pipelines.radar.frame import split_frames
from jcas_pipelines.radar.simulator import load_scenario, simulate
from jcas_pipelines.radar.site import read_site, write_site

LAPS = 10


def clock():
    """CPU seconds of this process and its finished children, in all their threads."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def scikit_learn_ms(site, updates):
    """Only the two fits are timed, with our radius, count and start, and so without GaussianMixture's k-means."""
    cleaners = [Cleaner(site, index, FusionSettings(mode="federation")) for index in range(len(site.radars))]
    fitter, seconds = ScikitLearnFitter(), []
    for number, (_, frames) in enumerate(updates):
        clouds = [(cleaners[index](frame), cleaners[index].density) for index, frame in frames]
        if number % 5 == 0:
            start = clock()
            for cloud, density in clouds:
                fitter.cluster(cloud.points[:, :2].astype(float), density.eps, density.min_samples)
                fitter.fit(cloud.points, cloud.clusters)
            seconds.append(clock() - start)
    return 1e3 * np.mean(seconds[1:])  # the first warms up


def step_ms(capture, updates, settings):
    """Each update's time: cleaning, fitting, encoding, decoding and fusing, for all the radars together."""
    cleaners = [Cleaner(capture.site, index, settings) for index in range(len(capture.site.radars))]
    network, seconds = Network(capture.site, capture.period, settings), []
    for number, frames in updates:
        start = clock()
        network.step(number * capture.period, [(index, cleaners[index](frame)) for index, frame in frames])
        seconds.append(clock() - start)
    return 1e3 * np.array(seconds)


def fuse_tables(capture, tables, settings):
    return Fused.concat(fuse(clean(tables, capture.site, settings), capture.site, capture.period, settings))


def write_repeated(folder, capture, tables, laps, span):
    shifted = (table.assign(time=(table["time"] + lap * span).round(6)) for lap in range(laps) for table in tables)
    write_capture(folder, capture.site, shifted)
    site = read_site(folder / "site.yaml")
    for radar in site.radars:
        (folder / f"{radar.file}.gz").write_bytes(gzip.compress((folder / radar.file).read_bytes(), 4))
        (folder / radar.file).unlink()
    radars = tuple(radar.model_copy(update={"file": f"{radar.file}.gz"}) for radar in site.radars)
    write_site(site.model_copy(update={"radars": radars}), folder / "site.yaml")


def run_command(folder, mode):
    """Seconds and peak resident megabytes of `jcas fuse` in an empty home."""
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "jcas_pipelines", "fuse", folder, "--mode", mode, "--out", f"{home}/out.csv"]
        start = clock()
        process = subprocess.Popen(command, env=os.environ | {"JCAS_HOME": home}, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if "VmHWM:" in status:
                megabytes = int(status.split("VmHWM:")[1].split()[0]) / 1024
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"jcas fuse ended with status {process.returncode}")
        return clock() - start, megabytes


def through_the_command(capture, tables, updates, yardstick_ms):
    count, runs = updates[-1][0] - updates[0][0] + 1, {}
    with tempfile.TemporaryDirectory() as scratch:
        for laps in (1, LAPS):
            write_repeated(Path(scratch, str(laps)), capture, tables, laps, count * capture.period)
            runs[laps] = min(run_command(Path(scratch, str(laps)), "federation") for _ in range(2))
            print(f"jcas fuse, {laps * count} updates: {runs[laps][0]:.1f} s, {runs[laps][1]:.0f} MB")
    more_ms = 1e3 * (runs[LAPS][0] - runs[1][0]) / ((LAPS - 1) * count)
    print(f"one more update: {more_ms:.2f} ms, 1/{yardstick_ms / more_ms:.1f} of scikit-learn")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", nargs="?", type=Path)
    parser.add_argument("--modes", nargs="*", choices=MODES, default=MODES)
    parser.add_argument("--command", action="store_true")
    arguments = parser.parse_args()
    capture = open_capture(arguments.capture) if arguments.capture else simulate(load_scenario("paper"))
    tables = list(capture.tables())
    frames = (item for table in tables for item in split_frames(table))
    updates = [
        (n, list(group)) for n, group in groupby(frames, lambda item: update_number(item[1].time, capture.period))
    ]

    with threadpool_limits(1):  # idle threads spin, which would count against scikit-learn
        yardstick_ms = scikit_learn_ms(capture.site, updates)
    print(f"{len(updates)} updates of {sum(map(len, tables)) / len(updates):.0f} points")
    print(f"scikit-learn: {yardstick_ms:.1f} ms an update")
    print("mode         step ms: median   p99   with tables   faster   MAE m   unresolved   bytes a message")
    for mode in arguments.modes:
        settings = FusionSettings(mode=mode)
        result = fuse_tables(capture, tables, settings)  # also loads the kernels
        steps = np.concatenate([step_ms(capture, updates, settings) for _ in range(3)])
        start = clock()
        fuse_tables(capture, tables, settings)
        whole_ms = 1e3 * (clock() - start) / len(updates)
        scored = None if capture.truth is None else score(result.positions, capture.truth, capture.period)
        mae, unresolved = (scored.mae_m, scored.unresolved) if scored else (np.nan, np.nan)
        size = result.load["bytes"].sum() / max(result.load["messages"].sum(), 1)
        print(
            f"{mode:12} {np.median(steps):15.2f} {np.percentile(steps, 99):5.2f} {whole_ms:13.2f} "
            f"{yardstick_ms / whole_ms:7.0f}x {mae:7.3f} {unresolved:12.0%} {size:17.0f}"
        )
    if arguments.command:
        through_the_command(capture, tables, updates, yardstick_ms)


if __name__ == "__main__":
    main()
