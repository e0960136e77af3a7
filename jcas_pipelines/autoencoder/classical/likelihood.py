"""Maximum-likelihood angles of an unknown number of targets, for both the baseline and the unfolded receiver.

Echoes have Rayleigh amplitudes, so each snapshot is z ~ CN(0, C) with C = I + A·Aᴴ, where the columns of A are the
manifold at the targets' angles. Over u snapshots the log-likelihood is −Σ zᴴC⁻¹z − u·ln det C. Both terms come from
least squares on the stacked matrix [A; I]: the residual of [z; 0] is [C⁻¹z; −w], with w the amplitudes' posterior mean.

Scenes lie along the last axis of every tensor here, so that the algebra on small matrices is vectorised over them.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.classical.manifold import Manifold, interpolate_peaks

GRID_POINTS_PER_BEAMWIDTH = 6
NEWTON_STEPS = 6
TOLERANCE_NATS = 0.1  # a scene stops climbing when its next step promises less
CHUNK_ELEMENTS = 2**18  # bounds the memory of a search


class Fits(NamedTuple):
    """The best fit of each scene with 1, 2, … T_max targets."""

    angles: Tensor  # (N, T_max, T_max), radians: row t − 1 holds the fit with t targets, then zeros
    gains: Tensor  # (N, T_max): the log-likelihood of t targets less that of t − 1
    evidence: Tensor  # (N, T_max): the log-likelihood ratio for one more target anywhere, the t − 1 held


class _Point(NamedTuple):
    sines: Tensor  # (t, N)
    likelihood: Tensor  # (N,)
    misfit: Tensor  # (N,): zᴴC⁻¹z per antenna and snapshot, near 1 when only noise is left
    step: Tensor  # (t, N): the next Gauss-Newton step
    promise: Tensor  # (N,): the log-likelihood that the step should gain

    def improve(self, scenes: Tensor, rival: "_Point") -> None:
        """Adopt ``rival``, a point for each of ``scenes``, wherever it is more likely."""
        better = rival.likelihood > _take(self.likelihood, scenes)
        for mine, theirs in zip(self, rival, strict=True):
            mine.scatter_(-1, scenes.expand_as(theirs), torch.where(better, theirs, _take(mine, scenes)))


class _Projection(NamedTuple):
    basis: list[Tensor]  # t orthonormal columns of [A; I], each (K + t, 1, N)
    residuals: Tensor  # (K + t, columns, N)
    log_det: Tensor  # (N,): ln det C


def _power(values: Tensor) -> Tensor:
    return (values * values.conj()).real


def _take(values: Tensor, scenes: Tensor) -> Tensor:
    return values.gather(-1, scenes.expand(*values.shape[:-1], -1))  # three times as fast as indexing


def _project(vectors: Tensor, targets: int) -> _Projection:
    """Modified Gram-Schmidt: project the first ``targets`` columns of ``vectors`` (K, columns, N) out of the rest."""
    identity = torch.eye(targets, vectors.shape[1], dtype=vectors.dtype, device=vectors.device)
    vectors = torch.cat([vectors, identity[:, :, None].expand(-1, -1, vectors.shape[2])])
    basis, log_det = [], vectors.real.new_zeros(vectors.shape[2])
    for _ in range(targets):
        column, vectors = vectors[:, :1], vectors[:, 1:]
        energy = _power(column).sum(0)
        column = column * energy.rsqrt().to(column.dtype)
        vectors = torch.addcmul(vectors, column, (column.conj() * vectors).sum(0), value=-1)
        basis.append(column)
        log_det = log_det + energy[0].log()
    return _Projection(basis, vectors, log_det)


def _solve(matrix: Tensor, vector: Tensor) -> Tensor:
    """Solve positive definite systems, (t, t, N) and (t, N), by Gauss-Jordan elimination."""
    rows = torch.cat([matrix, vector[:, None]], 1)
    for pivot, is_pivot in enumerate(torch.eye(len(rows), dtype=torch.bool, device=rows.device)):
        scaled = rows[pivot] / rows[pivot, pivot]
        rows = torch.where(is_pivot[:, None, None], scaled, rows - rows[:, pivot, None] * scaled)
    return rows[:, -1]


class _Search:
    """The search in one sector. Angles are held as their sines (t, N), and echoes are (K, u, N)."""

    def __init__(self, manifold: Manifold, sector: tuple[float, float], snapshots: int) -> None:
        self.manifold, self.snapshots, self.antennas = manifold, snapshots, len(manifold.positions)
        self.low, self.high = math.sin(sector[0]), math.sin(sector[1])
        self.beamwidth = 2 / self.antennas
        points = math.ceil((self.high - self.low) / self.beamwidth * GRID_POINTS_PER_BEAMWIDTH) + 2
        self.grid = torch.linspace(self.low, self.high, points).to(manifold.positions)
        self.atoms = manifold.response(self.grid[None])[:, 0].detach().mH.resolve_conj()
        self.atom_energy = 1 + _power(self.atoms).sum(1, keepdim=True)

    def add(self, echoes: Tensor, held: Tensor) -> tuple[Tensor, Tensor]:
        """``held`` and the likeliest further target, (t + 1, N), with the gain at each grid point, (grid, N)."""
        vectors = torch.cat([self.manifold.response(held), echoes], 1) if len(held) else echoes
        basis, residuals, _ = _project(vectors, len(held))
        columns = torch.cat([*basis, residuals], 1)[: self.antennas]
        matches = _power(self.atoms @ columns.flatten(1)).view(len(self.grid), *columns.shape[1:])
        energy = (self.atom_energy - matches[:, : len(held)].sum(1)).clamp(min=1)
        scan = matches[:, len(held) :].sum(1) / energy - self.snapshots * energy.log()
        return torch.cat([held, interpolate_peaks(self.grid, scan, scan.max(0, keepdim=True).indices)]), scan

    def evaluate(self, echoes: Tensor, sines: Tensor) -> _Point:
        """The log-likelihood at ``sines``, and the Gauss-Newton step of all angles together."""
        targets = len(sines)
        vectors = torch.cat([self.manifold.response(sines, with_slopes=True), echoes], 1)
        _, residuals, log_det = _project(vectors, targets)
        slopes, residuals = residuals[:, :targets], residuals[:, targets:]
        amplitudes = -residuals[self.antennas :]
        conjugates = slopes.conj().resolve_conj().split(1, 1)
        pulls = torch.stack([(conjugate * residuals).sum(0) for conjugate in conjugates])
        overlaps = torch.stack([(conjugate * slopes).sum(0) for conjugate in conjugates])
        log_det_slope = -slopes[self.antennas :].diagonal().T.real
        gradient = (amplitudes.conj() * pulls).sum(1).real - self.snapshots * log_det_slope
        curvature = (overlaps * (amplitudes.conj()[:, None] * amplitudes).sum(2)).real
        damping = torch.diag_embed(1e-3 * curvature.diagonal() + self.beamwidth**-2).permute(1, 2, 0)
        step = _solve(curvature + damping, gradient)
        step = step / (step.abs().amax(0) * (4 / self.beamwidth)).clamp(min=1)
        step = (sines + step).clamp(self.low, self.high) - sines
        misfit = _power(residuals).sum((0, 1))
        per_sample = misfit / (self.antennas * self.snapshots)
        return _Point(sines, -misfit - self.snapshots * log_det, per_sample, step, (step * gradient).sum(0))

    def climb(self, echoes: Tensor, sines: Tensor) -> _Point:
        """Refine the angles off the grid. A step that fails is tried again at a third of its length."""
        point = self.evaluate(echoes, sines)
        for _ in range(NEWTON_STEPS):
            scenes = (point.promise > TOLERANCE_NATS).nonzero()[:, 0]
            if not len(scenes):
                break
            trial = self.evaluate(_take(echoes, scenes), _take(point.sines + point.step, scenes))
            point.step.div_(3)
            point.promise.div_(3)
            point.improve(scenes, trial)
        return point

    def cycle(self, echoes: Tensor, point: _Point) -> None:
        """Where more than noise is left over, search for each target afresh with the others held."""
        scenes = (point.misfit > 1 + 2 / math.sqrt(self.antennas * self.snapshots)).nonzero()[:, 0]
        if len(scenes) and len(point.sines) > 1:
            echoes, sines = _take(echoes, scenes), _take(point.sines, scenes)
            for _ in range(len(sines) - 1):
                sines, _ = self.add(echoes, sines[1:])
            point.improve(scenes, self.climb(echoes, sines))

    def run(self, echoes: Tensor, max_targets: int, differentiable: bool) -> Fits:
        """Add one target at a time."""
        sines = self.grid.new_zeros(0, echoes.shape[2])
        previous = -_power(echoes).sum((0, 1))
        fits = []
        for targets in range(1, max_targets + 1):
            with torch.no_grad():
                sines, scan = self.add(echoes, sines)
                top = scan.amax(0)
                evidence = top + (scan - top).clamp(min=-30).exp().mean(0).log()  # exp is slow where it underflows
                point = self.climb(echoes, sines)
                self.cycle(echoes, point)
            found = sines = point.sines
            if differentiable:
                point = self.evaluate(echoes, sines)
                found = sines + (point.step - point.step.detach())
            angles = torch.nn.functional.pad(found.clamp(-1 + 1e-6, 1 - 1e-6).asin(), (0, 0, 0, max_targets - targets))
            fits.append((angles.T, point.likelihood - previous, evidence))
            previous = point.likelihood
        return Fits(*(torch.stack(parts, 1) for parts in zip(*fits, strict=True)))


def fit_targets(echoes: Tensor, manifold: Manifold, sector: tuple[float, float], max_targets: int) -> Fits:
    """Greedy maximum likelihood with cyclic refinement, over all snapshots jointly.

    Each round adds the grid point that gains most beside the targets already found, refines all angles off the grid,
    and searches for each earlier target afresh with the others held. Gradients reach ``echoes`` and ``manifold``
    through one last refinement step, which at a maximum gives the derivative of the whole search.

    Args:
        echoes: z, complex64 (N, u, K), with noise of power 1.
        manifold: what one target's echo looks like.
        sector: the lowest and highest angle, in radians.
        max_targets: T_max.
    """
    _, snapshots, antennas = echoes.shape
    differentiable = torch.is_grad_enabled() and any(part.requires_grad for part in (echoes, *manifold))
    search = _Search(manifold, sector, snapshots)
    chunks = echoes.split(max(CHUNK_ELEMENTS // (antennas * (snapshots + 2 * max_targets)), 1))
    fits = [search.run(chunk.permute(2, 1, 0).contiguous(), max_targets, differentiable) for chunk in chunks]
    return Fits(*(torch.cat(parts) for parts in zip(*fits, strict=True)))


def log_likelihood(echoes: Tensor, manifold: Manifold, angles: Tensor, present: Tensor) -> Tensor:
    """−Σ zᴴC⁻¹z − u·ln det C, (N,), of ``echoes`` (N, u, K) for the ``angles`` (N, T_max) that are ``present``."""
    columns = manifold.response(angles.sin().T) * present.T
    _, residuals, log_det = _project(torch.cat([columns, echoes.permute(2, 1, 0)], 1), angles.shape[1])
    return -_power(residuals).sum((0, 1)) - echoes.shape[1] * log_det
