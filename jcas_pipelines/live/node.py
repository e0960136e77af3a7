"""One radar's node, or a parameter server, in a process of its own, talking to the others over MQTT."""

import math
import threading
import uuid
from collections import Counter, deque
from collections.abc import Callable

from jcas_pipelines.fusion.cleaning import Cleaner
from jcas_pipelines.fusion.header import SERVER, Kind
from jcas_pipelines.fusion.modes import make_node
from jcas_pipelines.fusion.settings import SERVER_NAME, FusionSettings
from jcas_pipelines.fusion.sidelink import Packet, make_sidelink
from jcas_pipelines.live.broker import Address, Broker
from jcas_pipelines.live.clocks import Delays
from jcas_pipelines.live.neighbour import Neighbour
from jcas_pipelines.live.reports import Status, heat_map_json, positions_json
from jcas_pipelines.live.tally import Tally
from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.link.ports import host_time
from jcas_pipelines.radar.link.stream import Chunk, RateMeter
from jcas_pipelines.radar.site import Site

KINDS = {"cooperation": Kind.POINTS, "federation": Kind.POSTERIOR, "tracked": Kind.TRACKED}
TOPICS = ("sidelink", "positions", "status", "heat_map")
QUEUED_FRAMES = 4  # a USB port may deliver a few at once; a node with more waiting is slow, and keeps the newest
PATIENCE_PERIODS = 1.5  # without a frame for this long, it fuses its neighbours' messages alone
STATUS_INTERVAL_S = 0.25
HEAT_MAP_INTERVAL_S = 10.0
REPORTED_OFFSET_S = 0.01


