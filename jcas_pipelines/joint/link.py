"""The sidelink that sends the radars' real message bytes over a trained JCAS link."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.channels.narrowband import Narrowband, NarrowbandLinks
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.autoencoder.training.losses import bit_table
from jcas_pipelines.fusion.messages import thin
from jcas_pipelines.fusion.sidelink import Packet
from jcas_pipelines.joint.coding import Codec
from jcas_pipelines.joint.settings import LinkSettings

DIRECTIONS = 2048  # across the communication sector; their steering vectors are computed once
BMI_SYMBOLS = 30_000  # the BMI is measured on about this many, from the start
LLR_SCALES = (0.0, *(2.0 ** np.arange(-12, 2.1, 0.5)))


@dataclass
class Traffic:
    """What a link has carried. A broadcast counts once for each receiver."""

    packets: int = 0
    thinned: int = 0  # sent, but shorter
    dropped: int = 0  # not sent, because nothing of them fitted
    delivered: int = 0
    symbols: int = 0
    delivered_bits: int = 0


class JcasSidelink:
    """Checksum, code, constellation, beam, fading, demapper and decoder. A packet arrives intact and at once, or never.

    In each update a sender has ``settings.symbols`` symbols. It takes its messages oldest first, and thins each to an
    equal share of the symbols that are left; a message of which nothing fits is dropped. A broadcast is sent once, and
    each receiver sees it through fades and noise of its own. As in the model's training, every symbol meets a new
    Rayleigh fade and a new direction in the communication sector.

    Args:
        model: the trained transmitter and demapper.
        settings: the SNR, the budget and the code rate.
        listeners: the only receivers to simulate, when the others do nothing with what they hear. All by default.
    """

    def __init__(self, model: Model, settings: LinkSettings, listeners: Collection[int] | None = None) -> None:
        self.traffic = Traffic()
        self._model, self._budget, self._listeners = model, settings.symbols, listeners
        self._bits, self._codec = model.experiment.bits, Codec(settings.code_rate)
        self._draws = Draws(model.experiment.model_copy(update={"seed": settings.seed}), "links")
        self._amplitude = 10 ** (settings.comm_snr_db / 20)
        self._channel = Narrowband(model.experiment)
        self._steering = self._channel.array.steer(torch.linspace(*model.experiment.comm_sector, DIRECTIONS))
        self._signs = 2 * bit_table(model.experiment.messages) - 1
        self._agreements: list[torch.Tensor] = []  # LLRs, positive where they favour the bit that was sent
        self._time = -math.inf
        self._spent: Counter[int] = Counter()

    def exchange(self, time: float, packets: Sequence[Packet]) -> Sequence[Packet]:
        """Send the packets, and return those that pass their checksum."""
        if time != self._time:
            self._time, self._spent = time, Counter()
        broadcasts = {(packet.sender, packet.time, packet.message) for packet in packets}
        waiting, bursts = Counter(sender for sender, _, _ in broadcasts), {}
        for sender, sent, message in sorted(broadcasts):
            bursts[sender, sent, message] = self._burst(sender, message, waiting[sender])
            waiting[sender] -= 1
        under_way = []
        for packet in packets:
            if self._listeners is None or packet.receiver in self._listeners:
                message, labels = bursts[packet.sender, packet.time, packet.message]
                self.traffic.packets += 1
                self.traffic.dropped += not message
                if message:
                    self.traffic.thinned += len(message) < len(packet.message)
                    under_way.append((packet, len(message), labels))
        arrived = []
        heard = self._transmit([labels for _, _, labels in under_way]) if under_way else []
        for (packet, length, _), llrs in zip(under_way, heard, strict=True):
            if decoded := self._codec.decode(llrs, length):
                arrived.append(packet._replace(message=decoded))
                self.traffic.delivered += 1
                self.traffic.delivered_bits += 8 * length
        return arrived

    def bmi_bits(self) -> float:
        """The bit-wise mutual information per symbol of what the demapper gave; NaN before anything is sent.

        It is taken at the best scale of the LLRs. A learned demapper is too sure of itself below the SNR of its
        training, and that does no harm to the min-sum decoder.
        """
        if not self._agreements:
            return math.nan
        agreements = torch.cat(self._agreements)
        loss = min(float(torch.nn.functional.softplus((-s * agreements).clamp(min=-30)).mean()) for s in LLR_SCALES)
        return self._bits * max(1 - loss / math.log(2), 0)

    def _burst(self, sender: int, message: bytes, waiting: int) -> tuple[bytes, np.ndarray]:
        """What fits of one of a sender's ``waiting`` messages, and the labels of its symbols."""
        share = (self._budget - self._spent[sender]) // waiting
        message = thin(message, self._codec.capacity(share * self._bits))
        bits = self._codec.encode(message) if message else np.empty(0, np.uint8)
        bits = np.concatenate([bits, np.zeros(-len(bits) % self._bits, np.uint8)])
        self._spent[sender] += len(bits) // self._bits
        return message, bits.reshape(-1, self._bits) @ (1 << np.arange(self._bits - 1, -1, -1))

    @torch.no_grad()
    def _transmit(self, bursts: list[np.ndarray]) -> list[np.ndarray]:
        """Each burst's LLRs, flat, at its receiver."""
        labels, model = torch.from_numpy(np.concatenate(bursts)), self._model
        directions = torch.from_numpy(self._draws.random.integers(DIRECTIONS, size=len(labels)))
        with fixed_threads(1):
            fades, noise = self._draws.normal(2 * len(labels)).chunk(2)
            links = NarrowbandLinks(labels, self._steering.index_select(0, directions), self._amplitude * fades, noise)
            llrs = model.demap_tensor(*self._channel.transmit(links, model.signal))
        if self.traffic.symbols < BMI_SYMBOLS:
            self._agreements.append(llrs * self._signs[labels])
        self.traffic.symbols += len(labels)
        return np.split(llrs.numpy().ravel(), np.cumsum([len(burst) * self._bits for burst in bursts])[:-1])
