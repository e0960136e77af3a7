"""Zone times and line crossings against the truth, for random zones and lines in captures that have one.

Usage: python benchmarks/occupancy.py CAPTURE ...

The true figures come from the true positions alone, with no allowance at borders: a zone's time is the time that
people are inside it, and a crossing is each step through the line.
"""

import sys

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.hindsight import trajectories
from jcas_pipelines.fusion.occupancy.tables import answers
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.site import Line, Zone

DRAWN = 100
LEAST_S = 10.0  # a zone that was used for less has no meaningful relative error


def true_crossings(truth: pd.DataFrame, line: Line) -> int:
    start, end = complex(*line.from_), complex(*line.to)
    local = ((truth["x"] + 1j * truth["y"] - start) / (end - start)).to_numpy()
    changed = pd.Series(local.imag > 0).astype(int).groupby(truth["target"]).diff().abs() == 1
    return int((changed & (local.real >= 0) & (local.real <= 1)).sum())


def measure(folder: str) -> str:
    capture, rng = open_capture(folder), np.random.default_rng(0)
    truth, period = capture.truth, capture.period
    low, high = np.transpose([capture.site.room.x, capture.site.room.y])
    sizes = rng.uniform(1.5, 4, (DRAWN, 2))
    corners = rng.uniform(low, high - sizes)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    zones = [Zone(name=i, polygon=(corners[i] + square * sizes[i]).tolist()) for i in range(DRAWN)]
    lines = [Line(name=i, from_=a, to=b) for i, (a, b) in enumerate(rng.uniform(low, high, (DRAWN, 2, 2)).tolist())]
    site, fused = capture.site.model_copy(update={"zones": zones, "lines": lines}), fuse_capture(capture)
    found = answers([trajectories(fused, site, period)], [fused.load], site, period, FusionSettings())

    xy, step = truth[["x", "y"]].to_numpy()[:, None], np.median(np.diff(truth["time"].unique()))
    true_s = ((xy > corners) & (xy < corners + sizes)).all(axis=2).sum(axis=0) * step
    dwell, crossed = found.visits.groupby("zone")["dwell_s"].sum(), found.crossings["line"].value_counts()
    used = true_s >= LEAST_S
    off = np.abs(np.array([dwell.get(zone.name, 0) for zone in zones])[used] / true_s[used] - 1)
    miscounts = np.array([abs(crossed.get(line.name, 0) - true_crossings(truth, line)) for line in lines])
    return (
        f"| {folder} | {used.sum()} | {np.median(off):.1%} / {off.max():.1%} | {np.mean(off <= 0.05):.0%} "
        f"| {miscounts.mean():.2f} / {miscounts.max()} | {np.mean(miscounts <= 2):.0%} |"
    )


if __name__ == "__main__":
    print("| Capture | Zones | Time off, median / most | Within 5% | Crossings off, mean / most | Within 2 |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:]:
        print(measure(name), flush=True)