class LiveNode:
    """Updates as soon as its own radar's frame is in, or once a period without one. ``index`` None is the server."""

    def __init__(
        self,
        site: Site,
        index: int | None,
        period: float,
        settings: FusionSettings,
        address: Address,
        say: Callable[[str], None],
    ) -> None:
        names = {index: radar.name for index, radar in enumerate(site.radars)}
        self.name = SERVER_NAME if index is None else names[index]
        self.updates = 0
        self.frames_skipped = 0
        self.listeners: list[Callable[[bytes], None]] = []  # get each update's JSON, with or without a broker
        self._period, self._mode, self._say = period, settings.mode, say
        self._index = SERVER if index is None else index
        self._node = make_node(site, index, period, settings)
        self._tally = Tally(site, period, settings.model_copy(update={"viewpoint": self.name}))
        self._cleaner = None if index is None else Cleaner(site, index, settings)
        self._link = make_sidelink(settings.sidelink.model_copy(update={"seed": settings.sidelink.seed + self._index}))
        patience = settings.tracker.max_delay_s if settings.mode == "tracked" else settings.max_age_s
        self._max_age = max(patience, PATIENCE_PERIODS * period)

        heard = [] if settings.mode == "local" else list(names) if index is None else site.heard_by(index)
        self.neighbours = [Neighbour(names[other], other, KINDS[self._mode], self._max_age) for other in heard]
        if index is not None and settings.mode == "federation" and SERVER_NAME not in names.values():
            self.neighbours.append(Neighbour(SERVER_NAME, SERVER, Kind.SCENE, self._max_age))
        self._sidelinks = {address.topic("sidelink", each.name): each for each in self.neighbours}
        self._statuses = {address.topic("status", each.name): each for each in self.neighbours}
        self._topics = {kind: address.topic(kind, self.name) for kind in TOPICS}
        self.broker = Broker(address, [*self._sidelinks, *self._statuses, self._topics["status"]], self._receive, say)

        self._run = uuid.uuid4().hex[:12]
        self._round_trips = Delays()
        self._beacons: deque[tuple[bytes, float]] = deque(maxlen=32)  # our own status messages, and when they left
        self._frames: deque[Frame] = deque(maxlen=QUEUED_FRAMES)
        self._arrival = threading.Event()
        self._frame_rate, self._load = RateMeter(), RateMeter()
        self._frame_time: float | None = None
        self._time = 0.0
        self._told = {each.name: (False, 0.0) for each in self.neighbours}

    def take(self, chunk: Chunk) -> None:
        """The listener for this radar's source."""
        if chunk.frames:
            self.frames_skipped += max(0, len(self._frames) + len(chunk.frames) - QUEUED_FRAMES)
            self._frames.extend(chunk.frames)
            self._frame_rate.add(chunk.time, len(chunk.frames))
            self._arrival.set()

    def run(self, seconds: float | None, stop: threading.Event, on_status: Callable[[Status], None]) -> None:
        """Fuse and publish until the time is up or ``stop`` is set, whatever happens to the broker or the others."""
        end = host_time() + (seconds or math.inf)
        update_due, status_due, heat_map_due = host_time() + self._period, 0.0, host_time() + HEAT_MAP_INTERVAL_S
        with self.broker:
            while not stop.is_set() and host_time() < end:
                self._arrival.wait(min(update_due, status_due) - host_time())
                self._arrival.clear()
                now = host_time()
                if self._frames:
                    update_due = now + PATIENCE_PERIODS * self._period
                    self._update()
                elif now >= update_due:
                    update_due = max(update_due, now - self._period / 2) + self._period
                    self._update()
                if now >= status_due:
                    status_due = now + STATUS_INTERVAL_S
                    on_status(self._publish_status())
                if now >= heat_map_due:
                    heat_map_due = now + HEAT_MAP_INTERVAL_S
                    self.broker.publish(self._topics["heat_map"], heat_map_json(self.name, now, self._tally.heat_map()))
                if self.broker.failure:
                    raise self.broker.failure

    def status(self) -> Status:
        """This node's rates and counts."""
        now = host_time()
        dropped = sum((each.dropped for each in self.neighbours), Counter())
        round_trip = self._round_trips.least
        return Status(
            node=self.name,
            run=self._run,
            mode=self._mode,
            time=now,
            round_trip_s=round_trip if round_trip is not None and round_trip <= 60 else None,
            frame_rate_hz=round(self._frame_rate.rate(now), 1),
            sidelink_bytes_per_s=round(self._load.rate(now)),
            updates=self.updates,
            frames_skipped=self.frames_skipped,
            unsent=self.broker.unsent,
            clock_offsets_s={each.name: round(each.offset, 4) for each in self.neighbours},
            dropped={str(reason): count for reason, count in dropped.items()},
        )

    def _update(self) -> None:
        for _ in range(len(self._frames)):
            frame = self._frames.popleft()
            if self._cleaner is None or host_time() - frame.time > self._max_age:
                self.frames_skipped += 1
                continue
            self._send(self._node.observe(self._cleaner(frame)).message)
            self._frame_time = frame.time
            self._tally.hear(self._index, frame.time)
        now = host_time()
        packets = [Packet(each.index, self._index, *taken) for each in self.neighbours for taken in each.take(now)]
        packets = list(self._link.exchange(now, packets))
        for radar in {packet.sender for packet in packets} - {SERVER}:
            self._tally.hear(radar, now)
        self._time = max(round(now, 6), self._time + 1e-6, self._frame_time or 0.0)
        estimate = self._node.fuse(self._time, [packet.message for packet in packets])
        heard = [each.name for each in self.neighbours if each.is_heard(now)]
        counts = self._tally.update(self._time, estimate.positions)
        report = positions_json(self.name, self._mode, self._time, self._frame_time, heard, estimate.positions, counts)
        self.broker.publish(self._topics["positions"], report)
        self._send(estimate.reply)
        for listener in self.listeners:
            listener(report)
        self.updates += 1

    def _send(self, message: bytes) -> None:
        if message:
            self.broker.publish(self._topics["sidelink"], message)
            self._load.add(host_time(), len(message))

    def _publish_status(self) -> Status:
        status = self.status()
        payload = status.model_dump_json().encode()
        self._beacons.append((payload, status.time))
        self.broker.publish(self._topics["status"], payload)
        for each in self.neighbours:
            (was_heard, told_offset), heard = self._told[each.name], each.is_heard(status.time)
            if heard != was_heard:
                self._say(f"{each.name} is heard." if heard else f"{each.name} has fallen silent; going on without it.")
            if abs(each.offset - told_offset) > REPORTED_OFFSET_S:
                told_offset = each.offset
                self._say(f"The clock of {each.name} differs from ours; {each.offset:+.3f} s is added to its times.")
            self._told[each.name] = (heard, told_offset)
        return status

    def _receive(self, topic: str, payload: bytes) -> None:
        now = host_time()
        if topic in self._sidelinks:
            self._sidelinks[topic].receive(payload)
        elif topic in self._statuses:
            self._statuses[topic].receive_status(payload, now, self._round_trips.least)
        elif sent := dict(self._beacons.copy()).get(payload):
            self._round_trips.add(sent, now)
