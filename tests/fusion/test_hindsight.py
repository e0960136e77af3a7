import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.hindsight import smoothing, stream_trajectories, trajectories, windows
from jcas_pipelines.fusion.scoring import score, score_tracks
from jcas_pipelines.fusion.settings import MODES, FusionSettings
from jcas_pipelines.radar.simulator import load_scenario, simulate
from jcas_pipelines.radar.site import Site
from jcas_pipelines.tables import TABLES

SITE = Site.model_validate({"room": {"x": [0, 8], "y": [0, 8]}, "radars": [{"name": "a", "position": [4, -3, 1]}]})


def track(number, *waypoints, measured=True):
    """A tracker's rows at 10 Hz through waypoints (time, x, y), the last one left out."""
    times, x, y = np.transpose(waypoints)
    time = np.arange(round(times[0] * 10), round(times[-1] * 10)) / 10
    rows = pd.DataFrame({"time": time, "track": number, "x": np.interp(time, times, x), "y": np.interp(time, times, y)})
    speeds = {"vx": np.gradient(rows.x, 0.1), "vy": np.gradient(rows.y, 0.1)}
    return rows.assign(z=1.0, **speeds, sigma_x=0.05, sigma_y=0.05, weight=1.0, measured=measured)


def look_back(positions, candidates=(), seconds=200, piece=10**6):
    def pieces(tracks):
        rows = pd.concat([positions[0][:0], *tracks]).sort_values("time", kind="stable")
        return lambda: [rows[start : start + piece] for start in range(0, len(rows), piece)]

    found = stream_trajectories(pieces(positions), pieces(candidates), pd.Series([0, seconds - 0.1]), SITE, 0.1)
    return pd.concat([positions[0][:0], *found], ignore_index=True)


def lives(rows):
    return rows.groupby("track").time.agg(["min", "max"]).to_numpy().tolist()


def test_a_broken_walk_is_joined_and_extended_back_and_a_brief_ghost_goes():
    walk = [track(7, (11, 1, 4), (14, 4, 4)), track(9, (15, 5, 4), (18, 8, 4))]
    found = look_back([*walk, track(8, (12, 4, 6), (13, 4.2, 6))], [track(-1, (10, 0, 4), (11, 1, 4))])
    assert list(found) == TABLES["trajectories"].names
    assert lives(found) == [[10, 17.9]]
    np.testing.assert_allclose(found[["x", "y", "vx"]], np.c_[found.time - 10, [4] * 80, [1] * 80], atol=1e-6)
    assert found.time[~found.measured].tolist() == pytest.approx(14 + np.arange(10) / 10)
    assert found.sigma_x[~found.measured].max() > 2 * found.sigma_x[found.measured].max()


def test_someone_who_sits_unseen_for_two_minutes_is_one_person_who_stays_put():
    held = track(1, (15, 4, 4), (45, 4, 4), measured=False)
    found = look_back([track(1, (10, 0, 4), (14, 4, 4), (15, 4, 4)), held, track(2, (135, 4.4, 4), (139, 8, 4))])
    assert lives(found) == [[10, 138.9]]
    assert found.x[found.time.between(15, 133)].to_numpy() == pytest.approx(4, abs=0.02)


def test_a_held_person_outlasts_any_number_of_other_tracks():
    sitter = [track(1, (10, 0, 4), (14, 4, 4)), track(1, (14, 4, 4), (90, 4, 4), measured=False)]
    flickers = [track(-n, (14 + n / 10, 7, 7), (14.2 + n / 10, 7, 7)) for n in range(1, 400)]
    assert lives(look_back([*sitter, track(1, (90, 4, 4), (94, 8, 4))], flickers)) == [[10, 93.9]]


def test_someone_who_leaves_is_gone_until_they_return():
    out = [track(1, (10, 0, 4), (13, 3, 4), (16, 0, 4)), track(1, (16, 0, 4), (18, 0, 4), measured=False)]
    assert lives(look_back([*out, track(2, (60, 0, 4), (63, 3, 4), (66, 0, 4))])) == [[10, 15.9], [60, 65.9]]


def test_a_door_in_full_view_is_no_place_to_rest():
    out, back = track(1, (10, 0, 4), (14, 4, 4)), track(2, (24, 4, 4), (28, 0, 4))
    assert lives(look_back([out, back])) == [[10, 13.9], [24, 27.9]]
    assert lives(look_back([out, track(1, (14, 4, 4), (60, 4, 4), measured=False)])) == [[10, 13.9]]


