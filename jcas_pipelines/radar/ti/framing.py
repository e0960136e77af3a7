"""Whether the bytes after a magic word are a frame of a given layout."""

from struct import Struct
from typing import NamedTuple

from jcas_pipelines.radar.ti.layouts import LAYOUTS, PADDING, SIDE_INFO, TLV, VERSION_OFFSET, Layout, checksum

MAX_FRAME_BYTES = 0xA0000
"""640 KiB: above the largest heat map, and below the platform words, which stand at the length's usual place in
the 52-byte header."""

_COUNT_AND_Q = Struct("<HH")
_MAX_Q = 15
_SIDE_INFO_BYTES = SIDE_INFO.itemsize


class Incomplete(Exception):
    """More bytes are needed to decide."""


class Fit(NamedTuple):
    """A frame whose TLV chain fits. Positions index the buffer."""

    end: int
    number: int
    tlvs: int
    size: int  # points
    payload: int  # where the point cloud's payload starts
    side_info: int  # where the points' SNR starts; 0 without it
    tracks: int  # where the target list starts
    track_count: int
    short: bool  # it lacks some of its padding
    evidence: int  # other TLVs that have the record size which the layout expects


class Framer:
    """Follows the TLV chains of one layout. ``detecting`` also holds frames to the layout's SDK versions.

    A frame that is short by no more than its padding may have lost the bytes in its last TLV instead, so that TLV is
    not believed, unless the stream is known to be ``unpadded``.
    """

    def __init__(self, name: str, layout: Layout, detecting: bool, unpadded: bool = False) -> None:
        self.unpadded = unpadded
        self.name = name
        self.layout = layout
        self.majors = layout.majors if detecting else range(256)
        self.prefix = layout.points.prefix.itemsize if layout.points else 0
        self.record = layout.points.record.itemsize if layout.points else 1
        self.tracks_tlv = layout.tracks.tlv if layout.tracks else None
        self.track = layout.tracks.size if layout.tracks else 1
        self.counted = layout.points is not None and layout.points.counted
        # Points of a sibling layout: a frame that has only those is not an empty frame of this one.
        self.foreign = {other.points_tlv for other in LAYOUTS.values() if other.header == layout.header}

    def fit(self, data: bytearray, start: int, stop: int, closed: bool) -> Fit | None:
        """The frame at ``start``, which must end by ``stop``, or None.

        ``closed`` says that ``stop`` is the next magic word or the end of the stream. Otherwise the answer is
        the one that any continuation would give, or ``Incomplete`` is raised.
        """
        layout, header = self.layout, self.layout.header
        at = start + header.size
        if at > stop:
            return _too_short(closed)
        length, number, tlvs = header.fields.unpack_from(data, start)
        if length > MAX_FRAME_BYTES or data[start + VERSION_OFFSET + 3] not in self.majors:
            return None
        if header.checksum and not _checks_out(header.words.unpack_from(data, start)):
            return None
        end = declared = start + length
        if short := end > stop:
            if not (closed and layout.padded and end - stop <= PADDING):
                return _too_short(closed)
            end = stop

        count = payload = side_info = side_bytes = tracks = track_count = evidence = foreign = kind = 0
        for _ in range(tlvs):
            if at + 8 > end:
                return None
            kind, size = TLV.unpack_from(data, at)
            size -= layout.length_includes
            at += 8
            if kind == 0 or size < 0 or at + size > end:
                return None
            if kind == layout.points_tlv and size:
                payload = at
                count, rest = divmod(size - self.prefix, self.record)
                if rest or count < 0 or (self.counted and not _count_agrees(data, at, count)):
                    return None
            elif kind == layout.side_info_tlv:
                side_info, side_bytes = at, size
            elif size and kind == self.tracks_tlv:
                if size % self.track == 0:
                    tracks, track_count, evidence = at, size // self.track, evidence + 1
            elif size and kind in layout.records:
                evidence += size % layout.records[kind] == 0
            elif size and kind in self.foreign:
                foreign += 1
            at += size

        if at != declared and not (layout.padded and 0 < declared - at <= PADDING and length % PADDING == 0):
            return None
        if short and not self.unpadded:
            if kind in (layout.points_tlv, self.tracks_tlv):
                return None
            side_bytes = 0 if kind == layout.side_info_tlv else side_bytes
        if (foreign and not payload) if layout.points else not evidence:
            return None
        if side_bytes != count * _SIDE_INFO_BYTES:
            side_info = 0
        return Fit(end, number, tlvs, count, payload, side_info, tracks, track_count, short, evidence)


def _too_short(closed: bool) -> Fit | None:
    if not closed:
        raise Incomplete
    return None


def _checks_out(words: tuple[int, ...]) -> bool:
    # The second test passes the rare header whose single fold overflowed when the sender computed the checksum.
    return checksum(words) == 0xFFFF or words[-1] == ~checksum(words[:-1]) & 0xFFFF


def _count_agrees(data: bytearray, at: int, count: int) -> bool:
    stated, q = _COUNT_AND_Q.unpack_from(data, at)
    return stated == count and (q <= _MAX_Q or not count)
