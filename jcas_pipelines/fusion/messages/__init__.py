"""Sidelink messages of every mode, in either wire form: the one place that encodes, decodes and thins them."""

from bisect import bisect_right

from jcas_pipelines.fusion.header import Kind, MalformedMessage, unpack_header
from jcas_pipelines.fusion.messages import binary, text
from jcas_pipelines.fusion.messages.bodies import (
    MAX_COMPONENTS,
    MAX_MESSAGE_BYTES,
    MAX_POINTS,
    Message,
    Points,
    Posterior,
)
from jcas_pipelines.fusion.settings import Wire

__all__ = ["MAX_MESSAGE_BYTES", "MalformedMessage", "Message", "Points", "Posterior", "decode", "encode", "thin"]


def encode(message: Message, wire: Wire = "binary") -> bytes:
    """The bytes of a cooperation or federation message. A body beyond the format's limits is reduced to them."""
    if message.body.too_large:
        message = message._replace(body=message.body.limited())
    return binary.encode(message) if wire == "binary" else text.encode(message)


def decode(message: bytes) -> Message:
    """Read and check a message of any mode. Whatever is wrong with it, this raises :class:`MalformedMessage`."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise MalformedMessage(f"{len(message):,} bytes are more than the {MAX_MESSAGE_BYTES:,} of any message")
    if _wire(message) == "json":
        decoded = text.decode(message)
    elif (header := unpack_header(message)).kind is Kind.TRACKED:
        from jcas_pipelines.fusion.tracked import messages as tracked

        return Message(*header, tracked.decode(message))
    else:
        decoded = binary.decode(header, message)
    if decoded.body.too_large:
        raise MalformedMessage(f"more than {MAX_POINTS:,} points or {MAX_COMPONENTS} components")
    return decoded


def thin(message: bytes, max_bytes: int) -> bytes:
    """As much of a message as fits in ``max_bytes``, in the same wire form; empty if none of its content fits.

    Points are subsampled evenly, and a posterior keeps its heaviest components.
    """
    if len(message) <= max_bytes:
        return message
    decoded = decode(message)
    if decoded.kind is Kind.TRACKED:
        from jcas_pipelines.fusion.tracked import messages as tracked

        return tracked.thin(message, max_bytes)

    def reduced(size: int) -> bytes:
        return encode(decoded._replace(body=decoded.body.reduced(size)), _wire(message))

    size = bisect_right(range(1, decoded.body.size), max_bytes, key=lambda size: len(reduced(size)))
    return reduced(size) if size else b""


def _wire(message: bytes) -> Wire:
    return "json" if message[:1] == b"{" else "binary"
