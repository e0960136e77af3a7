"""The decoder against frames that are packed here field by field, and against real recordings."""

import json
import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.ti import LAYOUTS, MAGIC, Decoder, Profile, encode_frame
from jcas_pipelines.radar.ti.framing import MAX_FRAME_BYTES

WITH_POINTS = [name for name, layout in LAYOUTS.items() if layout.points]
PROFILE = Profile((), doppler_step_mps=0.125)
NAN = np.nan


def decode(*chunks, **options):
    decoder = Decoder(**options)
    return [frame for chunk in chunks for frame in decoder.feed(chunk)] + decoder.finish(), decoder


def contents(frames):
    return [(frame.number, frame.points.tobytes()) for frame in frames]


def cloud(count, seed=0):
    return np.random.default_rng(seed).uniform([-2, 2, -1, -1, 5], [2, 6, 1, 1, 30], (count, 5))


def packet(size, tlvs, number=7, count=0, version=0x03050004, own=0, pad=b"\xbe"):
    """A frame with a header of ``size`` bytes; ``own`` is what a TLV's length counts of its own header."""
    body = b"".join(struct.pack("<II", kind, len(payload) + own) + payload for kind, payload in tlvs)
    body += pad * (-(size + len(body)) % 32)
    total = size + len(body)
    if size <= 44:
        return (
            MAGIC
            + struct.pack("<9I", version, total, 0xA6843, number, 12345, count, len(tlvs), 0, 1)[: size - 8]
            + body
        )
    start = (version, total, 0xA6843, number, 0) if size == 48 else (version, 0xA1642, 99999, total, number, 0)
    header = MAGIC + struct.pack(f"<{len(start) + 4}IH", *start, 78, 4000, 310, 65000, len(tlvs))
    words = sum(struct.unpack(f"<{len(header) // 2}H", header))
    return header + struct.pack("<H", ~((words >> 16) + (words & 0xFFFF)) & 0xFFFF) + body


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


Q_POINT = struct.pack("<HHHhHhhh", 1, 8, 30, -3, 900, -128, 512, -64)
SIDE = struct.pack("<hh", 171, 960)
SPHERE = floats(2.0, 0.5, -0.25, -0.75)
XYZ = [2 * np.cos(-0.25) * np.sin(0.5), 2 * np.cos(-0.25) * np.cos(0.5), 2 * np.sin(-0.25)]
COMPRESSED = floats(0.01, 0.01, 0.00025, 0.00025, 0.04) + struct.pack("<bbhHH", -25, 50, -3000, 8000, 300)
L_SDK = floats(0.01, 0.05, 0.25, 1.0) + struct.pack("<HHhhhhBB", 0, 1, -50, 200, 25, -15, 200, 70)
KNOWN = [
    ("sdk1-14xx", packet(36, [(1, Q_POINT), (2, bytes(128))], version=0x02010004), [-0.5, 2, -0.25, -0.375, NAN]),
    ("sdk2-16xx", packet(40, [(1, Q_POINT)], version=0x01020005, pad=b"\x0f"), [-0.5, 2, -0.25, -0.375, NAN]),
    ("sdk3", packet(40, [(1, floats(-1, 2, 3, -4)), (7, SIDE), (6, bytes(24)), (9, bytes(28))]), [-1, 2, 3, -4, 17.1]),
    ("sdk3", packet(40, [(1, floats(-1, 2, 3, -4))]), [-1, 2, 3, -4, NAN]),
    ("sdk3-spherical", packet(40, [(1000, SPHERE), (7, SIDE)]), [*XYZ, -0.75, 17.1]),
    ("area-scanner", packet(44, [(1, SPHERE), (7, SIDE), (8, floats(1, 1, 1, 0)), (9, SIDE)]), [*XYZ, -0.75, 17.1]),
    (
        "people-tracking",
        packet(40, [(1011, bytes(3)), (1020, COMPRESSED), (1021, bytes(4))], pad=b""),
        [*XYZ, -0.75, 12],
    ),
    ("people-tracking", packet(40, [(1020, COMPRESSED), (1010, bytes(112)), (1012, bytes(12))]), [*XYZ, -0.75, 12]),
    ("l-sdk", packet(40, [(301, L_SDK), (306, bytes(24))], version=0x05030002, pad=b"\0"), [-0.5, 2, 0.25, -0.75, 50]),
    (
        "people-counting-3d",
        packet(48, [(6, COMPRESSED), (7, bytes(112)), (8, b"\xff")], own=8, pad=b""),
        [*XYZ, -0.75, 12],
    ),
    (
        "people-counting-overhead",
        packet(52, [(6, SPHERE + floats(9)), (7, bytes(40))], own=8, pad=b""),
        [*XYZ, -0.75, 9],
    ),
    (
        "people-counting-2d",
        packet(52, [(6, floats(2, 0.5, 1, 9))], own=8, pad=b""),
        [2 * np.sin(0.5), 2 * np.cos(0.5), 0, 1, 9],
    ),
    ("long-range", packet(52, [(6, SPHERE), (9, SIDE)], pad=b""), [*XYZ, -0.75, 17.1]),
    ("long-range", packet(52, [(6, SPHERE), (9, SIDE), (8, b"\x01")]), [*XYZ, -0.75, 17.1]),
]


