"""The receiver of the ``best`` presets."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from jcas_pipelines.autoencoder.channels.channel import Scenes
from jcas_pipelines.autoencoder.classical.likelihood import (
    Fits,
    fit_at,
    fit_rayleigh_targets,
    fit_targets,
    log_likelihood,
)
from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.modulation import exact_llrs
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.receiver import Lesson, Receiver, Sensed
from jcas_pipelines.autoencoder.transmitters.direct import AdaptiveTransmitter, DirectTransmitter
from jcas_pipelines.settings import Settings, validate

COUPLING_DECAY = (
    0.01  # keeps the manifold from drifting outside the sector, where no target teaches it and clutter lies
)


class UnfoldedOptions(Settings):
    """The ``receiver_options`` of the unfolded receiver."""

    head_width: int = Field(32, ge=1, le=1024)
    learn_array: bool = True  # false: keep to the ideal array
    amplitudes: Literal["fitted", "rayleigh"] = "fitted"  # rayleigh assumes the training's mean strength, and needs it


class LearnedArray(nn.Module):
    """An array manifold that starts ideal: a(s) = strength·(I + coupling)·diag(gains)·exp(jπ·(p + shifts)·s).

    Without an ``echo_power`` it has no strength to learn, and keeps a power of 1 per antenna.
    """

    def __init__(self, antennas: int, echo_power: float | None, learn: bool) -> None:
        super().__init__()
        self.echo_power = echo_power
        if echo_power:
            self.log_strength = nn.Parameter(torch.zeros(()))
        self.gain_errors = nn.Parameter(torch.zeros(antennas, 2), learn)
        self.shifts = nn.Parameter(torch.zeros(antennas), learn)
        self.coupling = nn.Parameter(torch.zeros(antennas, antennas, 2), learn)

    def forward(self) -> Manifold:
        """The manifold as learned so far."""
        antennas = len(self.shifts)
        positions, ideal = (part.to(self.shifts.device) for part in Manifold.ideal(antennas, self.echo_power or 1))
        # Adam moves every entry at the same pace, and a row of the coupling has K of them.
        leaks = ideal @ torch.view_as_complex(self.coupling) / antennas**0.5
        gains = 1 + torch.view_as_complex(self.gain_errors)
        if self.echo_power:
            return Manifold(positions + self.shifts, self.log_strength.exp() * (ideal + leaks) * gains)
        return Manifold(positions + self.shifts, (ideal + leaks) * gains).with_unit_power()


class CountingHead(nn.Module):
    """Counting logits from the log-likelihood gains. It starts as the likelihood-ratio test and learns a correction.

    A head that sees all slots ``together`` learns how strong the training's targets were, and holds its false-alarm
    rate only for those. Otherwise it corrects each gain by that gain and the number of snapshots alone.
    """

    def __init__(self, max_targets: int, width: int, together: bool) -> None:
        super().__init__()
        self.together, last = together, nn.Linear(width, max_targets if together else 1)
        nn.init.zeros_(last.weight)
        first = nn.Linear(2 * max_targets + 1 if together else 2, width)
        self.correction = nn.Sequential(first, nn.ELU(), nn.Linear(width, width), nn.ELU(), last)

    def forward(self, fits: Fits, snapshots: int) -> Tensor:
        """(N, T_max) logits."""
        gains = fits.gains.asinh()
        features = torch.cat([gains, fits.evidence.asinh()], 1) if self.together else gains[..., None]
        return gains + self.correction(functional.pad(features / 4, (0, 1), value=1 / snapshots)).view_as(gains)


class UnfoldedReceiver(Receiver):
    """Greedy maximum likelihood on a learned manifold, a learned counting head, and the exact demapper."""

    correction: Tensor  # (K, K), from the array of the training to the one that the model was calibrated to

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        options = validate(UnfoldedOptions, experiment.receiver_options, "receiver_options")
        self.rayleigh = options.amplitudes == "rayleigh"
        self.array = LearnedArray(
            experiment.antennas, experiment.echo_power if self.rayleigh else None, options.learn_array
        )
        self.head = CountingHead(experiment.max_targets, options.head_width, together=self.rayleigh)
        self.register_buffer("correction", torch.eye(experiment.antennas, dtype=torch.complex64), not self.rayleigh)

    def own_transmitter(self) -> nn.Module:
        """A constellation and a beam that are learned directly, without the paper's networks."""
        ranges = any(low < high for low, high in (self.experiment.radar_snr_limits, self.experiment.comm_snr_limits))
        return (AdaptiveTransmitter if ranges else DirectTransmitter)(self.experiment)

    def demap(self, z: Tensor, kappa: Tensor, constellation: Tensor) -> Tensor:
        """The exact log-likelihood ratios, which no network can improve on."""
        return exact_llrs(z, kappa, constellation)

    def sense(self, z: Tensor, beam: Tensor) -> Sensed:
        """Search all snapshots jointly."""
        search = self.experiment.radar_sector, self.experiment.max_targets
        if self.rayleigh:
            fits = fit_rayleigh_targets(z, self.array(), *search)
        else:
            with torch.no_grad():  # the stage losses would bend the manifold toward the training's strengths
                positions, mixing = self.array()
            fits = fit_targets(z, Manifold(positions, self.correction @ mixing), *search)
        return Sensed(self.head(fits, z.shape[1]), fits.angles)

    def practise(self, z: Tensor, beam: Tensor, scenes: Scenes, detect: bool, estimate: bool) -> Lesson:
        """Add the echoes' negative log-likelihood at the true angles, which teaches the manifold and nothing else."""
        truth, samples = (z.detach(), self.array(), scenes.angles, scenes.present), z[0].numel()
        if self.rayleigh:
            penalty = -log_likelihood(*truth) / samples
        else:  # where the noise power is unknown, the log-likelihood is that of the misfit's logarithm
            penalty = (fit_at(*truth)[1] / samples).log1p() + COUPLING_DECAY * self.array.coupling.square().sum()
        return super().practise(z, beam, scenes, detect, estimate)._replace(penalty=penalty.mean())
