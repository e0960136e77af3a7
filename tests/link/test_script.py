"""Load order and CFAR arguments, against the figures in TI's guides."""

import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.emulator.models import MODELS
from jcas_pipelines.radar.link.command import Firmware
from jcas_pipelines.radar.link.script import Script, Thresholds
from jcas_pipelines.radar.ti import parse_profile, read_profile


def changes(profile, sdk, **thresholds):
    script = Script.of(profile)
    return [
        line for line in script.retuned(Thresholds(**thresholds), Firmware(sdk=sdk)).body if line not in script.body
    ]


def profile_of(name):
    return parse_profile(MODELS[name].profile(0.1, 2.0, 9))


@pytest.mark.parametrize(
    ("name", "thresholds", "expected"),
    [
        ("sdk1-14xx", {"range_db": 15}, ["cfarCfg 0 2 8 4 3 0 1280"]),
        ("sdk2-16xx", {"range_db": 15}, ["cfarCfg -1 0 0 8 4 4 0 5120"]),
        ("sdk2-16xx", {"doppler_db": 12}, ["cfarCfg -1 1 0 4 2 3 0 4096"]),
        ("sdk3.1", {"range_db": 15}, ["cfarCfg -1 0 2 8 4 3 0 960 1"]),
        ("sdk3", {"range_db": 12.346}, ["cfarCfg -1 0 2 8 4 3 0 12.35 1"]),
        ("sdk3", {"doppler_db": 20}, ["cfarCfg -1 1 0 4 2 3 1 20 1"]),
        ("l-sdk", {"range_db": 12.5}, ["cfarCfg 2 8 4 3 0 12.5 0 0.5 0 1 1 1"]),
        ("xwrl6844", {"doppler_db": 11}, ["cfarProcCfg 1 2 4 2 2 1 11 0"]),
        (
            "people-tracking",
            {"range_db": 10},
            [
                "dynamicRACfarCfg -1 4 4 2 2 8 12 4 12 10.00 8.00 0.40 1 1",
                "staticRACfarCfg -1 6 2 2 2 8 8 6 4 10.00 15.00 0.30 0 0",
            ],
        ),
    ],
)
def test_only_the_threshold_changes(name, thresholds, expected):
    assert changes(profile_of(name), MODELS[name].sdk, **thresholds) == expected


@pytest.mark.parametrize("more", [7, 11])
def test_the_longer_cfar_lines_of_newer_builds(more):
    text = MODELS["l-sdk"].profile(0.1, 2.0, 9).replace("0 1 1 1", "0 1 1 1" + " 2" * more)
    assert changes(parse_profile(text), (5, 5), range_db=12) == ["cfarCfg 2 8 4 3 0 12 0 0.5 0 1 1 1" + " 2" * more]


def test_without_a_version_the_loaded_threshold_tells_the_unit():
    assert changes(profile_of("sdk3.1"), None, range_db=15) == ["cfarCfg -1 0 2 8 4 3 0 960 1"]
    assert changes(profile_of("sdk3"), None, range_db=15) == ["cfarCfg -1 0 2 8 4 3 0 15 1"]


@pytest.mark.parametrize("name", ["sdk1-14xx", "l-sdk", "people-tracking"])
def test_firmware_without_a_doppler_threshold_says_so(name):
    with pytest.raises(InputError, match="no CFAR line with a Doppler threshold"):
        changes(profile_of(name), MODELS[name].sdk, doppler_db=10)


def test_a_labs_own_cfar_line_is_left_alone(test_data):
    with pytest.raises(InputError, match="no CFAR line"):
        changes(read_profile(test_data / "ti/cfg/ods-awr1642.cfg"), (2, 0), range_db=10)


@pytest.mark.parametrize("db", [-1, 101, float("nan")])
def test_impossible_thresholds_never_reach_a_board(db):
    with pytest.raises(InputError, match="0 to 100 dB"):
        Thresholds(range_db=db)


def test_a_profile_is_put_in_load_order():
    text = MODELS["sdk3"].profile(0.1, 2.0, 9).replace("sensorStop\nflushCfg\n", "").replace("Start", "Start 0")
    lines = Script.of(parse_profile(text)).lines
    assert (*lines[:2], lines[-1]) == ("sensorStop", "flushCfg", "sensorStart")
    lines = Script.of(profile_of("l-sdk")).lines
    assert (lines[0], lines[-1]) == ("sensorStop 0", "sensorStart 0 0 0 0")
    assert "flushCfg" not in lines
