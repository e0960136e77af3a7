"""Ridge regression on a few columns, for many scenes at once.

Scenes lie along the last axis of every tensor here, so that the algebra on small matrices is vectorised over them.
Fitting z by the columns of A is least squares on the stacked matrix [A; λI]: the residual of [z; 0] is [z − Aw; −λw].
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Projection(NamedTuple):
    """What is left of some vectors once t columns have explained what they can."""

    basis: list[Tensor]  # t orthonormal columns of [A; λI], each (K + t, 1, N)
    residuals: Tensor  # (K + t, vectors, N)
    log_det: Tensor  # (N,): ln det(AᴴA + λ²I)


def power(values: Tensor) -> Tensor:
    """|values|², without the square root of ``abs``."""
    return (values * values.conj()).real


def take(values: Tensor, scenes: Tensor) -> Tensor:
    """``values[..., scenes]``, three times as fast."""
    return values.gather(-1, scenes.expand(*values.shape[:-1], -1))


def project(vectors: Tensor, columns: int, ridge: Tensor) -> Projection:
    """Modified Gram-Schmidt: project the first ``columns`` of ``vectors`` (K, ·, N) out of the rest. λ is (N,)."""
    identity = torch.eye(columns, vectors.shape[1], dtype=vectors.dtype, device=vectors.device)
    vectors = torch.cat([vectors, identity[:, :, None] * ridge])
    basis, log_det = [], torch.zeros_like(ridge)
    for _ in range(columns):
        column, vectors = vectors[:, :1], vectors[:, 1:]
        energy = power(column).sum(0)
        column = column * energy.rsqrt().to(column.dtype)
        vectors = torch.addcmul(vectors, column, (column.conj() * vectors).sum(0), value=-1)
        basis.append(column)
        log_det = log_det + energy[0].log()
    return Projection(basis, vectors, log_det)


def solve(matrix: Tensor, vector: Tensor) -> Tensor:
    """Solve positive definite systems, (t, t, N) and (t, N), by Gauss-Jordan elimination."""
    rows = torch.cat([matrix, vector[:, None]], 1)
    for pivot, is_pivot in enumerate(torch.eye(len(rows), dtype=torch.bool, device=rows.device)):
        scaled = rows[pivot] / rows[pivot, pivot]
        rows = torch.where(is_pivot[:, None, None], scaled, rows - rows[:, pivot, None] * scaled)
    return rows[:, -1]
