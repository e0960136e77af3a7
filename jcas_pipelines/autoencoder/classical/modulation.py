"""Gray-labelled PSK and QAM, and the exact demapper of any constellation."""

import math

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.training.losses import bit_table

LLR_LIMIT = 60.0  # beyond this a bit is certain, and float32 would underflow


def _gray_places(count: int) -> Tensor:
    """Where each label lies in a row in which neighbours differ by one bit."""
    places = torch.arange(count)
    return (places ^ (places >> 1)).argsort()


def psk(messages: int) -> Tensor:
    """Phase-shift keying, complex (M,); the index is the bit label."""
    return torch.exp(2j * math.pi * _gray_places(messages) / messages)


def qam(messages: int) -> Tensor:
    """Square QAM of mean power 1, complex (M,); twice as wide as high when log2 M is odd."""
    rows = 1 << ((messages.bit_length() - 1) // 2)
    real, imaginary = (_gray_places(count) - (count - 1) / 2 for count in (messages // rows, rows))
    points = (real[:, None] + 1j * imaginary).flatten()
    return points / points.abs().square().mean().sqrt()


def exact_llrs(z: Tensor, kappa: Tensor, constellation: Tensor, probabilities: Tensor | None = None) -> Tensor:
    """ln P(1)/P(0) of each bit, (N, log2 M), from z = κx + n with n ~ CN(0, 1). Deep fades give small values."""
    errors = z - constellation[:, None] * kappa
    distances = (errors * errors.conj()).real
    if probabilities is not None:
        distances = distances - probabilities.log()[:, None]
    likelihoods = (distances.detach().amin(0) - distances).clamp(min=-LLR_LIMIT).exp()
    ones = bit_table(len(constellation)).T.to(likelihoods)
    return ((ones @ likelihoods).log() - ((1 - ones) @ likelihoods).log()).T
