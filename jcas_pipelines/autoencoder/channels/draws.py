"""Seeded random draws: everything about a transmission that does not depend on the networks."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.experiment import Experiment

Part = Literal["calibration", "validation"]

CPU = torch.device("cpu")
STREAMS = ("calibration", "validation", "validation links", "pool", "scenes", "links")
CHUNK_VALUES = 160_000  # complex numbers in one chunk of a fixed set
MAX_SET_SNAPSHOTS = 10_000_000  # bounds a fixed set when each scene has very many snapshots


class Scenes(NamedTuple):
    """N radar scenes, those with the most targets first, so that the scenes that fill a slot are a slice."""

    counts: Tensor  # int64 (N,), descending
    present: Tensor  # bool (N, T_max)
    angles: Tensor  # float32 (N, T_max) radians, 0 where absent
    steering: tuple[Tensor, ...]  # for each slot, complex64 (scenes that fill it, K)
    fades: Tensor  # complex64 (N, snapshots, T_max): α, 0 where absent
    messages: Tensor  # int64 (N, snapshots)
    noise: Tensor  # complex64 (N, snapshots, K), power 1

    @property
    def occupied(self) -> int:
        """The number of scenes with at least one target."""
        return len(self.steering[0])


class Links(NamedTuple):
    """N transmissions to the communication receiver."""

    messages: Tensor  # int64 (N,)
    steering: Tensor  # complex64 (N, K): a(φ)
    fades: Tensor  # complex64 (N,): β
    noise: Tensor  # complex64 (N,), power 1


class Draws:
    """Independent draws from one stream of an experiment's seed."""

    def __init__(self, experiment: Experiment, stream: str, index: int = 0, device: torch.device = CPU) -> None:
        self.experiment, self.device = experiment, device
        seed = np.random.SeedSequence(experiment.seed, spawn_key=(STREAMS.index(stream), index))
        self.random = np.random.Generator(np.random.SFC64(seed))

    def normal(self, size: int) -> Tensor:
        """complex64 (size,) from CN(0, 1), by the Box-Muller transform. None is exactly 0: z/κ must exist."""
        uniform = torch.from_numpy(self.random.random((2, size), dtype=np.float32)).to(self.device)
        radius, phase = uniform[0].clamp_(min=2**-25).log_().neg_().sqrt_(), uniform[1].mul_(2 * math.pi)
        return torch.complex(phase.cos().mul_(radius), phase.sin().mul_(radius))

    def directions(self, size: int, sector: tuple[float, float]) -> tuple[Tensor, Tensor]:
        """Angles uniform on a sector, and their steering vectors."""
        angles = torch.tensor(self.random.uniform(*sector, size), dtype=torch.float32, device=self.device)
        return angles, AntennaArray.of(self.experiment).steer(angles)

    def messages(self, *shape: int) -> Tensor:
        """Uniform messages."""
        return torch.from_numpy(self.random.integers(self.experiment.messages, size=shape)).to(self.device)

    def scenes(self, size: int, snapshots: int, most_targets: int) -> Scenes:
        """Scenes whose number of targets is uniform on 0...``most_targets``."""
        slots, antennas = self.experiment.max_targets, self.experiment.antennas
        with_count = self.random.multinomial(size, np.full(most_targets + 1, 1 / (most_targets + 1)))
        amplitude = 10 ** (self.experiment.radar_snr_db / 20)
        # Slots are the slow axis in memory: operations then run along the batch, which vectorises.
        present = torch.zeros(slots, size, dtype=torch.bool, device=self.device)
        angles = torch.zeros(slots, size, device=self.device)
        fades = torch.zeros(slots, size, snapshots, dtype=torch.complex64, device=self.device)
        steering = []
        for slot in range(slots):
            filled = int(with_count[slot + 1 :].sum())
            angles[slot, :filled], vectors = self.directions(filled, self.experiment.radar_sector)
            steering.append(vectors)
            present[slot, :filled] = True
            fades[slot, :filled] = amplitude * self.normal(filled * snapshots).view(filled, snapshots)
        counts = torch.from_numpy(np.repeat(np.arange(most_targets, -1, -1), with_count[::-1])).to(self.device)
        noise = self.normal(size * snapshots * antennas).view(size, snapshots, antennas)
        messages = self.messages(size, snapshots)
        return Scenes(counts, present.T, angles.T, tuple(steering), fades.permute(1, 2, 0), messages, noise)

    def links(self, size: int) -> Links:
        """Transmissions to a receiver anywhere in its sector."""
        _, steering = self.directions(size, self.experiment.comm_sector)
        fades = 10 ** (self.experiment.comm_snr_db / 20) * self.normal(size)
        return Links(self.messages(size), steering, fades, self.normal(size))


