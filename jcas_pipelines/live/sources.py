"""Where live frames come from: a site's serial ports, or its files played in real time."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import TracebackType
from typing import Self, cast

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.checks import check_capture
from jcas_pipelines.radar.capture import Capture, open_capture
from jcas_pipelines.radar.contents import find_site_file, site_at
from jcas_pipelines.radar.emulator.playback import Playback
from jcas_pipelines.radar.link.ports import host_time
from jcas_pipelines.radar.link.reader import Event, SerialReader
from jcas_pipelines.radar.link.script import Thresholds
from jcas_pipelines.radar.link.stream import Chunk
from jcas_pipelines.radar.site import Site
from jcas_pipelines.radar.ti import read_profile

MAX_CLOCK_OFFSET_S = 0.25


class Replay:
    """Plays a capture as a ``SerialReader`` would deliver it, round and round from Unix time ``start``.

    With the same ``start``, such as 0, separate processes play the same moment. ``None`` starts it on entering.
    The capture is checked and mended first.
    """

    def __init__(self, site_path: Path, radars: Sequence[str] | None = None, start: float | None = None) -> None:
        checked = check_capture(site_path)
        self.playback, self.findings = Playback(cast(Capture, checked.trusted())), checked.concerns
        self.site = self.playback.site
        self.listeners: list[Callable[[Chunk], None]] = []
        self._indices = {i for i, radar in enumerate(self.site.radars) if radars is None or radar.name in radars}
        self.period = min(self.playback.period_of(index) for index in self._indices)
        self._start = start
        self._halt = threading.Event()
        self._thread = threading.Thread(target=self._play, name="replay", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._halt.set()
        self._thread.join()

    def check(self) -> None:
        """Frames in memory cannot fail."""

    def _play(self) -> None:
        start = host_time() if self._start is None else self._start
        for radar, frame in self.playback.play(max(0.0, host_time() - start)):
            due = start + frame.time
            if radar not in self._indices:
                continue
            if self._halt.wait(min(due - host_time(), threading.TIMEOUT_MAX)):
                return
            for listener in self.listeners:
                listener(Chunk(radar, due, b"", [frame._replace(time=due)]))


Source = SerialReader | Replay


def open_source(
    site_path: Path,
    radars: Sequence[str] | None = None,
    thresholds: Thresholds | None = None,
    on_event: Callable[[Event], None] | None = None,
    start: float | None = None,
) -> Source:
    """The frames of these radars (default: all). A site in which they have no ports is replayed."""
    chosen = [radar for radar in site_at(site_path).radars if radars is None or radar.name in radars]
    if not any(radar.command_port for radar in chosen):
        if thresholds and thresholds.given():
            raise InputError(f"{site_path}: files have no CFAR thresholds to set. Play them with `jcas emulate`.")
        return Replay(site_path, radars, start)
    for radar in chosen:
        if abs(radar.clock_offset_s) > MAX_CLOCK_OFFSET_S:
            raise InputError(
                f"{site_path}: radar {radar.name!r}: clock_offset_s: live frames are stamped as they arrive, so an "
                f"offset can only be a latency, of at most {MAX_CLOCK_OFFSET_S} s. Remove it."
            )
    return SerialReader(site_path, radars=radars, thresholds=thresholds, on_event=on_event)


def shortest_period(site: Site, site_path: Path) -> float:
    """The shortest frame period in a site, found without opening a port."""
    if all(radar.file for radar in site.radars):
        return open_capture(site_path).period
    profiles = [site_path.parent / radar.cfg for radar in site.radars if radar.cfg and not radar.frame_period_s]
    periods = [radar.frame_period_s for radar in site.radars]
    periods += [read_profile(path).frame_period_s for path in profiles if path.exists()]
    if not any(periods):
        raise InputError(f"{site_path}: no radar's frame period is known here. Give one of them frame_period_s.")
    return min(period for period in periods if period)


def site_file(path: Path) -> Path:
    """A capture's folder stands for its site file, if it has one."""
    return find_site_file(path) or path


def input_files(source: Source) -> list[Path]:
    """The files that a source reads."""
    if isinstance(source, Replay):
        return source.playback.capture.files
    profiles = [source.site_path.parent / radar.cfg for radar in source.site.radars if radar.cfg]
    return [source.site_path, *profiles]
