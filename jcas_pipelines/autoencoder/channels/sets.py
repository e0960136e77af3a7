"""The training batches and the fixed sets of a channel. Each is drawn again from the seed whenever it is needed."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.channels.channel import Channel, Links, S, Scenes
from jcas_pipelines.autoencoder.channels.draws import CPU, Draws
from jcas_pipelines.autoencoder.experiment import Experiment

Part = Literal["calibration", "validation"]

CHUNK_VALUES = 160_000  # complex numbers in one chunk of a fixed set
LEAST_CHUNK = 128  # scenes; with fewer, the cost of each call outweighs the cache, unless memory forbids it
MAX_VALUES = 2**22  # complex numbers in a chunk of large scenes, and in a pool that a batch does not outgrow
MAX_SET_SNAPSHOTS = 10_000_000  # bounds a fixed set when each scene has very many snapshots
EVEN_PACES = (0.7548776662, 0.5698402910)  # the R2 sequence, whose multiples fill a square evenly
LEAST_POOL = 4_000  # scenes


class _Pool:
    """One epoch's noise and steering vectors, at least twice what a step needs."""

    def __init__(self, channel: Channel, epoch: int, device: torch.device) -> None:
        experiment = channel.experiment
        draws, batch = Draws(experiment, "pool", epoch, device), experiment.training.batch_size
        size, each = max(2 * batch, LEAST_POOL), channel.scene_values(max(experiment.training.snapshots))
        self.epoch = epoch
        self.normal = draws.normal(max(2 * batch * each, min(size * each, MAX_VALUES)))
        sectors = (experiment.radar_sector, experiment.comm_sector)
        self.directions = {(each, channel.array): draws.directions(size, each, channel.array) for each in sectors}


class _PooledDraws(Draws):
    """Draws that are windows into a pool at random offsets, so every step combines the pool's values anew."""

    def __init__(self, experiment: Experiment, stream: str, step: int, pool: _Pool, snr_db: float | None) -> None:
        super().__init__(experiment, stream, step, pool.normal.device)
        self.pool, self.snr_db = pool, snr_db

    def amplitudes(self, snr_db: tuple[float, float], *shape: int) -> Tensor:
        own = snr_db in (self.experiment.radar_snr_limits, self.experiment.comm_snr_limits)
        return super().amplitudes((self.snr_db, self.snr_db) if own and self.snr_db is not None else snr_db, *shape)

    def _window(self, size: int, length: int) -> slice:
        start = int(self.random.integers(length - size + 1))
        return slice(start, start + size)

    def normal(self, *shape: int) -> Tensor:
        if 2 * (size := math.prod(shape)) > len(self.pool.normal):
            return super().normal(*shape)
        return self.pool.normal[self._window(size, len(self.pool.normal))].view(shape)

    def directions(self, size: int, sector: tuple[float, float], array: AntennaArray) -> tuple[Tensor, Tensor]:
        pooled = self.pool.directions.get((sector, array))
        if pooled is None or 2 * size > len(pooled[0]):
            return super().directions(size, sector, array)
        window = self._window(size, len(pooled[0]))
        return pooled[0][window], pooled[1][window]


class TrainingBatches:
    """Each is a function of the channel and the step alone. Do not write into them.

    With ``one_snr``, a whole batch shares its SNRs, so that a transmitter can be told them.
    """

    def __init__(self, channel: Channel, device: torch.device = CPU, one_snr: bool = False) -> None:
        self.one_snr = one_snr
        self.channel, self.experiment, self.device = channel, channel.experiment, device
        self._pool: _Pool | None = None

    def _draws(self, stream: str, step: int) -> Draws:
        snr_db = dict(zip(("scenes", "links"), self.snr_db(step), strict=False)).get(stream)
        epoch = step // self.experiment.steps_per_epoch
        if self._pool is None or self._pool.epoch != epoch:
            self._pool = _Pool(self.channel, epoch, self.device)
        return _PooledDraws(self.experiment, stream, step, self._pool, snr_db)

    def snr_db(self, step: int) -> tuple[float, ...]:
        """The radar and the link SNR of a step, spread evenly over their ranges; nothing unless it has ``one_snr``."""
        limits = self.experiment.radar_snr_limits, self.experiment.comm_snr_limits
        levels = (low + (high - low) * (step * pace % 1) for (low, high), pace in zip(limits, EVEN_PACES, strict=True))
        return tuple(levels) if self.one_snr else ()

    def snapshots(self, step: int) -> int:
        """The number of snapshots in each scene of a step."""
        counts = self.experiment.training.snapshots
        return counts[step % len(counts)]

    def scenes(self, step: int) -> Scenes:
        """The radar scenes of a step. With the curriculum, block j of an epoch has at most j targets."""
        training, slots = self.experiment.training, self.experiment.max_targets
        most_targets = step // training.batches_per_block % slots + 1 if training.curriculum else slots
        return self.channel.scenes(self._draws("scenes", step), training.batch_size, self.snapshots(step), most_targets)

    def links(self, step: int) -> Links:
        """The transmissions of a step."""
        return self.channel.links(self._draws("links", step), self.experiment.training.batch_size)


def set_size(experiment: Experiment, snapshots: int) -> int:
    """The number of scenes in the calibration set, and in the validation set, for a snapshot count."""
    if snapshots == 1:
        return experiment.evaluation.scenes
    return min(experiment.evaluation.sweep_scenes, max(MAX_SET_SNAPSHOTS // snapshots, 100))


def fixed_scenes(channel: Channel[S, Any], part: Part, snapshots: int, size: int | None = None) -> Iterator[S]:
    """The calibration or validation set in chunks. Neither shares a draw with the other or with training."""
    experiment = channel.experiment
    draws = Draws(experiment, part, snapshots)
    for chunk in chunks(size or set_size(experiment, snapshots), channel.scene_values(snapshots)):
        yield channel.scenes(draws, chunk, snapshots, experiment.max_targets)


def fixed_links(channel: Channel, size: int | None = None) -> Iterator[Links]:
    """The validation set of the communication link, in chunks that cut no fade short."""
    experiment = channel.experiment
    draws = Draws(experiment, "validation links")
    for chunk in chunks(size or experiment.evaluation.scenes, channel.link_values(), experiment.link.coherence_symbols):
        yield channel.links(draws, chunk)


def chunks(total: int, values_each: int, multiple: int = 1) -> list[int]:
    """The sizes of the pieces in which to work through ``total`` things of so many complex numbers each."""
    size = max(CHUNK_VALUES // values_each, min(LEAST_CHUNK, MAX_VALUES // values_each))
    size = max(size // multiple, 1) * multiple
    return [min(size, total - start) for start in range(0, total, size)]
