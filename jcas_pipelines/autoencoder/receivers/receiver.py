"""What a receiver is."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.channels.channel import Channel, Scenes, Signal
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.training.losses import angle_loss, crowding


class Sensed(NamedTuple):
    """A receiver's view of N scenes, before the threshold.

    Where targets have several coordinates, ``angles`` is (N, T_max, T_max, D), with the angle first.
    """

    scores: Tensor  # (N, T_max) counting logits, or (N, T_max + 1) one-hot logits
    angles: Tensor  # (N, T_max) radians; or (N, T_max, T_max), where [:, h - 1, :h] is the answer for h targets

    def given(self, counts: Tensor) -> Tensor:
        """The (N, T_max) angles whose first ``counts`` are the answer."""
        if self.angles.ndim == 2:
            return self.angles
        return self.angles[torch.arange(len(counts), device=counts.device), (counts - 1).clamp(min=0)]


Sense = Callable[[Any], Sensed]
"""A radar receiver, from what a channel's ``echo`` returns."""


class Lesson(NamedTuple):
    """What the losses need from one training batch. What a stage does not train may be ``None``."""

    scores: Tensor | None
    angles: Tensor | None  # (at least scenes.occupied, T_max), for the true number of targets
    penalty: Tensor | None = None  # added to the loss as it is


class Receiver(nn.Module):
    """The communication and radar receivers. Subclass it, and write ``demap`` and ``sense``.

    Signals are complex64 with noise power 1. All state belongs in ``state_dict()``, and one sample's answer must
    not depend on the others in its batch.
    """

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.experiment = experiment

    def demap(self, z: Tensor, kappa: Tensor, constellation: Tensor) -> Tensor:
        """(N, log2 M) values of ln P(1)/P(0), most significant bit first, from z = κx + n and κ, both (N,)."""
        raise NotImplementedError

    def sense(self, z: Any, beam: Tensor) -> Sensed:
        """Scores and angles from the channel's echoes; narrowband ones are (N, snapshots, K)."""
        raise NotImplementedError

    def receive(self, z: Tensor, kappa: Tensor, signal: Signal) -> Tensor:
        """``demap``, for a receiver that needs more of the signal than its constellation."""
        return self.demap(z, kappa, signal.constellation)

    def prepare(self, channel: Channel, transmitter: nn.Module) -> None:
        """Called once before the first step, for what is estimated from echoes and not by gradient descent."""

    def training_channel(self, channel: Channel) -> Channel:
        """The channel to train through. Thresholds and validation always use the experiment's own."""
        return channel

    def practise(self, z: Any, beam: Tensor, scenes: Scenes, detect: bool, estimate: bool) -> Lesson:
        """``sense`` during training. Override it to skip what the stage does not train, or to add a penalty."""
        sensed = self.sense(z, beam)
        return Lesson(sensed.scores, sensed.given(scenes.counts))

    def angle_loss(self, angles: Tensor, scenes: Scenes) -> Tensor:
        """L_angle; by default the paper's, with the experiment's set method."""
        return angle_loss(angles, scenes, self.experiment.set_method)

    def link_penalty(self, constellation: Tensor) -> Tensor:
        """Added to the loss to keep the link out of bad local minima; by default, against merged points."""
        return crowding(constellation)

    def own_transmitter(self) -> nn.Module | None:
        """A new module to replace the paper's encoder and beamformer. Calling it gives the fields of a Signal."""
        return None

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Adam's parameter groups. One without ``lr`` learns at ``training.learning_rate``."""
        return [{"params": list(self.parameters())}]


ReceiverFactory = Callable[[Experiment], Receiver]
