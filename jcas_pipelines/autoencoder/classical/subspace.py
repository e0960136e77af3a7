"""Estimators that work on the eigenvectors and eigenvalues of the sample covariance: ESPRIT, MUSIC and MDL.

All assume a uniform half-wavelength array, a(θ)ₖ = exp(jπk sin θ). Echoes are complex (N, u, K).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.classical.manifold import interpolate_peaks

MUSIC_POINTS_PER_BEAMWIDTH = 32
MUSIC_LEAST_PEAK = 0.5  # lower peaks are sidelobes


class Spectrum(NamedTuple):
    """The eigendecomposition of each scene's covariance, strongest first."""

    values: Tensor  # (N, L)
    vectors: Tensor  # (N, L, L), in columns
    samples: int  # how many vectors each covariance averages


def spectrum(echoes: Tensor, length: int, backward: bool = False) -> Spectrum:
    """Average over snapshots and all subarrays of ``length`` elements, and with ``backward`` their mirror images."""
    windows = echoes.unfold(2, length, 1).flatten(1, 2)
    if backward:
        windows = torch.cat([windows, windows.flip(2).conj()], 1)
    values, vectors = torch.linalg.eigh(windows.mT @ windows.conj() / windows.shape[1])
    return Spectrum(values.flip(1), vectors.flip(2), windows.shape[1])


def smoothed_spectrum(echoes: Tensor, max_targets: int) -> Spectrum:
    """Forward-backward smoothing over subarrays of two thirds of the array, which keeps full rank at one snapshot."""
    antennas = echoes.shape[2]
    return spectrum(echoes, max(2 * antennas // 3, min(max_targets + 1, antennas)), backward=True)


def _per_count(inputs: Tensor, counts: Tensor, max_targets: int, estimate: Callable[[Tensor, int], Tensor]) -> Tensor:
    """Angles (N, T_max), zero beyond each count, from ``estimate(inputs, count)`` on the scenes of each count."""
    angles = torch.zeros(len(counts), max_targets)
    for count in counts[counts > 0].unique().tolist():
        angles[counts == count, :count] = estimate(inputs[counts == count], count)
    return angles


def _rotation_angles(vectors: Tensor, targets: int) -> Tensor:
    """The angles (N, T) whose steering vectors span the first T columns of ``vectors`` (N, L, ≥ T)."""
    upper, lower = vectors[:, :-1, :targets], vectors[:, 1:, :targets]
    rotation = torch.linalg.solve(upper.mH @ upper + 1e-6 * torch.eye(targets), upper.mH @ lower)
    return (torch.linalg.eigvals(rotation).angle() / math.pi).clamp(-1, 1).asin()


def esprit(covariance: Spectrum, counts: Tensor, max_targets: int) -> Tensor:
    """Least-squares ESPRIT: (N, T_max) angles, of which each scene has ``counts``."""
    return _per_count(covariance.vectors, counts, max_targets, _rotation_angles)


def paper_esprit(echoes: Tensor, counts: Tensor, max_targets: int) -> Tensor:
    """ESPRIT as Muth and Schmalen use it: no smoothing, but a (K − T) × (T + 1) Hankel matrix at one snapshot."""
    _, snapshots, antennas = echoes.shape

    def estimate(z: Tensor, targets: int) -> Tensor:
        if snapshots == 1:
            z = z[:, 0].unfold(1, max(antennas - targets, targets + 1), 1)
        # With fewer snapshots than targets, the null space supplies the other vectors.
        return _rotation_angles(torch.linalg.svd(z.mT, full_matrices=z.shape[1] < targets).U, targets)

    return _per_count(echoes, counts, max_targets, estimate)


def music(covariance: Spectrum, counts: Tensor, max_targets: int, sector: tuple[float, float]) -> Tensor:
    """(N, T_max) angles: the ``counts`` highest peaks of the MUSIC spectrum within ``sector``.

    Peaks are interpolated off the grid. Where too few stand out, targets have merged, and the highest is repeated.
    """
    length = covariance.values.shape[1]
    low, high = math.sin(sector[0]), math.sin(sector[1])
    grid = torch.linspace(
        low, high, math.ceil((high - low) * length / 2 * MUSIC_POINTS_PER_BEAMWIDTH) + max_targets + 2
    )
    atoms = torch.exp(-1j * math.pi * torch.arange(length)[:, None] * grid) / math.sqrt(length)

    def estimate(vectors: Tensor, targets: int) -> Tensor:
        matches = vectors[:, :, :targets].mT.contiguous() @ atoms
        heights = (matches * matches.conj()).real.sum(1)  # the share of a(θ) in the signal subspace
        padded = torch.nn.functional.pad(heights, (1, 1), value=-1)
        peaks = (heights * ((heights > padded[:, :-2]) & (heights >= padded[:, 2:]))).topk(targets)
        best = torch.where(peaks.values > MUSIC_LEAST_PEAK, peaks.indices, peaks.indices[:, :1])
        return interpolate_peaks(grid, heights.T, best.T).T.asin()

    return _per_count(covariance.vectors, counts, max_targets, estimate)


def mdl_logits(covariance: Spectrum, max_targets: int) -> Tensor:
    """Counting logits (N, T_max) from Wax and Kailath's minimum description length.

    Logit t is the length of the best model with fewer than t targets less that of the best with at least t. A threshold
    of 0 gives plain MDL, and any other trades detections for false alarms.
    """
    length, samples = covariance.values.shape[1], covariance.samples
    values = covariance.values[:, : max(samples, max_targets + 1)].double()
    values = values.clamp(min=1e-7 * values[:, :1] + 1e-30)
    lengths = []
    for targets in range(max_targets + 1):
        noise = values[:, targets:]
        spread = noise.mean(1).log() - noise.log().mean(1)
        parameters = targets * (2 * length - targets + 1) / 2  # real eigenvectors, after forward-backward averaging
        lengths.append(samples / 2 * noise.shape[1] * spread + parameters / 2 * math.log(samples))
    table = torch.stack(lengths, 1)
    return (table.cummin(1).values[:, :-1] - table.flip(1).cummin(1).values.flip(1)[:, 1:]).float()