@pytest.mark.parametrize(("layout", "data", "point"), KNOWN, ids=[row[0] for row in KNOWN])
@pytest.mark.parametrize("named", [False, True])
def test_every_layout_is_detected_and_read(layout, data, point, named):
    (frame,), decoder = decode(data, layout=layout if named else None, profile=PROFILE)
    assert (decoder.layout, frame.number, decoder.counts.bytes_skipped) == (layout, 7, 0)
    np.testing.assert_allclose(frame.points, [point], atol=1e-5)


def test_real_recordings(test_data):
    for name, expected in json.loads((test_data / "ti/expected.json").read_text()).items():
        frames, _ = decode((test_data / "ti" / name).read_bytes())
        points = np.concatenate([frame.points for frame in frames])
        assert (len(frames), len(points)) == (expected["frames"], expected["points"]), name
        np.testing.assert_allclose(points[:, :3].sum(axis=0, dtype=float), expected["sum_xyz_m"], atol=1e-4)


@pytest.mark.parametrize("layout", WITH_POINTS)
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 20])  # some of these make payloads that fit two layouts
def test_encoded_frames_come_back(layout, count):
    points = cloud(count) * [1, 1, layout != "people-counting-2d", 1, 1]
    empty = encode_frame(layout, 2**32 - 1, points[:0])
    frames, decoder = decode(empty * 3, encode_frame(layout, 0, points, PROFILE), empty, profile=PROFILE)
    assert decoder.layout == layout
    assert [(frame.number, len(frame.points)) for frame in frames[2:]] == [(2**32 - 1, 0), (0, count), (2**32 - 1, 0)]
    np.testing.assert_allclose(frames[3].points[:, :4], points[:, :4], atol=0.07)


def test_frames_without_points_do_not_settle_the_layout():
    frames, decoder = decode(packet(44, []) * 5, packet(40, [(2, bytes(64))]) * 5)
    assert (len(frames), decoder.layout) == (10, None)


def test_side_info_may_come_and_go():
    frames, _ = decode(b"".join(packet(40, [(1, floats(1, 2, 3, 4)), *side]) for side in ([], [(7, SIDE)], [])))
    np.testing.assert_allclose([frame.points[0, 4] for frame in frames], [NAN, 17.1, NAN], rtol=1e-6)


def test_naming_the_layout_overrides_the_version():
    data = packet(40, [(1, floats(1, 2, 3, 4) * 2)], version=0)
    assert not decode(data)[0]
    assert len(decode(data, layout="sdk3")[0][0].points) == 2
    with pytest.raises(InputError, match=r"no layout 'sdk4'\. Choose from sdk3"):
        Decoder("sdk4")


def test_one_frame_of_another_layout_is_damage_but_more_are_new_firmware():
    old, new = (encode_frame(layout, 1, cloud(3)) for layout in ("sdk3", "area-scanner"))
    frames, decoder = decode(old * 3 + new + old * 3)
    assert (len(frames), decoder.layout, decoder.counts.frames_dropped) == (6, "sdk3", 1)
    frames, decoder = decode(old * 3 + new * 4)
    assert (len(frames), decoder.layout) == (6, "area-scanner")


@pytest.mark.parametrize("layout", ["people-counting-3d", "long-range"])
def test_a_wrong_header_checksum_drops_the_frame(layout):
    good = encode_frame(layout, 5, cloud(3))
    frames, decoder = decode(good, good[:32] + b"\x01" + good[33:], good)
    assert (len(frames), decoder.counts.frames_dropped, decoder.counts.bytes_skipped) == (2, 1, len(good))


def test_a_magic_word_at_the_declared_end_proves_nothing():
    first, second, third = (encode_frame("sdk3", n, cloud(count)) for n, count in enumerate((20, 2, 2)))
    frames, _ = decode(first[: -len(second)] + second + third)
    assert [frame.number for frame in frames] == [1, 2]


# The faults that users of other readers report.


def test_the_buffer_stays_bounded():
    decoder = Decoder()
    decoder.feed(MAGIC + struct.pack("<II", 0x03050004, MAX_FRAME_BYTES))
    for _ in range(100):
        decoder.feed(b"\x55" * 50_000)
        assert decoder.buffered <= MAX_FRAME_BYTES
    assert len(decoder.feed(encode_frame("sdk3", 1, cloud(3)))) == 1
    assert decoder.buffered == 0


def test_an_absurd_length_holds_up_nothing():
    decoder = Decoder()
    assert len(decoder.feed(MAGIC + struct.pack("<II", 0x03050004, 600_000) + encode_frame("sdk3", 1, cloud(3)))) == 1


