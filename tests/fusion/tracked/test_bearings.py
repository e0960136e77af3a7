import numpy as np
import pytest

from jcas_pipelines.fusion.tracked import TrackedNode
from jcas_pipelines.fusion.tracked.settings import TrackerSettings

RADAR = {"name": "west", "position": [0, 2.6, 1.2], "yaw_deg": -85}
SCENE = {"radars": [RADAR], "people": [{"route": [[2, 1.5], [4.5, 2]]}, {"route": [[2.5, 4.5], [4.5, 4]]}]}


def bearings(capture, sigma, true=True):
    """A hook that gives the first node shuffled bearings of the people, and a false one."""
    rng, radar = np.random.default_rng(0), capture.site.radars[0]

    def give(time, nodes):
        people = capture.truth[np.isclose(capture.truth["time"], time)][["x", "y"]].to_numpy()
        right, forward = ((people - radar.position[:2]) @ radar.rotation()[:2, :2]).T
        angles = np.arctan2(right, forward) + rng.normal(0, sigma, len(people))
        nodes[0].add_bearings(0, time, rng.permutation([*(angles if true else []), rng.uniform(-1, 1), np.nan]), sigma)

    return give


def test_good_bearings_sharpen_one_radar_and_false_ones_do_little_harm(run):
    plain = run(**SCENE)
    helped = run(**SCENE, hook=bearings(plain.capture, 0.004))
    misled = run(**SCENE, hook=bearings(plain.capture, 0.02, true=False))
    assert helped.score.mae_y_m < 0.6 * plain.score.mae_y_m
    assert misled.score.gospa_m < 1.15 * plain.score.gospa_m


def test_bearings_alone_start_no_track(demo):
    node = TrackedNode(demo.site, 0, 0.1, TrackerSettings())
    for step in range(30):
        node.add_bearings(0, step / 10, [0.1], 0.01)
        node.add_bearings(1, step / 10, [], 0.01)
        assert len(node.fuse(step / 10, []).positions) == 0


@pytest.mark.parametrize(("radar", "sigma", "cause"), [(3, 0.01, "no radar 3"), (0, 0.0, "positive")])
def test_bad_bearings_are_refused(demo, radar, sigma, cause):
    with pytest.raises(ValueError, match=cause):
        TrackedNode(demo.site, 0, 0.1, TrackerSettings()).add_bearings(radar, 0.0, [0.1], sigma)
