"""The transmitter of the ``best`` presets: the constellation and the beam are themselves the weights."""

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.classical.modulation import psk, qam
from jcas_pipelines.autoencoder.experiment import Experiment

LARGEST_PSK = 8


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


def _with_power(values: Tensor, total: float) -> Tensor:
    return values * (total**0.5 / torch.linalg.vector_norm(values))
