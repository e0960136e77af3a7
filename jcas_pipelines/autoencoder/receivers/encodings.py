"""How the number of targets is encoded, and how each encoding holds its false-alarm rate."""

import math
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from jcas_pipelines.autoencoder.experiment import Experiment


class Encoding(Protocol):
    """``scores`` are a receiver's (N, outputs) logits and ``counts`` the (N,) true numbers of targets."""

    def threshold(self, scores: Tensor, counts: Tensor) -> Tensor:
        """The offset that aims these scenes at the false-alarm rate."""

    def loss(self, scores: Tensor, counts: Tensor, threshold: Tensor) -> Tensor:
        """L_detect, in nats."""

    def decide(self, scores: Tensor, threshold: Tensor | float) -> Tensor:
        """int64 (N,): the estimated numbers of targets."""


class Counting:
    """Output i says that there are more than i targets. One threshold serves all outputs."""

    def __init__(self, false_alarm_rate: float) -> None:
        self.false_alarm_rate = false_alarm_rate

    def threshold(self, scores: Tensor, counts: Tensor) -> Tensor:
        """Among the X logits of absent targets, the one at ascending rank ⌊(1 - P_f)·X⌋.

        Its gradient is the mean over the neighbouring ranks: through one logit alone it would be mostly noise.
        """
        total = scores.numel() - int(counts.sum())
        if total == 0:
            return scores.detach().min()
        above = total - 1 - min(math.floor((1 - self.false_alarm_rate) * total), total - 1)
        absent = scores.detach().T.minimum(_absence(counts, scores.shape[1]) * math.inf)
        top, places = absent.flatten().topk(min(above + above // 2 + 1, total))
        if not scores.requires_grad:
            return top[above]
        near = scores.T.flatten().gather(0, places[above // 2 :]).mean()
        return top[above] + (near - near.detach())

    def loss(self, scores: Tensor, counts: Tensor, threshold: Tensor) -> Tensor:
        """Binary cross-entropy, averaged over all slots."""
        return functional.softplus((scores.T - threshold) * _absence(counts, scores.shape[1])).mean()

    def decide(self, scores: Tensor, threshold: Tensor | float) -> Tensor:
        """The number of logits above the threshold, which is what sorting them first would give."""
        return (scores > threshold).sum(1)


class OneHot:
    """Output k says that there are exactly k targets. An offset moves probability to or from "none".

    As printed, the offset (P_f - P_f,soft)·[1, -1/T_max, ...] makes "none" less likely when there are too many false
    alarms. ``mended`` reverses it.
    """

    def __init__(self, false_alarm_rate: float, mended: bool) -> None:
        self.false_alarm_rate, self.sign = false_alarm_rate, -1 if mended else 1

    def threshold(self, scores: Tensor, counts: Tensor) -> Tensor:
        """The probability to add to "none", from the soft rate Σ oₖ·max(k - T, 0) / Σ(T_max - T)."""
        absent = _absence(counts, scores.shape[1] - 1).relu()
        soft_rate = (to_counting(_probabilities(scores)).T * absent).sum() / absent.sum().clamp(min=1)
        return self.sign * (self.false_alarm_rate - soft_rate)

    def loss(self, scores: Tensor, counts: Tensor, threshold: Tensor) -> Tensor:
        """Cross-entropy of the offset probabilities.

        The clip passes the gradient of the plain cross-entropy; otherwise a clipped class could never recover.
        The offset keeps its gradient; without it the network chases the mended offset until it detects nothing.
        """
        plain = scores.T.log_softmax(0).gather(0, counts[None])[0]
        offset = self._offset(scores, threshold).gather(1, counts[:, None])[:, 0]
        return -torch.where(offset > 1e-3, offset.clamp(1e-3, 1).log(), plain).mean()

    def decide(self, scores: Tensor, threshold: Tensor | float) -> Tensor:
        """The most probable count after the offset."""
        return self._offset(scores, threshold).clamp(0, 1).argmax(1)

    @staticmethod
    def _offset(scores: Tensor, threshold: Tensor | float) -> Tensor:
        slots = scores.shape[1] - 1
        return _probabilities(scores) + threshold * scores.new_tensor([1.0] + [-1 / slots] * slots)


class PublishedOneHot(OneHot):
    """The loss of the authors' program, which produced the paper's one-hot figures."""

    def __init__(self, false_alarm_rate: float) -> None:
        super().__init__(false_alarm_rate, mended=False)

    def loss(self, scores: Tensor, counts: Tensor, threshold: Tensor) -> Tensor:
        """The offset and clipped probabilities go into a cross-entropy that expects logits."""
        return -self._offset(scores, threshold).clamp(0, 1).T.log_softmax(0).gather(0, counts[None]).mean()


def encoding_of(experiment: Experiment) -> Encoding:
    """The encoding that an experiment asks for."""
    if experiment.encoding == "counting":
        return Counting(experiment.false_alarm_rate)
    if experiment.encoding == "one_hot":
        return PublishedOneHot(experiment.false_alarm_rate)
    return OneHot(experiment.false_alarm_rate, mended=experiment.encoding == "one_hot_mended")


def to_counting(one_hot: Tensor) -> Tensor:
    """(N, T_max + 1) probabilities of each count as (N, T_max) counting probabilities: cᵢ = Σ_{k≥i} oₖ."""
    return one_hot[:, 1:].flip(1).cumsum(1).flip(1)


def to_one_hot(counting: Tensor) -> Tensor:
    """The inverse of ``to_counting``: oₖ = cₖ - cₖ₊₁, with c₀ = 1."""
    return functional.pad(counting, (1, 0), value=1.0) - functional.pad(counting, (0, 1))


def _probabilities(scores: Tensor) -> Tensor:
    return scores.T.softmax(0).T


def _absence(counts: Tensor, slots: int) -> Tensor:
    """(T_max, N): 1 for an empty slot and -1 for a filled one. Floats, because torch does not vectorise bools."""
    return (torch.arange(0.5, slots, device=counts.device)[:, None] - counts.float()).sign_()
