"""Point payloads to metres and metres per second, for many frames at once."""

from collections.abc import Sequence

import numpy as np

from jcas_pipelines.radar.frame import MAX_RANGE_M, MAX_SPEED_MPS, POINT_COLUMNS, possible
from jcas_pipelines.radar.ti.framing import Fit
from jcas_pipelines.radar.ti.layouts import SIDE_INFO, SIDE_INFO_DB, Points, Tracks

_SURELY_POSSIBLE = min(MAX_RANGE_M / 2, MAX_SPEED_MPS)  # one test that nearly every batch passes


def units(form: Points, prefixes: np.ndarray, name: str) -> np.ndarray:
    """What one step of the record field ``name`` is worth under each prefix."""
    unit = prefixes[form.units[name]].astype(np.float32)
    return 0.5**unit if form.units[name] == "q" else unit


def unpack(
    form: Points, data: bytearray, fits: Sequence[Fit], doppler_step: float | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The points of ``fits``, float32 (n, 5) as ``POINT_COLUMNS``, and which of them are possible: None if all are.

    Every one of ``fits`` has points. Doppler bins need ``doppler_step``, in m/s.
    """
    prefix, record = form.prefix.itemsize, form.record.itemsize
    chunks = [data[fit.payload + prefix : fit.payload + prefix + fit.size * record] for fit in fits]
    records = np.frombuffer(b"".join(chunks), form.record)
    fields = {name: records[name] for name in form.names}
    points = np.zeros((len(records), 5), np.float32)
    with np.errstate(all="ignore"):  # damaged bytes hold any float
        if prefix:
            prefixes = np.frombuffer(b"".join([data[fit.payload : fit.payload + prefix] for fit in fits]), form.prefix)
            sizes = np.array([fit.size for fit in fits])
            fields |= {name: fields[name] * units(form, prefixes, name).repeat(sizes) for name in form.units}
        if "range" in fields:
            angles = np.array([fields["azimuth"], fields.get("elevation", points[:, 2])])
            angles[np.abs(angles) > 2 * np.pi] = np.nan
            fields |= cartesian(fields["range"], *angles)
        if "doppler_bin" in fields and doppler_step:
            fields["doppler"] = fields["doppler_bin"] * doppler_step
        for column, name in enumerate(POINT_COLUMNS):
            if name in fields:
                points[:, column] = fields[name]
        good = None if np.abs(points).max() <= _SURELY_POSSIBLE else possible(points) & ~np.isnan(points[:, 3])
    if "doppler" not in fields:
        points[:, 3] = np.nan
    if "snr" not in fields:
        points[:, 4] = _side_info(data, fits)
    return points, good


def unpack_tracks(form: Tracks, data: bytearray, fit: Fit) -> np.ndarray:
    """A frame's possible tracks, float32 (n, 5): x, y, z, NaN and the id."""
    records = np.frombuffer(data[fit.tracks : fit.tracks + fit.track_count * form.size], form.record)
    tracks = np.zeros((len(records), 5), np.float32)
    for column, axis in enumerate(form.axes):
        tracks[:, column] = records[axis]
    tracks[:, 3], tracks[:, 4] = np.nan, records["id"]
    return tracks[possible(tracks)]


def cartesian(distance: np.ndarray, azimuth: np.ndarray, elevation: np.ndarray) -> dict[str, np.ndarray]:
    """x = r cos(el) sin(az) to the right, y = r cos(el) cos(az) along the boresight, z = r sin(el) up; radians."""
    ground = distance * np.cos(elevation)
    return {"x": ground * np.sin(azimuth), "y": ground * np.cos(azimuth), "z": distance * np.sin(elevation)}


def _side_info(data: bytearray, fits: Sequence[Fit]) -> np.ndarray | float:
    """SNR in dB; NaN in the frames that do not carry it."""
    record = SIDE_INFO.itemsize
    chunks = [data[fit.side_info : fit.side_info + fit.size * record] for fit in fits if fit.side_info]
    if not chunks:
        return np.nan
    known = np.frombuffer(b"".join(chunks), SIDE_INFO)["snr"] * SIDE_INFO_DB
    if len(chunks) == len(fits):
        return known
    snr = np.full(sum(fit.size for fit in fits), np.nan)
    snr[np.repeat([fit.side_info > 0 for fit in fits], [fit.size for fit in fits])] = known
    return snr
