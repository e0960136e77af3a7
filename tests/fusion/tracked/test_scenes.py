"""The targets on recordings, and on scenes from a generator that is not ours."""

import pytest

from benchmarks.tracking.cases import SCENES
from benchmarks.tracking.peers import STONE_SOUP
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture


def scored(folder, **settings):
    capture = open_capture(folder)
    return score(fuse_capture(capture, FusionSettings(**settings)).positions, capture.truth, capture.period)


@pytest.mark.parametrize("scene", SCENES)
def test_half_the_peers_error(test_data, scene):
    result = scored(test_data / scene)
    assert result.gospa_m <= STONE_SOUP[scene].gospa_m / 2
    assert result.switches <= STONE_SOUP[scene].switches
    assert result.unresolved <= (0.04 if scene == "scenes/crossing" else 0.02)  # its visitor pops up beside someone


def test_a_bad_link_is_no_worse_than_the_peer_with_a_perfect_one(test_data):
    result = scored(test_data / "scenes/crossing", sidelink={"loss": 0.2, "delay_s": 0.05})
    assert result.gospa_m <= STONE_SOUP["scenes/crossing"].gospa_m


def test_no_track_in_the_empty_room(test_data):
    assert fuse_capture(test_data / "scenes/empty").positions.empty


def test_one_real_person_is_one_track(test_data):
    positions = fuse_capture(test_data / "mars-one-person").positions
    assert (positions.groupby("time").size() == 1).sum() >= 0.9 * 176
