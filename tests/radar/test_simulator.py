"""The simulator against the statistics of real point clouds, and as a capture."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.frame import TABLE_COLUMNS
from jcas_pipelines.radar.simulator import PRESETS, Scenario, load_scenario, simulate
from jcas_pipelines.radar.simulator.echoes import FURNITURE, GHOST, NOISE, PERSON


def seen(*people, seconds=300, seed=0, **changes):
    """What a radar at the origin detects, with each point's kind and the first person's true position."""
    radars, room = [{"name": "r", "position": [0, 0, 1]}], {"x": [-3, 3], "y": [0, 8]}
    capture = simulate(Scenario(room=room, radars=radars, people=people, seconds=seconds, seed=seed, **changes))
    truth = capture.truth[capture.truth.target == 1]
    frame, points, kind = capture.models[0].detect(truth.time.to_numpy(), np.random.default_rng(seed))
    table = pd.DataFrame(points.astype(float), columns=["x", "y", "z", "doppler", "snr"])
    x, y = truth[["x", "y"]].to_numpy()[frame].T
    along, across = (table.x * x + table.y * y) / np.hypot(x, y), (table.x * y - table.y * x) / np.hypot(x, y)
    behind = np.hypot(table.x, table.y) > np.hypot(x, y)
    frame = pd.Categorical(frame, range(len(truth)))
    return table.assign(frame=frame, kind=kind, along=along - np.hypot(x, y), across=across, behind=behind)


def circling(y, **more):
    return {"route": [[-0.3, y - 0.3], [0.3, y - 0.3], [0.3, y + 0.3], [-0.3, y + 0.3], [-0.3, y - 0.3]], **more}


def body(table):
    return table[table.kind == PERSON].groupby("frame", observed=False)


def spread(table, column):
    return np.sqrt(body(table)[column].var().mean())


def whole(capture):
    return pd.concat(capture.tables(), ignore_index=True)


@pytest.mark.parametrize(("distance", "points"), [(3.5, 25), (6.5, 10)])
def test_a_walker_looks_like_a_real_one(distance, points):
    table = seen(circling(distance))
    counts = body(table).size()
    assert counts.mean() == pytest.approx(points, rel=0.06)
    assert counts.var() / counts.mean() == pytest.approx(3, rel=0.15)
    assert spread(table, "along") == pytest.approx(0.08, rel=0.05)
    assert 0.09 < spread(table, "across") < 0.155
    assert spread(table, "z") == pytest.approx(0.32, rel=0.05)
    assert spread(table, "doppler") == pytest.approx(0.3, rel=0.05)
    assert -0.1 < body(table).along.mean().mean() < -0.05


def test_fades_and_centroid_jitter_over_a_walk():
    frames = body(seen({"route": [[0, 3], [0, 6.5]]}, seconds=600))
    assert 0.025 < (frames.size() < 3).mean() < 0.04
    centroids = frames[["along", "across"]].mean()[frames.size() >= 3]
    assert centroids.std().to_numpy() == pytest.approx([0.04, 0.055], rel=0.1)


def test_arms_and_a_wide_beam_widen_the_cloud():
    assert spread(seen(circling(3.5, arms=True), seconds=30), "across") == pytest.approx(0.2, rel=0.07)
    assert spread(seen(circling(6.5), seconds=30, sensor={"beam_deg": 50}), "across") > 0.24


def test_clutter_is_a_fifth_and_is_clustered_multipath_behind_the_person():
    tables = [seen({"route": [[-1, 2], [1, 6]]}, seconds=60, seed=seed, echoes={"furniture": 0}) for seed in range(6)]
    table = pd.concat(tables)
    clutter = table[table.kind != PERSON]
    assert len(clutter) / len(table) == pytest.approx(0.2, abs=0.03)
    assert clutter.behind.mean() > 0.9
    assert (clutter.doppler != 0).mean() > 0.85
    assert (clutter.kind == NOISE).mean() < 0.1
    ghosts = tables[0][tables[0].kind == GHOST].groupby("frame", observed=True)
    gaps = [np.diff(np.sort(np.hypot(frame.x, frame.y))) for _, frame in ghosts]
    assert np.median(np.concatenate(gaps)) < 0.1


def test_range_bins_field_of_view_aliasing_and_furniture():
    runner = {"route": [[-2.9, 1], [0, 1], [0, 7]], "speed_mps": 1.5}
    table = seen(runner, seconds=30, sensor={"doppler_limit_mps": 1}, echoes={"furniture": 6})
    bins = np.linalg.norm(table[["x", "y", "z"]], axis=1) / 0.042
    assert np.abs(bins - bins.round()).max() < 0.03
    assert 59 < np.degrees(np.abs(np.arctan2(table.x, table.y))).max() < 60.1
    assert table.doppler.abs().max() <= 1
    assert body(table).doppler.median()[30:50].mean() == pytest.approx(1.5 - 2, abs=0.1)
    assert set(table.doppler[table.kind == FURNITURE]) == {0}


def test_someone_in_front_hides_most_points():
    def behind(x):
        table = seen({"route": [[0, 5]]}, {"route": [[x, 2]]}, seconds=30)
        return ((table.kind == PERSON) & (table.y > 4)).sum()

    assert behind(0) / behind(1.5) == pytest.approx(0.15, abs=0.05)


@pytest.mark.parametrize(("half_gap", "further", "merge"), [(0.5, 0, True), (0.5, 0.8, False), (1.2, 0, False)])
def test_people_merge_only_at_one_range_within_the_beam(half_gap, further, merge):
    table = seen({"route": [[-half_gap, 4]]}, {"route": [[half_gap, 4 + further]]}, seconds=30)
    between = (table.x[table.kind == PERSON].abs() < half_gap - 0.35).mean()
    assert between > 0.02 if merge else between < 0.01


def test_logs_have_their_faults(tmp_path):
    capture = simulate(load_scenario("walk", {"logs": {"placeholders": 0.1}}))
    capture.write(tmp_path / "walk")
    rows = pd.read_csv(tmp_path / "walk" / open_capture(tmp_path / "walk").site.radars[0].file)
    frames = rows.drop_duplicates("time")
    steps = frames[["frame", "time"]].diff()
    assert len(frames) == pytest.approx(570, abs=15)
    assert (steps.frame < 0).sum() == 2
    assert steps.time[steps.frame == 1].std() / np.sqrt(2) == pytest.approx(0.025, rel=0.15)
    assert (rows[["x", "y", "z"]] == 0).all(axis=1).sum() == pytest.approx(57, abs=20)


def test_a_clock_error_shifts_only_the_stamps():
    scenario = load_scenario("demo", {"seconds": 2})
    radars = scenario.model_dump(exclude_unset=True)["radars"]
    radars[1]["clock_error_s"] = 7
    before, after = (whole(simulate(s)).query("radar == 'west'") for s in (scenario, scenario.changed(radars=radars)))
    assert after.time.unique() == pytest.approx(before.time.unique() + 7)


@settings(max_examples=15)
@given(st.integers(0, 2**40), st.integers(1, 5), st.integers(0, 3), st.sampled_from([0.02, 1, 60]))
def test_tables_keep_the_contract(seed, radars, people, density):
    changes = {"seed": seed, "hall": {"radars": radars}, "people": people, "sensor": {"density": density}}
    capture = simulate(load_scenario("hall", changes | {"seconds": 2}))
    tables = list(capture.tables())
    table = pd.concat(tables, ignore_index=True)
    assert tuple(table) == TABLE_COLUMNS
    assert table.time.is_monotonic_increasing
    frames = [len(part.drop_duplicates(["radar", "time"])) for part in (table, *tables)]
    assert frames[0] == sum(frames[1:]) == capture.statistics().frames.sum()
    assert table.x.count() == capture.statistics().points.sum()
    assert table.equals(whole(capture))


def test_long_scenes_stream_at_the_papers_density():
    capture = simulate(load_scenario("paper", {"seconds": 4}))
    assert max(map(len, capture.tables())) < 250_000
    assert 800 < capture.statistics().points.sum() / capture.statistics().frames.sum() < 1200


def test_wanderers_keep_their_distance_and_a_human_speed():
    truth = simulate(load_scenario("demo", {"people": 4, "seconds": 60})).truth
    xy = truth[["x", "y"]].to_numpy().reshape(-1, 4, 2)
    assert np.quantile(np.linalg.norm(xy[:, :, None] - xy[:, None], axis=3)[:, *np.triu_indices(4, 1)], 0.002) > 0.5
    assert 0.9 < np.linalg.norm(np.diff(xy, axis=0), axis=2).max() / 0.1 < 1.3


def test_a_hall_keeps_its_number_of_neighbours():
    site = load_scenario("hall", {"hall": {"radars": 30, "neighbours": 4}}).site()
    assert {len(site.heard_by(index)) for index in range(30)} == {4}


def test_radars_change_only_their_own_sensor_fields():
    scenario = load_scenario("mixed", {"sensor": {"max_range_m": 8}}).changed(seed=1)
    assert [(s.beam_deg, s.max_range_m) for s in map(scenario.sensor_of, range(3))] == [(25, 8), (12, 8), (50, 8)]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_written_capture_reads_back_and_carries_its_recipe(preset, tmp_path):
    capture = simulate(load_scenario(preset, {"seconds": 0.5}))
    capture.write(tmp_path / "capture")
    assert whole(open_capture(tmp_path / "capture")).x.abs().sum() == pytest.approx(whole(capture).x.abs().sum(), 1e-4)
    assert whole(simulate(load_scenario(tmp_path / "capture" / "scenario.yaml"))).equals(whole(capture))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"secnds": 1}, "secnds"),
        ({"people": [{"route": [[9, 9]]}]}, "outside the room"),
        ({"people": 10**9}, "at most 100"),
        ({"hall": {}}, "hall preset"),
        ({"seconds": 80_000, "period_s": 0.001}, "seconds: at most"),
        ({"radars": []}, "radars"),
    ],
)
def test_bad_scenarios_are_refused_by_name(changes, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario("demo", changes)


def test_the_command_publishes_to_the_inbox_and_overwrites_nothing(jcas, home):
    jcas("simulate", "--seconds", 1, "--seed", 4, "--set", "people=1")
    jcas("simulate", "--seconds", 2, "--seed", 4)
    assert sorted(path.name for path in (home / "inbox").iterdir()) == ["demo-seed4", "demo-seed4-2"]
    assert "never overwritten" in jcas("simulate", "--out", home / "inbox" / "demo-seed4", status=2).stderr
    assert len(open_capture(home / "inbox" / "demo-seed4").truth) == 10
