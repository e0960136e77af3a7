"""The OFDM channel of Mateos-Ramos et al. (arXiv 2307.04111), with several symbols, users and clutter."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Channel, Links, Scenes, Signal
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.ofdm.arrays import Arrays, phasors
from jcas_pipelines.autoencoder.ofdm.metrics import sensing_metrics
from jcas_pipelines.autoencoder.ofdm.settings import options_of, scene_values, user_sectors
from jcas_pipelines.autoencoder.ofdm.transmitter import kurtosis, shares
from jcas_pipelines.autoencoder.ofdm.window import Echoes, Window, power

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model
    from jcas_pipelines.autoencoder.receivers.receiver import Sense

LINKS_PER_SCENE = 16  # a symbol to a user is that much cheaper than a radar scene, and says that much less
NEAREST_SCATTERER_M = 1.0
LEAST_SIDELOBE = 1e-12


@dataclass(frozen=True)
class OfdmScenes(Scenes):
    """The draws of N scenes. ``angles`` holds each target's angle, range and, with several symbols, speed."""

    points: Tensor  # (N, T_max + clutter, D): the coordinates of all that reflects
    fades: Tensor  # complex64 (N, T_max + clutter): α, 0 where absent
    picks: Tensor  # (N, U, S, M), uniform on 0 to 1: they choose the symbols, whatever their probabilities
    noise: Tensor  # complex64 (N, K, S, M), power 1


@dataclass(frozen=True)
class OfdmLinks(Links):
    """N symbols, each on one subcarrier to a user in a place of its own."""

    users: Tensor  # int64 (N,): whose it is
    responses: Tensor  # complex64 (N, K): from each antenna to that user, summed over the paths
    noise: Tensor  # complex64 (N,), power 1


