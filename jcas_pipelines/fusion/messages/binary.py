"""The compact wire form: 6 bytes a point and 28 bytes a component, little-endian, after the common header.

Points: the corner (3 float32), the step (float32), the number of clusters (uint8), each cluster's size (uint16), then
all x, all y and all z as uint16 steps from the corner. A step is 1 mm for clouds up to 65 m across.
A posterior, for each component: Q_km (uint16), β (float16), μ (3 float32) and the lower Cholesky factor of Σ by rows
(6 float16). A radar that sees nobody sends the header alone. ``tracked/messages.py`` describes that mode's body.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from jcas_pipelines.fusion.header import HEADER_BYTES, Kind, MalformedMessage, pack_header, unpack_header
from jcas_pipelines.fusion.messages.bodies import MAX_COORDINATE_M, MAX_COUNT, Message, Points, Posterior
from jcas_pipelines.fusion.messages.factors import ROW_LENGTH, from_rows, to_rows
from jcas_pipelines.fusion.tracked import messages as tracked

_CLOUD = struct.Struct("<3ffB")  # corner, step, clusters; then uint16 for each cluster's size and each coordinate
_COMPONENT = struct.Struct("<He3f6e")  # count, weight, mean, Cholesky factor
_FINEST_STEP_M = 0.001


def encode(message: Message) -> bytes:
    """A message as bytes."""
    pack, _ = _BODIES[message.kind]
    return pack_header(message.kind, message.sender, message.time) + pack(message.body)


def decode(message: bytes) -> Message:
    """The content of a message."""
    header = unpack_header(message)
    _, unpack = _BODIES[header.kind]
    return Message(*header, unpack(message[HEADER_BYTES:]))


def _pack_points(points: Points) -> bytes:
    if not points.sizes:
        return b""
    axes = np.ascontiguousarray(points.xyz.T)
    corner = axes.min(axis=1, keepdims=True)
    offsets = axes - corner
    step = max(_FINEST_STEP_M, float(offsets.max()) / 65_000)
    sizes = struct.pack(f"<{len(points.sizes)}H", *points.sizes)
    steps = np.rint(offsets / step).astype("<u2")
    return _CLOUD.pack(*corner[:, 0], step, len(points.sizes)) + sizes + steps.tobytes()


def _unpack_points(body: bytes) -> Points:
    if not body:
        return Points(np.empty((0, 3), np.float32), [])
    if len(body) < _CLOUD.size or (len(body) - _CLOUD.size) % 2:
        raise MalformedMessage("the points are cut short")
    *corner, step, clusters = _CLOUD.unpack_from(body)
    words = np.frombuffer(body, "<u2", offset=_CLOUD.size)
    sizes = words[:clusters].tolist()
    if len(words) != clusters + 3 * sum(sizes) or 0 in sizes:
        raise MalformedMessage("the cluster sizes do not match the points")
    if not (0 < step < 1 and all(abs(value) <= MAX_COORDINATE_M for value in corner)):
        raise MalformedMessage("the points are out of range")
    axes = words[clusters:].reshape(3, -1) * np.float32(step) + np.array(corner, np.float32)[:, None]
    return Points(np.ascontiguousarray(axes.T), sizes)


def _pack_posterior(posterior: Posterior) -> bytes:
    rows = zip(posterior.counts, to_rows(*posterior.mixture).tolist(), strict=True)
    return b"".join([_COMPONENT.pack(min(count, MAX_COUNT), *row) for count, row in rows])


def _unpack_posterior(body: bytes) -> Posterior:
    if len(body) % _COMPONENT.size:
        raise MalformedMessage("a component is cut short")
    components = list(_COMPONENT.iter_unpack(body))
    rows = np.array([component[1:] for component in components], np.float64).reshape(-1, ROW_LENGTH)
    return Posterior(from_rows(rows), [component[0] for component in components])


_BODIES: dict[Kind, tuple[Callable[[Any], bytes], Callable[[bytes], Any]]] = {
    Kind.POINTS: (_pack_points, _unpack_points),
    Kind.POSTERIOR: (_pack_posterior, _unpack_posterior),
    Kind.SCENE: (_pack_posterior, _unpack_posterior),
    Kind.TRACKED: (tracked.pack, tracked.unpack),
}
