"""Linear arrays with faults, and the beams that give a wanted pattern through them."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.ofdm.settings import Faults, MeasuredArray, OfdmOptions

FIELD_POINTS_PER_ANTENNA = 8  # sines at which a pattern is fitted, over the whole field
BEAM_RIDGE = 0.1  # of an ideal array's response; it keeps power out of weights that radiate little


def phasors(phases: Tensor) -> Tensor:
    """exp(j·phases). torch's complex exponential is several times slower."""
    return torch.complex(phases.cos(), phases.sin())


class Antennas(NamedTuple):
    """a(θ) = γ ⊙ exp(j2π·p·sin θ)."""

    positions: Tensor  # p, float64 (K,), in wavelengths from the array's centre
    gains: Tensor  # γ, complex128 (K,)

    @classmethod
    def ideal(cls, count: int) -> Self:
        """Equal antennas, half a wavelength apart."""
        positions = (torch.arange(count, dtype=torch.float64) - (count - 1) / 2) / 2
        return cls(positions, torch.ones(count, dtype=torch.complex128))

    @classmethod
    def faulty(cls, count: int, faults: Faults, index: int = 0) -> Self:
        """One draw of the faults. Each ``index`` gives another from the same seed."""
        random = np.random.default_rng([faults.seed, index])
        gaps, (shifts, phases, losses) = random.standard_normal(count), random.uniform(-1, 1, (3, count))
        gaps[0], shifts[0], phases[0], losses[0] = 0, 0, 0, 0
        positions = np.arange(count) / 2 + faults.gap_wavelengths * gaps.cumsum() + faults.position_wavelengths * shifts
        gains = (1 - (1 - faults.least_gain) * np.abs(losses)) * np.exp(1j * math.radians(faults.phase_deg) * phases)
        return cls(torch.from_numpy(positions - positions.mean()), torch.from_numpy(gains))

    @classmethod
    def from_measured(cls, array: MeasuredArray) -> Self:
        """The inverse of ``measured``."""
        listed = array.positions_wavelengths, array.gains, array.phases_deg
        positions, gains, phases = torch.tensor(listed, dtype=torch.float64)
        return cls(positions - positions.mean(), gains * phasors(phases.deg2rad()))

    def measured(self) -> MeasuredArray:
        """The array as settings."""
        return MeasuredArray(
            positions_wavelengths=tuple(self.positions.tolist()),
            gains=tuple(self.gains.abs().tolist()),
            phases_deg=tuple(self.gains.angle().rad2deg().tolist()),
        )

    def response(self, sines: Tensor) -> Tensor:
        """a, complex (..., K), for each sin θ, with the precision and on the device of ``sines``."""
        waves = phasors(sines[..., None] * (2 * math.pi * self.positions).to(sines))
        return waves * self.gains.to(waves)


class Arrays(NamedTuple):
    """The array that receives the echoes, and the one that sends. They may be the same."""

    receiving: Antennas
    sending: Antennas

    @classmethod
    def of(cls, count: int, options: OfdmOptions) -> Self:
        """The arrays that a channel really has."""
        if options.measured:
            return cls(*map(Antennas.from_measured, options.measured))
        return cls(
            Antennas.faulty(count, options.faults), Antennas.faulty(count, options.faults, options.separate_arrays)
        )

    @classmethod
    def ideal(cls, count: int) -> Self:
        """Two arrays without faults."""
        return cls(Antennas.ideal(count), Antennas.ideal(count))


class LearnedArrays(nn.Module):
    """Both arrays as far as a model knows them. They start ideal."""

    positions: Tensor
    gains: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        for name, tensor in Antennas.ideal(count)._asdict().items():
            self.register_buffer(name, tensor.repeat(2, 1))

    def forward(self) -> Arrays:
        """The arrays."""
        return Arrays(*map(Antennas, self.positions, self.gains))

    def learn(self, arrays: Arrays) -> None:
        """Replace them."""
        self.positions.copy_(torch.stack([array.positions for array in arrays]))
        self.gains.copy_(torch.stack([array.gains for array in arrays]))


def field_sines(antennas: int) -> Tensor:
    """float64 (P,): the sines at which a pattern is given."""
    points = FIELD_POINTS_PER_ANTENNA * antennas
    return (2 * torch.arange(points, dtype=torch.float64) + 1) / points - 1


def beam_fitter(array: Antennas) -> Tensor:
    """complex64 (K, P): from a pattern at the ``field_sines`` to the weights whose aᵀv is nearest to it."""
    response = array.response(field_sines(len(array.positions)).to(array.positions))
    ridge = BEAM_RIDGE * len(response) * torch.eye(response.shape[1], device=response.device)
    return torch.linalg.solve(response.mH @ response + ridge, response.mH).to(torch.complex64)
