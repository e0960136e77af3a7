"""The single-carrier channel of Muth and Schmalen, with further kinds of targets, clutter and fading."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Channel, Links, Scenes, Signal
from jcas_pipelines.autoencoder.channels.draws import Draws

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model
    from jcas_pipelines.autoencoder.receivers.receiver import Sense


@dataclass(frozen=True)
class NarrowbandScenes(Scenes):
    """The draws of N scenes."""

    fades: Tensor  # complex64 (N, snapshots, T_max): α, 0 where absent
    messages: Tensor  # int64 (N, snapshots)
    noise: Tensor  # complex64 (N, snapshots, K), power 1
    clutter_angles: Tensor  # (N, scatterers) radians
    clutter_fades: Tensor  # complex64 (N, snapshots, scatterers)
    steering: tuple[Tensor, ...] = ()  # for the fast path: each slot's a(θ), complex64 (scenes that fill it, K)


@dataclass(frozen=True)
class NarrowbandLinks(Links):
    """The draws of N transmissions."""

    steering: Tensor  # complex64 (N, K): a(φ)
    fades: Tensor  # complex64 (N,): β
    noise: Tensor  # complex64 (N,), power 1
    pilot_noise: Tensor | None = None  # complex64 (N,), power 1; None where the receiver knows κ exactly


class Narrowband(Channel[NarrowbandScenes, NarrowbandLinks]):
    """One array sends and receives on one carrier. The noise power is 1, so the fades carry the SNR."""

    def scenes(self, draws: Draws, size: int, snapshots: int, most_targets: int) -> NarrowbandScenes:
        """Scenes whose number of targets is uniform on 0...``most_targets``, each anywhere in the radar sector."""
        counts, present = draws.counts(size, most_targets)
        slots, amplitudes = present.shape[1], draws.amplitudes(self.experiment.radar_snr_limits, size, 1)
        angles = torch.zeros(slots, size, device=draws.device)
        fades = torch.zeros(slots, size, snapshots, dtype=torch.complex64, device=draws.device)
        steering = []
        for slot, filled in enumerate(present.T.count_nonzero(1).tolist()):
            angles[slot, :filled], vectors = draws.directions(filled, self.experiment.radar_sector, self.array)
            fades[slot, :filled] = amplitudes[:filled] * self.target_fades(draws, filled, snapshots)
            steering.append(vectors)
        rest = self._surroundings(draws, size, snapshots)
        return NarrowbandScenes(counts, present, angles.T, fades.permute(1, 2, 0), *rest, tuple(steering))

    def scenes_at(self, draws: Draws, angles: Tensor, present: Tensor, snapshots: int) -> NarrowbandScenes:
        """Scenes in the given order, with targets at those of the (N, slots) ``angles`` that are ``present``."""
        size, slots = angles.shape
        fades = self.target_fades(draws, size * slots, snapshots).reshape(size, slots, snapshots).mT
        fades = fades * draws.amplitudes(self.experiment.radar_snr_limits, size, 1, 1) * present[:, None]
        rest = self._surroundings(draws, size, snapshots)
        return NarrowbandScenes(present.sum(1), present, angles.where(present, 0), fades, *rest)

    def _surroundings(self, draws: Draws, size: int, snapshots: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The messages, the noise, and the clutter's angles and fades."""
        clutter = self.experiment.clutter
        noise, messages = draws.normal(size, snapshots, self.experiment.antennas), draws.messages(size, snapshots)
        if not clutter.scatterers:
            return messages, noise, noise.real[:, 0, :0], noise[..., :0]
        angles = self.clutter_angles(draws, size)
        return messages, noise, angles, 10 ** (clutter.snr_db / 20) * draws.normal(size, snapshots, clutter.scatterers)

    def links(self, draws: Draws, size: int) -> NarrowbandLinks:
        """Transmissions to a receiver anywhere in its sector. It keeps its place and its fade for a coherence time."""
        experiment, held = self.experiment, self.experiment.link.coherence_symbols
        blocks = math.ceil(size / held)

        def hold(values: Tensor) -> Tensor:
            return values if held == 1 else values.repeat_interleave(held, 0)[:size]

        _, steering = draws.directions(blocks, experiment.comm_sector, self.array)
        fades = draws.amplitudes(experiment.comm_snr_limits, blocks) * draws.normal(blocks)
        messages, noise = draws.messages(size), draws.normal(size)
        pilot_noise = hold(draws.normal(blocks)) if experiment.link.pilots else None
        return NarrowbandLinks(messages, hold(steering), hold(fades), noise, pilot_noise)

    def echo(self, scenes: NarrowbandScenes, signal: Signal) -> Tensor:
        """z = Σₜ αₜ·a(θₜ)·a(θₜ)ᵀv·x + clutter + n, complex64 (N, snapshots, K)."""
        return self.reflect(scenes.angles, scenes.fades, scenes.messages, signal) + self.background(scenes, signal)

    def reflect(self, angles: Tensor, fades: Tensor, messages: Tensor, signal: Signal) -> Tensor:
        """The (N, snapshots, K) echo of points at (N, points) ``angles`` with (N, snapshots, points) ``fades``."""
        steering = self.array.steer(angles)
        returns = fades * (steering @ signal.beam)[:, None] * signal.constellation[messages][..., None]
        return returns @ steering

    def background(self, scenes: NarrowbandScenes, signal: Signal) -> Tensor:
        """The noise, and the echo of the clutter."""
        if not scenes.clutter_angles.shape[1]:
            return scenes.noise
        return scenes.noise + self.reflect(scenes.clutter_angles, scenes.clutter_fades, scenes.messages, signal)

    def transmit(self, links: NarrowbandLinks, signal: Signal) -> tuple[Tensor, Tensor]:
        """z = κx + n and κ = β·a(φ)ᵀv.

        From P pilots the receiver has κ with an error of power 1/P. That error counts as noise, so both are scaled.
        """
        kappa = links.fades * (links.steering @ signal.beam)
        z = kappa * signal.constellation.index_select(0, links.messages) + links.noise
        if links.pilot_noise is None or (pilots := self.experiment.link.pilots) is None:
            return z, kappa
        scale = (1 + 1 / pilots) ** -0.5
        return scale * z, scale * (kappa + links.pilot_noise / math.sqrt(pilots))

    def rivals(self, signal: Signal) -> dict[str, "Sense"]:
        """Maximum likelihood, and on a faulty array its calibrated forms."""
        from jcas_pipelines.autoencoder.classical.narrowband import rivals

        return rivals(self, signal)

    def references(self, model: "Model", snapshots: int, scenes: int) -> Iterator[tuple[str, pd.DataFrame]]:
        """The subspace methods, the power detector and the Cramér-Rao bound."""
        from jcas_pipelines.autoencoder.classical.narrowband import references

        return references(self, model, snapshots, scenes)
