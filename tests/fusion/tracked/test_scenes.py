"""The targets on recordings, and on scenes from a generator that is not ours."""

import pytest

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture

PEER = {"dense": (0.203, 0), "pair": (0.153, 4), "crossing": (0.138, 1), "crowd": (0.332, 15), "thin": (0.110, 1)}
"""GOSPA and switches of DBSCAN with Stone Soup's tracker, tuned for each scene: see benchmarks/tracking.py."""


def scored(folder, **settings):
    capture = open_capture(folder)
    return score(fuse_capture(capture, FusionSettings(**settings)).positions, capture.truth, capture.period)


@pytest.mark.parametrize("scene", PEER)
def test_half_the_peers_error(test_data, scene):
    result = scored(test_data / "scenes" / scene)
    assert result.gospa_m <= PEER[scene][0] / 2
    assert result.switches <= PEER[scene][1]
    assert result.unresolved <= 0.02


def test_a_bad_link_is_no_worse_than_the_peer_with_a_perfect_one(test_data):
    result = scored(test_data / "scenes/crossing", sidelink={"loss": 0.2, "delay_s": 0.05})
    assert result.gospa_m <= PEER["crossing"][0]


def test_no_track_in_the_empty_room(test_data):
    assert fuse_capture(test_data / "scenes/empty").positions.empty


def test_one_real_person_is_one_track(test_data):
    positions = fuse_capture(test_data / "mars-one-person").positions
    assert (positions.groupby("time").size() == 1).sum() >= 0.9 * 176
