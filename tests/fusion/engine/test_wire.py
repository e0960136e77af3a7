import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.fusion.header import HEADER_BYTES, Kind, MalformedMessage, pack_header, unpack_header
from jcas_pipelines.fusion.messages import MAX_MESSAGE_BYTES, Message, Points, Posterior, decode, encode, thin
from jcas_pipelines.fusion.messages.bodies import MAX_COMPONENTS, MAX_POINTS
from jcas_pipelines.fusion.node import Mixture
from jcas_pipelines.fusion.paper.mixtures import EMPTY

TIME = 1_700_000_000.123456
wires = st.sampled_from(["binary", "json"])


def posterior(count=3):
    random = np.random.default_rng(count)
    factors = random.normal(0, 0.2, (count, 3, 3))
    covariances = factors @ factors.transpose(0, 2, 1) + 0.005 * np.eye(3)
    weights = np.arange(1.0, count + 1)
    mixture = Mixture(weights / weights.sum(), random.uniform(-9, 9, (count, 3)), covariances)
    return Message(Kind.POSTERIOR, 63, TIME, Posterior(mixture, list(range(10, 10 + count))))


def points(sizes=(30, 10)):
    xyz = np.random.default_rng(0).uniform(-9, 9, (sum(sizes), 3)).astype(np.float32)
    return Message(Kind.POINTS, 63, TIME, Points(xyz, list(sizes)))


@given(st.sampled_from(Kind), st.integers(0, 255), st.floats(allow_nan=False, allow_infinity=False))
def test_the_header_is_exact(kind, sender, time):
    assert unpack_header(pack_header(kind, sender, time) + b"body") == (kind, sender, time)


@given(wires, st.integers(0, 12))
def test_a_posterior_survives_the_wire(wire, count):
    sent = posterior(count)
    received = decode(encode(sent, wire))
    assert (received[:3], received.body.counts) == (sent[:3], sent.body.counts)
    for ours, theirs in zip(received.body.mixture, sent.body.mixture, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3 if wire == "binary" else 1e-12)


@given(wires, st.lists(st.integers(1, 40), max_size=5))
def test_points_survive_the_wire(wire, sizes):
    sent = points(sizes)
    received = decode(encode(sent, wire))
    assert (received[:3], received.body.sizes) == (sent[:3], sizes)
    np.testing.assert_allclose(received.body.xyz, sent.body.xyz, atol=0.00051 if wire == "binary" else 0)


def test_sizes_are_the_documented_ones():
    assert len(encode(posterior(3))) == HEADER_BYTES + 3 * 28
    assert len(encode(points((30, 10)))) == HEADER_BYTES + 17 + 2 * 2 + 40 * 6
    assert len(encode(Message(Kind.POSTERIOR, 0, 0.0, Posterior(EMPTY, [])))) == HEADER_BYTES
    content = json.loads(encode(posterior(3), "json"))
    numbers = 2 + sum(np.size(value) for component in content["components"] for value in component.values())
    assert numbers == posterior(3).body.numbers == 44


@pytest.mark.parametrize("wire", ["binary", "json"])
def test_a_body_beyond_the_limits_is_reduced_to_them(wire):
    assert decode(encode(points((12_000, 3000)), wire)).body.sizes == [0.8 * MAX_POINTS, 0.2 * MAX_POINTS]
    assert decode(encode(points([1] * 300 + [9]), wire)).body.sizes == [1] * (MAX_COMPONENTS - 1) + [9]
    assert decode(encode(posterior(300), wire)).body.size == MAX_COMPONENTS


@given(wires, st.sampled_from([points(), posterior(6)]), st.floats(0, 1.1))
def test_thinning_keeps_as_much_as_fits(wire, message, share):
    whole = encode(message, wire)
    budget = int(share * len(whole))
    thinned = thin(whole, budget)
    assert len(thinned) <= budget
    assert (thinned == whole) == (budget >= len(whole))
    if not thinned:
        assert len(encode(message._replace(body=message.body.reduced(1)), wire)) > 0.9 * budget
        return
    assert decode(thinned)[:3] == message[:3]
    assert len(thinned) > min(budget, len(whole)) - 1.5 * len(whole) / message.body.size


def test_thinning_keeps_the_heaviest_components_and_the_clusters_proportions():
    kept = decode(thin(encode(posterior(3)), HEADER_BYTES + 2 * 28)).body
    np.testing.assert_allclose(kept.mixture.weights, [0.4, 0.6], atol=1e-3)
    assert kept.counts == [11, 12]
    assert decode(thin(encode(points((30, 10))), HEADER_BYTES + 17 + 4 + 8 * 6)).body.sizes == [6, 2]


def edited(**changes):
    content = json.loads(encode(posterior(1), "json"))
    for key, value in changes.items():
        (content if key in content else content["components"][0])[key] = value
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"",
        lambda: b"\x22" + encode(posterior())[1:],
        lambda: encode(posterior())[:-1],
        lambda: encode(posterior())[:-28],
        lambda: encode(points())[:-6],
        lambda: encode(points()) + bytes(MAX_MESSAGE_BYTES),
        lambda: pack_header(Kind.POSTERIOR, 0, float("nan")),
        lambda: pack_header(Kind.POSTERIOR, 0, 0.0) + b"\xff" * 28,
        lambda: b'{"a":' * 10_000,
        lambda: edited(version=2),
        lambda: edited(M=2),
        lambda: edited(sender=-1),
        lambda: edited(time="now"),
        lambda: edited(beta=0.5),
        lambda: edited(mu=[0, 0, float("inf")]),
        lambda: edited(sigma=[1, 2, 0, 2, 1, 0, 0, 0, 1]),
        lambda: edited(sigma=[1, 0.5, 0, 0, 1, 0, 0, 0, 1]),
    ],
)
def test_malformed_messages_are_refused(make):
    with pytest.raises(MalformedMessage):
        decode(make())


@given(wires, st.sampled_from([points(), posterior()]), st.integers(0, 2**32 - 1))
def test_a_damaged_message_is_refused_or_finite(wire, message, seed):
    random, whole = np.random.default_rng(seed), encode(message, wire)
    for _ in range(30):
        damaged = bytearray(whole)
        damaged[random.integers(1, len(whole))] = random.integers(256)
        with contextlib.suppress(MalformedMessage):
            body = decode(bytes(damaged)).body
            assert all(np.isfinite(part).all() for part in ([body.xyz] if isinstance(body, Points) else body.mixture))
