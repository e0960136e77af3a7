"""The OFDM transmitter: a shaped constellation, and a precoder that is learned as the pattern it should radiate."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.channels.channel import Signal
from jcas_pipelines.autoencoder.classical.modulation import psk, qam
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.ofdm.arrays import Antennas, Arrays, beam_fitter, field_sines
from jcas_pipelines.autoencoder.ofdm.settings import receiver_options_of, user_sectors
from jcas_pipelines.autoencoder.ofdm.window import power
from jcas_pipelines.autoencoder.transmitters.direct import LARGEST_PSK

FREE_MARGIN_CELLS = 1.0  # around each sector, the pattern is learned this far out
FIRST_MARGIN_CELLS = 0.3  # and it starts this much wider than the sector, whose edges would otherwise be 6 dB down
LEAST_SHARE = 1e-6  # of the power, at the start
# Adam's steps have a fixed length, so these scales set how fast each part changes.
POINT_SCALE, LEVEL_SCALE, PROBABILITY_SCALE = 2.0, 3.0, 2.0
BISECTIONS = 20


class OfdmTransmitter(nn.Module):
    """Starts from Gray labels and flat sectors. When the array is calibrated, the weights follow the pattern."""

    free: Tensor

    def __init__(self, experiment: Experiment, arrays: Callable[[], Arrays]) -> None:
        super().__init__()
        options, messages, self.arrays = receiver_options_of(experiment), experiment.messages, arrays
        self.max_kurtosis = options.max_kurtosis
        points = psk(messages) if messages <= LARGEST_PSK or self.max_kurtosis == 1 else qam(messages)
        self.points = nn.Parameter(POINT_SCALE * torch.view_as_real(points))
        self.logits = nn.Parameter(torch.zeros(messages)) if options.probabilistic_shaping else None
        self.register_buffer("free", sector_masks(experiment, FREE_MARGIN_CELLS), persistent=False)
        sectors, streams = len(self.free), len(self.free) - 1
        flat = sector_masks(experiment, FIRST_MARGIN_CELLS)[..., None].expand(sectors, -1, streams)
        self.patterns = nn.Parameter(torch.stack([flat, torch.zeros_like(flat)], -1))
        first = _split(experiment.training.radar_weight**2, streams).clamp(min=LEAST_SHARE)
        self.levels = nn.Parameter(first.log() / (2 * LEVEL_SCALE))

    def forward(self) -> tuple[Tensor, Tensor, Tensor | None]:
        """The constellation, the beam (K,) or precoder (K, U), and the probabilities if they are learned."""
        probabilities = None if self.logits is None else (PROBABILITY_SCALE * self.logits).softmax(0)
        patterns = torch.view_as_complex(self.patterns) * self.free[..., None]
        beam = _combined(self.arrays().sending, patterns, (LEVEL_SCALE * self.levels).exp())
        signal = Signal(torch.view_as_complex(self.points), beam, probabilities)
        points = _flattened(signal.constellation, shares(signal), self.max_kurtosis)
        return points * (shares(signal) @ power(points)).rsqrt(), beam, probabilities


def shares(signal: Signal) -> Tensor:
    """(M,) the probability of each message."""
    points = signal.constellation
    return torch.full_like(points.real, 1 / len(points)) if signal.probabilities is None else signal.probabilities


def kurtosis(points: Tensor, probabilities: Tensor) -> Tensor:
    """E|x|⁴ at mean power 1."""
    probabilities = probabilities / probabilities.sum()
    return (probabilities @ power(points).square()) / (probabilities @ power(points)).square()


def sector_masks(experiment: Experiment, margin_cells: float) -> Tensor:
    """float32 (1 + U, P): how much of each of the ``field_sines`` lies in the radar's sector, and in each user's."""
    sines, margin = field_sines(experiment.antennas), margin_cells * 2 / experiment.antennas
    left, right = torch.tensor([experiment.radar_sector, *user_sectors(experiment)]).sin().T[..., None]
    return ((torch.minimum(sines - left, right - sines) + margin) / (sines[1] - sines[0]) + 0.5).clamp(0, 1).float()


def fixed_beam(experiment: Experiment, array: Antennas, radar_share: float) -> Tensor:
    """The classical √η·v_radar + √(1 − η)·v_user, each part a least-squares fit to its sector. Users share equally."""
    masks = sector_masks(experiment, 0).to(torch.complex64)
    return _combined(array, masks[..., None], _split(radar_share, len(masks) - 1).sqrt())


def _split(radar_share: float, streams: int) -> Tensor:
    """(1 + U, U) shares of the power, by sector and stream. Every stream lights the radar sector and its own user."""
    return torch.cat([torch.full((1, streams), radar_share), (1 - radar_share) * torch.eye(streams)]) / streams


def _combined(array: Antennas, patterns: Tensor, amplitudes: Tensor) -> Tensor:
    """The beam of norm 1 from (1 + U, P, U) patterns, each fitted, brought to norm 1 and given its amplitude."""
    parts = beam_fitter(array) @ patterns
    beam = (parts * (amplitudes / parts.norm(dim=1))[:, None]).sum(0)
    return (beam / beam.norm()).squeeze(1)


def _flattened(points: Tensor, probabilities: Tensor, limit: float) -> Tensor:
    """The points with their amplitudes raised to the largest power, up to 1, that keeps the kurtosis in the limit."""

    def raised(exponent: Tensor | float) -> Tensor:
        return points * power(points).clamp(min=1e-12) ** ((exponent - 1) / 2)

    if kurtosis(points, probabilities) <= limit:
        return points
    exponent = 0.0
    with torch.no_grad():
        for halving in range(1, BISECTIONS):
            exponent += 2.0**-halving * bool(kurtosis(raised(exponent + 2.0**-halving), probabilities) <= limit)
        slope = (kurtosis(raised(exponent + 0.01), probabilities) - limit) / 0.01
    reached = kurtosis(raised(exponent), probabilities)
    # The exponent moves with the points so as to hold the kurtosis, and the gradient must know that.
    return raised(exponent - (reached - reached.detach()) / slope.clamp(min=1e-3))
