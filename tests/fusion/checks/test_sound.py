"""A sound capture is never refused, and never mended."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jcas_pipelines.fusion.checks import Level, check_capture, sample
from jcas_pipelines.fusion.checks.examination import examine
from jcas_pipelines.fusion.checks.refit import Move
from jcas_pipelines.radar.frame import Frame, to_table
from jcas_pipelines.radar.simulator import PRESETS, load_scenario, simulate


@pytest.mark.parametrize("folder", ["mars-one-person", "people", "scenes", "waves"])
def test_every_recording_passes(test_data, folder):
    sites = sorted((test_data / folder).rglob("site.yaml"))
    assert sites
    assert {site: found for site in sites if (found := check_capture(site).concerns)} == {}


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_passes(preset):
    assert not check_capture(simulate(load_scenario(preset, {"seconds": 3 if preset == "paper" else 20}))).concerns


def test_a_room_of_thirty_passes():
    assert not check_capture(simulate(load_scenario("demo", {"people": 30, "seconds": 20}))).concerns


def test_short_paces_before_slow_radars_pass():
    people = [{"route": [[2.6, 2.6], [3.2, 3.2]]}]
    checked = check_capture(simulate(load_scenario("demo", {"people": people, "period_s": 0.2, "seconds": 40})))
    assert checked.level <= Level.NOTE
    assert all(comparison.agrees for comparison in checked.examination.agreement.comparisons.values())


def test_radars_back_to_back_are_not_confirmed_and_not_refused():
    radars = [{"name": name, "position": [6, 3, 1.2], "yaw_deg": yaw} for name, yaw in (("a", 90), ("b", -90))]
    people = [{"area": {"x": [x, x + 6], "y": [0, 6]}} for x in (0, 6)]
    scenario = load_scenario("empty", {"room": {"x": [0, 12]}, "radars": radars, "people": people, "seconds": 30})
    assert {(each.level, each.subject) for each in check_capture(simulate(scenario)).concerns} == {
        (Level.WARNING, "agreement")
    }


@settings(max_examples=20)
@given(
    st.integers(0, 2**32),
    st.sampled_from(["office", "stock", "mixed", "glass", "ceiling"]),
    st.sampled_from([0, 1, 2, 5]),
    st.sampled_from([0.1, 3, 12]),
)
def test_no_seed_is_mended_or_refused(seed, preset, people, seconds):
    scenario = load_scenario(preset, {"seed": seed, "people": people, "seconds": seconds})
    assert check_capture(simulate(scenario)).level <= Level.WARNING


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=1, max_size=60),
    st.sampled_from([0.001, 0.1, 0.5, 60]),
    st.sampled_from([0, 1e-3, 1, 90]),
    st.sampled_from([0, 1, 250, np.nan]),
)
def test_any_frames_get_findings(frames, period, metres, doppler):
    rng, site = np.random.default_rng(len(frames)), load_scenario("demo").site()
    clouds = [rng.normal([0, 2, 0, 0, 0], 0.1, (size, 5)) * [metres, metres, metres, doppler, 1] for _, size in frames]
    listed = [Frame(number, number * period, cloud) for number, cloud in enumerate(clouds)]
    table = to_table(listed, [radar for radar, _ in frames], [radar.name for radar in site.radars])
    findings = examine(site, sample.take_sample([table], 3)).findings
    assert {finding.radar for finding in findings} == {"south", "west", "east"}
    assert "nan" not in " ".join(map(str, findings))


def test_the_sample_is_bounded_covers_the_whole_length_and_ignores_how_tables_are_cut(monkeypatch):
    monkeypatch.setattr(sample, "WHOLE_S", 20)
    table = pd.concat(simulate(load_scenario("walk", {"seconds": 150})).tables())
    one, many = (sample.take_sample((part for _, part in table.groupby(table.time // s)), 3) for s in (1000, 3.3))
    for taken in (one, many):
        snippets = np.unique(taken.moving[0]["time"] // 2) * 2
        assert len(snippets) <= 12
        assert np.diff([0, *snippets, 150]).max() <= 32
        assert 1500 < len(taken.scattered[0]) < 2500
    pd.testing.assert_frame_equal(one.seconds, many.seconds)


@given(st.complex_numbers(max_magnitude=50), st.floats(-4, 4), st.booleans())
def test_a_move_is_undone_by_its_inverse(shift, angle, mirrored):
    move, places = Move(shift, np.exp(1j * angle), mirrored=mirrored), np.array([0, 1, 2 + 3j])
    assert move.inverse().place(move.place(places)) == pytest.approx(places, abs=1e-9)
