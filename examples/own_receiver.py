"""A receiver of your own: a demapper that is told the fade depth, and a radar network on the sample covariance.

From the project's folder: ``jcas train examples/own_receiver.yaml --out my-model``. Then:

    from examples.own_receiver import CovarianceReceiver
    from jcas_pipelines.autoencoder import load

    model = load("my-model", factory=CovarianceReceiver)
"""

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder import Experiment, Receiver, Sensed
from jcas_pipelines.settings import Settings, validate


class Options(Settings):
    """What may stand under ``receiver_options``."""

    width: int = 64


class CovarianceReceiver(Receiver):
    """Uses all snapshots at once, through the mean of each diagonal of their covariance."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        width = validate(Options, experiment.receiver_options, "receiver_options").width
        self.demapper = network(2, width, experiment.bits)
        self.radar = network(2 * experiment.antennas - 1, width, 2 * experiment.max_targets)

    def demap(self, z: Tensor, kappa: Tensor, constellation: Tensor) -> Tensor:
        """(N, log2 M) log-likelihood ratios, which grow with the received power."""
        power = kappa.abs().square()[:, None]
        equalised = torch.view_as_real(z * kappa.conj()) / (power + 1)
        return self.demapper(equalised) * power.log1p()

    def sense(self, z: Tensor, beam: Tensor) -> Sensed:
        """(N, T_max) counting logits and angles from (N, snapshots, K) echoes."""
        antennas = z.shape[2]
        spectrum = torch.view_as_real(torch.fft.fft(z, 2 * antennas)).square().sum(3).mean(1)
        lags = torch.fft.ihfft(spectrum)[:, :antennas] / antennas
        power = lags[:, :1].real + 1
        shape = torch.view_as_real(lags[:, 1:] / power).flatten(1)
        scores, angles = self.radar(torch.cat([power.log() / 2, shape], 1)).chunk(2, 1)
        return Sensed(scores, angles / 4)


def network(inputs: int, width: int, outputs: int) -> nn.Module:
    """Two hidden layers."""
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ELU(), nn.Linear(width, width), nn.ELU(), nn.Linear(width, outputs)
    )
