"""The antenna array as it really is, faults included."""

import math
from typing import Self

import numpy as np
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.experiment import ArrayErrors, Experiment

IDEAL = ArrayErrors()


class AntennaArray:
    """A linear array at half-wavelength spacing: a(θ) = C·diag(g)·exp(j2π·p·sin θ), with p_k = k/2 + error.

    The coupling matrix C is symmetric with a unit diagonal. Antennas d places apart leak ``coupling / d`` of their
    amplitude into each other, each pair at a random phase. Sending and receiving share the faults.
    """

    def __init__(self, antennas: int, errors: ArrayErrors = IDEAL) -> None:
        random = np.random.default_rng(errors.seed)
        gain, phase, shift = random.standard_normal((3, antennas))
        index = np.arange(antennas)
        apart = np.maximum(index - index[:, None], 1)
        leak = np.triu(errors.coupling / apart * np.exp(2j * np.pi * random.random((antennas, antennas))), 1)
        gains = 10 ** (errors.gain_db * gain / 20) * np.exp(1j * math.radians(errors.phase_deg) * phase)
        self.positions = torch.tensor(index / 2 + errors.position_wavelengths * shift).float()  # wavelengths
        self.mixing = torch.tensor((np.eye(antennas) + leak + leak.T) * gains, dtype=torch.complex64)  # C·diag(g)

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        """The array of an experiment."""
        return cls(experiment.antennas, experiment.array)

    def steer(self, angles: Tensor) -> Tensor:
        """complex64 (..., K): the response a(θ) to each angle, in radians."""
        phases = angles.float().sin()[..., None] * (2 * math.pi * self.positions.to(angles.device))
        return torch.complex(phases.cos(), phases.sin()) @ self.mixing.T.to(angles.device)

    def gain(self, beam: Tensor, angles: Tensor) -> Tensor:
        """The power gain |a(θ)ᵀv|² of a beam toward each angle."""
        return (self.steer(angles) @ beam).abs().square()
