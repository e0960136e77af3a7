"""The sidelink that sends the radars' real message bytes over a trained JCAS link."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch

from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.autoencoder.training.losses import bit_table
from jcas_pipelines.fusion.messages import thin
from jcas_pipelines.fusion.sidelink import Packet
from jcas_pipelines.joint.coding import Codec
from jcas_pipelines.joint.settings import LinkSettings, check_model

DIRECTIONS = 2048  # across the communication sector; the beam's gains toward them are computed once
BMI_SYMBOLS = 30_000  # the BMI is measured on about this many, from the start
# No code carries more than the BMI: at the code's rate, one short packet in a hundred gets through by luck. Below this
# share of the rate none does, so the link's further symbols are counted without being simulated.
HOPELESS_SHARE = 0.75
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
        check_model(model.experiment)
        self.traffic = Traffic()
        self._model, self._budget, self._listeners = model, settings.symbols, listeners
        self._bits, self._codec = model.experiment.bits, Codec(settings.code_rate)
        self._draws = Draws(model.experiment.model_copy(update={"seed": settings.seed}), "links")
        steering = model.channel.array.steer(torch.linspace(*model.experiment.comm_sector, DIRECTIONS))
        self._gains = 10 ** (settings.comm_snr_db / 20) * (steering @ model.signal.beam)
        self._signs = 2 * bit_table(model.experiment.messages) - 1
        self._agreements: list[torch.Tensor] = []  # LLRs, positive where they favour the bit that was sent
        self._time, self._hopeless = -math.inf, False
        self._spent: Counter[int] = Counter()

    def exchange(self, time: float, packets: Sequence[Packet]) -> Sequence[Packet]:
        """Send the packets, and return those that pass their checksum."""
        if time != self._time:
            self._time, self._spent = time, Counter()
        broadcasts = {(packet.sender, packet.time, packet.message) for packet in packets}
        waiting, bursts = Counter(sender for sender, _, _ in broadcasts), {}
        for sender, sent, message in sorted(broadcasts):
            share = (self._budget - self._spent[sender]) // waiting[sender]
            burst = bursts[sender, sent, message] = _burst(message, share, self._bits, self._codec)
            self._spent[sender] += len(burst[1])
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
                    self.traffic.symbols += len(labels)
        if self._hopeless or not under_way:
            return []
        arrived, heard = [], self._transmit([labels for _, _, labels in under_way])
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

    @torch.no_grad()
    def _transmit(self, bursts: list[np.ndarray]) -> list[np.ndarray]:
        """Each burst's LLRs, flat, at its receiver."""
        labels, model = torch.from_numpy(np.concatenate(bursts, dtype=np.int64)), self._model
        directions = torch.from_numpy(self._draws.random.integers(DIRECTIONS, size=len(labels)))
        with fixed_threads(1):
            fades, noise = self._draws.normal(2 * len(labels)).chunk(2)
            kappa = self._gains.index_select(0, directions).mul_(fades)
            llrs = model.demap_tensor(noise.addcmul_(kappa, model.signal.constellation.index_select(0, labels)), kappa)
        if self.traffic.symbols - len(labels) < BMI_SYMBOLS:
            self._agreements.append(llrs * self._signs[labels])
            if self.traffic.symbols >= BMI_SYMBOLS:
                self._hopeless = self.bmi_bits() < HOPELESS_SHARE * self._codec.rate * self._bits
        return np.split(llrs.numpy().ravel(), np.cumsum([len(burst) * self._bits for burst in bursts])[:-1])


@lru_cache(maxsize=4096)  # the links of a sweep send many of the same messages
def _burst(message: bytes, symbols: int, bits_each: int, codec: Codec) -> tuple[bytes, np.ndarray]:
    """What fits of a message in so many symbols, and the labels of those that it takes."""
    message = thin(message, codec.capacity(symbols * bits_each))
    bits = codec.encode(message) if message else np.empty(0, np.uint8)
    bits = np.concatenate([bits, np.zeros(-len(bits) % bits_each, np.uint8)])
    return message, bits.reshape(-1, bits_each) @ (1 << np.arange(bits_each - 1, -1, -1)).astype(np.uint8)
