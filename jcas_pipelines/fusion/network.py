"""All the nodes of a site in one process: the neighbour graph, one update, and the clock that orders updates."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.modes import make_node, viewpoint_index
from jcas_pipelines.fusion.node import Cloud, Estimate, Node, Observation
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.sidelink import TIME_TOLERANCE_S, Packet, Sidelink, make_sidelink
from jcas_pipelines.radar.site import Site

BeforeFuse = Callable[[float, Mapping[int, Node]], None]
"""Called as ``before_fuse(time, nodes)`` at each update, after the exchange and before any node fuses."""

# While no radar has a frame, updates go on for the first time, and up to the second while anybody is reported:
# many logs leave out frames without points, which is all that someone who sits alone gives.
IDLE_S, MAX_IDLE_S = 2.0, 600.0


class Update(NamedTuple):
    """Everything that happened in one update."""

    time: float
    observations: list[tuple[int, Cloud, Observation]]
    estimates: dict[int, Estimate]
    sent: list[Packet]
    delivered: list[Packet]


def update_number(time: float, period: float) -> int:
    """The first update, at ``number * period``, that may use a frame stamped ``time``."""
    return math.ceil((time - TIME_TOLERANCE_S) / period)


def update_time(number: ArrayLike, period: float) -> np.ndarray:
    """The time of an update, or of many, rounded to the nanosecond or, on a wall clock, to the microsecond."""
    time = np.multiply(number, period)
    ticks = np.where(abs(time) < 1e6, 1e9, 1e6)
    return np.rint(time * ticks) / ticks


class Network:
    """One node for each radar, and a parameter server if that is the viewpoint.

    A federation with a server is a star: radars send to the server alone, and it answers each. In other modes the
    server is one more listener. In local and cooperation mode no message depends on what its sender has fused, so
    only the viewpoint fuses unless ``everyone`` is set.
    """

    def __init__(
        self,
        site: Site,
        period: float,
        settings: FusionSettings,
        sidelink: Sidelink | None = None,
        before_fuse: BeforeFuse | None = None,
        everyone: bool = False,
    ) -> None:
        radars = range(len(site.radars))
        self.period = period
        self.viewpoint = viewpoint_index(site, settings)
        self.nodes = {index: make_node(site, index, period, settings) for index in radars}
        self._sidelink = make_sidelink(settings.sidelink) if sidelink is None else sidelink
        self._before_fuse = before_fuse
        self._receivers: list[list[int]] = [[] for _ in radars]
        if not (self.viewpoint == SERVER and settings.mode == "federation"):
            for receiver in radars:
                for sender in site.heard_by(receiver):
                    self._receivers[sender].append(receiver)
        if self.viewpoint == SERVER:
            self.nodes = {SERVER: make_node(site, None, period, settings)} | self.nodes  # it fuses first
            for receivers in self._receivers:
                receivers.append(SERVER)
        independent = settings.mode in ("local", "cooperation") and not everyone
        self._fusing = [self.viewpoint] if independent else list(self.nodes)

    def step(self, time: float, clouds: Sequence[tuple[int, Cloud]]) -> Update:
        """One update, given each frame since the last one with its radar's index."""
        observations = [(index, cloud, self.nodes[index].observe(cloud)) for index, cloud in clouds]
        sent = [
            Packet(index, receiver, cloud.time, observation.message)
            for index, cloud, observation in observations
            if observation.message
            for receiver in self._receivers[index]
        ]
        update = Update(time, observations, {}, [], [])
        inboxes: dict[int, list[bytes]] = {index: [] for index in self.nodes}
        self._exchange(update, sent, inboxes)
        if self._before_fuse:
            self._before_fuse(time, self.nodes)
        for index in self._fusing:
            estimate = update.estimates[index] = self.nodes[index].fuse(time, inboxes[index])
            if estimate.reply:
                answers = [Packet(index, radar, time, estimate.reply) for radar in range(len(self._receivers))]
                self._exchange(update, answers, inboxes)
        return update

    def run(self, clouds: Iterable[tuple[int, Cloud]]) -> Iterator[Update]:
        """One update every period, from the first frame to the last. Frames come in the order of their times."""
        number: int | None = None
        waiting: list[tuple[int, Cloud]] = []
        for index, cloud in clouds:
            due = update_number(cloud.time, self.period)
            if number is not None and due > number:
                yield from self._advance(number, due, waiting)
                waiting = []
            number = due if number is None else max(number, due)
            waiting.append((index, cloud))
        if number is not None:
            yield from self._advance(number, number + 1, waiting)

    def _advance(self, first: int, stop: int, clouds: list[tuple[int, Cloud]]) -> Iterator[Update]:
        """The update that has ``clouds``, and the empty ones after it; a long silence is skipped."""
        for number in range(first, stop):
            update = self.step(float(update_time(number, self.period)), clouds if number == first else ())
            yield update
            present = len(update.estimates[self.viewpoint].positions) > 0
            if (number - first) * self.period >= (MAX_IDLE_S if present else IDLE_S):
                return

    def _exchange(self, update: Update, packets: list[Packet], inboxes: dict[int, list[bytes]]) -> None:
        update.sent.extend(packets)
        for packet in self._sidelink.exchange(update.time, packets):
            update.delivered.append(packet)
            inboxes[packet.receiver].append(packet.message)
