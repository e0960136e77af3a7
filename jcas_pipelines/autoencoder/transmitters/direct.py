"""The transmitter of the ``best`` presets: the constellation and the beam are themselves the weights."""

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.classical.modulation import psk, qam
from jcas_pipelines.autoencoder.experiment import Experiment

LARGEST_PSK = 8
KNOTS = 4  # evenly across a range of SNR


class DirectTransmitter(nn.Module):
    """Starts from a Gray-labelled constellation and a beam that covers both sectors of an ideal array.

    Gradient descent moves points but never swaps their labels, so a random start often ends with a worse labelling.
    """

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        messages, antennas = experiment.messages, experiment.antennas
        points = psk(messages) if messages <= LARGEST_PSK else qam(messages)
        sectors = (experiment.radar_sector, experiment.comm_sector)
        angles = torch.cat([torch.linspace(*sector, 4 * antennas) for sector in sectors])
        centred = torch.exp(0.5j * torch.pi * (antennas - 1) * angles.sin())  # all directions in phase at the centre
        weights = centred @ AntennaArray(antennas).steer(angles).conj()
        # Adam's steps have a fixed length, so the size of the weights sets how fast their shape changes.
        self.points = nn.Parameter(torch.view_as_real(4 * points).clone())
        self.weights = nn.Parameter(torch.view_as_real(_with_power(weights, antennas / 4)).clone())

    def forward(self) -> tuple[Tensor, Tensor]:
        """The complex64 constellation (M,) with mean power 1, and the beam (K,) with norm 1."""
        points, weights = torch.view_as_complex(self.points), torch.view_as_complex(self.weights)
        return _with_power(points, len(points)), _with_power(weights, 1)


class AdaptiveTransmitter(DirectTransmitter):
    """For ranges of SNR. It is told both SNRs, and its beam is piecewise linear in each.

    The best split of power between the sectors moves by several dB over 30 dB of SNR, so no one beam serves a range.
    """

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.limits = experiment.radar_snr_limits, experiment.comm_snr_limits
        self.changes = nn.Parameter(torch.zeros(len(self.limits), KNOTS, experiment.antennas, 2))

    def forward(self, radar_snr_db: float | None = None, comm_snr_db: float | None = None) -> tuple[Tensor, Tensor]:
        """The signal for these SNRs: by default the middle of each range, and beyond a range its nearest end."""
        weights, knots = self.weights, torch.arange(KNOTS, device=self.weights.device)
        for snr_db, (low, high), changes in zip((radar_snr_db, comm_snr_db), self.limits, self.changes, strict=True):
            if low < high:
                share = 0.5 if snr_db is None else min(max((snr_db - low) / (high - low), 0), 1)
                weights = weights + ((1 - (knots - share * (KNOTS - 1)).abs()).relu()[:, None, None] * changes).sum(0)
        return super().forward()[0], _with_power(torch.view_as_complex(weights), 1)


def _with_power(values: Tensor, total: float) -> Tensor:
    return values * (total**0.5 / torch.linalg.vector_norm(values))
