"""Calibrating an array from its own echoes, with the targets' angles or without."""

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.classical.likelihood import fit_at, fit_targets
from jcas_pipelines.autoencoder.classical.manifold import Manifold

LABELLED_ROUNDS = 8
UNLABELLED_ROUNDS = 12
LEAK = 0.03  # the amplitude expected of one antenna's signal in another; it steadies what the sector does not show
SURE_GAIN = 10.0  # nats a snapshot, above which an unlabelled target is used


def calibrate_array(
    echoes: Tensor, start: Manifold, sector: tuple[float, float], max_targets: int, angles: Tensor | None = None
) -> Manifold:
    """The manifold that explains the echoes best. Rounds fit the targets, and then the array, by least squares.

    The whole mixing matrix is fitted, which within the sector covers position errors too. Without labels, a turn or a
    stretch of all angles explains the echoes equally well, so in that the result stays with ``start``.

    Args:
        echoes: z, complex64 (N, u, K), with noise of power 1.
        start: the manifold as it was assumed.
        sector: the lowest and highest angle, in radians.
        max_targets: T_max.
        angles: the true angles (N, T), NaN where there is no target.
    """
    manifold, samples = start, echoes.permute(2, 1, 0).flatten(1).to(torch.complex128)
    for _ in range(UNLABELLED_ROUNDS if angles is None else LABELLED_ROUNDS):
        known = _sure_angles(echoes, manifold, sector, max_targets) if angles is None else angles
        amplitudes, _ = fit_at(echoes, manifold, known.nan_to_num(), ~known.isnan())
        expected = (
            (start.response(known.nan_to_num().sin().T)[:, :, None] * amplitudes).sum(1).flatten(1).to(torch.complex128)
        )
        prior = torch.eye(len(samples)) / LEAK**2
        gram, cross = expected @ expected.mH, samples @ expected.mH
        gains = torch.diag((cross.diagonal() + 1) / (gram.diagonal() + 1))
        mixing = torch.linalg.solve(gram + prior, cross + gains / LEAK**2, left=False)
        manifold = start._replace(mixing=mixing.cfloat() @ start.mixing).with_unit_power()
    return manifold


def _sure_angles(echoes: Tensor, manifold: Manifold, sector: tuple[float, float], max_targets: int) -> Tensor:
    fits = fit_targets(echoes, manifold, sector, max_targets)
    counts = (fits.gains > SURE_GAIN * echoes.shape[1]).sum(1)
    angles = fits.angles[torch.arange(len(counts)), (counts - 1).clamp(min=0)]
    return angles.masked_fill(torch.arange(max_targets) >= counts[:, None], torch.nan)
