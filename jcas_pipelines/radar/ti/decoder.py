"""The incremental decoder, for files and ports alike."""

from dataclasses import dataclass
from itertools import accumulate, groupby
from math import nan
from operator import itemgetter

import numpy as np

from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.ti.framing import Fit, Framer, Incomplete
from jcas_pipelines.radar.ti.layouts import LAYOUTS, MAGIC, VERSION_OFFSET, layout_named
from jcas_pipelines.radar.ti.payloads import unpack, unpack_tracks
from jcas_pipelines.radar.ti.profile import Profile

_NO_POINTS = np.empty((0, 5), np.float32)
_SETTLED = 2  # frames with points after which one frame of another layout is taken for damage


@dataclass
class Counts:
    """What a decoder has seen so far."""

    frames: int = 0
    points: int = 0
    frames_dropped: int = 0  # magic words that opened no good frame
    bytes_skipped: int = 0  # bytes outside good frames
    points_dropped: int = 0  # not finite, or beyond any possible range or speed
    bytes_read: int = 0
    frames_short: int = 0  # good frames that lacked some of their padding


class Decoder:
    """Turns a byte stream into frames. Any chunking gives the same frames, and at most one frame is buffered.

    A frame is good if its TLV chain fits its length and no magic word starts inside it; after a bad one, decoding
    resumes at the next magic word. Without ``layout`` every layout is tried, and the one that yields points is kept.
    ``profile`` gives the Doppler scale of the Q-format layouts. With ``tracks`` the frames hold TI's on-chip tracks in
    place of points, as x, y, z, NaN and the track's id. ``unpadded`` says that a logger has cut the padding short.
    """

    def __init__(
        self, layout: str | None = None, profile: Profile | None = None, *, tracks: bool = False, unpadded: bool = False
    ) -> None:
        self._tracks = tracks
        layouts = LAYOUTS if layout is None else {layout: layout_named(layout)}
        self._framers = [Framer(name, form, layout is None, unpadded) for name, form in layouts.items()]
        self._framer = None if layout is None else self._framers[0]
        self._streak = 0
        self._doppler_step = profile.doppler_step_mps if profile else None
        self._buffer = bytearray()
        self._searched = 0  # no second magic word starts before this place in the buffer
        self._withheld = False  # a header has announced points that its frame did not carry
        self.counts = Counts()
        self.version: tuple[int, ...] | None = None  # major, minor, bugfix, build
        self.ends: list[int] = []  # the stream offset just past each frame that was last returned

    @property
    def layout(self) -> str | None:
        """The layout's name, once it is known."""
        return self._framer.name if self._framer else None

    @property
    def buffered(self) -> int:
        """Bytes held for a frame that is still arriving."""
        return len(self._buffer)

    @property
    def without_point_cloud(self) -> bool:
        """Whether the firmware sends no points even when it detects something, unlike a radar in an empty room."""
        pointless = self._framer is not None and self._framer.layout.points is None
        return not self.counts.points and (pointless or self._withheld)

    def feed(self, data: bytes) -> list[Frame]:
        """Every frame that ``data`` completes. Their times are NaN."""
        self._buffer += data
        self.counts.bytes_read += len(data)
        return self._drain(final=False)

    def finish(self) -> list[Frame]:
        """End the stream, dropping a frame that was cut short. Feeding may go on afterwards."""
        return self._drain(final=True)

    def problem(self) -> str | None:
        """Why there have been no points so far, and the remedy; None if there have been some."""
        counts = self.counts
        if counts.points:
            return None
        if not counts.bytes_read:
            return "no bytes at all. Check that the sensor was started and that this is its data port"
        if not counts.frames and not counts.frames_dropped:
            return (
                f"{counts.bytes_read:,} bytes but no frames. The likely cause is a wrong baud rate on the data port "
                "(usually 921600), or bytes that are not a TI mmWave UART stream, such as raw ADC samples"
            )
        if not counts.frames:
            tried = f"the layout {self.layout}" if len(self._framers) == 1 else "any known layout"
            return (
                f"{counts.bytes_read:,} bytes but no frames: none of the {counts.frames_dropped:,} that start is whole "
                f"and fits {tried}. Check the firmware and the cable, or name one of the layouts {', '.join(LAYOUTS)}"
            )
        if self.layout == "vital-signs":
            return "this is vital signs firmware, which sends no point cloud. Record with the out-of-box demo"
        return (
            f"{counts.frames:,} frames but no point cloud. Check that guiMonitor in the profile turns the points on, "
            "and that something was in view"
        )

    def _drain(self, final: bool) -> list[Frame]:
        data, counts = self._buffer, self.counts
        horizon = len(data) if final else len(data) - _partial_magic(data)
        found: list[tuple[Framer, Fit]] = []
        used = 0
        start = data.find(MAGIC)
        while start >= 0:
            following = data.find(MAGIC, max(start + len(MAGIC), self._searched))
            try:
                frame = self._read(start, horizon if following < 0 else following, following >= 0 or final)
            except Incomplete:
                break
            if frame:
                found.append(frame)
                used += frame[1].end - start
                counts.frames_short += frame[1].short
                if self.version is None:
                    self.version = tuple(data[start + VERSION_OFFSET : start + VERSION_OFFSET + 4][::-1])
            else:
                counts.frames_dropped += 1
            start = following

        origin = counts.bytes_read - len(data)
        self.ends = [origin + fit.end for _, fit in found]
        frames = []
        for framer, group in groupby(found, itemgetter(0)):
            frames += (self._track_frames if self._tracks else self._frames)(framer, [fit for _, fit in group])
        consumed = horizon if start < 0 else start
        counts.frames += len(frames)
        counts.bytes_skipped += consumed - used
        self._searched = horizon - consumed
        del data[:consumed]
        return frames

    def _read(self, start: int, stop: int, closed: bool) -> tuple[Framer, Fit] | None:
        """The frame at ``start`` and the layout that reads it."""
        current = self._framer
        fit = current.fit(self._buffer, start, stop, closed) if current else None
        found = (current, fit) if current and fit else self._detect(start, stop, closed)
        if found and found[1].size:
            self._streak += 1
        elif found and (at := found[0].layout.header.count):
            self._withheld |= any(self._buffer[start + at : start + at + 4])
        return found

    def _detect(self, start: int, stop: int, closed: bool) -> tuple[Framer, Fit] | None:
        fits = [(framer, fit) for framer in self._framers if (fit := framer.fit(self._buffer, start, stop, closed))]
        best = max(fits, key=self._merit, default=None)
        if best is None or (best[0].layout.points and not best[1].size):
            return None if self._framer else best  # a frame without points fits many layouts, so it chooses none
        settled, self._streak = self._streak >= _SETTLED, 0
        if settled:
            return None
        self._framer = best[0]
        return best

    def _merit(self, candidate: tuple[Framer, Fit]) -> tuple[bool, float, int]:
        """Points beat none. The same bytes can be 16- or 20-byte points: those that lie before the radar win."""
        framer, fit = candidate
        if not (fit.size and framer.layout.points):
            return False, 0.0, fit.evidence
        points, good = unpack(framer.layout.points, self._buffer, [fit], None)
        return True, float(np.mean(points[:, 1] >= 0 if good is None else good & (points[:, 1] >= 0))), fit.evidence

    def _frames(self, framer: Framer, fits: list[Fit]) -> list[Frame]:
        edges = [0, *accumulate([fit.size for fit in fits])]
        points = _NO_POINTS
        if edges[-1] and framer.layout.points:
            filled = [fit for fit in fits if fit.size]
            points, good = unpack(framer.layout.points, self._buffer, filled, self._doppler_step)
            if good is not None:
                points, edges = points[good], np.append(0, np.cumsum(good))[edges].tolist()
                self.counts.points_dropped += len(good) - len(points)
            self.counts.points += len(points)
        spans = zip(fits, edges, edges[1:], strict=False)
        return [Frame(fit.number, nan, points[first:last]) for fit, first, last in spans]

    def _track_frames(self, framer: Framer, fits: list[Fit]) -> list[Frame]:
        form = framer.layout.tracks
        return [Frame(fit.number, nan, unpack_tracks(form, self._buffer, fit) if form else _NO_POINTS) for fit in fits]


def _partial_magic(data: bytearray) -> int:
    """How many bytes at the end of ``data`` may be the start of a magic word."""
    size = MAGIC.find(data[-1:]) + 1  # the word's bytes all differ
    return size if 0 < size < len(MAGIC) and data.endswith(MAGIC[:size]) else 0
