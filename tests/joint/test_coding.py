import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.joint.coding import Codec


def noisy_llrs(bits, snr_db, random):
    snr = 10 ** (snr_db / 10)
    return 4 * snr * (2.0 * bits - 1) + np.sqrt(8 * snr) * random.normal(size=len(bits))


@given(message=st.binary(min_size=1, max_size=700), rate=st.sampled_from([0.1, 0.5, 0.9]))
def test_a_message_comes_back(message, rate):
    codec = Codec(rate)
    bits = codec.encode(message)
    assert len(bits) == codec.coded_bits(len(message))
    assert Codec(rate).decode(9.0 * bits - 4.5, len(message)) == message


@given(bits=st.integers(0, 50_000), rate=st.floats(0.1, 0.9))
def test_capacity_is_the_longest_message_that_fits(bits, rate):
    codec = Codec(rate)
    size = codec.capacity(bits)
    assert size == 0 or codec.coded_bits(size) <= bits
    assert codec.coded_bits(size + 1) > bits


@pytest.mark.parametrize(("snr_db", "least", "most"), [(-4, 0, 0), (0.5, 39, 40)])
def test_decoding_fails_below_shannons_limit_and_works_a_little_above_it(snr_db, least, most):
    codec, random = Codec(0.5), np.random.default_rng(0)  # the limit of binary input at rate 1/2 is -2.8 dB
    messages = [random.bytes(600) for _ in range(40)]
    right = sum(codec.decode(noisy_llrs(codec.encode(sent), snr_db, random), 600) == sent for sent in messages)
    assert least <= right <= most


def test_the_checksum_catches_a_valid_codeword_that_was_not_sent():
    codec = Codec(0.5)
    first, second = codec.encode(b"a" * 400), codec.encode(b"b" * 400)
    spliced = np.concatenate([first[: len(first) // 2], second[len(first) // 2 :]])
    assert codec.decode(9.0 * spliced - 4.5, 400) is None


def test_coded_bits_are_balanced_whatever_is_sent():
    assert Codec(0.5).encode(bytes(1000)).mean() == pytest.approx(0.5, abs=0.03)
