"""Frames as a board would send them, for the emulator and for tests."""

import struct

import numpy as np

from jcas_pipelines.radar.ti.layouts import (
    MAGIC,
    PADDING,
    SIDE_INFO,
    SIDE_INFO_DB,
    TLV,
    VERSION_OFFSET,
    Layout,
    Points,
    checksum,
    layout_named,
)
from jcas_pipelines.radar.ti.payloads import units
from jcas_pipelines.radar.ti.profile import Profile


def encode_frame(layout: str, number: int, points: np.ndarray, profile: Profile | None = None) -> bytes:
    """One frame of ``points``, (n, 5) as ``POINT_COLUMNS``.

    Values are rounded and clipped to what the layout can hold. An unknown Doppler or SNR is sent as 0, and so is
    the Doppler of a Q-format layout without a ``profile``.
    """
    form = layout_named(layout)
    values = np.array(points, np.float64).reshape(-1, 5)
    values[:, 3:] = np.nan_to_num(values[:, 3:])
    tlvs = []
    if form.points is None or form.points_tlv is None:
        tlvs = [(kind, bytes(size)) for kind, size in form.records.items()]
    elif len(values):
        tlvs.append((form.points_tlv, _pack(form.points, values, profile.doppler_step_mps if profile else None)))
        if form.side_info_tlv:
            tlvs.append((form.side_info_tlv, _records(SIDE_INFO, {"snr": values[:, 4] / SIDE_INFO_DB}, len(values))))
    body = b"".join(TLV.pack(kind, len(payload) + form.length_includes) + payload for kind, payload in tlvs)
    if form.padded:
        body += bytes(-(form.header.size + len(body)) % PADDING)
    return _header(form, number, len(values), len(tlvs), len(body)) + body


def _header(layout: Layout, number: int, count: int, tlvs: int, body: int) -> bytes:
    header = layout.header
    data = bytearray(header.fields.pack(header.size + body, number % 2**32, tlvs).ljust(header.size, b"\0"))
    data[: len(MAGIC)] = MAGIC
    for offset, value in ((VERSION_OFFSET, layout.version), (header.platform, layout.platform), (header.count, count)):
        if offset:
            struct.pack_into("<I", data, offset, value)
    if header.checksum:
        struct.pack_into("<H", data, header.size - 2, ~checksum(header.words.unpack(data)) & 0xFFFF)
    return bytes(data)


def _pack(form: Points, values: np.ndarray, doppler_step: float | None) -> bytes:
    x, y, z, doppler, snr = values.T
    ground = np.hypot(x, y)
    fields = {
        "x": x,
        "y": y,
        "z": z,
        "range": np.hypot(ground, z) if "elevation" in form.names else ground,
        "azimuth": np.arctan2(x, y),
        "elevation": np.arctan2(z, ground),
        "doppler": doppler,
        "doppler_bin": doppler / (doppler_step or np.inf),
        "snr": snr,
    }
    if not form.units:
        return _records(form.record, fields, len(values))
    stated = {**form.usual, "count": len(values), "major_motion": len(values)}
    prefix = _records(form.prefix, {name: np.array(value) for name, value in stated.items()}, 1)
    fields |= {name: fields[name] / units(form, np.frombuffer(prefix, form.prefix), name) for name in form.units}
    return prefix + _records(form.record, fields, len(values))


def _records(dtype: np.dtype, fields: dict[str, np.ndarray], count: int) -> bytes:
    records = np.zeros(count, dtype)
    for name in set(fields).intersection(dtype.names or ()):
        values = fields[name]
        if dtype[name].kind != "f":
            limits = np.iinfo(dtype[name])
            values = np.rint(np.nan_to_num(values)).clip(limits.min, limits.max)
        records[name] = values
    return records.tobytes()
