"""What the tracker makes of simulated rooms."""

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.fusion.scoring import score

SOUTH = {"name": "south", "position": [3, 0, 1.2]}
WALKER = {"route": [[1.5, 2], [4.5, 4]]}


def without_room(site):
    return site.model_copy(update={"room": None})


def test_people_keep_their_ids_and_stay_apart(demo):
    demo.follows_everyone(error_m=0.025)
    assert set(demo.positions["track"]) == {1, 2, 3}
    assert demo.score.close_pairs > 20
    assert demo.score.unresolved <= 0.02


def test_a_visitor_is_reported_while_in_the_room(demo):
    times = demo.positions.query("track == 3")["time"]
    assert 4 <= times.min() <= 4.8
    assert 11.8 <= times.max() <= 13.2


def test_velocity_and_uncertainty_are_true(demo):
    both = demo.score.matches.round({"time": 3}).merge(demo.positions.round({"time": 3}), on=["time", "track"])
    for _, person in both.groupby("target"):
        for axis in "xy":
            speed = np.gradient(person[f"true_{axis}"], person["time"])
            assert np.median(np.abs(person[f"v{axis}"] - speed)) < 0.12
    for axis in "xy":
        errors = (both[f"{axis}_x"] - both[f"true_{axis}"]) / both[f"sigma_{axis}"]
        assert 0.4 < errors.std() < 1.2  # the sigmas allow for pose errors, which these radars lack


def test_the_mixtures_are_proper(demo):
    for update in demo.updates[10::10]:
        for mixture in (update.estimates[0].posterior, *(seen.fit for _, _, seen in update.observations)):
            assert mixture.weights.sum() == pytest.approx(1)
            assert np.linalg.eigvalsh(mixture.covariances).min() > 0
            assert np.allclose(mixture.covariances, mixture.covariances.transpose(0, 2, 1))


def test_estimates_are_causal(run, demo):
    cut = run(edit=lambda table: table[table["time"] <= 8])
    pd.testing.assert_frame_equal(cut.positions, demo.positions[demo.positions["time"] <= cut.updates[-1].time])


@pytest.mark.parametrize(
    ("period", "density", "seconds", "error"), [(0.01, 12, 3, 0.025), (0.05, 0.17, 14, 0.03), (0.3, 1, 15, 0.06)]
)
def test_one_setting_serves_dense_thin_and_slow_clouds(run, period, density, seconds, error):
    run(period_s=period, sensor={"density": density}, seconds=seconds).follows_everyone(error, wrong=0.08)


@pytest.mark.parametrize("doppler", [True, False])
@pytest.mark.parametrize("seed", [1, 2])
def test_furniture_and_noise_start_no_track(run, seed, doppler):
    empty = run("empty", seed=seed, seconds=30, sensor={"reports_doppler": doppler}, echoes={"noise_points": 2})
    assert empty.positions.empty


@pytest.mark.parametrize("static_points", [True, False])
def test_someone_who_stands_still_keeps_their_track(run, static_points):
    def edit(table):
        standing = table["time"].between(2.08, 10.9) & (not static_points)  # as with static clutter removal
        table.loc[standing, ["x", "y", "z", "doppler", "snr"]] = np.nan
        return table

    person = {"route": [[1.5, 2], [3, 3, 9], [4.5, 2]]}
    run(people=[person], edit=edit).follows_everyone(error_m=0.04, wrong=0.05)


def test_someone_who_walks_out_of_view_is_not_held(run):
    leaving = run(radars=[SOUTH], people=[{"route": [[3, 3], [5.8, 0.4, 20]]}])
    assert 2 < leaving.positions["time"].max() < 6


@pytest.mark.parametrize("site", [None, without_room])
def test_one_radar_rejects_its_ghosts(run, site):
    alone = run(radars=[SOUTH], people=[WALKER], echoes={"multipath": 0.3}, site=site)
    alone.follows_everyone(error_m=0.05)
    assert alone.positions["track"].nunique() == 1


def test_a_corner_that_one_radar_covers(run):
    corner = run(people=[{"route": [[0.4, 5.2], [1.0, 5.7]], "speed_mps": 0.5}], radars=[
        {"name": "south", "position": [3, 0, 1.2], "fov_deg": 30},
        {"name": "west", "position": [0, 2.6, 1.2], "yaw_deg": -100},
        {"name": "east", "position": [6, 3.4, 1.2], "yaw_deg": 88},
    ])  # fmt: skip
    corner.follows_everyone(error_m=0.07, wrong=0.05)


def test_blocked_radars_do_not_outvote_one_with_a_clear_view(run):
    def block(table):
        table.loc[table["radar"] != "east", ["x", "y", "z", "doppler", "snr"]] = np.nan
        return table

    run(people=[WALKER], edit=block).follows_everyone(error_m=0.06, wrong=0.08)


def test_without_doppler(run):
    run(sensor={"reports_doppler": False}).follows_everyone(error_m=0.045, wrong=0.12)


def test_a_doppler_column_of_zeros_counts_as_none(run):
    zeros = run(people=[WALKER], edit=lambda table: table.assign(doppler=np.float32(0)))
    assert zeros.score.matched > 100
    assert zeros.score.false == 0


def test_with_aliased_doppler(run):
    run(people=[WALKER | {"speed_mps": 1.5}], sensor={"doppler_limit_mps": 1.0}).follows_everyone(error_m=0.035)


def test_without_room_bounds(run):
    run(site=without_room).follows_everyone(wrong=0.05)


def test_with_radars_that_give_no_height(run):
    def flatten(table):
        return table.assign(y=np.sqrt(table["y"] ** 2 + table["z"] ** 2), z=np.float32(0))

    run(edit=flatten).follows_everyone()


def test_with_wrong_poses_and_bad_logs(run):
    def misplace(site):
        errors = zip(site.radars, [(0.1, 0, 0), (0, -0.1, 0), (-0.07, 0.07, 0)], [2, -2, 2], strict=True)
        radars = [
            radar.model_copy(update={"position": tuple(np.add(radar.position, shift)), "yaw_deg": radar.yaw_deg + turn})
            for radar, shift, turn in errors
        ]
        return site.model_copy(update={"radars": tuple(radars)})

    run(site=misplace, seconds=14, logs={"missing": 0.05, "jitter_s": 0.025}).follows_everyone(error_m=0.09)


def test_unix_seconds_change_nothing(run, demo):
    start = 1_700_000_000
    late = run(edit=lambda table: table.assign(time=table["time"] + start)).positions
    result = score(late.assign(time=late["time"] - start), demo.capture.truth, 0.1)
    assert result.gospa_m == pytest.approx(demo.score.gospa_m, rel=0.05)
