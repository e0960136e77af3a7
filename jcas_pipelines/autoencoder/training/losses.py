"""The communication and angle losses, and the penalty that keeps constellation points apart."""

import functools
import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.channels.channel import Scenes


def bit_table(messages: int) -> Tensor:
    """float32 (M, log2 M): each message's bits, most significant first."""
    shifts = torch.arange(messages.bit_length() - 2, -1, -1)
    return ((torch.arange(messages)[:, None] >> shifts) & 1).float()


def bit_losses(llr: Tensor, messages: Tensor) -> Tensor:
    """(N,) binary cross-entropy in bits, summed over each message's bits. Its mean is log2 M - BMI."""
    signs = _bit_signs(llr.shape[1], llr.device).gather(1, messages.expand(llr.shape[1], -1))
    return functional.softplus(llr.T * signs).sum(0) / math.log(2)


@functools.cache
def _bit_signs(bits: int, device: torch.device) -> Tensor:
    return (1 - 2 * bit_table(2**bits)).T.contiguous().to(device)


def angle_loss(angles: Tensor, scenes: "Scenes", set_method: str) -> Tensor:
    """L_angle: the squared error over present slots, divided by 2·N·T_max.

    ``angles`` is (at least ``scenes.occupied``, T_max). With ``sort_all`` the receiver has already sorted it.
    On a line the best permutation pairs the k-th smallest estimate with the k-th smallest truth, so ``permute``
    costs T_max² comparisons instead of T_max! sums. Of several coordinates, only the angle counts.
    """
    occupied, truth = scenes.occupied, scenes.angles
    if truth.ndim == 3:
        angles, truth = angles[..., 0], truth[..., 0]
    estimates, truth, present = angles[:occupied].T, truth[:occupied].T, scenes.present[:occupied].T.float()
    if set_method != "none":
        truth = torch.zeros_like(truth).scatter_(0, _ranks(truth, present), truth)
    if set_method == "permute":
        truth = truth.gather(0, _ranks(estimates.detach(), present))
    return ((estimates - truth) * present).square().sum() / (2 * scenes.present.numel())


def _ranks(angles: Tensor, present: Tensor) -> Tensor:
    """The ascending rank of each of the (T_max, N) angles within its scene. Absent slots come last."""
    keys = angles + 100 * (1 - present)
    ranks = torch.zeros_like(keys)
    for slot in range(1, len(keys)):
        after = (keys[:slot] - keys[slot]).sign_().clamp_(min=0)
        ranks[:slot] += after
        ranks[slot] += slot - after.sum(0)
    return ranks.long()


def distances(constellation: Tensor) -> Tensor:
    """The distance between each pair of constellation points."""
    return torch.pdist(torch.view_as_real(constellation))


def merged_distance(messages: int) -> float:
    """Points closer than this count as merged: a quarter of the spacing of square QAM with as many points."""
    return math.sqrt(6 / (messages - 1)) / 4


def crowding(constellation: Tensor) -> Tensor:
    """A penalty on points within twice ``merged_distance`` of each other; zero for a sound constellation.

    Two points that meet are a local minimum of the communication loss: the decoder gives both the same bits, and
    then nothing pulls them apart.
    """
    return (1 - distances(constellation) / (2 * merged_distance(len(constellation)))).relu().square().sum()
