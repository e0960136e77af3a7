"""The checks on what a neighbour sends, and the comparison of clocks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.header import Kind
from jcas_pipelines.fusion.messages import MAX_MESSAGE_BYTES, Message, Points, decode, encode
from jcas_pipelines.live.broker import Address
from jcas_pipelines.live.neighbour import QUEUED_MESSAGES, Neighbour
from jcas_pipelines.live.reports import Status

NOW = 1.8e9


def message(time, sender=1, wire="binary"):
    return encode(Message(Kind.POINTS, sender, time, Points(np.ones((2, 3), np.float32), [2])), wire)


def status(time, run="a", round_trip=0.002):
    return Status(node="b", run=run, mode="cooperation", time=time, round_trip_s=round_trip).model_dump_json().encode()


def passed(neighbour, now, *payloads):
    for payload in payloads:
        neighbour.receive(payload)
    return [decode(payload).time - NOW for _, payload in neighbour.take(now)]


@pytest.fixture
def neighbour():
    return Neighbour("b", 1, Kind.POINTS, max_age_s=1.0)


def test_each_kind_of_bad_message_is_dropped_and_counted(neighbour):
    good = [message(NOW - 0.5), message(NOW - 0.25)]
    bad = [good[1], good[0], message(NOW - 2), message(NOW + 2), message(NOW, sender=2), good[0][:-1]]
    assert passed(neighbour, NOW, *good, *bad, bytes(MAX_MESSAGE_BYTES + 1), message(NOW)) == [-0.5, -0.25, 0]
    reasons = ["repeated", "reordered", "late", "early", "foreign", "malformed", "oversized"]
    assert +neighbour.dropped == dict.fromkeys(reasons, 1)


def test_a_node_that_is_behind_keeps_the_newest(neighbour):
    times = passed(neighbour, NOW, *(message(NOW - n / 1024) for n in range(100, -1, -1)))
    assert (len(times), times[-1]) == (QUEUED_MESSAGES, 0)
    assert neighbour.dropped["overflow"] == 101 - QUEUED_MESSAGES


def test_a_silent_neighbour_ages_out(neighbour):
    passed(neighbour, NOW, message(NOW))
    assert neighbour.is_heard(NOW + 0.9)
    assert not neighbour.is_heard(NOW + 1.1)


@pytest.mark.parametrize("wire", ["binary", "json"])
@pytest.mark.parametrize("ahead", [3600, -0.2])
def test_another_clock_is_corrected(neighbour, ahead, wire):
    for number, queueing in enumerate([0.3, 0, 0.05]):
        neighbour.receive_status(status(NOW + ahead - 3 + number), NOW - 3 + number + 0.002 + queueing, 0.002)
    assert passed(neighbour, NOW, message(NOW + ahead - 0.1, wire=wire)) == pytest.approx([-0.1], abs=1e-3)


def test_a_slow_link_is_no_offset_and_a_restart_forgets_the_old_clock(neighbour):
    neighbour.receive_status(status(NOW + 50), NOW, 0.002)
    neighbour.receive_status(status(NOW - 0.08, run="b", round_trip=0.1), NOW, 0.002)
    assert neighbour.offset == 0


@given(st.binary(max_size=60), st.integers(0, 40))
def test_no_bytes_get_past_the_checks_undecoded(noise, kept):
    neighbour = Neighbour("b", 1, Kind.POINTS, 1.0)
    neighbour.receive_status(status(NOW)[:kept] + noise, NOW, 0.001)
    assert len(passed(neighbour, NOW, message(NOW)[:kept] + noise)) + neighbour.dropped.total() == 2


def test_broker_urls():
    assert Address.parse("mqtts://localhost/lab/1") == ("localhost", 8883, True, "lab/1")
    assert Address.parse("127.0.0.1:1884").topic("status", "a/+#") == "jcas/status/a%2F%2B%23"


@pytest.mark.parametrize("url", ["mqtt://me:s3cret@localhost", "http://s3cret", "mqtt://me:s3cret", "mqtt://s3cret/#"])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError) as refusal:
        Address.parse(url)
    assert "s3cret" not in str(refusal.value)
