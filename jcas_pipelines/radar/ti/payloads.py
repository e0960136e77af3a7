"""Point payloads to metres and metres per second, for many frames at once."""

from collections.abc import Sequence

import numpy as np

from jcas_pipelines.radar.frame import possible
from jcas_pipelines.radar.ti.framing import Fit
from jcas_pipelines.radar.ti.layouts import SIDE_INFO, SIDE_INFO_DB, Points

_NO_SNR = -0x8000
_NO_SIDE_INFO = np.array((_NO_SNR, 0), SIDE_INFO).tobytes()


def units(form: Points, prefixes: np.ndarray, name: str) -> np.ndarray:
    """What one step of the record field ``name`` is worth under each prefix."""
    unit = prefixes[form.units[name]].astype(np.float32)
    return 0.5**unit if form.units[name] == "q" else unit


def unpack(
    form: Points, data: bytearray, fits: Sequence[Fit], doppler_step: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The points of ``fits``, float32 (n, 5) as ``POINT_COLUMNS``, and which of them are possible, bool (n,).

    x = r cos(el) sin(az), y = r cos(el) cos(az), z = r sin(el). Doppler bins need ``doppler_step``, in m/s.
    """
    fits = [fit for fit in fits if fit.size]
    prefix, record = form.prefix.itemsize, form.record.itemsize
    chunks = [data[fit.payload + prefix : fit.payload + prefix + fit.size * record] for fit in fits]
    records = np.frombuffer(b"".join(chunks), form.record)
    points = np.full((len(records), 5), np.nan, np.float32)
    with np.errstate(all="ignore"):  # damaged bytes hold any float
        fields = {name: records[name] for name in form.names}
        if prefix:
            prefixes = np.frombuffer(b"".join([data[fit.payload : fit.payload + prefix] for fit in fits]), form.prefix)
            sizes = np.array([fit.size for fit in fits], np.intp)
            fields |= {name: records[name] * np.repeat(units(form, prefixes, name), sizes) for name in form.units}
        sane = np.ones(len(records), bool)
        if "range" in fields:
            azimuth = fields["azimuth"].astype(np.float64)
            elevation = fields.get("elevation", np.zeros(len(records))).astype(np.float64)
            sane &= (np.abs(azimuth) <= 2 * np.pi) & (np.abs(elevation) <= 2 * np.pi)
            fields |= cartesian(fields["range"], np.where(sane, azimuth, 0), np.where(sane, elevation, 0))
        if "doppler_bin" in fields and doppler_step:
            fields["doppler"] = fields["doppler_bin"] * doppler_step
        if any(fit.side_info for fit in fits):
            fields["snr"] = _side_info(data, fits)
        for column, name in enumerate(("x", "y", "z", "doppler", "snr")):
            if name in fields:
                points[:, column] = fields[name]
        if "doppler" in fields:
            sane &= np.isfinite(points[:, 3])
        return points, sane & possible(points)


def cartesian(distance: np.ndarray, azimuth: np.ndarray, elevation: np.ndarray) -> dict[str, np.ndarray]:
    """x to the right, y along the boresight and z up, from angles in radians."""
    ground = distance * np.cos(elevation)
    return {"x": ground * np.sin(azimuth), "y": ground * np.cos(azimuth), "z": distance * np.sin(elevation)}


def _side_info(data: bytearray, fits: Sequence[Fit]) -> np.ndarray:
    record = SIDE_INFO.itemsize
    chunks = [
        data[fit.side_info : fit.side_info + fit.size * record] if fit.side_info else _NO_SIDE_INFO * fit.size
        for fit in fits
    ]
    snr = np.frombuffer(b"".join(chunks), SIDE_INFO)["snr"]
    return np.where(snr == _NO_SNR, np.nan, snr * SIDE_INFO_DB)
