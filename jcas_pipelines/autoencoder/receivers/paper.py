"""The paper's receiver: the decoder, detection and angle networks."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.accelerated.perceptron import Perceptron
from jcas_pipelines.autoencoder.channels.channel import Scenes
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.features import INPUTS
from jcas_pipelines.autoencoder.receivers.receiver import Lesson, Receiver, Sensed
from jcas_pipelines.autoencoder.training.losses import bit_table

REVIVAL_WEIGHT = 0.1
PUBLISHED_ANGLE_RATE = 0.01  # in the authors' program; the text gives every network 0.001


class PaperReceiver(Receiver):
    """Three perceptrons of the paper's widths. Each snapshot is sensed alone; then they vote and average."""

    bit_sums: Tensor

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        messages, antennas, slots = experiment.messages, experiment.antennas, experiment.max_targets
        hidden = (2 * antennas, 2 * antennas, 2 * antennas, antennas)
        self.inputs = INPUTS[experiment.networks.inputs](experiment)
        self.decoder = Perceptron(2, 2 * messages, 2 * messages, 2 * messages, messages)
        published = experiment.networks.inputs == "published"
        radar_network = partial(Perceptron, branches=2 if published else 1, last_elu=published)
        self.detector = radar_network(*hidden, slots if experiment.encoding == "counting" else slots + 1)
        self.estimator = radar_network(*hidden, slots, last_gain=0.1)  # it starts where tanh has a gradient
        bits = bit_table(messages).T
        self.register_buffer("bit_sums", torch.cat([bits, 1 - bits]), persistent=False)

    def demap(self, z: Tensor, kappa: Tensor, constellation: Tensor) -> Tensor:
        """Bit probabilities are sums of the decoder's softmax. It sees only z/κ."""
        logits = self.decoder(torch.view_as_real(z / kappa).T)
        ones, zeros = (self.bit_sums @ logits.softmax(0) + 1e-30).log().chunk(2)
        return (ones - zeros).T

    def sense(self, z: Tensor, beam: Tensor) -> Sensed:
        """Scores and angles from (N, snapshots, K) echoes."""
        to_detect, to_estimate = self.inputs(z.flatten(0, 1))
        return Sensed(self._detect(to_detect, z.shape[1]), self._estimate(to_estimate, z.shape[1]))

    def practise(self, z: Tensor, beam: Tensor, scenes: Scenes, detect: bool, estimate: bool) -> Lesson:
        """Run only the networks that the stage trains, and the angle network only on scenes with a target."""
        snapshots = z.shape[1]
        occupied, to_estimate = self.inputs(z[: scenes.occupied].flatten(0, 1))
        angles = self._estimate(to_estimate, snapshots) if estimate else None
        if not detect:
            return Lesson(None, angles)
        empty, _ = self.inputs(z.detach()[scenes.occupied :].flatten(0, 1))  # noise alone: no gradient to the beam
        return Lesson(torch.cat([self._detect(inputs, snapshots).T for inputs in (occupied, empty)], 1).T, angles)

    def link_penalty(self, constellation: Tensor) -> Tensor:
        """Also penalise a point to which, without noise, the decoder gives less than half its own probability.

        The bit loss barely reaches a softmax output that has died. The decoder then spells that message as a blend
        of others, and the BMI stays near 2.4.
        """
        own = self.decoder(torch.view_as_real(constellation.detach()).T).log_softmax(0).diagonal()
        return super().link_penalty(constellation) + REVIVAL_WEIGHT * (-own - math.log(2)).relu().mean()

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The angle network may have a learning rate of its own."""
        networks, rate = self.experiment.networks, self.experiment.training.learning_rate
        angle_rate = networks.angle_learning_rate or (PUBLISHED_ANGLE_RATE if networks.inputs == "published" else rate)
        return [
            {"params": [*self.decoder.parameters(), *self.detector.parameters()]},
            {"params": list(self.estimator.parameters()), "lr": angle_rate},
        ]

    def _detect(self, inputs: Tensor, snapshots: int) -> Tensor:
        logits = self.detector(inputs)
        if snapshots == 1:
            return logits.T
        logits = logits.unflatten(1, (-1, snapshots))
        if self.experiment.encoding != "counting":
            return logits.log_softmax(0).logsumexp(2).T
        # The median logit is above a threshold just when most snapshots' logits are: a vote at any threshold.
        ordered = logits.sort(2).values
        return ((ordered[..., (snapshots - 1) // 2] + ordered[..., snapshots // 2]) / 2).T

    def _estimate(self, inputs: Tensor, snapshots: int) -> Tensor:
        angles = math.pi / 2 * self.estimator(inputs).tanh()
        if self.experiment.set_method == "sort_all":
            angles = angles.sort(0).values
        return angles.T if snapshots == 1 else angles.unflatten(1, (-1, snapshots)).mean(2).T
