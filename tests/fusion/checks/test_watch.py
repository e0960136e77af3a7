"""The checks on live frames."""

import numpy as np
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.checks.watch import INTERVAL_S, Watch
from jcas_pipelines.radar.frame import split_frames
from jcas_pipelines.radar.simulator import load_scenario, simulate


@pytest.fixture(scope="module")
def scene():
    capture = simulate(load_scenario("demo", {"people": 2, "seconds": 75}))
    return capture.site, [entry for table in capture.tables() for entry in split_frames(table)]


def play(site, frames, change=lambda frame: frame.points, seconds=np.inf):
    """What is said, and the second radar's true frames beside what the network gets for them."""
    said, passed, due = [], [], INTERVAL_S
    watch = Watch(site, "site.yaml", said.append)
    for index, frame in frames:
        if index < len(site.radars) and frame.time < seconds:
            mended = watch.mend(index, frame._replace(points=change(frame)) if index == 1 else frame)
            passed += [(frame, mended)] * (index == 1)
            if frame.time > due:
                due += INTERVAL_S
                watch.look()
    return said, passed


def test_sound_frames_pass_untouched_and_in_silence(scene):
    said, passed = play(*scene, seconds=40)
    assert not said
    assert all(mended.points is frame.points for frame, mended in passed)


def test_reversed_doppler_is_mended_and_said_once(scene):
    said, passed = play(*scene, lambda frame: frame.points * np.float32([1, 1, 1, -1, 1]), seconds=30)
    assert len(said) == 1
    assert "'west': Its Doppler is reversed" in said[0]
    assert passed[-1][1].points == pytest.approx(passed[-1][0].points, abs=1e-4)


def test_a_knocked_radar_is_left_out_and_then_placed_again(scene):
    def knock(frame):
        places = (frame.points[:, 0] + 1j * frame.points[:, 1]) * np.exp(0.5j * (frame.time > 25))
        return np.column_stack([places.real, places.imag, frame.points[:, 2:]]).astype(np.float32)

    said, passed = play(*scene, knock)
    assert ["has moved" in said[0], "off by 29°" in said[1], len(said)] == [True, True, 2]
    assert 25 < min(frame.time for frame, mended in passed if mended is None) < 41
    assert np.abs(passed[-1][1].points - passed[-1][0].points).max() < 0.2


def test_a_site_that_is_wrong_from_the_start_stops_the_run(scene):
    site, frames = scene
    south, west, _ = site.radars
    with pytest.raises(InputError, match="centimetres"):
        play(site.model_copy(update={"radars": (south.model_copy(update={"position": (300, 0, 120)}),)}), [])
    with pytest.raises(InputError, match="jcas calibrate"):
        play(site.model_copy(update={"radars": (south, west.model_copy(update={"position": (0, 4.5, 1.2)}))}), frames)
