import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from trackeval.metrics import CLEAR, HOTA, Identity
from typer.testing import CliRunner

from jcas_pipelines.cli.app import app
from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion import assignment
from jcas_pipelines.fusion.scoring import score, score_tracks
from jcas_pipelines.fusion.scoring.files import score_files

TIMES = np.arange(30) / 10


def crowd(seed):
    """Four people who mill about, and tracks that are noisy, miss, swap, invent and sometimes all fall silent."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 1.5, (5, 2)) + rng.normal(0, 0.1, (len(TIMES), 5, 2)).cumsum(axis=0)
    rows = pd.DataFrame({"time": TIMES.repeat(5), "who": np.tile(range(5), len(TIMES))})
    rows[["x", "y"]] = xy.reshape(-1, 2)
    tracks = rows.assign(track=(rows.who + (rows.time > 1) * rng.integers(3)) % 5 + 5 * (rows.time > 2))
    tracks[["x", "y"]] += rng.normal(0, 0.15, (len(rows), 2))
    tracks = tracks[(rng.random(len(rows)) < 0.8) & ~rows.time.isin(rng.choice(TIMES, 2))]
    truth = rows[(rows.who == 0) | ((rows.who < 4) & (rng.random(len(rows)) < 0.9))]
    return tracks.drop(columns="who"), truth.rename(columns={"who": "target"})


def track_eval(tracks, truth, cutoff):
    targets, names = pd.factorize(truth.target)[0], pd.factorize(tracks.track)[0]
    true, found = (rows.x.to_numpy() + 1j * rows.y.to_numpy() for rows in (truth, tracks))
    now = [(truth.time.to_numpy() == time, tracks.time.to_numpy() == time) for time in TIMES]
    data = {
        "gt_ids": [targets[a] for a, _ in now],
        "tracker_ids": [names[b] for _, b in now],
        "similarity_scores": [np.maximum(0, 1 - abs(true[a, None] - found[b]) / cutoff) for a, b in now],
        "num_gt_ids": targets.max() + 1,
        "num_tracker_ids": names.max() + 1,
        "num_gt_dets": len(truth),
        "num_tracker_dets": len(tracks),
        "num_timesteps": len(TIMES),
    }
    config = {"THRESHOLD": 1e-9, "PRINT_CONFIG": False}
    public = HOTA().eval_sequence(data) | CLEAR(config).eval_sequence(data) | Identity(config).eval_sequence(data)
    theirs = {"hota": "HOTA", "det_a": "DetA", "ass_a": "AssA", "idf1": "IDF1", "mota": "MOTA", "switches": "IDSW"}
    return {ours: np.mean(public[name]) for ours, name in theirs.items()}


@pytest.mark.parametrize("cutoff", [0.2, 0.5, 1.5])
@pytest.mark.parametrize("seed", range(8))
def test_identity_scores_equal_trackevals(seed, cutoff):
    tracks, truth = crowd(seed)
    ours, public = score_tracks(tracks, truth, 0.1, cutoff, warm_up_s=0), track_eval(tracks, truth, cutoff)
    assert {name: ours[name] for name in public} == pytest.approx(public)


def test_gospas_parts_scale_with_the_cutoff():
    truth = pd.DataFrame({"time": TIMES.repeat(2), "target": [1, 2] * 30, "x": [0, 3] * 30, "y": 0})
    tracks = truth.rename(columns={"target": "track"}).assign(y=[0.1, 0.8] * 30)
    parts = ("gospa_m", "localisation_m", "missed_m", "false_m", "mota", "head_count_right")
    for cutoff, expected in {0.5: (0.6, 0.1, 0.25, 0.25, 0, 1), 1: (0.9, 0.9, 0, 0, 1, 1)}.items():
        assert [score_tracks(tracks, truth, 0.1, cutoff)[name] for name in parts] == pytest.approx(expected)
    assert [score_tracks(tracks[:0], truth, 0.1)[name] for name in ("hota", "idf1", "mota")] == [0, 0, 0]
    assert np.isnan(score_tracks(tracks[:0], truth[:0], 0.1)["hota"])


@given(st.integers(0, 2**32 - 1))
def test_best_pairs_are_as_good_as_the_hungarian_methods(seed):
    rng = np.random.default_rng(seed)
    gains = rng.normal(size=(24, 24)) * np.kron(np.eye(4), np.ones((6, 6))) * (rng.random((24, 24)) < 0.6)
    first, second = rng.permutation(np.argwhere(gains)).T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assignment, "PAIRS_PER_SOLVE", 5)
        chosen = assignment.best_pairs(first, second, gains[first, second])
    assert len(set(first[chosen])) == len(set(second[chosen])) == chosen.sum()
    best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
    assert gains[first[chosen], second[chosen]].sum() == pytest.approx(best)


@pytest.fixture
def files(tmp_path):
    def write(tracks, truth, **options):
        tracks.to_csv(tmp_path / "tracks.csv", index=False, **options)
        truth.to_csv(tmp_path / "truth.csv", index=False)
        return tmp_path / "tracks.csv", tmp_path / "truth.csv"

    return write


def test_the_command_scores_another_trackers_file(files):
    tracks, truth = crowd(0)
    foreign = pd.DataFrame(
        {"ID": "T" + tracks.track.astype(str), "Time (ms)": tracks.time * 1000, "x_cm": tracks.x * 100}
    )
    paths = list(map(str, files(foreign.assign(y_cm=tracks.y * 100), truth, sep=";", decimal=",")))
    printed = json.loads(CliRunner().invoke(app, ["score", *paths, "--json", "--cutoff", "0.8"]).stdout)
    assert printed == pytest.approx(score_tracks(tracks, truth, 0.1, 0.8))
    assert f"{score(tracks, truth, 0.1).gospa_m:.4f}" in CliRunner().invoke(app, ["score", *paths]).stdout


def test_people_stamped_one_after_another_are_scored_together(files):
    truth = pd.DataFrame({"time": TIMES.repeat(3), "target": [1, 2, 3] * 30, "x": [0, 2, 4] * 30, "y": 0})
    staggered = truth.assign(time=truth.time + [0, 0.03, 0.06] * 30)
    assert score_files(*files(staggered, truth))["mota"] == 1
    assert score_files(*files(truth, staggered))["mota"] > 0.95


def test_files_that_cannot_be_compared_are_refused(files):
    tracks, truth = crowd(0)
    with pytest.raises(InputError, match="one clock"):
        score_files(*files(tracks.assign(time=tracks.time + 1.7e9), truth))
    with pytest.raises(InputError, match="stray time"):
        score_files(*files(tracks, truth.replace({"time": {2.9: 1e8}})))
    with pytest.raises(InputError, match="--skip 0"):
        score_files(*files(tracks, truth[truth.time < 0.3]))
    assert score_files(*files(tracks[:0], truth))["mota"] == 0
