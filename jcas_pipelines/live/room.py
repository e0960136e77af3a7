"""Every radar of a site fused in one process, in real time, by the same step as a batch run."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from jcas_pipelines.csv_output import csv_writer
from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.checks.watch import Watch
from jcas_pipelines.fusion.cleaning import Cleaner
from jcas_pipelines.fusion.network import Network, Update, update_number
from jcas_pipelines.fusion.node import POSITION_COLUMNS, Cloud
from jcas_pipelines.fusion.occupancy.coverage import heard_radars
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.tables import TableBuilder
from jcas_pipelines.live.tally import Tally
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.link.ports import host_time
from jcas_pipelines.radar.link.stream import Chunk, RateMeter, describe_rates
from jcas_pipelines.radar.site import Site
from jcas_pipelines.report.web.room import TRACK_COLUMNS, Json, RadarState, layout, view

GRACE_S = 0.002  # for a frame that is stamped, but still being decoded
MAX_LAG_S = 0.3
QUEUED_FRAMES = 512
UPDATES_PER_TABLE = 200
PROGRESS_INTERVAL_S = 0.25
POINTS_SHOWN = 2000
SHOWN_COLUMNS = [POSITION_COLUMNS.index(name) for name in TRACK_COLUMNS]


class LiveRoom:
    """Give ``take`` to a source as its listener, and iterate over ``updates``."""

    def __init__(self, site: Site, period: float, settings: FusionSettings, watch: Watch | None = None) -> None:
        self.site = site
        self.watch = watch
        self.findings: Sequence[Finding] = ()  # of a capture that was checked before it is played
        self.period = period
        self.network = Network(site, period, settings)
        self.layout = layout(site, heard_radars(site, settings))
        self.tally = Tally(site, period, settings)
        self.updates_made = 0
        self.updates_skipped = 0
        self._max_lag = max(MAX_LAG_S, 2 * period)
        radars = range(len(site.radars))
        self._cleaners = [Cleaner(site, index, settings) for index in radars]
        self._queues: list[deque[Frame]] = [deque(maxlen=QUEUED_FRAMES) for _ in radars]
        self._frame_rates, self._loads = [RateMeter() for _ in radars], [RateMeter() for _ in radars]
        self._clouds: list[Cloud | None] = [None for _ in radars]
        self._latest: tuple[Update, Json] | None = None  # with its counts

    def take(self, chunk: Chunk) -> None:
        """Queue the frames that have arrived."""
        if chunk.frames:
            self._queues[chunk.radar].extend(chunk.frames)
            self._frame_rates[chunk.radar].add(chunk.time, len(chunk.frames))

    def updates(self, seconds: float | None, stop: threading.Event, progress: Progress = silent) -> Iterator[Update]:
        """One update at each multiple of the period. If they fall behind, they skip to the present."""
        began = host_time()
        number, shown = update_number(began, self.period), began
        while (time := round(number * self.period, 6)) < began + (seconds or math.inf):
            if stop.wait(time + GRACE_S - host_time()):
                return
            late = host_time() - time
            if late > self._max_lag:
                self.updates_skipped += int(late / self.period)
                number += int(late / self.period)
                continue
            yield self.step(time)
            number += 1
            if time - shown >= PROGRESS_INTERVAL_S:
                shown = time
                rates = zip([radar.name for radar in self.site.radars], self.frame_rates(), strict=True)
                progress(describe_rates(rates), time - began, seconds)

    @contextmanager
    def positions_file(self, path: Path) -> Iterator[Callable[[Update], None]]:
        """Yield a function that adds an update's positions to a CSV file, in the columns of a batch run.

        A run that fails keeps the positions that it had: they cannot be made again.
        """
        names = [radar.name for radar in self.site.radars]
        tables = TableBuilder(names, self.network.viewpoint)
        failure = None
        with csv_writer(path, ("time", *POSITION_COLUMNS)) as append:

            def add(update: Update) -> None:
                nonlocal tables
                tables.add(update)
                if len(tables.times) == UPDATES_PER_TABLE:
                    append(tables.build().positions)
                    tables = TableBuilder(names, self.network.viewpoint)

            try:
                yield add
            except BaseException as error:
                if not self.updates_made:
                    raise
                failure = error
            append(tables.build().positions)
        if failure:
            raise failure

    def step(self, time: float) -> Update:
        """Fuse the frames that are stamped up to ``time``, leaving out those that have waited too long."""
        clouds = []
        for index, queue in enumerate(self._queues):
            while queue and queue[0].time <= time:
                frame = self.watch.mend(index, queue.popleft()) if self.watch else queue.popleft()
                if frame and frame.time >= time - self._max_lag:
                    clouds.append((index, self._cleaners[index](frame)))
        update = self.network.step(time, sorted(clouds, key=lambda entry: entry[1].time))
        for index, cloud, observation in update.observations:
            self._clouds[index] = cloud
            self.tally.hear(index, cloud.time)
            self._loads[index].add(cloud.time, len(observation.message))
        self.updates_made += 1
        self._latest = update, self.tally.update(time, update.estimates[self.network.viewpoint].positions)
        return update

    def frame_rates(self) -> list[float]:
        """Each radar's frames per second."""
        return [meter.rate(host_time()) for meter in self._frame_rates]

    def concerns(self) -> list[str]:
        """What the checks warn of, or have mended."""
        findings = self.watch.findings if self.watch else self.findings
        return [str(finding) for finding in findings if finding.level >= Level.WARNING]

    def view(self) -> Json | None:
        """The latest update, for the page. Any thread may ask."""
        if self._latest is None:
            return None
        update, counts = self._latest
        time, estimate = update.time, update.estimates[self.network.viewpoint]
        points = [
            cloud.points[:, :2] if cloud and cloud.time >= time - self._max_lag else np.empty((0, 2))
            for cloud in self._clouds
        ]
        loads = [meter.rate(time) for meter in self._loads]
        radars = list(map(RadarState, points, self.frame_rates(), loads, self.tally.silent(time)))
        return view(time, radars, estimate.posterior, estimate.positions[:, SHOWN_COLUMNS], counts, POINTS_SHOWN)
