"""What the detection and angle networks are fed. Each gets 2K real numbers for a snapshot."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.accelerated.inputs import parts_and_polar
from jcas_pipelines.autoencoder.experiment import Experiment

TAPER = 3.0  # Kaiser β: sidelobes near -24 dB, so that a weak target shows beside a strong one
FLOOR = 2.0  # added to each beam's power, in units of the noise; it keeps the logarithm off the nulls
CENTRING = 0.75  # the share of a snapshot's mean level that is removed; the rest tells a target from noise
SCALE = 0.6  # brings the features to about unit variance


class Parts(nn.Module):
    """The input that the paper prints: the real and imaginary parts, scaled by the radar SNR to a power near 1."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.scale = (1 + experiment.echo_power) ** -0.5

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """The (2K, N) inputs of the detection network and of the angle network, from complex (N, K)."""
        parts = self.scale * torch.view_as_real(z).flatten(1).T.contiguous()
        return parts, parts


class Published(Parts):
    """The inputs of the authors' program: magnitudes and phases to detect, real and imaginary parts for the angles."""

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """As ``Parts``, with each kind of number in a half of its own."""
        parts, polar = parts_and_polar(z, self.scale)
        return polar, parts


class Spectrum(nn.Module):
    """The log power in 2K fixed, tapered beams of an ideal array, which span the radar sector and a beamwidth more.

    It drops the echo's common phase, which says nothing, and compresses the 30 dB between targets' fades. Nothing
    in it is learned.
    """

    bank: Tensor

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        antennas, (start, end) = experiment.antennas, map(math.sin, experiment.radar_sector)
        sines = torch.linspace(max(start - 2 / antennas, -1), min(end + 2 / antennas, 1), 2 * antennas)
        taper = torch.kaiser_window(antennas, periodic=False, beta=TAPER)
        beams = torch.polar(taper / taper.norm(), math.pi * sines[:, None] * torch.arange(antennas))
        # As a real matrix from interleaved (real, imaginary) samples to all real parts, then all imaginary parts.
        self.register_buffer("bank", torch.view_as_real(torch.cat([beams, 1j * beams])).flatten(1), persistent=False)

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """The same (2K, N) for both networks, from complex (N, K)."""
        levels = _LogPower.apply(torch.view_as_real(z).flatten(1), self.bank)
        return levels, levels


INPUTS = {"published": Published, "parts": Parts, "spectrum": Spectrum}


class _LogPower(torch.autograd.Function):
    """SCALE·(l - CENTRING·mean(l) - 1) for l = ln(FLOOR + |beam|²), in place where autograd would copy."""

    @staticmethod
    def forward(ctx: Any, samples: Tensor, bank: Tensor) -> Tensor:
        beams = (bank @ samples.T).unflatten(0, (2, -1))
        power = torch.addcmul(beams.new_tensor(FLOOR), beams[0], beams[0]).addcmul_(beams[1], beams[1])
        ctx.save_for_backward(beams, power, bank)
        level = power.log()
        return torch.add(-SCALE * (1 + CENTRING * level.mean(0)), level, alpha=SCALE, out=level)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        beams, power, bank = ctx.saved_tensors
        to_power = (gradient - CENTRING * gradient.mean(0)).div_(power)
        return (beams * to_power).flatten(0, 1).T @ (2 * SCALE * bank), None
