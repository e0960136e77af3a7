import re

import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.ti import parse_profile, read_profile

PROFILE = """% Created for SDK ver:02.01
% Platform:xWR14xx
$ cfar 2250
mmwDemo:/>sensorStop

channelCfg 15 7 0
profileCfg\t0 77 400 7 100 0 0 70 1 200 5000 0 0 30   % 500 us a chirp
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 4
chirpCfg 2 2 0 0 0 0 0 2
frameCfg 0 1 24 0 83.333 1 0
"""


def test_bins_follow_from_the_chirps_in_the_frame(tmp_path):
    (tmp_path / "a.cfg").write_text(PROFILE, encoding="utf-8-sig", newline="\r\n")
    profile = read_profile(tmp_path / "a.cfg")
    assert profile.commands[:3] == (
        "sensorStop",
        "channelCfg 15 7 0",
        "profileCfg 0 77 400 7 100 0 0 70 1 200 5000 0 0 30",
    )
    assert (profile.sdk, profile.platform, profile.frame_period_s) == ((2, 1), "xWR14xx", 0.083333)
    assert profile.virtual_antennas == 8
    assert profile.doppler_step_mps == pytest.approx(3e8 / (2 * 77e9 * 500e-6 * 2 * 32), rel=1e-3)
    assert profile.doppler_limit_mps == pytest.approx(16 * profile.doppler_step_mps)
    assert profile.range_step_m == pytest.approx(3e8 * 5e6 / (2 * 70e12 * 256), rel=1e-3)
    assert parse_profile(PROFILE + "extendedMaxVelocity -1 1").doppler_limit_mps == 2 * profile.doppler_limit_mps


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("sensorStop 0\nchirpComnCfg 10 0 0 128 4 28 0\nframeCfg 2 0 250 32 100 0", 0.1),
        ("advFrameCfg 2 0 0 1 0\nsubFrameCfg 0 0 0 2 32 20 0 1 1 20\nsubFrameCfg 1 0 2 2 32 30 0 1 1 30", 0.05),
        ("channelCfg 15 7 0", None),
    ],
)
def test_other_generations_give_a_period_alone(text, period):
    profile = parse_profile(text)
    assert (profile.frame_period_s, profile.doppler_step_mps) == (period, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"frameCfg": {}}', "JSON"),
        ("Dear reader", "not a radar profile"),
        ("frameCfg 0 1 16", "'frameCfg 0 1 16' needs at least 5 numbers"),
        ("frameCfg 0 1 16 0 nan 1 0", "needs at least 5 numbers"),
        ("frameCfg 0 1 16 0 0 1 0", "period of 0 ms"),
        (PROFILE.replace(" 77 ", " 0 "), "profileCfg"),
    ],
)
def test_bad_profiles_are_refused_by_name(text, cause):
    with pytest.raises(InputError, match=f"^a.cfg: .*{cause}"):
        parse_profile(text, "a.cfg")


def test_real_profiles_agree_with_the_visualizers_own_comments(test_data):
    stated = 0
    for path in test_data.glob("ti/*/*.cfg"):
        if "json" in path.name:
            with pytest.raises(InputError, match=f"{path.name}: this is JSON"):
                read_profile(path)
            continue
        profile, text = read_profile(path), path.read_text()
        assert (profile.commands[0], profile.commands[-1]) == ("sensorStop", "sensorStart")
        if limit := re.search(r"Maximum Radial Velocity\(m/s\):([\d.]+)", text):
            stated += 1
            assert profile.doppler_limit_mps == pytest.approx(float(limit[1]), abs=0.01)
            assert profile.frame_period_s * 1000 == pytest.approx(float(re.search(r"\(msec\):([\d.]+)", text)[1]))
    assert stated == 7