class _Pool:
    """One epoch's noise and steering vectors, twice what a step needs."""

    def __init__(self, experiment: Experiment, epoch: int, device: torch.device) -> None:
        draws = Draws(experiment, "pool", epoch, device)
        size = 2 * max(experiment.training.batch_size, 2_000)
        self.epoch = epoch
        self.normal = draws.normal(size * max(experiment.training.snapshots) * experiment.antennas)
        sectors = (experiment.radar_sector, experiment.comm_sector)
        self.directions = {sector: draws.directions(size, sector) for sector in sectors}


class _PooledDraws(Draws):
    """Draws that are windows into a pool at random offsets, so every step combines the pool's values anew."""

    def __init__(self, experiment: Experiment, stream: str, step: int, pool: _Pool) -> None:
        super().__init__(experiment, stream, step, pool.normal.device)
        self.pool = pool

    def _window(self, size: int, length: int) -> slice:
        start = int(self.random.integers(length - size + 1))
        return slice(start, start + size)

    def normal(self, size: int) -> Tensor:
        return self.pool.normal[self._window(size, len(self.pool.normal))]

    def directions(self, size: int, sector: tuple[float, float]) -> tuple[Tensor, Tensor]:
        angles, steering = self.pool.directions[sector]
        window = self._window(size, len(angles))
        return angles[window], steering[window]


class TrainingDraws:
    """The training batches. Each is a function of the experiment and the step alone. Do not write into them."""

    def __init__(self, experiment: Experiment, device: torch.device = CPU) -> None:
        self.experiment, self.device = experiment, device
        self._pool: _Pool | None = None

    def _draws(self, stream: str, step: int) -> Draws:
        epoch = step // self.experiment.steps_per_epoch
        if self._pool is None or self._pool.epoch != epoch:
            self._pool = _Pool(self.experiment, epoch, self.device)
        return _PooledDraws(self.experiment, stream, step, self._pool)

    def scenes(self, step: int) -> Scenes:
        """The radar scenes of a step. With the curriculum, block j of an epoch has at most j targets."""
        training, slots = self.experiment.training, self.experiment.max_targets
        most_targets = step // training.batches_per_block % slots + 1 if training.curriculum else slots
        snapshots = training.snapshots[step % len(training.snapshots)]
        return self._draws("scenes", step).scenes(training.batch_size, snapshots, most_targets)

    def links(self, step: int) -> Links:
        """The transmissions of a step."""
        return self._draws("links", step).links(self.experiment.training.batch_size)


def set_size(experiment: Experiment, snapshots: int) -> int:
    """The number of scenes in the calibration set, and in the validation set, for a snapshot count."""
    if snapshots == 1:
        return experiment.evaluation.scenes
    return min(experiment.evaluation.sweep_scenes, max(MAX_SET_SNAPSHOTS // snapshots, 100))


def fixed_scenes(experiment: Experiment, part: Part, snapshots: int) -> Iterator[Scenes]:
    """The calibration or validation set in chunks. Neither shares a draw with the other or with training."""
    draws = Draws(experiment, part, snapshots)
    for size in _chunks(set_size(experiment, snapshots), snapshots * experiment.antennas):
        yield draws.scenes(size, snapshots, experiment.max_targets)


def fixed_links(experiment: Experiment) -> Iterator[Links]:
    """The validation set of the communication link, in chunks."""
    draws = Draws(experiment, "validation links")
    for size in _chunks(experiment.evaluation.scenes, max(experiment.antennas, experiment.messages)):
        yield draws.links(size)


def _chunks(total: int, values_each: int) -> list[int]:
    size = max(CHUNK_VALUES // values_each, 1)
    return [min(size, total - start) for start in range(0, total, size)]