def test_someone_who_never_travels_is_kept_and_so_is_someone_held_to_the_end():
    assert lives(look_back([track(1, (0, 4, 4), (20, 4, 4))], seconds=20)) == [[0, 19.9]]
    held = [track(1, (10, 0, 4), (14, 4, 4), (15, 4, 4)), track(1, (15, 4, 4), (200, 4, 4), measured=False)]
    assert lives(look_back(held)) == [[10, 199.9]]
    shifted_once = [track(1, (20, 4, 4), (22, 4, 4)), track(1, (22, 4, 4), (200, 4, 4), measured=False)]
    assert lives(look_back(shifted_once)) == [[20, 199.9]]


def test_names_that_jump_between_people_are_put_right():
    before = [track(1, (0, 1, 2), (3, 4, 2)), track(2, (0, 1, 6), (3, 4, 6))]
    found = look_back([*before, track(2, (3, 4, 2), (6, 7, 2)), track(1, (3, 4, 6), (6, 7, 6))], seconds=6)
    assert found.groupby("track").y.agg(["min", "max"]).to_numpy() == pytest.approx(np.array([[2, 2], [6, 6]]))


def test_candidates_alone_are_nobody():
    assert look_back([track(1, (0, 1, 1), (1, 1, 1))[:0]], [track(-1, (0, 4, 4), (60, 4, 4))]).empty


@settings(max_examples=8)
@given(st.integers(0, 2**32 - 1))
def test_windows_and_pieces_change_nothing(seed):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 180, 12).round(1)
    tracks = [track(n, *np.c_[t + np.array([0, 5, 15]), rng.uniform(1, 7, (3, 2))]) for n, t in enumerate(starts)]
    tracks += [track(20, (0, 0, 4), (4, 4, 4), (9, 4, 4)), track(21, (150, 4, 4), (155, 4, 4), (159, 8, 4))]
    tracks = [
        rows.assign(x=rows.x + rng.normal(0, 0.02, len(rows)), measured=rng.random(len(rows)) < 0.9) for rows in tracks
    ]
    whole = look_back(tracks[3:], tracks[:3])
    with pytest.MonkeyPatch.context() as patch:
        for module in (windows, smoothing):
            patch.setattr(module, "WINDOW_UPDATES", 333)
        pd.testing.assert_frame_equal(look_back(tracks[3:], tracks[:3], piece=200), whole, atol=1e-3, rtol=0)
    assert whole.time.is_monotonic_increasing and not whole.duplicated(["time", "track"]).any()


def test_memory_does_not_grow_with_the_recording(monkeypatch):
    for module in (windows, smoothing):
        monkeypatch.setattr(module, "WINDOW_UPDATES", 4000)
    lap = track(1, (0, 1, 4), (200, 7, 4), (400, 1, 4))

    def peak(laps):
        def positions():
            return (lap.assign(time=lap.time + 400 * n) for n in range(laps))

        tracemalloc.start()
        rows = sum(map(len, stream_trajectories(positions, tuple, pd.Series([0, 400 * laps - 0.1]), SITE, 0.1)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert rows == laps * len(lap)
        return most

    assert peak(16) < 1.3 * peak(4)


@pytest.mark.parametrize("mode", MODES)
def test_hindsight_beats_the_positions_in_every_mode(mode):
    gains = []
    for seed in (11, 12, 13):  # a stray point just after the visitor has vanished can outweigh one seed's gain
        capture = simulate(load_scenario("demo", {"seconds": 20, "seed": seed}))
        fused = fuse_capture(capture, FusionSettings(mode=mode))
        found = trajectories(fused, capture.site, capture.period)
        before, after = (score_tracks(rows, capture.truth, capture.period) for rows in (fused.positions, found))
        gains.append((before["gospa_m"] - after["gospa_m"], after["idf1"] - before["idf1"]))
    assert (np.mean(gains, axis=0) > 0).all()
    assert score(found, capture.truth, capture.period).gospa_m == after["gospa_m"]
    assert found.notna().all(axis=None)
    assert set(found.time) <= set(fused.load.time) | set(fused.posteriors.time)
