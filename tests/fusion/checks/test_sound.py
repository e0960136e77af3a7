"""A sound capture is never refused, and never mended."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jcas_pipelines.fusion.checks import Level, check_capture, sample
from jcas_pipelines.fusion.checks.refit import Move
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
