"""The Cramér-Rao bound on the angles of targets with Rayleigh amplitudes of known mean power."""

from collections.abc import Callable

import torch
from torch import Tensor

STEP_RAD = 1e-3  # of the central difference


def fisher_information(response: Callable[[Tensor], Tensor], angles: Tensor, snapshots: int) -> Tensor:
    """F, float64 (N, T, T), for u snapshots of z ~ CN(0, C) with C = I + A·Aᴴ.

    Fᵢⱼ = u·tr(C⁻¹·∂ᵢC·C⁻¹·∂ⱼC) = 2u·Re(aᵢᴴC⁻¹aⱼ·dⱼᴴC⁻¹dᵢ + aᵢᴴC⁻¹dⱼ·aⱼᴴC⁻¹dᵢ), where d = ∂a/∂θ (Slepian-Bangs).

    Args:
        response: from angles (N, T) to the columns of A, complex (N, T, K), scaled to each echo's mean strength.
        angles: the true angles in radians, (N, T).
        snapshots: u.
    """
    targets = angles.shape[1]
    slopes = (response(angles + STEP_RAD) - response(angles - STEP_RAD)) / (2 * STEP_RAD)
    vectors = torch.cat([response(angles), slopes], 1).to(torch.complex128)
    gram = vectors.conj() @ vectors.mT
    explained = torch.linalg.solve(gram[:, :targets, :targets] + torch.eye(targets), gram[:, :targets])
    whitened = gram - gram[:, :, :targets] @ explained
    aa, ad, dd = whitened[:, :targets, :targets], whitened[:, :targets, targets:], whitened[:, targets:, targets:]
    return 2 * snapshots * (aa * dd.mT + ad * ad.mT).real


def cramer_rao_deviations(information: Tensor, sector: tuple[float, float]) -> tuple[Tensor, Tensor]:
    """The least standard deviation (N, T) of each angle: estimated jointly, and with the other angles known.

    The information of the uniform sector, 12 / width², is added, so that a target in a null of the beam stays finite.
    """
    information = information + 12 / (sector[1] - sector[0]) ** 2 * torch.eye(information.shape[1])
    return information.inverse().diagonal(dim1=1, dim2=2).sqrt(), information.diagonal(dim1=1, dim2=2).rsqrt()
