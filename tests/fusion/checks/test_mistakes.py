"""Each mistake in a set-up is mended or stops the run, and is named."""

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.checks import Level, check_capture, sample
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.simulator import load_scenario, simulate


def only_concern(path, level):
    checked = check_capture(path)
    assert [finding.level for finding in checked.concerns] == [level], list(map(str, checked.concerns))
    return checked.concerns[0], checked


def whole(capture):
    return pd.concat(capture.tables(), ignore_index=True)


def assert_restored(checked, original, columns=("x", "y", "z", "doppler")):
    mended, true = (whole(capture)[list(columns)].to_numpy() for capture in (checked.trusted(), open_capture(original)))
    np.testing.assert_allclose(mended, true, atol=1e-3)


def scaled(factor):
    return lambda rows: rows.assign(x=rows.x * factor, y=rows.y * factor, z=rows.z * factor)


def in_ros_axes(rows):
    return rows.assign(x=rows.y, y=-rows.x)


def turned(degrees, since):
    def change(rows):
        places = (rows.x + 1j * rows.y) * np.exp(-1j * np.radians(degrees) * (rows.time > since))
        return rows.assign(x=np.real(places), y=np.imag(places))

    return change


@pytest.mark.parametrize(
    ("factors", "unit"), [([100, 100, 100], "centimetres"), ([100, 100, 1], "centimetres"), ([3.28, 3.28, 1], "feet")]
)
def test_a_site_in_another_unit_stops(lab, factors, unit):
    for radar in lab.site["radars"]:
        radar["position"] = np.multiply(radar["position"], factors).tolist()
    lab.site["room"] = {"x": [0, 6 * factors[0]], "y": [0, 6 * factors[0]]}
    with pytest.raises(InputError, match=f"in {unit}.* in metres"):
        check_capture(lab.save()).trusted()


def test_points_in_centimetres_are_mended_or_refused_with_the_setting(lab):
    with pytest.raises(InputError, match="units: cm"):  # most lie beyond 300, which no reader takes
        check_capture(lab.points(1, scaled(100)))
    assert not check_capture(lab.radar(1, units="cm")).concerns
    lab.radar(1, units="m")
    finding, _ = only_concern(lab.points(1, lambda rows: rows[np.hypot(rows.x, rows.y) < 370]), Level.MENDED)
    assert (finding.radar, finding.settings) == ("west", {"units": "cm"})


def test_one_radar_in_ros_axes_is_mended(lab, two_walkers):
    finding, checked = only_concern(lab.points(2, in_ros_axes), Level.MENDED)
    assert (finding.radar, finding.settings) == ("east", {"axes": "ros"})
    assert_restored(checked, two_walkers)


def test_axes_that_are_wrongly_stated_or_unknown(lab, two_walkers):
    assert_restored(only_concern(lab.radar(0, axes="ros"), Level.MENDED)[1], two_walkers)
    lab.radar(0, axes="ti")
    finding, _ = only_concern(lab.points(0, lambda rows: rows.assign(y=rows.z, z=rows.y)), Level.STOP)
    assert "behind it" in finding.message


@pytest.mark.parametrize(
    ("name", "change", "settings"),
    [
        ("radhar-1", scaled(100), {"units": "cm"}),
        ("radhar-1", in_ros_axes, {"axes": "ros"}),
        ("seated", in_ros_axes, {"axes": "ros"}),
        ("radhar-3", lambda rows: rows.assign(doppler=-rows.doppler), {"doppler_scale": -1}),
        ("standing", lambda rows: rows.assign(doppler=-rows.doppler), {"doppler_scale": -1}),
    ],
)
def test_real_recordings_with_a_mistake(test_data, copy_of, name, change, settings):
    assert only_concern(copy_of(test_data / "people" / name).points(0, change), Level.MENDED)[0].settings == settings


@pytest.mark.parametrize(("factor", "scale"), [(-1, -1), (100, 0.01), (2, 0.5), (0.5, 2), (-8, -0.125), (3.6, 0.278)])
def test_doppler_sign_and_scale_are_mended_and_reported(lab, factor, scale):
    finding, _ = only_concern(lab.points(0, lambda rows: rows.assign(doppler=rows.doppler * factor)), Level.MENDED)
    assert finding.settings == {"doppler_scale": pytest.approx(scale, rel=0.11)}
    assert ("reversed" in finding.message) == (factor == -1)


def test_doppler_without_a_sign_is_dropped(lab):
    _, checked = only_concern(lab.points(0, lambda rows: rows.assign(doppler=rows.doppler.abs())), Level.MENDED)
    assert whole(checked.capture).query("radar == 'south'").doppler.isna().all()


@pytest.mark.parametrize(("index", "late"), [(1, 30), (0, -30), (2, 1.5)])
def test_a_clock_that_the_others_outvote_is_mended(lab, index, late):
    finding, _ = only_concern(lab.points(index, lambda rows: rows.assign(time=rows.time + late)), Level.MENDED)
    assert finding.radar == lab.site["radars"][index]["name"]
    assert finding.settings == {"clock_offset_s": pytest.approx(-late, abs=0.03)}


