"""The array manifold that echoes are matched against, and the peaks of such a match."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.array import AntennaArray


class Manifold(NamedTuple):
    """The echo of a target at s = sin θ, scaled to its expected strength: a(s) = B·exp(jπ·p·s)."""

    positions: Tensor  # p, real (K,): the elements in half wavelengths from the array's centre
    mixing: Tensor  # B, complex (K, K): strength, gains, phases and coupling

    @classmethod
    def ideal(cls, antennas: int, echo_power: float = 1.0) -> "Manifold":
        """A uniform half-wavelength array whose targets return ``echo_power`` per antenna, over the noise."""
        positions = torch.arange(antennas) - (antennas - 1) / 2
        return cls(positions, math.sqrt(echo_power) * torch.eye(antennas, dtype=torch.complex64))

    @classmethod
    def of(cls, array: AntennaArray) -> "Manifold":
        """An array as it really is."""
        return cls(2 * (array.positions - array.positions.mean()), array.mixing).with_unit_power()

    def with_unit_power(self) -> "Manifold":
        """The same, with a mean power of 1 per antenna."""
        return self._replace(mixing=self.mixing * (len(self.mixing) ** 0.5 / torch.linalg.matrix_norm(self.mixing)))

    def response(self, sines: Tensor, with_slopes: bool = False) -> Tensor:
        """a(s), complex (K, t, N), for ``sines`` (t, N); ``with_slopes`` appends da/ds, giving (K, 2t, N)."""
        wavenumbers = math.pi * self.positions
        phases = wavenumbers[:, None] * sines.reshape(1, -1)
        waves = torch.complex(phases.cos(), phases.sin())
        mixing = torch.stack([self.mixing, self.mixing * (1j * wavenumbers)], 1) if with_slopes else self.mixing
        return (mixing.flatten(0, -2) @ waves).view(len(wavenumbers), -1, sines.shape[-1])


def interpolate_peaks(grid: Tensor, heights: Tensor, peaks: Tensor) -> Tensor:
    """The tops (t, N) of the parabolas through ``heights`` (grid, N) at the indices ``peaks`` and their neighbours."""
    peaks = peaks.clamp(1, len(grid) - 2)
    left, middle, right = (heights.gather(0, peaks + shift) for shift in (-1, 0, 1))
    vertex = (right - left) / (2 * (2 * middle - left - right).clamp(min=1e-9))
    return grid[peaks] + vertex.clamp(-1, 1) * (grid[1] - grid[0])
