"""The emulated command line, against TI's documented behaviour."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.radar.emulator.console import Console
from jcas_pipelines.radar.emulator.models import MODELS
from jcas_pipelines.radar.link.script import Script
from jcas_pipelines.radar.ti import parse_profile, read_profile


def talk(console, text):
    return b"".join(console.receive(text.encode()))


def load(console, profile):
    return [talk(console, f"{line}\n") for line in Script.of(profile).lines]


def started(name="sdk3"):
    console = Console(MODELS[name], set())
    load(console, parse_profile(MODELS[name].profile(0.1, 2.0, 15)))
    assert console.running
    return console


@pytest.mark.parametrize(
    ("typed", "reply"),
    [
        ("flushCfg\n", b"flushCfg\n\rDone\n\rmmwDemo:/>"),
        ("flushCfg\r\n", b"flushCfg\n\rDone\n\rmmwDemo:/>\n\rmmwDemo:/>"),
        ("\n", b"\n\rmmwDemo:/>"),
        ("% note\n", b"% note\n\rSkipped\n\rmmwDemo:/>"),
        (" % note\n", b" % note\n\r'%' is not recognized as a CLI command\n\rmmwDemo:/>"),
        ("sensorstop\n", b"sensorstop\n\r'sensorstop' is not recognized as a CLI command\n\rmmwDemo:/>"),
        ("adcCfg\t2\n", b"adcCfg\t2\n\r'adcCfg\t2' is not recognized as a CLI command\n\rmmwDemo:/>"),
        ("sensorStop\n", b"sensorStop\n\rIgnored: Sensor is already stopped\n\rDone\n\rmmwDemo:/>"),
        ("cfarCfg 1\n", b"cfarCfg 1\n\rError: Invalid usage of the CLI command\n\rError -1\n\rmmwDemo:/>"),
    ],
)
def test_replies_byte_for_byte(typed, reply):
    assert talk(Console(MODELS["sdk3"], set()), typed) == reply


def test_a_line_is_cut_at_255_characters():
    assert talk(Console(MODELS["sdk3"], set()), "x" * 300 + "\n").count(b"not recognized") == 2


def test_sdk3_resumes_only_with_argument_0_and_refuses_a_partial_profile():
    console = started()
    assert b"already started" in talk(console, "sensorStart\n")
    assert b"Error -1" in talk(console, "frameCfg 0 2 16 0 50 1 0\n")
    talk(console, "sensorStop\n")
    assert b"Error -1" in talk(console, "sensorStart\n")
    assert b"Error -1" in talk(console, "sensorStart 1\n")
    assert b"Done" in talk(console, "sensorStart 0\n")
    assert b"Error -1" in talk(console, "sensorStop\nflushCfg\nadcCfg 2 1\nsensorStart\n")
    assert b"Error" not in talk(started("sdk1-14xx"), "sensorStop\nsensorStart 1\n")


def test_other_channels_after_the_first_start_halt_the_firmware():
    console = started()
    assert b"Exception: " in talk(console, "sensorStop\nchannelCfg 15 1 0\nsensorStart\n")
    assert talk(console, "version\n") == b""


def test_people_tracking_firmware_resumes_but_halts_on_a_second_profile():
    console = started("people-tracking")
    assert b"Error" not in talk(console, "sensorStop\nsensorStart 0\n")
    assert b"Exception: " in load(console, console.profile)[-1]


def test_an_xwrl6432_in_low_power_mode_ignores_the_host():
    console = Console(MODELS["l-sdk"], set())
    talk(console, MODELS["l-sdk"].profile(0.1, 2.0, 15))
    assert (talk(console, "sensorStop 0\n"), console.running) == (b"", True)


def test_sdk3_wraps_a_negative_threshold():
    console = started()
    assert b"Done" in talk(console, "cfarCfg -1 0 2 8 4 3 0 -1 1\n")
    assert console.thresholds_db["0"] > 600


@pytest.mark.parametrize("name", MODELS)
def test_each_firmware_has_a_profile_with_the_period_and_doppler_limit_asked_for(name):
    profile = parse_profile(MODELS[name].profile(0.01, 2.4, 12))
    assert profile.frame_period_s == pytest.approx(0.01)
    assert profile.doppler_limit_mps == pytest.approx(2.4, rel=0.02)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("sdk1-iwr1443", "sdk1-14xx"),
        ("sdk21-iwr1443", "sdk1-14xx"),
        ("sdk2-awr1642", "sdk2-16xx"),
        ("sdk3-iwr1843-3d", "sdk3"),
        ("sdk3-iwr6843aop", "sdk3"),
        ("people3d-iwr6843", "people-tracking"),
        ("../../formats/xwrl6844", "xwrl6844"),
    ],
)
def test_real_profiles_load(test_data, file, name):
    console = Console(MODELS[name], set())
    replies = load(console, read_profile(test_data / "ti" / "cfg" / f"{file}.cfg"))
    assert all(reply.endswith(b"Done\n\rmmwDemo:/>") for reply in replies), replies
    assert console.running


WORDS = ["sensorStop", "sensorStart", "flushCfg", "cfarCfg", "frameCfg", "configDataPort", "0", "-1", "nan", "\xff"]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=10), max_size=6))
def test_any_line_gets_a_prompt(lines):
    console = started()
    for words in lines:
        assert talk(console, " ".join(words) + "\n").endswith(b"mmwDemo:/>")