class Ofdm(Channel[OfdmScenes, OfdmLinks]):
    """Path loss sets every SNR. With ``arrays`` it has those in place of the experiment's."""

    sensing_axis = "channel_options.cross_section_dbsm", (-30, -20, -10, 0, 10, 30)
    link_axis = "channel_options.power_w", (0.001, 0.01, 0.1, 1, 10)

    def __init__(self, experiment: Experiment, arrays: Arrays | None = None) -> None:
        super().__init__(experiment)
        self.options = options_of(experiment)
        self.arrays = arrays or Arrays.of(experiment.antennas, self.options)
        self.window = Window(self.options, experiment.antennas, experiment.radar_sector)

    def scenes(self, draws: Draws, size: int, snapshots: int, most_targets: int) -> OfdmScenes:
        """Targets uniform in angle, range and speed, with α of mean power P·σλ²/((4π)³R⁴). Clutter stands still."""
        options, clutter = self.options, self.experiment.clutter
        counts, present = draws.counts(size, most_targets)
        limits = [self.experiment.radar_sector, *(interval for _, _, interval in options.axes)]
        targets = torch.stack([draws.uniform(interval, *present.shape) for interval in limits], 2)
        strength = options.power_over_noise * 10 ** (options.cross_section_dbsm / 10) / (4 * math.pi) ** 3
        fades = self.target_fades(draws, present.numel(), 1).reshape(present.shape) * present
        fades = fades * (math.sqrt(strength) * options.wavelength_m / targets[..., 1] ** 2)
        picks = draws.uniform((0, 1), size, options.users, options.subcarriers, options.symbols)
        noise = draws.normal(size, self.experiment.antennas, options.subcarriers, options.symbols)
        scatterers = targets.new_zeros(size, clutter.scatterers, len(limits))
        scatterers[..., 0] = self.clutter_angles(draws, size)
        scatterers[..., 1] = draws.uniform(options.range_m, size, clutter.scatterers)
        fades = torch.cat([fades, 10 ** (clutter.snr_db / 20) * draws.normal(size, clutter.scatterers)], 1)
        points = torch.cat([targets, scatterers], 1)
        return OfdmScenes(counts, present, targets * present[..., None], points, fades, picks, noise)

    def links(self, draws: Draws, size: int) -> OfdmLinks:
        """The line of sight with amplitude λ/(4πR), and further paths off a scatterer of 1 m², within the prefix.

        A subcarrier turns each path by its delay, so on a subcarrier chosen at random every path's phase is uniform.
        """
        options, size = self.options, LINKS_PER_SCENE * size
        users = torch.arange(size, device=draws.device) % options.users
        left, right = torch.tensor(user_sectors(self.experiment), device=draws.device)[users].T[..., None]
        angle, distance = (
            left + (right - left) * draws.uniform((0, 1), size, 1),
            draws.uniform(options.user_range_m, size, 1),
        )
        departures = draws.uniform((-math.pi / 2, math.pi / 2), size, options.paths - 1)
        length = distance + draws.uniform((NEAREST_SCATTERER_M, options.prefix_m), *departures.shape)
        out = (length**2 - distance**2) / (2 * (length - distance * (departures - angle).cos()))
        legs = out.clamp(min=NEAREST_SCATTERER_M) * (length - out).clamp(min=NEAREST_SCATTERER_M)
        exists = torch.arange(1, options.paths, device=draws.device) < draws.uniform((0, options.paths), size, 1)
        amplitudes = torch.cat([1 / distance, exists / (math.sqrt(4 * math.pi) * legs)], 1)
        scale = math.sqrt(options.power_over_noise) * options.wavelength_m / (4 * math.pi)
        paths = scale * amplitudes * phasors(draws.uniform((0, math.tau), size, options.paths))
        responses = paths[:, None] @ self.arrays.sending.response(torch.cat([angle, departures], 1).sin())
        return OfdmLinks(draws.messages(size), users, responses[:, 0], draws.normal(size))

    def echo(self, scenes: OfdmScenes, signal: Signal) -> Echoes:
        """y = Σₜ αₜ·a_rx(θₜ)·(a_tx(θₜ)ᵀV·x)·exp(−j2πsΔf·2Rₜ/c)·exp(−j2πmT·2vₜ/λ) + n, and x.

        The beam may be (N, K, U), one for each scene. No gradient reaches the constellation: a receiver that knows x
        loses nothing by its shape, and what others lose is set by its kurtosis, which the transmitter can limit.
        """
        edges = shares(signal).detach().cumsum(0)[:-1]
        sent = signal.constellation.detach()[torch.bucketize(scenes.picks, edges)]
        sines, beam = scenes.points[..., 0].sin(), signal.beam if signal.beam.ndim > 1 else signal.beam[:, None]
        returned = (scenes.fades[..., None] * (self.arrays.sending.response(sines) @ beam)) @ sent.flatten(2)
        returned = returned.unflatten(2, sent.shape[2:])
        for axis, (samples, step, _) in enumerate(self.options.axes):
            phases = scenes.points[..., axis + 1, None].double() * (
                step * torch.arange(samples).to(sines.device).double()
            )
            returned = returned * phasors(phases).to(returned).unsqueeze(3 - axis)
        received = torch.baddbmm(scenes.noise.flatten(2), self.arrays.receiving.response(sines).mT, returned.flatten(2))
        return Echoes(received.view_as(scenes.noise), sent)

    def transmit(self, links: OfdmLinks, signal: Signal) -> tuple[Tensor, Tensor]:
        """z = κx + n. The other users' streams count as Gaussian noise, so κ is scaled to their sum with the noise."""
        heard = links.responses @ signal.beam.reshape(len(signal.beam), -1)
        kappa = heard.gather(1, links.users[:, None])[:, 0]
        kappa = kappa * (1 + power(heard.scatter(1, links.users[:, None], 0)).sum(1)).rsqrt()
        return kappa * signal.constellation[links.messages] + links.noise, kappa

    def scene_values(self, snapshots: int) -> int:
        """The complex numbers that one scene needs."""
        return scene_values(self.experiment)

    def link_values(self) -> int:
        """The same for the transmissions that count as one."""
        return LINKS_PER_SCENE * self.experiment.antennas * self.options.paths

    def bit_losses(self, llr: Tensor, links: OfdmLinks, signal: Signal) -> Tensor:
        """Messages are drawn uniformly and weighted by their probability. The BMI is H(X) less the cross-entropy."""
        losses = super().bit_losses(llr, links, signal)
        if (chances := signal.probabilities) is None:
            return losses
        return losses * len(chances) * chances[links.messages] + self.experiment.bits + chances @ chances.log2()

    def link_loss(self, losses: Tensor, links: OfdmLinks) -> Tensor:
        """log2 M less the geometric mean of the users' rates, so that none is starved."""
        if self.options.users == 1:
            return losses.mean()
        means = torch.stack([losses[user :: self.options.users].mean() for user in range(self.options.users)])
        return self.experiment.bits - (self.experiment.bits - means).clamp(min=1e-3).log().mean().exp()

    def gain(self, beam: Tensor, angles: Tensor) -> Tensor:
        """The power gain of all streams together toward each angle."""
        return power(self.arrays.sending.response(angles.float().sin()) @ beam.reshape(len(beam), -1)).sum(-1)

    def signal_metrics(self, signal: Signal) -> dict[str, float]:
        """Also κ = E|x|⁴, the matched filter's mean sidelobe (κ − 1)/(S·M) under its peak, and H(X)."""
        chances = shares(signal)
        fourth = float(kurtosis(signal.constellation.to(torch.complex128), chances.double()))
        sidelobe = max((fourth - 1) / (self.options.subcarriers * self.options.symbols), LEAST_SIDELOBE)
        others = enumerate(user_sectors(self.experiment)[1:], 2)
        return (
            super().signal_metrics(signal)
            | {f"comm_gain_db_user_{user}": self.sector_gain_db(signal.beam, sector) for user, sector in others}
            | {
                "kurtosis": fourth,
                "sidelobe_db": 10 * math.log10(sidelobe),
                "entropy_bits": -float(chances @ chances.log2()),
            }
        )

    def sensing_metrics(
        self, true_counts: np.ndarray, truth: np.ndarray, counts: np.ndarray, estimates: np.ndarray
    ) -> pd.DataFrame:
        """GOSPA's cut-off is the depth of ``range_m``. A found target is within half a cell in range."""
        tolerances = math.radians(self.experiment.evaluation.tolerance_deg), float(self.window.cell[1]) / 2
        return sensing_metrics(true_counts, truth, counts, estimates, self.options.depth_m, tolerances)

    def rivals(self, signal: Signal) -> dict[str, "Sense"]:
        """FFT with CFAR, grid pursuit and NOMP, each with the assumed, the true and a calibrated array."""
        from jcas_pipelines.autoencoder.ofdm.baselines import rivals

        return rivals(self)

    def references(self, model: "Model", snapshots: int, scenes: int) -> Iterator[tuple[str, pd.DataFrame]]:
        """QPSK and QAM on the fixed beam, and the Cramér-Rao bound."""
        from jcas_pipelines.autoencoder.ofdm.baselines import references

        # On the model's own channel the fixed beam meets all of the validation scenes, since the two are close.
        return references(self, model.signal, scenes, None if self is model.channel else 4 * scenes)
