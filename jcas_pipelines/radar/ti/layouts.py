"""The wire formats of TI's mmWave firmware, as data. Everything is little-endian.

A frame is a header, some TLV records (u32 type, u32 length, payload) and optional padding. Type numbers are reused
between firmwares, and the version and platform words do not tell the firmwares apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from struct import Struct

import numpy as np

from jcas_pipelines.errors import InputError

MAGIC = bytes([2, 1, 4, 3, 6, 5, 8, 7])
VERSION_OFFSET = 8
PADDING = 32
TLV = Struct("<II")
SIDE_INFO = np.dtype([("snr", "<i2"), ("noise", "<i2")])
SIDE_INFO_DB = 0.1


@dataclass(frozen=True)
class Header:
    """A frame header: its size, and the byte offset of each field that is read or written."""

    size: int
    length: int = 12
    platform: int = 16
    number: int = 20
    count: int | None = 28
    tlvs: int = 32
    checksum: bool = False  # the last u16; the number of TLVs is then the u16 before it

    @cached_property
    def fields(self) -> Struct:
        """Unpacks the total length, the frame number and the number of TLVs."""
        gaps = (self.length, self.number - self.length - 4, self.tlvs - self.number - 4)
        return Struct("<{}xI{}xI{}x".format(*gaps) + ("H" if self.checksum else "I"))

    @cached_property
    def words(self) -> Struct:
        """Unpacks the header as the u16 words that its checksum adds up."""
        return Struct(f"<{self.size // 2}H")


@dataclass(frozen=True)
class Points:
    """The payload of a point cloud: an optional prefix, then one record per point.

    Records hold either x, y and z, or range, azimuth and optionally elevation. ``units`` names the prefix field
    that scales a record field; the prefix field ``q`` stands for the unit 2^-q.
    """

    record: np.dtype
    prefix: np.dtype = field(default_factory=lambda: np.dtype([]))
    units: Mapping[str, str] = field(default_factory=dict)
    usual: Mapping[str, float] = field(default_factory=dict)  # the prefix that firmware is seen to send

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The fields of a record."""
        return self.record.names or ()

    @cached_property
    def counted(self) -> bool:
        """Whether the payload opens with a u16 count that must agree with its length."""
        return "count" in (self.prefix.names or ())


def _fields(**types: str) -> np.dtype:
    return np.dtype([(name, f"<{kind}") for name, kind in types.items()])


def _floats(*names: str) -> np.dtype:
    return _fields(**dict.fromkeys(names, "f4"))


Q_FORMAT = Points(
    _fields(range_bin="u2", doppler_bin="i2", peak="u2", x="i2", y="i2", z="i2"),
    _fields(count="u2", q="u2"),
    units=dict.fromkeys("xyz", "q"),
    usual={"q": 9},
)
CARTESIAN = Points(_floats("x", "y", "z", "doppler"))
SPHERICAL = Points(_floats("range", "azimuth", "elevation", "doppler"))
POLAR_WITH_SNR = Points(_floats("range", "azimuth", "doppler", "snr"))
SPHERICAL_WITH_SNR = Points(_floats("range", "azimuth", "elevation", "doppler", "snr"))
COMPRESSED_SPHERICAL = Points(
    _fields(elevation="i1", azimuth="i1", doppler="i2", range="u2", snr="u2"),
    _floats("elevation", "azimuth", "doppler", "range", "snr"),
    units={name: name for name in ("elevation", "azimuth", "doppler", "range", "snr")},
    usual={"elevation": 0.01, "azimuth": 0.01, "doppler": 0.00028, "range": 0.00025, "snr": 0.04},
)
COMPRESSED_CARTESIAN = Points(
    _fields(x="i2", y="i2", z="i2", doppler="i2", snr="u1", noise="u1"),
    _fields(xyz="f4", doppler="f4", snr="f4", noise="f4", major_motion="u2", minor_motion="u2"),
    units=dict.fromkeys("xyz", "xyz") | {"doppler": "doppler", "snr": "snr"},
    usual={"xyz": 0.001, "doppler": 0.001, "snr": 0.25, "noise": 1.0},
)

