"""Speed and memory of reading radar files.

python benchmarks/decode.py                 frames per second for every layout, beside a plain parser
python benchmarks/decode.py --gigabytes 1   a recording of that size through ``jcas decode`` (not on Windows)
python benchmarks/decode.py --capture DIR   the time per update to read a capture, beside pandas
"""

import argparse
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.formats.blocks import BLOCK_BYTES
from jcas_pipelines.radar.ti import LAYOUTS, MAGIC, Decoder, encode_frame

FRAMES = 10_000
POINTS = 35


def stream(layout: str, frames: int = FRAMES) -> bytes:
    clouds = np.random.default_rng(0).uniform([-2, 2, -1, -1, 5], [2, 6, 1, 1, 30], (500, POINTS, 5))
    return b"".join(encode_frame(layout, number, cloud) for number, cloud in enumerate(clouds)) * (frames // 500)


def best_of(work: Callable[[], object], clock: Callable[[], float] = time.process_time, repeats: int = 5) -> float:
    """The least time in seconds; CPU time by default, which other work on the machine hardly changes."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def decode(data: bytes, chunk: int) -> None:
    decoder = Decoder()
    frames = sum(len(decoder.feed(data[start : start + chunk])) for start in range(0, len(data), chunk))
    assert frames + len(decoder.finish()) == FRAMES and decoder.counts.points == FRAMES * POINTS


def plain_parser(data: bytes) -> None:
    """How SDK 3 frames are usually read: ``struct`` for each point, into an array. It checks nothing."""
    for packet in data.split(MAGIC)[1:]:
        count, tlvs = struct.unpack_from("<II", packet, 20)
        points, at = np.zeros((count, 5)), 32
        for _ in range(tlvs):
            kind, size = struct.unpack_from("<II", packet, at)
            for row in range(count):
                if kind == 1:
                    points[row, :4] = struct.unpack_from("<4f", packet, at + 8 + 16 * row)
                elif kind == 7:
                    points[row, 4] = struct.unpack_from("<h", packet, at + 8 + 4 * row)[0] / 10
            at += 8 + size


def frame_rates() -> None:
    print(f"frames per CPU second at {POINTS} points a frame, detection and framing included")
    plain = FRAMES / best_of(partial(plain_parser, stream("sdk3")))
    print(f"  {'plain parser (sdk3)':30}{plain:10,.0f}")
    cases = [(name, name, BLOCK_BYTES) for name, layout in LAYOUTS.items() if layout.points]
    for label, layout, chunk in [*cases, ("sdk3, one frame a read", "sdk3", len(stream("sdk3", 500)) // 500)]:
        rate = FRAMES / best_of(partial(decode, stream(layout), chunk))
        print(f"  {label:30}{rate:10,.0f}{rate / plain:7.1f} times")


def large_recording(gigabytes: float) -> None:
    import resource

    data = stream("sdk3")
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "large.dat").open("wb") as file:
            while file.tell() < gigabytes * 2**30:
                file.write(data)
        command = [sys.executable, "-m", "jcas_pipelines", "decode", "large.dat", "--out", "large.csv"]
        seconds = best_of(partial(subprocess.run, command, cwd=folder, check=True), time.perf_counter, 1)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        written = Path(folder, "large.csv").stat().st_size / 2**30
    print(
        f"{gigabytes:g} GiB through jcas decode: {seconds:.0f} s, {written:.1f} GiB of CSV, peak memory {peak:.0f} MiB"
    )


def capture_rate(folder: Path) -> None:
    capture = open_capture(folder)
    times = np.concatenate([table["time"].iloc[[0, -1]] for table in capture.tables()])
    updates = np.ptp(times) / capture.period + 1

    def ours() -> None:
        for _ in open_capture(folder).tables():
            pass

    def with_pandas() -> None:
        pd.concat(pd.read_csv(folder / str(radar.file)) for radar in capture.site.radars).sort_values("time")

    print(f"{folder.name}: {capture.statistics()['points'].sum() / updates:,.0f} points per update")
    for label, work in (("open_capture and tables", ours), ("pandas read_csv and sort", with_pandas)):
        cpu, wall = (best_of(work, clock) / updates * 1000 for clock in (time.process_time, time.perf_counter))
        print(f"  {label:30}{cpu:6.2f} ms of CPU per update, {wall:.2f} ms on the clock")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gigabytes", type=float)
    parser.add_argument("--capture", type=Path)
    arguments = parser.parse_args()
    if arguments.gigabytes:
        large_recording(arguments.gigabytes)
    elif arguments.capture:
        capture_rate(arguments.capture)
    else:
        frame_rates()
