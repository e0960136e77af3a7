"""What the detection and angle networks are fed."""

import torch
from torch import Tensor


def raw(z: Tensor) -> Tensor:
    """(2K, N): the real and imaginary parts of (N, K) echoes."""
    return torch.view_as_real(z).flatten(1).T


def invariant(z: Tensor) -> Tensor:
    """(2K, N): centred magnitudes, the log mean magnitude and neighbours' phase differences."""
    real, imag = torch.view_as_real(z).permute(2, 1, 0).contiguous()
    magnitude = (real * real + imag * imag + 1e-6).sqrt()
    mean = magnitude.mean(0, keepdim=True)
    phase = torch.atan2(imag[1:] * real[:-1] - real[1:] * imag[:-1], real[1:] * real[:-1] + imag[1:] * imag[:-1])
    return torch.cat([magnitude - mean, mean.log(), phase])
