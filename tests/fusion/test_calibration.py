import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.calibration import agreement, calibrate, write_calibration
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.simulator import load_scenario, simulate
from jcas_pipelines.radar.site import read_site, write_site


def radar(name, x, y, yaw, **more):
    return {"name": name, "position": [x, y, 1.2], "yaw_deg": yaw, **more}


def walk(**changes):
    return simulate(load_scenario("walk", {"seconds": 40} | changes))


def moved(site, index, dx=0.0, dy=0.0, yaw=0.0, clock=0.0):
    radars = list(site.radars)
    old = radars[index]
    position = (old.position[0] + dx, old.position[1] + dy, old.position[2])
    changes = {"position": position, "yaw_deg": old.yaw_deg + yaw, "clock_offset_s": old.clock_offset_s + clock}
    radars[index] = old.model_copy(update=changes)
    return site.model_copy(update={"radars": tuple(radars)})


def assert_recovered(site, true_radars):
    for found, true in zip(site.radars, true_radars, strict=True):
        assert np.linalg.norm(np.subtract(found.position, true.position)) < 0.1
        assert abs((found.yaw_deg - true.yaw_deg + 180) % 360 - 180) < 1
        assert abs(found.clock_offset_s - true.clock_offset_s + getattr(true, "clock_error_s", 0)) < 0.02


LINE = [{"route": [[2.6, 1.2], [3.2, 5.0]]}]
LAPS = [{"route": [[3, 1.2 if lap % 2 else 5, lap * 0.37 % 0.8] for lap in range(20)]}]
FACING = [radar("a", 3, 0, 4, clock_offset_s=0.3), radar("b", 3.4, 6, 170, clock_error_s=4.3, tilt_deg=15, roll_deg=5)]
WALKS = {
    "wandering": {},
    "thin": {"sensor": {"density": 0.2}, "seconds": 60},
    "ghosts": {"echoes": {"multipath": 0.8, "noise_points": 4}},
    "no Doppler": {"sensor": {"reports_doppler": False}},
    "laps between facing radars": {"people": LAPS, "radars": FACING},
    "like clockwork": {"people": LINE, "radars": FACING},
    "someone sits by": {"people": [{}, {"route": [[1.5, 1.8]]}]},
    "clocks far apart": {"radars": [radar("a", 3, 0, 0), radar("b", 0, 3, -90, clock_error_s=-3000)]},
    "a chain": {
        "room": {"x": [0, 16], "y": [0, 5]},
        "radars": [radar("a", 2, 0, 0), radar("d", 14, 5, 180), radar("b", 6, 5, 180), radar("c", 10, 0, 0)],
        "seconds": 120,
    },
}


@pytest.mark.parametrize("name", WALKS)
def test_poses_and_clocks_are_recovered_whatever_the_site_says(name):
    capture = walk(**WALKS[name])
    result = calibrate(capture.tables(), moved(capture.site, 1, dx=3, dy=-7, yaw=100))
    assert_recovered(result.site, capture.scenario.radars)
    assert result.site.radars[0] == capture.site.radars[0]
    assert result.radars.residual_m.between(0.02, 0.12).all()


def test_logs_that_start_at_different_times():
    capture = walk(people=LAPS, radars=FACING, seconds=60)
    table = pd.concat(capture.tables()).query("(radar == 'a' and time < 52) or (radar == 'b' and time > 15)")
    assert_recovered(calibrate([table], capture.site).site, capture.scenario.radars)


def test_an_ambiguous_walk_is_refused_until_the_offset_is_bounded():
    capture = walk(people=LINE, radars=[radar("a", 3, 0, 0), radar("b", 0, 3, -90, clock_error_s=1.4)])
    tables = [pd.concat(capture.tables()).query("radar == 'a' or time > 4")]
    with pytest.raises(InputError, match="repeats itself"):
        calibrate(tables, capture.site)
    assert_recovered(calibrate(tables, capture.site, max_offset_s=1.8).site, capture.scenario.radars)


CIRCLE = [[3 + 1.3 * np.cos(step * np.pi / 12), 3 + 1.3 * np.sin(step * np.pi / 12)] for step in [*range(24), 0]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"people": 0}, "saw nobody walk"),
        ({"people": [{"route": [[3, 3]]}]}, "saw nobody walk"),
        ({"people": [{"route": [[1, 1.5], [5, 5]], "speed_mps": 0.5}], "seconds": 9}, "steady line"),
        ({"people": [{"route": CIRCLE}]}, "circle"),
        ({"people": 3}, "not one person"),
        ({"radars": [radar("a", 3, 0, 0)]}, "one radar"),
    ],
)
def test_a_walk_that_cannot_fix_the_pose_is_refused(changes, cause):
    capture = walk(**changes)
    with pytest.raises(InputError, match=cause):
        calibrate(capture.tables(), capture.site)


