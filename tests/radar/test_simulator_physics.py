"""What people and rooms do beyond a walker's cloud: sitting, doors, fans, bounces, gait, and what firmware adds."""

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.radar.simulator import Scenario, load_scenario, simulate
from jcas_pipelines.radar.simulator.echoes import GHOST, PERSON, REFLECTOR

QUIET = {"multipath": 0, "noise_points": 0, "furniture": 0}
TO_AND_FRO = {"route": [[0, 2], [0, 6]]}


def seen(*people, seconds=20, echoes=(), radar=(), **changes):
    """The points of a radar at the origin in room coordinates, with their kind and time."""
    radars, room = [{"name": "r", "position": [0, 0, 1]} | dict(radar)], {"x": [-3, 3], "y": [-3, 8]}
    echoes = QUIET | dict(echoes)
    capture = simulate(Scenario(room=room, radars=radars, people=people, seconds=seconds, echoes=echoes, **changes))
    frame, points, kind = capture.models[0].detect(np.arange(0, seconds, 0.1), np.random.default_rng(0))
    pose = capture.site.radars[0]
    x, y, z = (points[:, :3] @ pose.rotation().T + pose.position).T
    return pd.DataFrame({"time": frame / 10, "x": x, "y": y, "z": z, "doppler": points[:, 3], "kind": kind})


@pytest.mark.parametrize(
    ("preset", "sums"),
    [
        ("demo", [-4629.579, 39811.615, -2743.083, 1235.625]),
        ("mixed", [-1350.17, 50073.198, -3441.87, -346.875]),
        ("empty", [283.788, 2965.052, -464.675, -7.0]),
    ],
)
def test_released_scenarios_keep_their_points(preset, sums):
    table = pd.concat(simulate(load_scenario(preset, {"seconds": 6})).tables())
    assert table[["x", "y", "z", "doppler"]].astype(float).sum().tolist() == pytest.approx(sums, abs=0.02)


def test_someone_seated_gives_bursts_or_only_zero_doppler():
    sitter = {"route": [[0, 3, 400]], "sits": True}
    times = seen(sitter, seconds=300, sensor={"removes_static": True}).time.unique()
    assert np.diff(times).max() > 60
    assert 0.02 < len(times) / 3000 < 0.1
    table = seen(sitter | {"shift_every_s": 80_000}).query("time > 2")
    assert set(table.doppler) == {0}
    assert table.z.mean() == pytest.approx(0.85, abs=0.03)


@pytest.mark.parametrize("route", [[], [[2, 2], [4, 3, 100]]])
def test_people_come_and_go_by_the_door_at_a_walk(route):
    person = {"door": [6, 5], "enter_s": 3, "leave_s": 25, "route": route}
    truth = simulate(load_scenario("demo", {"people": [person], "seconds": 30})).truth
    assert truth.time.iloc[[0, -1]].tolist() == pytest.approx([3, 24.9])
    assert np.hypot(truth.x - 6, truth.y - 5).iloc[[0, -1]].max() < 0.2
    assert np.hypot(truth.x.diff(), truth.y.diff()).max() < 0.13


def test_a_fan_has_doppler_and_stays_put():
    table = seen(reflectors=[{"position": [1, 3, 1.2], "on_s": 5}])
    assert (set(table.kind), table.time.min()) == ({REFLECTOR}, 5)
    assert table[["x", "y", "z"]].mean().tolist() == pytest.approx([1, 3, 1.2], abs=0.03)
    assert table.doppler.std() == pytest.approx(0.6, rel=0.1)


def test_a_one_leg_echo_has_the_mean_of_both_paths():
    ghosts = seen({"route": [[0, 6.5]]}, echoes={"wall_bounce": 1}).query(f"kind == {GHOST} and y > 7.5")
    assert ghosts.y.median() == pytest.approx((6.5 - 0.08 + 9.5) / 2, abs=0.1)


def test_a_mirror_gives_an_image_only_where_the_radar_sees_it():
    def image(ends):
        return seen({"route": [[0, 4]]}, mirrors=[{"ends": ends}]).query(f"kind == {GHOST} and x > 1.2 and y > 3.8")

    assert image([[1, 1], [1, 3]])[["x", "y"]].median().tolist() == pytest.approx([2, 4], abs=0.1)
    assert image([[1, 2.5], [1, 6]]).empty


def test_the_floor_gives_points_under_the_person_at_a_longer_range():
    table = seen({"route": [[0, 3]]}, echoes={"floor_bounce": 0.3})
    means = table.assign(range=np.hypot(table.y, table.z - 1)).groupby("kind").mean()
    assert means.z[GHOST] < 0
    assert 0.2 < means.range[GHOST] - means.range[PERSON] < 0.4


def test_limbs_swing_and_a_sideways_walker_gives_few_points():
    table = seen(TO_AND_FRO, echoes={"gait": True}, sensor={"doppler_limit_mps": 5})
    away = table[(table.time % 8).between(0.6, 3.4)]
    assert away.doppler.quantile([0.03, 0.5, 0.99]).tolist() == pytest.approx([0, 1, 2.3], abs=0.2)
    assert away.doppler[away.z < 0.6].std() > 2 * away.doppler[away.z > 1.2].std()
    sideways = seen({"route": [[-0.6, 4], [0.6, 4]]}, echoes={"gait": True})
    assert len(sideways) < 0.5 * len(table)


def test_a_stock_profile_groups_peaks_and_splits_aliased_echoes():
    assert 3 < len(seen(TO_AND_FRO, echoes={"gait": True}, sensor={"groups_peaks": True})) / 200 < 5
    sensor = {"time_multiplexed": True, "doppler_limit_mps": 1}
    for speed, off_axis in ((0.4, 0.02), (2, 0.19)):
        table = seen(TO_AND_FRO | {"speed_mps": speed}, sensor=sensor)
        assert (table.x / table.y).abs().median() == pytest.approx(off_axis, abs=0.02)


def test_range_bias_and_wrong_elevations():
    still = {"route": [[0, 4]]}
    assert seen(still, sensor={"range_bias_m": 0.2}).y.mean() - seen(still).y.mean() == pytest.approx(0.2, abs=0.01)
    table = seen(still, sensor={"wrong_elevation": 0.2})
    assert ((table.z - 1).abs() > 1.5).mean() == pytest.approx(0.15, abs=0.03)
    assert np.hypot(table.y, table.z - 1).std() < 0.1


def test_a_ceiling_radar_sees_a_round_cloud_with_little_doppler_beneath_it():
    ceiling = {"radar": {"position": [0, 0, 2.9], "tilt_deg": 90}, "echoes": {"in_3d": True}}
    table = seen({"route": [[0, 0]]}, **ceiling)
    assert table[["x", "y"]].mean().abs().max() < 0.03
    assert table.x.std() == pytest.approx(table.y.std(), rel=0.15)
    passing = seen({"route": [[-2, 0], [2, 0]]}, seconds=4, **ceiling).groupby("time").doppler.mean()
    assert passing[[1.0, 2.0, 3.0]].tolist() == pytest.approx([-0.47, 0, 0.47], abs=0.15)
