"""The ``tracked`` message: the common header, four bytes about the radar, and fourteen for each component.

All is little-endian, and a byte b on the logarithmic scale stands for 2^(b / 8 − 18).
Every bit pattern of a field is a valid value, so a message is checked by its header and its length alone.
"""

from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.header import MalformedMessage

FLAGS, WALKING, STANDING, SPAN = range(4)
"""The bytes about the radar: flags, then its points on a walking and a standing person and its Doppler span."""

PARTIAL = 1
"""Flag: a track or a strong candidate was left out, so a person's absence from this message says nothing."""
KEEPS_STATIC = 2
"""Flag: the radar reports things that do not move, so someone who stops does not vanish from it."""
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
MAX_RANGE = 65.0  # m: what the fields can hold
MAX_DOPPLER = 30.0  # m/s
MAX_AGE = 255.0  # s

RADAR_BYTES = 4
MAX_COMPONENTS = 128


class Summaries(NamedTuple):
    """A message's body. The fields keep their integer codes; ``wire.py`` gives them their units."""

    radar: np.ndarray  # uint8 (4,), indexed by FLAGS ... SPAN
    summaries: np.ndarray  # SUMMARY (components,), the most useful first

    @property
    def size(self) -> int:
        return len(self.summaries)

    @property
    def too_large(self) -> bool:
        return self.size > MAX_COMPONENTS

    def limited(self) -> "Summaries":
        """As many of the first components as a message can hold."""
        return self.reduced(MAX_COMPONENTS)

    def reduced(self, size: int) -> "Summaries":
        """The first ``size`` components, flagged if the next one mattered."""
        radar, dropped = self.radar.copy(), self.summaries[size : size + 1]
        if (dropped["id"] > 0).any() or (dropped["evidence"] * EVIDENCE_STEP > STRONG_EVIDENCE).any():
            radar[FLAGS] |= PARTIAL
        return Summaries(radar, self.summaries[:size])


def pack(body: Summaries) -> bytes:
    """What follows the header."""
    return body.radar.tobytes() + body.summaries.tobytes()


def unpack(body: bytes) -> Summaries:
    """Read what follows the header, or raise :class:`MalformedMessage`."""
    if len(body) < RADAR_BYTES or (len(body) - RADAR_BYTES) % SUMMARY.itemsize:
        raise MalformedMessage(f"no tracked message has {len(body)} bytes after its header")
    return Summaries(np.frombuffer(body, np.uint8, RADAR_BYTES), np.frombuffer(body, SUMMARY, offset=RADAR_BYTES))


def thin(message: bytes, max_bytes: int) -> bytes:
    """The message without the last components that do not fit, or nothing if not even one does."""
    from jcas_pipelines.fusion import messages  # which imports this module

    return messages.thin(message, max_bytes)
