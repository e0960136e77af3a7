"""The training step: three losses, weighted by stage."""

import math
from concurrent.futures import Executor

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.autoencoder import Autoencoder
from jcas_pipelines.autoencoder.channels.draws import Links, Scenes, TrainingDraws
from jcas_pipelines.autoencoder.channels.narrowband import echo, transmit
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.encodings import encoding_of
from jcas_pipelines.autoencoder.receivers.receiver import ReceiverFactory
from jcas_pipelines.autoencoder.runtime import training_device
from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
from jcas_pipelines.autoencoder.training.history import EpochRecord
from jcas_pipelines.autoencoder.training.losses import bit_losses
from jcas_pipelines.autoencoder.training.optimiser import Adam
from jcas_pipelines.errors import InputError

Gradients = tuple[Tensor | None, ...]


class Trainer:
    """A run in progress.

    The communication and sensing losses meet only in the transmitter, so they run side by side. Their gradients are
    added in a fixed order, and the result is the same with one worker as with two.
    """

    def __init__(self, experiment: Experiment, factory: ReceiverFactory, start: Checkpoint | None = None) -> None:
        device = training_device()
        self.experiment, self.encoding = experiment, encoding_of(experiment)
        self.autoencoder = Autoencoder(experiment, factory).to(device)
        self.transmitter, self.receiver = self.autoencoder.transmitter, self.autoencoder.receiver
        groups = [{"params": list(self.transmitter.parameters())}, *self.receiver.parameter_groups()]
        self.optimiser = Adam(self.autoencoder, groups, experiment.training.learning_rate)
        self.learned = [parameter for parameter in self.receiver.parameters() if parameter.requires_grad]
        self.draws, self.record = TrainingDraws(experiment, device), EpochRecord(experiment)
        self.step, self.history = 0, []
        if start is not None:
            self.autoencoder.load_state_dict(start.weights)
            self.optimiser.load(start.optimiser)
            self.step, self.history = start.step, list(start.history)
        self.batch = self._draw(self.step)

    def checkpoint(self) -> Checkpoint:
        """A copy of the state. Take it between epochs."""
        weights, optimiser = (
            {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in state.items()}
            for state in (self.autoencoder.state_dict(), self.optimiser.state)
        )
        return Checkpoint(self.experiment, self.step, weights, optimiser, list(self.history), {})

    def advance(self, workers: Executor) -> None:
        """Train on one batch."""
        links, scenes = self.batch
        sent = self.transmitter()
        sensing = workers.submit(self._sense, scenes, *(tensor.detach().requires_grad_() for tensor in sent))
        comm = workers.submit(self._communicate, links, *(tensor.detach().requires_grad_() for tensor in sent))
        following = workers.submit(self._draw, self.step + 1)
        sensing_loss, sensing_gradients = sensing.result()
        comm_loss, bit_loss, comm_gradients = comm.result()
        self.batch = following.result()
        if not math.isfinite(sensing_loss + comm_loss):
            raise InputError(
                f"{self.experiment.name}: training diverged at step {self.step + 1}. Lower the learning rates."
            )
        to_constellation, to_beam, *to_receiver = map(_add, sensing_gradients, comm_gradients)
        torch.autograd.backward(sent, (to_constellation, to_beam))
        for parameter, gradient in zip(self.learned, to_receiver, strict=True):
            parameter.grad = None if gradient is None else gradient.contiguous()
        self.optimiser.step(self._rate_share())
        self.record.add(loss=sensing_loss + comm_loss, comm=bit_loss, steps=1)
        self.step += 1
        if self.step % self.experiment.steps_per_epoch == 0:
            with torch.no_grad():
                self.history.append(self.record.row(self.step, *self.transmitter()))
            self.record = EpochRecord(self.experiment)

    def _draw(self, step: int) -> tuple[Links, Scenes]:
        return self.draws.links(step), self.draws.scenes(step)

    def _communicate(self, links: Links, constellation: Tensor, beam: Tensor) -> tuple[float, float, Gradients]:
        """(1 - w_r)·L_comm with the link penalty, L_comm alone, and the gradients."""
        llr = self.receiver.demap(*transmit(links, constellation, beam), constellation)
        self._check("demap", llr, (len(links.messages), self.experiment.bits))
        bit_loss = bit_losses(llr, links.messages).mean()
        loss = (1 - self.experiment.training.radar_weight) * bit_loss + self.receiver.link_penalty(constellation)
        return loss.item(), bit_loss.item(), self._gradients(loss, constellation, beam)

    def _sense(self, scenes: Scenes, constellation: Tensor, beam: Tensor) -> tuple[float, Gradients]:
        """w_r·w_a·L_angle in stage 1, w_r·L_detect in stage 2 and both in stage 3, and the gradients."""
        experiment, training = self.experiment, self.experiment.training
        stage = self.step // experiment.steps_per_stage + 1 if training.stages else 3
        detect, estimate = stage != 1, stage != 2
        lesson = self.receiver.practise(echo(scenes, constellation, beam), beam, scenes, detect, estimate)
        last_block = self.step % experiment.steps_per_epoch >= experiment.steps_per_epoch - training.batches_per_block
        recorded = last_block and scenes.messages.shape[1] == min(training.snapshots)
        loss = beam.real.new_zeros(()) if lesson.penalty is None else lesson.penalty
        if lesson.scores is not None:
            outputs = experiment.max_targets + (experiment.encoding != "counting")
            self._check("sense", lesson.scores, (len(scenes.counts), outputs))
        if detect and lesson.scores is not None:
            threshold = self.encoding.threshold(lesson.scores, scenes.counts)
            loss = loss + training.radar_weight * self.encoding.loss(lesson.scores, scenes.counts, threshold)
            if recorded:
                self.record.add_detections(lesson.scores.detach(), scenes, threshold.detach())
        if estimate and lesson.angles is not None:
            self._check("sense", lesson.angles[: scenes.occupied], (scenes.occupied, experiment.max_targets))
            weight = training.radar_weight * training.angle_weight
            loss = loss + weight * self.receiver.angle_loss(lesson.angles, scenes)
            if recorded:
                self.record.add_angles(lesson.angles.detach(), scenes)
        return loss.item(), self._gradients(loss, constellation, beam)

    def _gradients(self, loss: Tensor, constellation: Tensor, beam: Tensor) -> Gradients:
        inputs = [constellation, beam, *self.learned]
        return torch.autograd.grad(loss, inputs, allow_unused=True) if loss.requires_grad else (None,) * len(inputs)

    def _rate_share(self) -> float:
        final = self.experiment.training.final_rate_share
        through_last_stage = max(self.step / self.experiment.steps_per_stage - 2, 0)
        return final + (1 - final) * (1 + math.cos(math.pi * through_last_stage)) / 2

    def _check(self, method: str, output: Tensor, shape: tuple[int, int]) -> None:
        if output.shape != shape:
            raise InputError(
                f"receiver {self.experiment.receiver}: {method} gave the shape {tuple(output.shape)}. Return {shape}."
            )


def _add(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    if first is None or second is None:
        return second if first is None else first
    return first + second
