"""The checks on live frames: the last half minute is examined every few seconds, and mended frame by frame."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from jcas_pipelines.fusion.checks.examination import examine
from jcas_pipelines.fusion.checks.findings import Finding, Level, mended_site, refuse, unmended
from jcas_pipelines.fusion.checks.geometry import check_site
from jcas_pipelines.fusion.checks.pairs import SHORT_S
from jcas_pipelines.fusion.checks.sample import take_sample
from jcas_pipelines.radar.frame import Frame, to_table
from jcas_pipelines.radar.site import Site

WINDOW_S = 30.0
INTERVAL_S = 5.0
SETTLED_S = 600.0  # from then on, or once it has agreed, a radar that disagrees is left out and the run goes on
MOST_POINTS = 128  # of a frame are remembered
MOST_FRAMES = 50_000
LIVE_SETTINGS = {"position", "yaw_deg", "doppler_scale", "clock_offset_s"}  # a board's units and axes are fixed


class Watch:
    """Pass each frame through ``mend`` while it is ``looking``.

    The network keeps the site that it started with, so a mended pose moves the points into the stated one.
    """

    def __init__(self, site: Site, source: str | Path, say: Callable[[str], None]) -> None:
        self.findings = unmended(check_site(site), site)
        """The mends so far, and what else the last look found."""
        self._stated = self._site = site
        self._source, self._say = source, say
        self._frames: deque[tuple[int, Frame]] = deque(maxlen=MOST_FRAMES)
        self._mends: list[Finding] = []
        self._left_out: dict[str | None, Finding] = {}
        self._confirmed: set[str | None] = set()
        self._began = math.inf
        self._told: set[tuple[str | None, str, str]] = set()
        refuse(self.findings, source)

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Look every few seconds, in a thread of its own, so that no update has to wait."""

        def look_on() -> None:
            while not halt.wait(INTERVAL_S):
                self.look()

        halt, thread = threading.Event(), threading.Thread(target=look_on, name="watch", daemon=True)
        thread.start()
        try:
            yield
        finally:
            halt.set()
            thread.join()

    def mend(self, index: int, frame: Frame) -> Frame | None:
        """The frame as the network should get it, or None while its radar is left out.

        If the tracks are wrong and cannot be mended, this raises an ``InputError``.
        """
        refuse(self.findings, self._source)
        thinned = frame.points[:: 1 + len(frame.points) // MOST_POINTS].copy()
        self._frames.append((index, frame._replace(points=thinned)))
        stated, radar = self._stated.radars[index], self._site.radars[index]
        if radar.name in self._left_out:
            return None
        if radar is stated:
            return frame
        frame = self._read(index, frame)
        in_room = frame.points[:, :3] @ radar.rotation().T + radar.position
        frame.points[:, :3] = (in_room - stated.position) @ stated.rotation()
        return frame

    def look(self) -> None:
        """Examine the recent frames, and say what is new."""
        frames = [(index, self._read(index, frame)) for index, frame in self._frames.copy()]
        if not frames:
            return
        frames.sort(key=lambda entry: entry[1].time)
        now, names = frames[-1][1].time, [radar.name for radar in self._site.radars]
        self._began = min(self._began, frames[0][1].time)
        if now - self._began < SHORT_S:
            return
        while len(self._frames) > 1 and self._frames[0][1].time < now - WINDOW_S:
            self._frames.popleft()
        table = to_table([frame for _, frame in frames], [index for index, _ in frames], names)
        found = examine(self._site, take_sample([table], len(names))).findings
        if self._site.checks == "enforce":
            found = [finding for finding in found if not self._deal_with(finding, now - self._began > SETTLED_S)]
        self.findings = [*self._mends, *self._left_out.values(), *unmended(found, self._site)]
        for finding in self.findings:
            topic = finding.radar, finding.subject, finding.fact if finding.level == Level.MENDED else ""
            if Level.WARNING <= finding.level < Level.STOP and topic not in self._told:
                self._told.add(topic)
                self._say(str(finding))

    def _deal_with(self, finding: Finding, settled: bool) -> bool:
        """Mend what can be mended while running; returns whether that was done."""
        name, is_agreement = finding.radar, finding.subject == "agreement"
        if is_agreement and finding.level == Level.OK:
            self._confirmed.add(name)
            if self._left_out.pop(name, None):
                self._say(f"Radar {name!r} agrees with the others again.")
        if finding.level == Level.MENDED and finding.settings.keys() <= LIVE_SETTINGS:
            self._site = mended_site(self._site, [finding])
            self._mends.append(finding)
            if is_agreement:
                self._left_out.pop(name, None)
            return True
        if is_agreement and finding.level >= Level.MENDED and (finding.stretch or settled or name in self._confirmed):
            fact = "It, or a radar beside it, has moved. It is left out for as long as they disagree."
            self._left_out[name] = Finding(name, finding.subject, Level.WARNING, fact)
            return True
        return False

    def _read(self, index: int, frame: Frame) -> Frame:
        """A copy of the frame, with the Doppler and the time that the mended settings would have given it."""
        stated, radar = self._stated.radars[index], self._site.radars[index]
        factor = radar.doppler_scale / stated.doppler_scale if radar.doppler_scale else np.nan
        time = frame.time + radar.clock_offset_s - stated.clock_offset_s
        return Frame(frame.number, time, frame.points * np.array([1, 1, 1, factor, 1], np.float32))