def test_a_point_count_of_tens_of_thousands():
    good = packet(36, [(1, Q_POINT)])
    frames, decoder = decode(good, packet(36, [(1, struct.pack("<H", 50_000) + Q_POINT[2:])], count=50_000), good)
    assert ([len(frame.points) for frame in frames], decoder.counts.frames_dropped) == ([1, 1], 1)
    frames, _ = decode(packet(40, [(1, floats(1, 2, 3, 4))], count=50_000))
    assert frames[0].points[:, :4].tolist() == [[1, 2, 3, 4]]


def test_one_read_drains_every_frame():
    data = [encode_frame("sdk3", number, cloud(number)) for number in range(50)]
    decoder = Decoder()
    assert [frame.number for frame in decoder.feed(b"".join(data))] == list(range(50))
    assert decoder.ends == np.cumsum([len(frame) for frame in data]).tolist()


def test_q_format_is_signed_and_q_is_read_in_each_frame():
    frames, _ = decode(*(packet(36, [(1, struct.pack("<HHHhHhhh", 1, q, 0, -31, 0, -32768, 1, -1))]) for q in (8, 9)))
    assert [frame.points[0, :3].tolist() for frame in frames] == [[-128, 2**-8, -(2**-8)], [-64, 2**-9, -(2**-9)]]
    assert np.isnan(frames[0].points[0, 3])


def test_vital_signs_firmware_is_named():
    _, decoder = decode(packet(40, [(6, bytes(range(128))), (2, bytes(88))], count=99, version=0x02000004) * 3)
    assert decoder.without_point_cloud
    assert "vital signs" in decoder.problem()


def test_a_profile_with_points_turned_off_differs_from_an_empty_room():
    assert decode(packet(40, [(2, bytes(512)), (6, bytes(24))], count=5))[1].without_point_cloud
    assert not decode(packet(40, [(2, bytes(512)), (6, bytes(24))], count=0))[1].without_point_cloud


def test_the_wrong_baud_rate():
    problem = decode(np.random.default_rng(0).bytes(5000))[1].problem()
    assert "5,000 bytes but no frames" in problem
    assert "baud rate" in problem


def test_impossible_points_in_good_frames_are_dropped_and_counted():
    points = cloud(6)
    points[[0, 2, 3, 5], [0, 1, 2, 3]] = NAN, np.inf, 4e37, 1e9
    frames, decoder = decode(encode_frame("sdk3", 1, points), encode_frame("sdk3", 2, cloud(2)))
    np.testing.assert_allclose(frames[0].points[:, :4], points[[1, 4], :4], rtol=1e-6)
    assert (len(frames[1].points), decoder.counts.points, decoder.counts.points_dropped) == (2, 4, 4)


# Properties.


@st.composite
def streams(draw):
    layout = draw(st.sampled_from(WITH_POINTS))
    counts = draw(st.lists(st.integers(0, 12), min_size=3, max_size=8))
    return [encode_frame(layout, number, cloud(count, number)) for number, count in enumerate(counts)]


junk = st.lists(st.binary(max_size=30) | st.sampled_from([MAGIC, MAGIC[:1], MAGIC[:7]]), max_size=4).map(b"".join)


@given(st.lists(streams(), min_size=1, max_size=2), st.data())
def test_any_chunking_gives_the_same_frames(parts, data):
    stream = b"".join(frame for part in parts for frame in part)
    for _ in range(data.draw(st.integers(0, 4))):
        at = data.draw(st.integers(0, len(stream)))
        stream = stream[:at] + data.draw(junk) + stream[at + data.draw(st.integers(0, 40)) :]
    whole, reference = decode(stream)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=30)))
    for edges in ([0, *cuts, len(stream)], range(len(stream) + 1)):
        frames, decoder = decode(*(stream[first:last] for first, last in pairwise(edges)))
        assert contents(frames) == contents(whole)
        assert decoder.counts == reference.counts


@given(streams(), st.data())
@pytest.mark.parametrize("damage", ["delete", "insert"])
def test_damage_costs_only_the_frames_that_it_touches(damage, packets, data):
    stream, ends = b"".join(packets), np.cumsum([len(packet) for packet in packets])
    first = data.draw(st.integers(0, len(stream) - 1))
    last = first + (data.draw(st.integers(1, 300)) if damage == "delete" else 0)
    frames, _ = decode(stream[:first] + (data.draw(junk) if damage == "insert" else b"") + stream[last:])
    clean = contents(decode(stream)[0])
    untouched = [
        frame
        for frame, packet, end in zip(clean, packets, ends, strict=True)
        if end <= first or end - len(packet) >= last
    ]
    assert [frame for frame in contents(frames) if frame in untouched] == untouched
    assert len(frames) <= len(clean)
    assert all((np.linalg.norm(frame.points[:, :3], axis=1) <= 300).all() for frame in frames)