HEADER_36 = Header(36)
HEADER_40 = Header(40)
HEADER_44 = Header(44)
HEADER_48 = Header(48, count=None, tlvs=44, checksum=True)
HEADER_52 = Header(52, length=20, platform=12, number=24, count=None, tlvs=48, checksum=True)


@dataclass(frozen=True)
class Tracks:
    """The target list of TI's on-chip tracker: records that open with a u32 id and a position in the radar's axes."""

    tlv: int
    size: int  # of a record
    axes: str = "xyz"

    @cached_property
    def record(self) -> np.dtype:
        """The id and the position."""
        formats = ["<u4"] + ["<f4"] * len(self.axes)
        return np.dtype({"names": ["id", *self.axes], "formats": formats, "itemsize": self.size})


@dataclass(frozen=True)
class Layout:
    """What one family of firmware sends."""

    header: Header
    points: Points | None
    points_tlv: int | None
    side_info_tlv: int | None = None
    tracks: Tracks | None = None
    length_includes: int = 0  # bytes of a TLV's own header that its length counts
    padded: bool = True  # may be padded to a multiple of 32 bytes, with any content
    majors: range = range(256)  # the SDK major versions for which detection considers it
    records: Mapping[int, int] = field(default_factory=dict)  # record size by TLV type: evidence for detection
    version: int = 0x03050004  # the version and platform words that the encoder writes
    platform: int = 0xA6843


LAYOUTS = {
    "sdk3": Layout(HEADER_40, CARTESIAN, 1, side_info_tlv=7, majors=range(3, 256)),
    "sdk3-spherical": Layout(HEADER_40, SPHERICAL, 1000, side_info_tlv=7, tracks=Tracks(1010, 112)),
    "sdk2-16xx": Layout(HEADER_40, Q_FORMAT, 1, majors=range(3), version=0x02010004, platform=0xA1642),
    "sdk1-14xx": Layout(HEADER_36, Q_FORMAT, 1, version=0x02010004, platform=0xA1443),
    "area-scanner": Layout(HEADER_44, SPHERICAL, 1, side_info_tlv=7),
    "people-tracking": Layout(HEADER_40, COMPRESSED_SPHERICAL, 1020, tracks=Tracks(1010, 112)),
    "l-sdk": Layout(
        HEADER_40, COMPRESSED_CARTESIAN, 301, tracks=Tracks(308, 112), version=0x05050002, platform=0xA6432
    ),
    "people-counting-3d": Layout(
        HEADER_48, COMPRESSED_SPHERICAL, 6, tracks=Tracks(7, 112), length_includes=8, padded=False
    ),
    "people-counting-overhead": Layout(
        HEADER_52, SPHERICAL_WITH_SNR, 6, tracks=Tracks(7, 40), length_includes=8, padded=False
    ),
    "people-counting-2d": Layout(
        HEADER_52, POLAR_WITH_SNR, 6, tracks=Tracks(7, 68, "xy"), length_includes=8, padded=False
    ),
    "long-range": Layout(HEADER_52, SPHERICAL, 6, side_info_tlv=9),
    "vital-signs": Layout(HEADER_40, None, None, records={6: 128}),
}


def layout_named(name: str) -> Layout:
    """The layout of that name."""
    if name not in LAYOUTS:
        raise InputError(f"there is no layout {name!r}. Choose from {', '.join(LAYOUTS)}, or leave it to be detected")
    return LAYOUTS[name]


def checksum(words: tuple[int, ...]) -> int:
    """The sum of a header's u16 words with the carry folded in once; 0xFFFF over a good header."""
    total = sum(words)
    return (total >> 16) + (total & 0xFFFF)
