"""The link between the nodes of a batch run: messages go in, and come out later or never."""

import heapq
import itertools
import random
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from jcas_pipelines.fusion.settings import SidelinkSettings

TIME_TOLERANCE_S = 1e-6
"""Times this close are the same: float64 resolves Unix seconds to about a quarter of it."""


class Packet(NamedTuple):
    """A message on one edge of the graph. A broadcast is one packet for each receiver, all with the same bytes."""

    sender: int
    receiver: int
    time: float  # when it was sent
    message: bytes


class Sidelink(Protocol):
    """Carries packets. It is stateful: use a new one for each run."""

    def exchange(self, time: float, packets: Sequence[Packet]) -> Sequence[Packet]:
        """Take the packets sent since the last call, and return those that have arrived by ``time``.

        Called at every update, and once more with the same ``time`` for a parameter server's answer.
        """


class IdealSidelink:
    """Everything arrives at once."""

    def exchange(self, time: float, packets: Sequence[Packet]) -> Sequence[Packet]:
        return packets


class LossySidelink:
    """Loses and delays each packet independently, so jitter also reorders them."""

    def __init__(self, settings: SidelinkSettings) -> None:
        self._settings = settings
        self._random = random.Random(settings.seed)
        self._order = itertools.count()
        self._under_way: list[tuple[float, int, Packet]] = []

    def exchange(self, time: float, packets: Sequence[Packet]) -> Sequence[Packet]:
        for packet in packets:
            delay = self._settings.delay_s + self._settings.jitter_s * self._random.random()
            if self._random.random() >= self._settings.loss:
                heapq.heappush(self._under_way, (packet.time + delay, next(self._order), packet))
        arrived = []
        while self._under_way and self._under_way[0][0] <= time + TIME_TOLERANCE_S:
            arrived.append(heapq.heappop(self._under_way)[2])
        return arrived


def make_sidelink(settings: SidelinkSettings) -> Sidelink:
    """The link that the settings describe."""
    return LossySidelink(settings) if settings.loss or settings.delay_s or settings.jitter_s else IdealSidelink()
