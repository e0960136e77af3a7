"""One frame and its message."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jcas_pipelines.fusion.header import HEADER_BYTES, Kind, MalformedMessage, pack_header
from jcas_pipelines.fusion.messages import decode, encode
from jcas_pipelines.fusion.node import Cloud
from jcas_pipelines.fusion.tracked import TrackedNode, messages
from jcas_pipelines.fusion.tracked.settings import TrackerSettings
from jcas_pipelines.radar.site import Radar, Site

SITE = Site(radars=(Radar(name="a", position=(1, 0, 1)), Radar(name="b", position=(0, 3, 1), yaw_deg=-90)))


def node():
    return TrackedNode(SITE, 0, 0.1, TrackerSettings())


def cloud(time, points):
    return Cloud(time, np.asarray(points, np.float32), np.full(len(points), -1, np.int32))


def body(x, y, doppler):
    return np.random.default_rng(0).normal([x, y, 1, doppler, 20], [0.05, 0.05, 0.1, 0.1, 3], (200, 5))


def test_a_summary_is_the_centroid_moved_behind_the_surface():
    points = body(1, 3, 0.7)
    points[:, 4] = 20  # stronger points would count for more
    seen = node().observe(cloud(2.5, points))
    report = decode(seen.message)
    (summary,) = report.body.summaries
    assert (report.time, report.sender, encode(report)) == (2.5, 0, seen.message)
    assert seen.fit.means[0] == pytest.approx(points[:, :3].mean(axis=0), abs=0.002)
    assert summary["range"] * messages.RANGE_STEP == pytest.approx(
        points[:, 1].mean() + TrackerSettings().surface_m, abs=0.002
    )
    assert summary["bearing"] * messages.BEARING_STEP == pytest.approx(np.pi / 2, abs=0.005)
    assert summary["doppler"] * messages.DOPPLER_STEP == pytest.approx(points[:, 3].mean(), abs=0.005)


def test_doppler_sidelobes_of_furniture_start_no_track():
    tracker, still = node(), np.array([[2, 3, 1, 0, 20], [2.05, 3.05, 1.1, 0, 15]])
    frame = np.vstack([still + np.array([0.01, -0.008, 0, doppler, 0]) * bool(doppler) for doppler in (0, 0.4, -0.4)])
    for step in range(30):
        tracker.observe(cloud(step / 10, frame))
        assert len(tracker.fuse(step / 10, []).positions) == 0


@given(st.integers(0, 100))
def test_thinning_keeps_the_first_components_and_says_so(budget):
    whole = node().observe(cloud(0, np.vstack([body(0, 3, 1), body(1, 2, -1), body(3, 3, 0.5)]))).message
    thinned = messages.thin(whole, budget)
    assert len(whole) == 56
    assert len(thinned) == (0 if budget < 28 else min(budget // 14 * 14, 56))
    if thinned:
        assert whole[HEADER_BYTES + messages.RADAR_BYTES :].startswith(thinned[HEADER_BYTES + messages.RADAR_BYTES :])
        dropped = decode(whole).body.summaries[len(thinned) // 14 - 1 :]["evidence"] * messages.EVIDENCE_STEP
        assert decode(thinned).body.radar[messages.FLAGS] == (dropped > messages.STRONG_EVIDENCE).any()


@pytest.mark.parametrize(
    ("kind", "size"), [(Kind.TRACKED, 0), (Kind.TRACKED, 17), (Kind.TRACKED, 4 + 14 * 129), (Kind.POINTS, 18)]
)
def test_malformed_messages_are_refused(kind, size):
    with pytest.raises(MalformedMessage):
        node().fuse(0.0, [pack_header(kind, 1, 0.0) + bytes(size)])


@given(st.lists(st.binary(min_size=4 + 3 * 14, max_size=4 + 3 * 14), min_size=1, max_size=4))
def test_any_well_formed_message_gives_finite_estimates(bodies):
    tracker = node()
    for step in range(20):
        message = pack_header(Kind.TRACKED, 1, step / 10) + bodies[step % len(bodies)]
        assert np.isfinite(tracker.fuse(step / 10, [message]).positions).all()


@given(
    arrays(
        np.float32, st.tuples(st.integers(0, 12), st.just(5)), elements=st.floats(width=32) | st.floats(0, 3, width=32)
    )
)
def test_any_points_leave_the_tracker_working(points):
    tracker = node()
    for step in range(45):  # a false track may first have to end, since the person could be its ghost
        tracker.observe(cloud(step / 10, points if step < 5 else body(-2, 6, 0.05)))
        people = tracker.fuse(step / 10, []).positions
        assert np.isfinite(people).all()
    assert np.hypot(people[:, 1] + 2, people[:, 2] - 6).min() < 0.2
