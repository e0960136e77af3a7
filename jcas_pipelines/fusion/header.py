"""The ten bytes that start every binary sidelink message, whatever the mode."""

import math
import struct
from enum import IntEnum
from typing import NamedTuple

VERSION = 1
SERVER = 255
"""The parameter server's index as a sender or receiver. Radars are numbered from 0 in the site's order."""

_LAYOUT = struct.Struct("<BBd")  # version in the high four bits and kind in the low four; sender; time in seconds
HEADER_BYTES = _LAYOUT.size


class MalformedMessage(ValueError):
    """Bytes that are not a sidelink message of this version."""


class Kind(IntEnum):
    """What follows the header."""

    POINTS = 1  # cooperation: a radar's cleaned points
    POSTERIOR = 2  # federation: a radar's local posterior
    SCENE = 3  # federation: the parameter server's federated posterior
    TRACKED = 4  # tracked: a radar's component summaries


class Header(NamedTuple):
    """Who sent what, and the time of the frame that it describes."""

    kind: Kind
    sender: int
    time: float


_KINDS = {VERSION << 4 | kind: kind for kind in Kind}


def pack_header(kind: Kind, sender: int, time: float) -> bytes:
    """The start of a message."""
    return _LAYOUT.pack(VERSION << 4 | kind, sender, time)


def unpack_header(message: bytes) -> Header:
    """Read the start of a binary message, or raise :class:`MalformedMessage`."""
    if len(message) < HEADER_BYTES:
        raise MalformedMessage(f"{len(message)} bytes are too few for a header")
    first, sender, time = _LAYOUT.unpack_from(message)
    if first not in _KINDS:
        raise MalformedMessage(f"version {first >> 4}, kind {first & 15} is unknown; this program reads {VERSION}")
    if not math.isfinite(time):
        raise MalformedMessage("the time is not finite")
    return Header(_KINDS[first], sender, time)