def test_one_walker_cut_out_of_another_simulators_scene(test_data):
    capture = open_capture(test_data / "scenes" / "crossing")
    table = pd.concat(capture.tables(), ignore_index=True)
    places = np.zeros(len(table), complex)
    for one in capture.site.radars:
        rows = (table.radar == one.name).to_numpy()
        places[rows] = (table[rows][["x", "y", "z"]].to_numpy() @ one.rotation().T + one.position) @ [1, 1j, 0]
    people = capture.truth.groupby("target")
    distances = np.abs([places - np.interp(table.time, path.time, path.x + 1j * path.y) for _, path in people])
    alone = table[(distances.argmin(axis=0) == 0) | (distances.min(axis=0) > 0.6)]
    assert_recovered(calibrate([alone], capture.site).site, capture.site.radars)


@pytest.mark.parametrize("scene", ["pair", "thin"])
def test_two_people_in_step_are_refused(test_data, scene):
    capture = open_capture(test_data / "scenes" / scene)
    with pytest.raises(InputError, match="one person"):
        calibrate(capture.tables(), capture.site)


def test_the_command_writes_a_site_that_works(jcas, tmp_path):
    capture, folder = walk(), tmp_path / "walk"
    capture.write(folder)
    site = yaml.safe_load((folder / "site.yaml").read_text())
    site["radars"][1:] = {"name": "west", "file": "west.csv"}, site["radars"][2] | {"position": [None, None, 1.2]}
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    said = jcas("calibrate", "walk", "--out", "fixed/site.yaml").stdout
    assert "residual_m" in said
    assert "'west' has no height, and by the walker's it is 1.2 m" in said
    fixed = open_capture(tmp_path / "fixed")
    assert_recovered(fixed.site, capture.scenario.radars)
    assert check(fixed).passed
    text = (tmp_path / "fixed" / "site.yaml").read_text()
    assert "residual_m" in text
    assert all("yaw_deg" in entry for entry in yaml.safe_load(text)["radars"])


def test_the_output_keeps_its_profiles_and_spares_the_input(tmp_path):
    folder = tmp_path / "walk"
    walk(seconds=20).write(folder)
    (folder / "board.cfg").write_text("sensorStop\nframeCfg 0 1 16 0 100 1 0\nsensorStart\n")
    site = read_site(folder / "site.yaml")
    radars = tuple(one.model_copy(update={"cfg": "board.cfg"}) for one in site.radars)
    write_site(site.model_copy(update={"radars": radars}), folder / "site.yaml")
    capture = open_capture(folder)
    result = calibrate(capture.tables(), capture.site)
    with pytest.raises(InputError):
        write_calibration(result, capture, folder / "site.yaml")
    write_calibration(result, capture, tmp_path / "lab" / "room.yaml")
    assert sorted(path.name for path in (tmp_path / "lab").iterdir()) == ["board.cfg", "room.yaml"]
    shutil.copy(tmp_path / "lab" / "room.yaml", folder / "site.yaml")
    assert open_capture(folder).site == result.site
    write_calibration(result, capture, tmp_path / "lab" / "room.yaml")  # its own output, until that is edited
    with (tmp_path / "lab" / "room.yaml").open("a") as file:
        file.write("zones: [{name: desk, polygon: [[0, 0], [1, 0], [1, 1]]}]\n")
    with pytest.raises(InputError, match="overwritten"):
        write_calibration(result, capture, tmp_path / "lab" / "room.yaml")


def check(capture, site=None):
    site = site or capture.site
    return agreement(clean(capture.tables(), site, FusionSettings()), site)


@pytest.mark.parametrize("fault", [{"dx": 0.5}, {"dy": -0.5}, {"yaw": 10}, {"yaw": -10}, {"yaw": 170}])
def test_the_check_blames_the_radar_that_is_off(fault):
    capture = simulate(load_scenario("demo"))
    result = check(capture, moved(capture.site, 1, **fault))
    assert list(result.radars.agrees) == [True, False, True]
    assert not result.passed
    assert "west" in result.message


def test_the_check_takes_tables_read_back_from_the_store():
    capture = simulate(load_scenario("demo", {"seconds": 30}))
    table = pd.concat(clean(capture.tables(), capture.site, FusionSettings()), ignore_index=True)
    chunks = [part.astype({"radar": str}) for _, part in table.groupby(table.time // 10)]
    assert agreement(chunks, capture.site).radars.gap_m.to_numpy() == pytest.approx(
        check(capture).radars.gap_m, abs=0.01
    )
    assert agreement([], capture.site).passed
