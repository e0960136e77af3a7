"""One radar's byte stream: its time stamps, its frames and what it has lost."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.link.ports import host_time
from jcas_pipelines.radar.site import Radar
from jcas_pipelines.radar.ti import Decoder, Profile

RATE_WINDOW_S = 2.0


class Chunk(NamedTuple):
    """What one read of a data port brought."""

    radar: int  # index in the site
    time: float  # Unix seconds of its arrival
    data: bytes
    frames: list[Frame]  # those that it completed, stamped, with the radar's clock offset added


class Gap(NamedTuple):
    """A time for which a radar was not heard, in Unix seconds."""

    start: float  # its last frame before
    end: float  # its first frame after, or the end of the run
    cause: str


@dataclass(frozen=True)
class Statistics:
    """What one radar has delivered so far."""

    radar: str
    firmware: str
    frames: int
    points: int
    bytes: int
    frames_lost: int  # skipped by the board's counter while it was connected: damaged, or never sent
    bytes_skipped: int
    points_dropped: int  # not finite, or beyond any possible range
    rate_hz: float  # over the last two seconds
    gaps: tuple[Gap, ...]


class RateMeter:
    """An amount per second, over the last ``RATE_WINDOW_S``. One thread adds; any may read."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=4096)

    def add(self, now: float, amount: float = 1) -> None:
        """Count ``amount`` at time ``now``."""
        self._recent.append((now, amount))
        while self._recent[0][0] < now - RATE_WINDOW_S:
            self._recent.popleft()

    def rate(self, now: float) -> float:
        """The mean rate between the first and the last count in the window; 0 once they have stopped."""
        recent = [entry for entry in self._recent.copy() if entry[0] >= now - RATE_WINDOW_S]
        if len(recent) < 2 or recent[-1][0] <= recent[0][0]:
            return 0.0
        return sum(amount for _, amount in recent[1:]) / (recent[-1][0] - recent[0][0])


def describe_rates(rates: Iterable[tuple[str, float]]) -> str:
    """One line with each radar's name and frame rate."""
    return ", ".join(f"{name} {rate:.1f}" for name, rate in rates) + " frames/s"


class Stream:
    """Decodes and stamps what a radar sends, across any number of connections."""

    def __init__(self, index: int, radar: Radar, profile: Profile) -> None:
        self.index = index
        self.radar = radar
        self.decoder = Decoder(radar.layout, profile)
        self.period = radar.frame_period_s or profile.frame_period_s or 0.1
        self.last_frame: float | None = None  # its time of arrival
        self._meter = RateMeter()
        self._number: int | None = None
        self._lost = 0
        self._gaps: list[Gap] = []
        self._cause: str | None = None  # of the gap that is still open

    def take(self, data: bytes) -> Chunk:
        """Decode bytes that have just arrived."""
        now = host_time()
        frames = self.decoder.feed(data)
        if not frames:
            return Chunk(self.index, now, data, [])
        step = self.period  # frames that arrive together were sent a period apart, and after the last one
        if self.last_frame is not None:
            step = min(step, (now - self.last_frame) / len(frames))
            if self._cause:
                self._gaps.append(Gap(self.last_frame, now, self._cause))
        self._cause, self.last_frame = None, now
        self._meter.add(now, len(frames))
        for frame in frames:
            if self._number is not None:
                self._lost += max(0, frame.number - self._number - 1)
            self._number = frame.number
        first = now + self.radar.clock_offset_s - step * (len(frames) - 1)
        return Chunk(self.index, now, data, [f._replace(time=first + step * i) for i, f in enumerate(frames)])

    def interrupt(self, cause: str) -> None:
        """Open a gap, which the next frame closes."""
        self._cause = self._cause or cause
        self._number = None

    def statistics(self, firmware: str) -> Statistics:
        """The counts so far."""
        now, counts, gaps, cause = host_time(), self.decoder.counts, tuple(self._gaps), self._cause
        if cause and self.last_frame is not None:
            gaps += (Gap(self.last_frame, now, cause),)
        return Statistics(
            radar=self.radar.name,
            firmware=firmware,
            frames=counts.frames,
            points=counts.points,
            bytes=counts.bytes_read,
            frames_lost=self._lost,
            bytes_skipped=counts.bytes_skipped,
            points_dropped=counts.points_dropped,
            rate_hz=self._meter.rate(now),
            gaps=gaps,
        )