def test_of_two_clocks_either_may_be_wrong(lab):
    with pytest.raises(InputError, match=r"Or 'south' is the one.*clock_offset_s: -(30\.0|29\.9)"):
        check_capture(lab.only(2).points(1, lambda rows: rows.assign(time=rows.time + 30))).trusted()


def test_a_wrong_clock_and_a_wrong_pose_together_stop(lab):
    lab.only(2).radar(1, yaw_deg=-40, clock_offset_s=30)
    with pytest.raises(InputError, match="did not record at the same time"):
        check_capture(lab.path).trusted()


@pytest.mark.parametrize("radars", [2, 3])
@pytest.mark.parametrize(("index", "error"), [(1, 40), (0, -40), (1, 180), (1, 12)])
def test_a_wrong_yaw_is_found_and_mended(lab, radars, index, error):
    true = dict(lab.only(radars).site["radars"][index])
    finding, _ = only_concern(lab.radar(index, yaw_deg=true["yaw_deg"] + error), Level.MENDED)
    assert finding.radar == true["name"]
    assert finding.settings["yaw_deg"] == pytest.approx(true["yaw_deg"], abs=1.5)
    assert finding.settings["position"] == pytest.approx(true["position"], abs=0.1)


def test_radars_that_never_agree_stop_unless_they_are_no_neighbours(lab):
    lab.only(2).radar(1, yaw_deg=-70, clock_offset_s=7)
    assert "never sees the same walkers" in only_concern(lab.path, Level.STOP)[0].message
    lab.radar(0, neighbours=[])
    assert check_capture(lab.radar(1, neighbours=[])).level == Level.WARNING


def test_a_wrong_position_is_mended_only_if_it_is_known_whose(lab):
    finding, _ = only_concern(lab.radar(1, position=[0, 4.1, 1.2]), Level.MENDED)
    assert finding.settings["position"] == pytest.approx([0, 2.6, 1.2], abs=0.1)
    only_concern(lab.only(2).save(), Level.STOP)


def test_a_radar_that_hangs_upside_down_stops_with_the_setting(lab):
    finding, _ = only_concern(lab.points(1, lambda rows: rows.assign(x=-rows.x, z=-rows.z)), Level.STOP)
    assert not check_capture(lab.radar(1, roll_deg=finding.settings["roll_deg"])).concerns


@pytest.mark.parametrize("radars", [2, 3])
def test_a_radar_that_is_turned_midway_is_left_out_from_then_on(lab, radars):
    finding, checked = only_concern(lab.only(radars).points(1, turned(29, since=12)), Level.MENDED)
    assert finding.radar == "west"
    assert "off by 29°" in finding.message
    last = whole(checked.trusted()).groupby("radar").time.max()
    assert 5 < last["west"] <= 12
    assert last["south"] > 29


@pytest.mark.parametrize(
    ("change", "key"),
    [(turned(29, since=240), "left_out_s"), (lambda rows: rows.assign(time=rows.time + 7), "clock_offset_s")],
)
def test_a_capture_longer_than_the_sample_is_checked_to_its_end(copy_of, tmp_path, monkeypatch, change, key):
    monkeypatch.setattr(sample, "WHOLE_S", 60)
    simulate(load_scenario("demo", {"people": 1, "seconds": 300, "sensor": {"density": 0.3}})).write(tmp_path / "long")
    finding, checked = only_concern(copy_of(tmp_path / "long").points(2, change), Level.MENDED)
    assert not checked.examination.sample.whole
    assert (finding.radar, list(finding.settings)) == ("east", [key])
    assert finding.stretch is None or 160 < finding.stretch[0] <= 240


def test_a_lone_radar_that_faces_out_of_the_room_stops(lab):
    assert "faces out of the room" in only_concern(lab.only(1).radar(0, yaw_deg=180), Level.STOP)[0].message


def test_what_could_not_be_compared_is_no_pass(lab):
    checked = check_capture(lab.points(2, lambda rows: rows[rows.doppler == 0].groupby("frame").head(1)))
    assert [(each.radar, each.level) for each in checked.concerns] == [("east", Level.WARNING)]
    assert "not checked" in checked.concerns[0].message


def test_an_outage_and_damage_are_reported(lab):
    finding, _ = only_concern(lab.points(0, lambda rows: rows[~rows.time.between(8, 24)]), Level.WARNING)
    assert "no frames for 16 s" in finding.message
    lab.points(1, lambda rows: rows.assign(x=rows.x.mask(rows.index % 10 == 0, 1e6)))
    assert any(each.subject == "damage" and "10%" in each.message for each in check_capture(lab.path).concerns)


def test_a_site_can_ask_for_reports_only(lab):
    lab.site["checks"] = "report"
    finding, checked = only_concern(lab.radar(1, yaw_deg=-45), Level.WARNING)
    assert "would fit with" in finding.message
    assert checked.trusted().site.radars[1].yaw_deg == -45
