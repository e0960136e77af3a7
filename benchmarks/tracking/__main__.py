"""Every real and simulated set in one table, beside the peers.

JCAS_TEST_DATA=FOLDER python -m benchmarks.tracking [--run-peer] [--drift]

A real recording has no measured positions, so its cells are the share of the time with exactly one track, and the
number of ids. Ours is the worst of each radar alone and all together, with the room and without. A simulated scene's
cells are GOSPA in metres. With --run-peer, which takes minutes, Stone Soup runs on every set; otherwise its figures
on the simulated ones are those of ``peers.py``.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.tracking import cases, measures
from benchmarks.tracking.peers import GTRACK, REAL_SETTINGS, STONE_SOUP
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.hindsight import trajectories
from jcas_pipelines.fusion.scoring import score

DRIFT_S, WINDOW_S = 2700, 60


def row(name, *cells):
    print(f"| `{name}` | {'yes' if name in cases.FITTED else 'no'} |", " | ".join(cells), "|", flush=True)


def hindsight(case):
    return trajectories(fuse_capture(case), case.site, case.period)


def real(name, run_peer):
    case, cell = cases.load(name), "{:.1%}, {}".format
    shares, ids = zip(*(measures.one_track(each.run(), each) for each in cases.set_ups(case)), strict=True)
    theirs = on_chip = ""
    if run_peer:
        from benchmarks.tracking.stone_soup import track

        rows = np.concatenate([np.c_[np.full(len(c.points), c.time), c.points[:, :4]] for _, c in case.clouds])
        points = pd.DataFrame(rows, columns=["time", "x", "y", "z", "doppler"]).query("0 < z < 2.2 and doppler != 0")
        peer = replace(case, period=REAL_SETTINGS[0][0])
        theirs = cell(*max(measures.one_track(track(points, *settings), peer) for settings in REAL_SETTINGS))
    if (tracks := cases.data() / name / "ti_tracks.csv.gz").exists():
        on_chip = cell(*measures.one_track(pd.read_csv(tracks), case))
    row(
        name, cell(min(shares), max(ids)), cell(*measures.one_track(hindsight(case), case)), theirs, "", on_chip, "", ""
    )


def simulated(name, run_peer):
    """Returns the ratios to the peers, the head counts and the ellipse's share."""
    case, theirs = cases.load(name), STONE_SOUP[name].gospa_m
    if run_peer:
        from benchmarks.tracking.stone_soup import room_points, track

        positions = track(room_points(cases.data() / name), *STONE_SOUP[name].settings)
        theirs = score(positions, case.truth, case.period).gospa_m
    ours, counted, covered = measures.against_truth(case.run(), case)
    later, later_counted, _ = measures.against_truth(hindsight(case), case)
    first, gtrack = score(case.alone(0).run(), case.truth, case.period).gospa_m, GTRACK.get(name, np.nan)
    errors = (f"{value:.3f}".replace("nan", "") for value in (ours.gospa_m, later.gospa_m, theirs, first, gtrack))
    row(name, *errors, f"{counted:.1%} / {later_counted:.1%}", f"{covered:.1%}")
    return theirs / ours.gospa_m, theirs / later.gospa_m, gtrack / first, counted, later_counted, covered


def drift(case):
    """Over 45 minutes of a looped walk: the largest distance of the fused track from the mean of the radars' own."""
    once, length = case.between(*case.stretch).points, round(case.stretch[1] - case.stretch[0]) + case.period
    loops = [once.assign(time=once["time"] + length * loop) for loop in range(int(DRIFT_S // length) + 1)]
    looped = replace(case, points=pd.concat(loops))
    fused, *own = (each.run().groupby("time")[["x", "y"]].mean() for each in (looped, looped.alone(0), looped.alone(1)))
    gap = (fused - sum(own) / 2).dropna()
    return np.hypot(*gap.groupby(gap.index // WINDOW_S).mean()[1:-1].to_numpy().T).max()


def main(run_peer, with_drift):
    print("| Set | Fitted on | Ours | Hindsight | Stone Soup | Ours, first radar | TI | Head count | In the ellipse |")
    print("|---" * 9 + "|")
    for name in cases.GAITS + cases.OTHER_PEOPLE:
        real(name, run_peer)
    waves = np.array([simulated(name, run_peer) for name in cases.WAVES + cases.SCENES])[: len(cases.WAVES)]
    ratios = np.exp(np.log(waves[:, :3]).mean(axis=0))
    print(
        "\nwaves: {:.2f} times Stone Soup, {:.2f} with hindsight; the first radar {:.2f} times GTRACK".format(*ratios)
    )
    print("Head count {:.1%}, {:.1%} with hindsight; in the ellipse {:.1%}".format(*waves[:, 3:].mean(axis=0)))
    print(f"Tracks in the empty room: {cases.load('scenes/empty').run()['track'].nunique()}")
    for case in (case for case in map(cases.load, cases.GAITS) if len(case.site.radars) == 2):
        squared, _ = measures.disagreement(case)
        drifted = f"; drift {drift(case):.3f} m" if with_drift else ""
        print(f"{case.name}: within the radars' joint ellipse {(squared < measures.ELLIPSE).mean():.0%}{drifted}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run-peer", action="store_true")
    parser.add_argument("--drift", action="store_true", dest="with_drift")
    main(**vars(parser.parse_args()))
