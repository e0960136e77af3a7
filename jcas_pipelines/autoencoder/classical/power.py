"""A Neyman-Pearson power detector: it counts targets from the echo's energy, and finds no angles."""

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.classical.manifold import Manifold

SECTOR_POINTS = 512


def sector_energy(echoes: Tensor, manifold: Manifold, sector: tuple[float, float]) -> Tensor:
    """Σ zᴴ(I − C⁻¹)z, (N,), where C is the covariance of noise and one target anywhere in the sector.

    This is the likelihood-ratio statistic for a Gaussian echo: it leaves out the noise from other directions.
    """
    responses = manifold.response(torch.linspace(*sector, SECTOR_POINTS).sin()[None])[:, 0]
    powers, directions = torch.linalg.eigh(responses @ responses.mH / SECTOR_POINTS)
    weights = powers.clamp(min=0) / (1 + powers.clamp(min=0))
    return ((echoes @ directions.conj()).abs().square() @ weights).sum(1)


def slot_thresholds(energy: Tensor, counts: Tensor, max_targets: int, false_alarm_rate: float) -> Tensor:
    """(T_max,): threshold t is passed by ``false_alarm_rate`` of the scenes with fewer than t targets."""
    return torch.stack([energy[counts <= slot].quantile(1 - false_alarm_rate) for slot in range(max_targets)])
