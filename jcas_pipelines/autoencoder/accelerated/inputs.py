"""The real numbers that the paper's two radar networks read, from complex snapshots in one pass."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from jcas_pipelines.compiling import compiled

BLOCK = 64  # snapshots that are transposed together
TINY = np.float32(1e-18)  # keeps a sample of 0 finite
ARCTANGENT = tuple(np.float32(c) for c in (-0.0117212, 0.05265332, -0.11643287, 0.19354346, -0.33262347, 0.99997726))
"""atan(t)/t on [0, 1] as a polynomial in t², highest power first. The error is below 2e-6 rad."""
kernel = compiled(nogil=True, fastmath={"contract"}, error_model="numpy")
f32 = np.float32


def parts_and_polar(z: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """From complex (N, K): all real parts over all imaginary ones, and all magnitudes over all phases; each (2K, N)."""
    if z.is_cpu and z.dtype == torch.complex64:
        return _PartsAndPolar.apply(torch.view_as_real(z).flatten(1), f32(scale))
    z = scale * z.T
    return torch.cat([z.real, z.imag]), torch.cat([z.abs(), z.angle()])


class _PartsAndPolar(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, samples: Tensor, scale: np.float32) -> tuple[Tensor, Tensor]:
        parts, polar = torch.empty(samples.shape[::-1]), torch.empty(samples.shape[::-1])
        _forward(samples.detach().contiguous().numpy(), scale, parts.numpy(), polar.numpy())
        ctx.save_for_backward(parts)
        ctx.scale = scale
        return parts, polar

    @staticmethod
    def backward(ctx: Any, to_parts: Tensor, to_polar: Tensor) -> tuple[Tensor, None]:
        (parts,) = ctx.saved_tensors
        to_samples = torch.empty(parts.shape[::-1])
        pulls = to_parts.contiguous().numpy(), to_polar.contiguous().numpy()
        _backward(parts.detach().numpy(), *pulls, ctx.scale, to_samples.numpy())
        return to_samples, None


@kernel
def _forward(samples: np.ndarray, scale: np.float32, parts: np.ndarray, polar: np.ndarray) -> None:
    antennas = len(parts) // 2
    for start in range(0, len(samples), BLOCK):
        block = samples[start : start + BLOCK]
        for k in range(antennas):
            real, imag = parts[k, start:], parts[antennas + k, start:]
            for n in range(len(block)):
                real[n], imag[n] = scale * block[n, 2 * k], scale * block[n, 2 * k + 1]
    for k in range(antennas):
        real, imag, magnitude, phase = parts[k], parts[antennas + k], polar[k], polar[antennas + k]
        for n in range(len(real)):
            x, y = real[n], imag[n]
            steep = abs(y) > abs(x)
            t = (abs(x) if steep else abs(y)) / ((abs(y) if steep else abs(x)) + TINY)
            series = f32(0)
            for coefficient in ARCTANGENT:
                series = series * (t * t) + coefficient
            angle = f32(math.pi / 2) - t * series if steep else t * series
            angle = f32(math.pi) - angle if x < 0 else angle
            magnitude[n], phase[n] = math.sqrt(x * x + y * y), -angle if y < 0 else angle


@kernel
def _backward(
    parts: np.ndarray, to_parts: np.ndarray, to_polar: np.ndarray, scale: np.float32, to_samples: np.ndarray
) -> None:
    antennas, block = len(parts) // 2, np.empty((len(parts), BLOCK), np.float32)
    for start in range(0, len(to_samples), BLOCK):
        into = to_samples[start : start + BLOCK]
        for k in range(antennas):
            real, to_real, to_magnitude = parts[k, start:], to_parts[k, start:], to_polar[k, start:]
            imag, to_imag, to_phase = (
                parts[antennas + k, start:],
                to_parts[antennas + k, start:],
                to_polar[antennas + k, start:],
            )
            for n in range(len(into)):
                x, y = real[n], imag[n]
                inverse = f32(1) / math.sqrt(x * x + y * y + TINY)
                outward, around = to_magnitude[n] * inverse, to_phase[n] * inverse * inverse
                block[2 * k, n] = scale * (to_real[n] + outward * x - around * y)
                block[2 * k + 1, n] = scale * (to_imag[n] + outward * y + around * x)
        for n in range(len(into)):
            for column in range(len(block)):
                into[n, column] = block[column, n]
