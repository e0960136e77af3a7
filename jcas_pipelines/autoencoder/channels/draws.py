"""Seeded random numbers, from which a channel builds its scenes and links."""

import math

import numpy as np
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.experiment import Experiment

CPU = torch.device("cpu")
STREAMS = ("calibration", "validation", "validation links", "pool", "scenes", "links", "array calibration")


class Draws:
    """Independent draws from one stream of an experiment's seed. ``random`` is the NumPy generator behind them."""

    def __init__(self, experiment: Experiment, stream: str, index: int = 0, device: torch.device = CPU) -> None:
        self.experiment, self.device = experiment, device
        seed = np.random.SeedSequence(experiment.seed, spawn_key=(STREAMS.index(stream), index))
        self.random = np.random.Generator(np.random.SFC64(seed))

    def normal(self, *shape: int) -> Tensor:
        """complex64 from CN(0, 1), by the Box-Muller transform. None is exactly 0: z/κ must exist."""
        uniform = torch.from_numpy(self.random.random((2, *shape), dtype=np.float32)).to(self.device)
        radius, phase = uniform[0].clamp_(min=2**-25).log_().neg_().sqrt_(), uniform[1].mul_(2 * math.pi)
        return torch.complex(phase.cos().mul_(radius), phase.sin().mul_(radius))

    def uniform(self, limits: tuple[float, float], *shape: int) -> Tensor:
        """float32, uniform between two limits."""
        return torch.tensor(self.random.uniform(*limits, shape), dtype=torch.float32, device=self.device)

    def amplitudes(self, snr_db: tuple[float, float], *shape: int) -> Tensor:
        """The amplitudes of SNRs that are uniform in dB between two limits. Equal limits draw nothing."""
        if snr_db[0] == snr_db[1]:
            return torch.full((), 10 ** (snr_db[0] / 20), device=self.device).expand(shape)
        return 10 ** (self.uniform(snr_db, *shape) / 20)

    def directions(self, size: int, sector: tuple[float, float], array: AntennaArray) -> tuple[Tensor, Tensor]:
        """Angles uniform on a sector, and the array's steering vectors toward them."""
        angles = self.uniform(sector, size)
        return angles, array.steer(angles)

    def messages(self, *shape: int) -> Tensor:
        """Uniform messages."""
        return torch.from_numpy(self.random.integers(self.experiment.messages, size=shape)).to(self.device)

    def counts(self, size: int, most_targets: int) -> tuple[Tensor, Tensor]:
        """(size,) numbers of targets, uniform on 0...``most_targets`` and descending, and the slots that they fill."""
        with_count = self.random.multinomial(size, np.full(most_targets + 1, 1 / (most_targets + 1)))
        counts = np.repeat(np.arange(most_targets, -1, -1), with_count[::-1])
        # Slots are the slow axis in memory: operations then run along the batch, which vectorises.
        present = np.arange(self.experiment.max_targets)[:, None] < counts
        return torch.from_numpy(counts).to(self.device), torch.from_numpy(present).to(self.device).T
