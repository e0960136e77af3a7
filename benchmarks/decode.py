"""Speed and memory of reading radar files.

python benchmarks/decode.py                 frames per second for every layout, beside a plain parser
python benchmarks/decode.py --gigabytes 1   a log of that size in each format through ``jcas decode`` (not on Windows)
python benchmarks/decode.py --capture DIR   the time per update to read a capture, beside pandas
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import lab_files
import numpy as np
import pandas as pd

from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.formats.blocks import BLOCK_BYTES
from jcas_pipelines.radar.ti import LAYOUTS, MAGIC, Decoder, encode_frame

FRAMES = 10_000
POINTS = 35


def raw_log(path: Path, frames: Iterable[tuple[int, float, np.ndarray]]) -> Path:
    encoded: dict[bytes, bytes] = {}
    with path.open("wb") as file:
        for number, _, points in frames:
            if (key := points.tobytes()) not in encoded:
                encoded[key] = encode_frame("sdk3", 0, points)
            file.write(encoded[key][:20] + struct.pack("<I", number) + encoded[key][24:])
    return path


LOGS = {"raw": raw_log, "csv": lab_files.csv_rows, **lab_files.WRITERS}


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


def write_log(kind: str, path: Path, size: float) -> Path:
    """A log of about ``size`` bytes, with ``POINTS`` points a frame at 20 Hz."""
    clouds = np.random.default_rng(0).uniform([-2, 2, -1, -1, 5], [2, 6, 1, 1, 30], (500, POINTS, 5)).round(6)

    def write(name: str, frames: int) -> Path:
        return LOGS[kind](path / name, ((n, 1.7e9 + n / 20, clouds[n % 500]) for n in range(frames)))

    return write("large", round(500 * size / size_of(write("trial", 500))))


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def large_logs(gigabytes: float, kinds: list[str]) -> None:
    for kind in kinds:
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as writer:  # a child's peak memory starts at its parent's
                log = writer.submit(write_log, kind, Path(folder), gigabytes * 1e9).result()
            command = [sys.executable, "-m", "jcas_pipelines", "decode", log, "--out", Path(folder, "out.csv")]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                _, status, usage = os.wait4(process.pid, 0)
                found = process.stdout.readline().rpartition(": ")[2].strip()
            assert status == 0
            seconds, peak = (
                usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 977),
            )
            print(f"{kind:18}{size_of(log) / 1e9:5.2f} GB{seconds:6.0f} s of CPU{peak:6.0f} MB  {found}", flush=True)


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
    parser.add_argument("--kind", action="append", choices=LOGS)
    parser.add_argument("--capture", type=Path)
    arguments = parser.parse_args()
    if arguments.gigabytes:
        large_logs(arguments.gigabytes, arguments.kind or list(LOGS))
    elif arguments.capture:
        capture_rate(arguments.capture)
    else:
        frame_rates()
