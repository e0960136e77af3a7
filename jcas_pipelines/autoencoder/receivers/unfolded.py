"""The receiver of the ``best`` presets."""

import torch
from pydantic import Field
from torch import Tensor, nn

from jcas_pipelines.autoencoder.channels.channel import Scenes
from jcas_pipelines.autoencoder.classical.likelihood import Fits, fit_targets, log_likelihood
from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.modulation import exact_llrs
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.receiver import Lesson, Receiver, Sensed
from jcas_pipelines.autoencoder.transmitters.direct import DirectTransmitter
from jcas_pipelines.settings import Settings, validate


class UnfoldedOptions(Settings):
    """The ``receiver_options`` of the unfolded receiver."""

    head_width: int = Field(32, ge=1, le=1024)
    learn_array: bool = True  # false: keep to the ideal array, and learn only the echoes' strength


class LearnedArray(nn.Module):
    """An array manifold that starts ideal: a(s) = strength·(I + coupling)·diag(gains)·exp(jπ·(p + shifts)·s)."""

    def __init__(self, antennas: int, echo_power: float, learn: bool) -> None:
        super().__init__()
        self.echo_power = echo_power
        self.log_strength = nn.Parameter(torch.zeros(()))
        self.gain_errors = nn.Parameter(torch.zeros(antennas, 2), learn)
        self.shifts = nn.Parameter(torch.zeros(antennas), learn)
        self.coupling = nn.Parameter(torch.zeros(antennas, antennas, 2), learn)

    def forward(self) -> Manifold:
        """The manifold as learned so far."""
        antennas = len(self.shifts)
        positions, ideal = (part.to(self.shifts.device) for part in Manifold.ideal(antennas, self.echo_power))
        # Adam moves every entry at the same pace, and a row of the coupling has K of them.
        leaks = ideal @ torch.view_as_complex(self.coupling) / antennas**0.5
        gains = 1 + torch.view_as_complex(self.gain_errors)
        return Manifold(positions + self.shifts, self.log_strength.exp() * (ideal + leaks) * gains)


class CountingHead(nn.Module):
    """Counting logits from the log-likelihood gains. It starts as the likelihood-ratio test and learns a correction."""

    def __init__(self, max_targets: int, width: int) -> None:
        super().__init__()
        last = nn.Linear(width, max_targets)
        nn.init.zeros_(last.weight)
        self.correction = nn.Sequential(
            nn.Linear(2 * max_targets + 1, width), nn.ELU(), nn.Linear(width, width), nn.ELU(), last
        )

    def forward(self, fits: Fits, snapshots: int) -> Tensor:
        """(N, T_max) logits."""
        gains, evidence = fits.gains.asinh(), fits.evidence.asinh()
        features = torch.cat([gains / 4, evidence / 4, torch.full_like(gains[:, :1], 1 / snapshots)], 1)
        return gains + self.correction(features)


class UnfoldedReceiver(Receiver):
    """Greedy maximum likelihood on a learned manifold, a learned counting head, and the exact demapper."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        options = validate(UnfoldedOptions, experiment.receiver_options, "receiver_options")
        self.array = LearnedArray(experiment.antennas, experiment.echo_power, options.learn_array)
        self.head = CountingHead(experiment.max_targets, options.head_width)

    def own_transmitter(self) -> nn.Module:
        """A constellation and a beam that are learned directly, without the paper's networks."""
        return DirectTransmitter(self.experiment)

    def demap(self, z: Tensor, kappa: Tensor, constellation: Tensor) -> Tensor:
        """The exact log-likelihood ratios, which no network can improve on."""
        return exact_llrs(z, kappa, constellation)

    def sense(self, z: Tensor, beam: Tensor) -> Sensed:
        """Search all snapshots jointly."""
        fits = fit_targets(z, self.array(), self.experiment.radar_sector, self.experiment.max_targets)
        return Sensed(self.head(fits, z.shape[1]), fits.angles)

    def practise(self, z: Tensor, beam: Tensor, scenes: Scenes, detect: bool, estimate: bool) -> Lesson:
        """Add the echoes' negative log-likelihood at the true angles, which teaches the manifold and nothing else."""
        likelihood = log_likelihood(z.detach(), self.array(), scenes.angles, scenes.present)
        return super().practise(z, beam, scenes, detect, estimate)._replace(penalty=-likelihood.mean() / z[0].numel())
