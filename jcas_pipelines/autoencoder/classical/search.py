"""The steps of a maximum-likelihood search for angles: add one from a grid, climb off the grid, and search afresh.

Angles are held as their sines, (t, N). Those outside the sector are clutter: they come first, and stay outside.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.classical.manifold import Manifold, interpolate_peaks
from jcas_pipelines.autoencoder.classical.projection import power, project, solve, take

GRID_POINTS_PER_BEAMWIDTH = 6
CLUTTER_POINTS_PER_BEAMWIDTH = 3
GUARD_BEAMWIDTHS = 0.2  # between the sector and the nearest clutter, so that a target at the edge stays a target
NEWTON_STEPS = 6
ROUNDING = 1e-5  # the share of an atom's energy below which float32 cannot tell what a projection leaves of it
TOLERANCE_NATS = 0.1  # a scene stops climbing when its next step promises less


class Echoes(NamedTuple):
    """What is searched."""

    values: Tensor  # (K, u, N)
    ridge: Tensor  # (N,): λ, one over the amplitude that is expected of a target

    def of(self, scenes: Tensor) -> "Echoes":
        """Those of some scenes."""
        return Echoes(take(self.values, scenes), take(self.ridge, scenes))


class Point(NamedTuple):
    """A fit of t angles to each scene."""

    sines: Tensor  # (t, N)
    likelihood: Tensor  # (N,)
    misfit: Tensor  # (N,): the energy that the fit leaves, with its ridge's share
    step: Tensor  # (t, N): the next Gauss-Newton step
    promise: Tensor  # (N,): the log-likelihood that the step should gain

    def improve(self, scenes: Tensor, rival: "Point") -> None:
        """Adopt ``rival``, a point for each of ``scenes``, wherever it is more likely."""
        better = rival.likelihood > take(self.likelihood, scenes)
        for mine, theirs in zip(self, rival, strict=True):
            mine.scatter_(-1, scenes.expand_as(theirs), torch.where(better, theirs, take(mine, scenes)))


class Search:
    """The search in one sector.

    The log-likelihood is minus the misfit. With ``rayleigh`` the amplitudes are integrated out, which adds −u·ln det.
    """

    def __init__(self, manifold: Manifold, sector: tuple[float, float], snapshots: int, rayleigh: bool = False) -> None:
        self.manifold, self.snapshots, self.antennas = manifold, snapshots, len(manifold.positions)
        self.log_det_weight = snapshots if rayleigh else 0
        self.low, self.high = math.sin(sector[0]), math.sin(sector[1])
        self.beamwidth = 2 / self.antennas
        self.guard = GUARD_BEAMWIDTHS * self.beamwidth
        points = math.ceil((self.high - self.low) / self.beamwidth * GRID_POINTS_PER_BEAMWIDTH) + 2
        self.grid = torch.linspace(self.low, self.high, points).to(manifold.positions)
        # Sines that differ by 2 look alike, so the rest of the directions is one interval.
        width = 2 - (self.high - self.low) - 2 * self.guard
        points = max(math.ceil(width / self.beamwidth * CLUTTER_POINTS_PER_BEAMWIDTH), 0)
        outside = torch.linspace(0, width, points).to(self.grid) + self.high + self.guard
        self.outside = outside.where(outside <= 1, outside - 2)
        self.atoms = manifold.response(torch.cat([self.grid, self.outside])[None])[:, 0].detach().mH.resolve_conj()
        self.atom_energy = power(self.atoms).sum(1, keepdim=True)

    def scan(self, echoes: Echoes, held: Tensor, points: slice = slice(None)) -> Tensor:
        """(points, N): the gain of one more angle beside those ``held``, along ``grid`` and then along ``outside``."""
        vectors = torch.cat([self.manifold.response(held), echoes.values], 1) if len(held) else echoes.values
        basis, residuals, _ = project(vectors, len(held), echoes.ridge)
        columns, atoms = torch.cat([*basis, residuals], 1)[: self.antennas], self.atoms[points]
        matches = power(atoms @ columns.flatten(1)).view(len(atoms), *columns.shape[1:])
        energy = (self.atom_energy[points] - matches[:, : len(held)].sum(1)).clamp(min=0)
        energy = energy + echoes.ridge.square().maximum(ROUNDING * self.atom_energy[points])
        gains = matches[:, len(held) :].sum(1) / energy
        return gains - self.log_det_weight * energy.log() if self.log_det_weight else gains

    def add(self, held: Tensor, scan: Tensor) -> Tensor:
        """``held`` and the likeliest further target of a scan, (t + 1, N)."""
        scan = scan[: len(self.grid)]
        return torch.cat([held, interpolate_peaks(self.grid, scan, scan.max(0, keepdim=True).indices)])

    def evaluate(self, echoes: Echoes, sines: Tensor, clutter: int = 0) -> Point:
        """The log-likelihood at ``sines``, and the Gauss-Newton step of all angles together."""
        targets = len(sines)
        vectors = torch.cat([self.manifold.response(sines, with_slopes=True), echoes.values], 1)
        _, residuals, log_det = project(vectors, targets, echoes.ridge)
        slopes, residuals = residuals[:, :targets], residuals[:, targets:]
        amplitudes = residuals[self.antennas :] * (-1 / echoes.ridge)
        conjugates = slopes.conj().resolve_conj().split(1, 1)
        pulls = torch.stack([(conjugate * residuals).sum(0) for conjugate in conjugates])
        overlaps = torch.stack([(conjugate * slopes).sum(0) for conjugate in conjugates])
        log_det_slope = -slopes[self.antennas :].diagonal().T.real / echoes.ridge
        gradient = (amplitudes.conj() * pulls).sum(1).real - self.log_det_weight * log_det_slope
        curvature = (overlaps * (amplitudes.conj()[:, None] * amplitudes).sum(2)).real
        damping = torch.diag_embed(1e-3 * curvature.diagonal() + self.beamwidth**-2).permute(1, 2, 0)
        step = solve(curvature + damping, gradient)
        step = step / (step.abs().amax(0) * (4 / self.beamwidth)).clamp(min=1)
        step = self._confine(sines, sines + step, clutter) - sines
        misfit = power(residuals).sum((0, 1))
        return Point(sines, -misfit - self.log_det_weight * log_det, misfit, step, (step * gradient).sum(0))

    def _confine(self, sines: Tensor, moved: Tensor, clutter: int) -> Tensor:
        targets = moved[clutter:].clamp(self.low, self.high)
        if not clutter:
            return targets
        above, below = (
            moved[:clutter].clamp(min=self.high + self.guard),
            moved[:clutter].clamp(max=self.low - self.guard),
        )
        return torch.cat([above.where(sines[:clutter] > self.high, below), targets])

    def climb(self, echoes: Echoes, sines: Tensor, clutter: int = 0) -> Point:
        """Refine the angles off the grid. A step that fails is tried again at a third of its length."""
        point = self.evaluate(echoes, sines, clutter)
        for _ in range(NEWTON_STEPS):
            scenes = (point.promise > TOLERANCE_NATS).nonzero()[:, 0]
            if not len(scenes):
                break
            trial = self.evaluate(echoes.of(scenes), take(point.sines + point.step, scenes), clutter)
            point.step.div_(3)
            point.promise.div_(3)
            point.improve(scenes, trial)
        return point

    def cycle(self, echoes: Echoes, point: Point, clutter: int = 0) -> None:
        """Where more than noise is left over, search for each target afresh with the others held."""
        samples, targets = self.antennas * self.snapshots, len(point.sines) - clutter
        scenes = (point.misfit > samples + 2 * math.sqrt(samples)).nonzero()[:, 0]
        if len(scenes) and targets > 1:
            echoes, sines = echoes.of(scenes), take(point.sines, scenes)
            for _ in range(targets - 1):
                held = torch.cat([sines[:clutter], sines[clutter + 1 :]])
                sines = self.add(held, self.scan(echoes, held, slice(len(self.grid))))
            point.improve(scenes, self.climb(echoes, sines, clutter))
