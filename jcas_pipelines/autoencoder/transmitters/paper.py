"""The paper's encoder and beamformer."""

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.accelerated.perceptron import Perceptron
from jcas_pipelines.autoencoder.experiment import Experiment


class Transmitter(nn.Module):
    """Makes the constellation and the beam. The encoder runs once on the M messages, not on every sample."""

    one_hot: Tensor
    sectors: Tensor

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        messages, antennas = experiment.messages, experiment.antennas
        self.encoder = Perceptron(messages, 2 * messages, 2 * messages, 2 * messages, 2)
        self.beamformer = Perceptron(5, antennas, antennas, 2 * antennas, 2 * antennas)
        sectors = torch.tensor([*experiment.radar_sector, *experiment.comm_sector, 0.0])
        self.register_buffer("one_hot", torch.eye(messages), persistent=False)
        self.register_buffer("sectors", sectors[:, None], persistent=False)

    def forward(self) -> tuple[Tensor, Tensor]:
        """The complex64 constellation (M,) with mean power 1, and the beam (K,) with norm 1."""
        points = self.encoder(self.one_hot)
        points = points * (len(self.one_hot) ** 0.5 / torch.linalg.vector_norm(points))
        weights = self.beamformer(self.sectors).view(-1, 2)
        weights = weights / torch.linalg.vector_norm(weights)
        return torch.view_as_complex(points.T.contiguous()), torch.view_as_complex(weights)
