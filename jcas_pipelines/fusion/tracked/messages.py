"""The ``tracked`` message: the common header, four bytes about the radar, and fourteen for each component.

Every bit pattern of a field is a valid value, so a message is checked by its header and its length alone.
"""

from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.header import HEADER_BYTES, Kind, MalformedMessage, unpack_header

FLAGS, WALKING, STANDING, SPAN = range(4)
"""The bytes about the radar: flags, then its points on a walking and a standing person and its Doppler span."""

PARTIAL = 1
"""Flag: a track or a strong candidate was left out, so a person's absence from this message says nothing."""
STRONG_EVIDENCE = 3.0

SUMMARY = np.dtype(
    [
        ("id", "<u2"),  # the sender's track; 0 for a candidate
        ("age", "u1"),  # of that id in seconds, at most 255
        ("evidence", "i1"),  # in EVIDENCE_STEP
        ("range", "<u2"),  # on the floor, in RANGE_STEP
        ("bearing", "<u2"),  # anticlockwise from the room's x axis, in BEARING_STEP
        ("doppler", "<i2"),  # on the floor, in DOPPLER_STEP
        ("z", "i1"),  # above the radar, in HEIGHT_STEP
        ("variance", "u1", 3),  # of range, cross-range and Doppler, on the logarithmic scale
    ]
)
EVIDENCE_STEP = 1 / 16
RANGE_STEP = 0.001
BEARING_STEP = 2 * np.pi / 2**16
DOPPLER_STEP = 0.001
HEIGHT_STEP = 0.04
UNKNOWN = 255  # as a Doppler variance: the radar gives no Doppler

START = HEADER_BYTES + 4
MAX_COMPONENTS = 128


class Report(NamedTuple):
    """A decoded message. The fields keep their integer codes; ``wire.py`` gives them their units."""

    time: float
    sender: int
    radar: np.ndarray  # uint8 (4,), indexed by FLAGS ... SPAN
    summaries: np.ndarray  # SUMMARY (components,), the most useful first


def decode(message: bytes) -> Report:
    """Read a whole message, or raise :class:`MalformedMessage`."""
    kind, sender, time = unpack_header(message)
    count, rest = divmod(len(message) - START, SUMMARY.itemsize)
    if kind != Kind.TRACKED:
        raise MalformedMessage(f"a {kind.name} message is not one of the tracked mode")
    if rest or not 0 <= count <= MAX_COMPONENTS:
        raise MalformedMessage(f"no tracked message has {len(message)} bytes")
    radar = np.frombuffer(message, np.uint8, START - HEADER_BYTES, HEADER_BYTES)
    return Report(time, sender, radar, np.frombuffer(message, SUMMARY, count, START))


def thin(message: bytes, max_bytes: int) -> bytes:
    """The message without the last components that do not fit, or nothing if not even one does."""
    if len(message) <= max_bytes:
        return message
    count = (max_bytes - START) // SUMMARY.itemsize
    if count < 1:
        return b""
    thinned = bytearray(message[: START + count * SUMMARY.itemsize])
    dropped = decode(message).summaries[count]
    if dropped["id"] or dropped["evidence"] * EVIDENCE_STEP > STRONG_EVIDENCE:
        thinned[HEADER_BYTES + FLAGS] |= PARTIAL
    return bytes(thinned)
