"""What a channel is. Drawing is apart from applying, so that gradients reach the transmitter through autograd."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.evaluation.metrics import sensing_metrics
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.plugins import resolve
from jcas_pipelines.autoencoder.training.losses import bit_losses
from jcas_pipelines.errors import InputError

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model
    from jcas_pipelines.autoencoder.receivers.receiver import Sense

SECTOR_POINTS = 401


class Signal(NamedTuple):
    """What the transmitter sends. In training, gradients reach all of it."""

    constellation: Tensor  # complex64 (M,), mean power 1
    beam: Tensor  # complex64 (K,) or (K, users), norm 1
    probabilities: Tensor | None = None  # (M,) of the messages; None where all are equally likely


@dataclass(frozen=True)
class Scenes:
    """The truth of N radar scenes, those with the most targets first. A channel's subclass adds its other draws."""

    counts: Tensor  # int64 (N,), descending
    present: Tensor  # bool (N, T_max)
    angles: Tensor  # (N, T_max) radians, 0 where absent; or (N, T_max, D), with further coordinates after the angle

    @cached_property
    def occupied(self) -> int:
        """The number of scenes with at least one target."""
        return int(self.counts.count_nonzero())


@dataclass(frozen=True)
class Links:
    """N symbols on their way to a communication receiver. A channel's subclass adds its other draws."""

    messages: Tensor  # int64 (N,); several users and subcarriers are flattened into N


S = TypeVar("S", bound=Scenes)
L = TypeVar("L", bound=Links)


class Channel(Generic[S, L]):
    """All between transmitter and receivers. Write the first four methods, or subclass ``Narrowband`` and change one.

    Signals are complex64 and scaled to noise power 1. Take every random number from ``draws``, and never write into
    what it returns: that is what makes a seed repeat and a killed run resume. Methods run in several threads at once.
    """

    # The setting and its values along which ``evaluate`` draws sensing, and the link, unless it is given others.
    sensing_axis: tuple[str, tuple[float, ...]] = "radar_snr_db", (-10, -5, 0, 5, 10, 20, 30, 40)
    link_axis: tuple[str, tuple[float, ...]] = "comm_snr_db", (-5, 0, 5, 10, 15, 20, 25, 30)

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.array = experiment, AntennaArray.of(experiment)

    def scenes(self, draws: Draws, size: int, snapshots: int, most_targets: int) -> S:
        """Draw ``size`` scenes with up to ``most_targets`` targets each: all that does not depend on the signal."""
        raise NotImplementedError

    def links(self, draws: Draws, size: int) -> L:
        """Draw ``size`` transmissions."""
        raise NotImplementedError

    def echo(self, scenes: S, signal: Signal) -> Any:
        """What the receiver's ``sense`` is given. The built-in narrowband receivers take (N, snapshots, K)."""
        raise NotImplementedError

    def transmit(self, links: L, signal: Signal) -> tuple[Tensor, Tensor]:
        """z = κx + n, and κ as far as the receiver knows it: both (N,)."""
        raise NotImplementedError

    def target_fades(self, draws: Draws, targets: int, snapshots: int) -> Tensor:
        """(targets, snapshots) fades of mean power 1, in the experiment's Swerling case."""
        case = self.experiment.swerling
        fades = draws.normal(targets, snapshots if case in (2, 4) else 1)
        if case == 0:
            fades = fades.sgn()
        elif case > 2:  # the power is chi-squared with four degrees of freedom
            fades = fades.sgn() * torch.hypot(fades.abs(), draws.normal(*fades.shape).abs()) / math.sqrt(2)
        return fades.expand(targets, snapshots)

    def clutter_angles(self, draws: Draws, size: int) -> Tensor:
        """(size, scatterers) radians: in the clutter's own sector, or else anywhere outside the radar's."""
        clutter, (start, end) = self.experiment.clutter, self.experiment.radar_sector
        if clutter.sector_deg is not None:
            return draws.uniform(clutter.sector_deg, size, clutter.scatterers).deg2rad()
        angles = draws.uniform((-math.pi / 2, math.pi / 2 - (end - start)), size, clutter.scatterers)
        return angles + (end - start) * (angles > start)

    def scene_values(self, snapshots: int) -> int:
        """The complex numbers in one scene's echo. Large sets are drawn in chunks of a fixed size in these."""
        return snapshots * self.experiment.antennas

    def link_values(self) -> int:
        """The same for one transmission."""
        return max(self.experiment.antennas, self.experiment.messages)

    def bit_losses(self, llr: Tensor, links: L, signal: Signal) -> Tensor:
        """(N,) losses in bits, whose mean is log2 M less the BMI. Both training and validation use them."""
        return bit_losses(llr, links.messages)

    def link_loss(self, losses: Tensor, links: L) -> Tensor:
        """L_comm from the ``bit_losses``. Override it to share the rate fairly between users."""
        return losses.mean()

    def gain(self, beam: Tensor, angles: Tensor) -> Tensor:
        """The power gain of the beam toward each angle, in radians."""
        return self.array.gain(beam, angles)

    def sector_gain_db(self, beam: Tensor, sector: tuple[float, float]) -> float:
        """The mean power gain over a sector, in dB."""
        return float(10 * self.gain(beam, torch.linspace(*sector, SECTOR_POINTS, device=beam.device)).mean().log10())

    def signal_metrics(self, signal: Signal) -> dict[str, float]:
        """Exact figures of what is sent, for the validation table."""
        return {
            "comm_gain_db": self.sector_gain_db(signal.beam, self.experiment.comm_sector),
            "radar_gain_db": self.sector_gain_db(signal.beam, self.experiment.radar_sector),
        }

    def sensing_metrics(
        self, true_counts: np.ndarray, truth: np.ndarray, counts: np.ndarray, estimates: np.ndarray
    ) -> pd.DataFrame:
        """Rows of ``metric``, ``value``, ``low`` and ``high``. Override it for targets with several coordinates."""
        evaluation = self.experiment.evaluation
        tolerance = np.radians(evaluation.tolerance_deg)
        return sensing_metrics(true_counts, truth, counts, estimates, evaluation.gospa_cutoff_rad, tolerance)

    def rivals(self, signal: Signal) -> dict[str, "Sense"]:
        """Classical receivers with counting scores, by name. Each is calibrated and scored as the model is."""
        return {}

    def references(self, model: "Model", snapshots: int, scenes: int) -> Iterator[tuple[str, pd.DataFrame]]:
        """Further methods for the baselines, such as bounds, each with its own metrics table of about ``scenes``."""
        return iter(())


ChannelFactory = Callable[[Experiment], Channel]


def channel_of(experiment: Experiment, factory: ChannelFactory | None = None) -> Channel:
    """The experiment's channel. Without a ``factory``, this imports what ``experiment.channel`` names."""
    channel = (factory or resolve("channel", experiment.channel))(experiment)
    if not isinstance(channel, Channel):
        raise InputError(
            f"channel {experiment.channel}: it made a {type(channel).__name__}. "
            "Return a subclass of jcas_pipelines.autoencoder.Channel."
        )
    return channel
