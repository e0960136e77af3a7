"""Sidelink messages of every mode, in either wire form: the one place that encodes, decodes and thins them."""

from bisect import bisect_right

from jcas_pipelines.fusion.header import MalformedMessage
from jcas_pipelines.fusion.messages import binary, text
from jcas_pipelines.fusion.messages.bodies import (
    MAX_MESSAGE_BYTES,
    Message,
    Points,
    Posterior,
)
from jcas_pipelines.fusion.settings import Wire

__all__ = ["MAX_MESSAGE_BYTES", "MalformedMessage", "Message", "Points", "Posterior", "decode", "encode", "thin"]


def encode(message: Message, wire: Wire = "binary") -> bytes:
    """A message's bytes. A body beyond the format's limits is reduced to them. Tracked ones are always binary."""
    if message.body.too_large:
        message = message._replace(body=message.body.limited())
    return binary.encode(message) if wire == "binary" else text.encode(message)


def decode(message: bytes) -> Message:
    """Read and check a message of any mode. Whatever is wrong with it, this raises :class:`MalformedMessage`."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise MalformedMessage(f"{len(message):,} bytes are more than the {MAX_MESSAGE_BYTES:,} of any message")
    decoded = text.decode(message) if _wire(message) == "json" else binary.decode(message)
    if decoded.body.too_large:
        raise MalformedMessage("more points or components than a message may hold")
    return decoded


def thin(message: bytes, max_bytes: int) -> bytes:
    """As much of a message as fits in ``max_bytes``, in the same wire form; empty if none of its content fits.

    Points are subsampled evenly, a posterior keeps its heaviest components, and a tracked message its first.
    """
    if len(message) <= max_bytes:
        return message
    decoded = decode(message)

    def reduced(size: int) -> bytes:
        return encode(decoded._replace(body=decoded.body.reduced(size)), _wire(message))

    size = bisect_right(range(1, decoded.body.size), max_bytes, key=lambda size: len(reduced(size)))
    return reduced(size) if size else b""


def _wire(message: bytes) -> Wire:
    return "json" if message[:1] == b"{" else "binary"
