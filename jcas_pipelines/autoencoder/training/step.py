"""The training step: three losses, weighted by stage."""

import math
from concurrent.futures import Executor

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.autoencoder import Autoencoder
from jcas_pipelines.autoencoder.channels.channel import Channel, Links, Scenes, Signal
from jcas_pipelines.autoencoder.channels.sets import TrainingBatches
from jcas_pipelines.autoencoder.receivers.encodings import encoding_of
from jcas_pipelines.autoencoder.receivers.receiver import ReceiverFactory
from jcas_pipelines.autoencoder.runtime import training_device
from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
from jcas_pipelines.autoencoder.training.history import EpochRecord
from jcas_pipelines.autoencoder.training.optimiser import Adam
from jcas_pipelines.autoencoder.transmitters.direct import AdaptiveTransmitter
from jcas_pipelines.errors import InputError

Gradients = tuple[Tensor | None, ...]


class Trainer:
    """A run in progress.

    The communication and sensing losses meet only in the transmitter, so they run side by side. Their gradients are
    added in a fixed order, and the result is the same with one worker as with two.
    """

    def __init__(self, channel: Channel, factory: ReceiverFactory, start: Checkpoint | None = None) -> None:
        experiment, device = channel.experiment, training_device()
        self.experiment, self.encoding = experiment, encoding_of(experiment)
        self.autoencoder = Autoencoder(experiment, factory).to(device)
        self.transmitter, self.receiver = self.autoencoder.transmitter, self.autoencoder.receiver
        groups = [{"params": list(self.transmitter.parameters())}, *self.receiver.parameter_groups()]
        self.optimiser = Adam(self.autoencoder, groups, experiment.training.learning_rate)
        self.learned = [parameter for parameter in self.receiver.parameters() if parameter.requires_grad]
        self.step, self.history = 0, []
        if start is None:
            self.receiver.prepare(channel, self.transmitter)
        else:
            self.autoencoder.load_state_dict(start.weights)
            self.optimiser.load(start.optimiser)
            self.step, self.history = start.step, list(start.history)
        self.channel = self.receiver.training_channel(channel)
        self.batches = TrainingBatches(self.channel, device, isinstance(self.transmitter, AdaptiveTransmitter))
        self.record = EpochRecord(channel)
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
        sent = [tensor for tensor in self.transmitter(*self.batches.snr_db(self.step)) if tensor is not None]
        sensing = workers.submit(self._sense, scenes, _leaves(sent))
        comm = workers.submit(self._communicate, links, _leaves(sent))
        following = workers.submit(self._draw, self.step + 1)
        sensing_loss, sensing_gradients = sensing.result()
        comm_loss, bit_loss, comm_gradients = comm.result()
        self.batch = following.result()
        if not math.isfinite(sensing_loss + comm_loss):
            raise InputError(
                f"{self.experiment.name}: training diverged at step {self.step + 1}. Lower the learning rates."
            )
        gradients = list(map(_add, sensing_gradients, comm_gradients))
        for parameter, gradient in zip(self.learned, gradients, strict=False):
            parameter.grad = None if gradient is None else gradient.contiguous()
        pairs = zip(sent, gradients[len(self.learned) :], strict=True)
        reached = {tensor: gradient for tensor, gradient in pairs if tensor.requires_grad and gradient is not None}
        torch.autograd.backward(list(reached), list(reached.values()))
        self.optimiser.step(self._rate_share())
        self.record.add(loss=sensing_loss + comm_loss, comm=bit_loss, steps=1)
        self.step += 1
        if self.step % self.experiment.steps_per_epoch == 0:
            with torch.no_grad():
                self.history.append(self.record.row(self.step, Signal(*self.transmitter())))
            self.record = EpochRecord(self.record.channel)

    def _draw(self, step: int) -> tuple[Links, Scenes]:
        return self.batches.links(step), self.batches.scenes(step)

    def _communicate(self, links: Links, signal: Signal) -> tuple[float, float, Gradients]:
        """(1 - w_r)·L_comm with the link penalty, L_comm alone, and the gradients."""
        llr = self.receiver.receive(*self.channel.transmit(links, signal), signal)
        self._check("demap", llr, (len(links.messages), self.experiment.bits))
        losses = self.channel.bit_losses(llr, links, signal)
        loss = (1 - self.experiment.training.radar_weight) * self.channel.link_loss(losses, links)
        loss = loss + self.receiver.link_penalty(signal.constellation)
        return loss.item(), losses.mean().item(), self._gradients(loss, signal)

    def _sense(self, scenes: Scenes, signal: Signal) -> tuple[float, Gradients]:
        """w_r·w_a·L_angle in stage 1, w_r·L_detect in stage 2 and both in stage 3, and the gradients."""
        experiment, training = self.experiment, self.experiment.training
        stage = self.step // experiment.steps_per_stage + 1 if training.stages else 3
        detect, estimate = stage != 1, stage != 2
        lesson = self.receiver.practise(self.channel.echo(scenes, signal), signal.beam, scenes, detect, estimate)
        last_block = self.step % experiment.steps_per_epoch >= experiment.steps_per_epoch - training.batches_per_block
        recorded = last_block and self.batches.snapshots(self.step) == min(training.snapshots)
        loss = signal.beam.real.new_zeros(()) if lesson.penalty is None else lesson.penalty
        if lesson.scores is not None:
            outputs = experiment.max_targets + (experiment.encoding != "counting")
            self._check("sense", lesson.scores, (len(scenes.counts), outputs))
        if detect and lesson.scores is not None:
            threshold = self.encoding.threshold(lesson.scores, scenes.counts)
            loss = loss + training.radar_weight * self.encoding.loss(lesson.scores, scenes.counts, threshold)
            if recorded:
                self.record.add_detections(lesson.scores.detach(), scenes, threshold.detach())
        if estimate and lesson.angles is not None:
            self._check("sense", lesson.angles[: scenes.occupied], scenes.angles[: scenes.occupied].shape)
            weight = training.radar_weight * training.angle_weight
            loss = loss + weight * self.receiver.angle_loss(lesson.angles, scenes)
            if recorded:
                self.record.add_angles(lesson.angles.detach(), scenes)
        return loss.item(), self._gradients(loss, signal)

    def _gradients(self, loss: Tensor, signal: Signal) -> Gradients:
        inputs = [*self.learned, *(tensor for tensor in signal if tensor is not None)]
        return torch.autograd.grad(loss, inputs, allow_unused=True) if loss.requires_grad else (None,) * len(inputs)

    def _rate_share(self) -> float:
        final = self.experiment.training.final_rate_share
        through_last_stage = max(self.step / self.experiment.steps_per_stage - 2, 0)
        return final + (1 - final) * (1 + math.cos(math.pi * through_last_stage)) / 2

    def _check(self, method: str, output: Tensor, shape: tuple[int, ...]) -> None:
        if output.shape != shape:
            raise InputError(
                f"receiver {self.experiment.receiver}: {method} gave the shape {tuple(output.shape)}. "
                f"Return {tuple(shape)}."
            )


def _leaves(sent: list[Tensor]) -> Signal:
    return Signal(*(tensor.detach().requires_grad_() for tensor in sent))


def _add(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    if first is None or second is None:
        return second if first is None else first
    return first + second
