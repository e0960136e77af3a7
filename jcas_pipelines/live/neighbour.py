"""What one other node has sent: a bounded queue, the checks on each message, and that node's clock."""

from collections import Counter, deque
from collections.abc import Iterator
from enum import StrEnum

from pydantic import ValidationError

from jcas_pipelines.fusion.header import Kind
from jcas_pipelines.fusion.messages import MAX_MESSAGE_BYTES, MalformedMessage, decode, encode
from jcas_pipelines.live.clocks import Delays, clock_offset
from jcas_pipelines.live.reports import MAX_STATUS_BYTES, Status

QUEUED_MESSAGES = 16
MAX_EARLY_S = 0.3


class Drop(StrEnum):
    """Why a message was not fused."""

    OVERSIZED = "oversized"
    MALFORMED = "malformed"
    FOREIGN = "foreign"  # of another mode, or from a node whose site lists the radars in another order
    LATE = "late"
    EARLY = "early"  # from a clock that is ahead, until the offset is known
    REPEATED = "repeated"
    REORDERED = "reordered"
    OVERFLOW = "overflow"  # newer messages pushed it out of the queue


class Neighbour:
    """``receive`` and ``receive_status`` are called by the network's thread, and ``take`` by the node's."""

    def __init__(self, name: str, index: int, kind: Kind, max_age_s: float) -> None:
        self.name = name
        self.index = index
        self.offset = 0.0  # added to its times
        self.last_heard: float | None = None
        self.dropped = Counter(dict.fromkeys(Drop, 0))
        self._kind = kind
        self._max_age_s = max_age_s
        self._queue: deque[bytes] = deque(maxlen=QUEUED_MESSAGES)
        self._delays = Delays()
        self._run: str | None = None
        self._newest = 0.0  # by its own clock

    def receive(self, payload: bytes) -> None:
        """Queue a sidelink message. A node that is behind keeps the newest."""
        if len(payload) > MAX_MESSAGE_BYTES:
            self.dropped[Drop.OVERSIZED] += 1
            return
        self.dropped[Drop.OVERFLOW] += len(self._queue) == QUEUED_MESSAGES
        self._queue.append(payload)

    def receive_status(self, payload: bytes, now: float, own_round_trip: float | None) -> None:
        """Compare clocks by a status message that has just arrived."""
        if len(payload) > MAX_STATUS_BYTES:
            self.dropped[Drop.OVERSIZED] += 1
            return
        try:
            status = Status.model_validate_json(payload)
        except ValidationError:
            self.dropped[Drop.MALFORMED] += 1
            return
        if status.run != self._run:
            self._run, self._delays, self.offset = status.run, Delays(), 0.0
        self._delays.add(status.time, now)
        if own_round_trip is not None and status.round_trip_s is not None:
            self.offset = clock_offset(self._delays.least or 0.0, own_round_trip, status.round_trip_s)

    def take(self, now: float) -> Iterator[tuple[float, bytes]]:
        """The queued messages that are fit to fuse, each with its time, and restamped to our clock."""
        for _ in range(len(self._queue)):
            payload, offset = self._queue.popleft(), self.offset
            try:
                message = decode(payload)
            except MalformedMessage:
                self.dropped[Drop.MALFORMED] += 1
                continue
            time = message.time + offset
            if (message.kind, message.sender) != (self._kind, self.index):
                self.dropped[Drop.FOREIGN] += 1
            elif drop := self._untimely(message.time, now - time, now):
                self.dropped[drop] += 1
            else:
                self._newest, self.last_heard = message.time, now
                if offset:
                    payload = encode(message._replace(time=time))
                yield time, payload

    def is_heard(self, now: float) -> bool:
        """Whether its last good message still counts."""
        return self.last_heard is not None and now - self.last_heard <= self._max_age_s

    def _untimely(self, stamp: float, age: float, now: float) -> Drop | None:
        if age > self._max_age_s:
            return Drop.LATE
        if age < -MAX_EARLY_S:
            return Drop.EARLY
        if self.is_heard(now) and stamp <= self._newest:  # after a silence, it may be back with another clock
            return Drop.REPEATED if stamp == self._newest else Drop.REORDERED
        return None
