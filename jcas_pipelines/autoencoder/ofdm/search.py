"""The off-grid search: Newtonised orthogonal matching pursuit (Mamandipoor, Ramasamy and Madhow, arXiv 1509.01942).

Each further target starts at the peak of the residual on a coarse grid. Then all targets' places are refined together
by Levenberg-Marquardt steps, with their amplitudes fitted by least squares, so no strength is assumed.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from jcas_pipelines.autoencoder.ofdm.arrays import Antennas
from jcas_pipelines.autoencoder.ofdm.settings import REACH_CELLS
from jcas_pipelines.autoencoder.ofdm.window import Matched, Window, power

OVERSAMPLING = (3, 3, 3)  # a peak between grid points loses at most 0.4 dB an axis
PEAK_SHARE = 0.8  # so the peak that is taken has about this share of the best one's energy, or more
MAX_STEPS = 30  # two strong targets within one cell need about 20; most scenes need 2
MAX_STEP_CELLS = 0.5
SETTLED = 0.05  # energy, over the noise, that one more step would gain; an error of one deviation costs 0.5
FIRST_DAMPING, DAMPING_FACTOR = 1e-3, 10.0
OUTSIDE_CELLS = 0.25  # beyond this from the window, an echo is clutter; the faintest target errs by half of it
RIDGE = 1e-12  # of a target's own energy, so that two targets in one place can be solved for


class Fit(NamedTuple):
    """T targets at given places, fitted to N scenes."""

    energy: Tensor  # (N,) that they explain: the log-likelihood over noise alone
    amplitudes: Tensor  # complex (N, T, U)
    gradient: Tensor  # (N, T·D): half the energy's derivative by the places
    curvature: Tensor  # (N, T·D, T·D): half the Fisher information of the places


class Found(NamedTuple):
    """The best 1, 2, ... T targets of N scenes."""

    places: Tensor  # (N, T, T, D): [:, h - 1, :h] is the answer for h targets
    gains: Tensor  # (N, T): the energy that each further target explains
    levels: Tensor  # (N, T): the power that T targets leave at each one's range and speed; noise gives 1


class Search:
    """Finds targets in a window, with one array.

    Args:
        window: where to look.
        array: the array that received the echoes, as far as it is known.
        on_grid: the oversampling of a grid to keep to, which makes this plain orthogonal matching pursuit.
    """

    def __init__(self, window: Window, array: Antennas, on_grid: tuple[float, ...] | None = None) -> None:
        self.window, self.array, self.steps = window, array, 0 if on_grid else MAX_STEPS
        # Clutter just outside must be found where it is, or its sidelobe inside is found first.
        self.grid = window.grid(on_grid, 0) if on_grid else window.grid(OVERSAMPLING, REACH_CELLS)

    def __call__(self, matched: Matched, targets: int, least_gain: float = -math.inf) -> Found:
        """Search. The result is differentiable by the echoes and the array, as the exact optimum would be.

        A scene is left, and its further gains are 0, once nothing in it can reach ``least_gain``.
        """
        with torch.no_grad():
            answers, energies, levels = self._pursue(Matched(*(part.detach() for part in matched)), targets, least_gain)
        if torch.is_grad_enabled() and any(part.requires_grad for part in (*matched, *self.array)):
            # At an optimum the energy's derivative needs no term for the places, and theirs is a Newton step's.
            for count, places in enumerate(answers):
                fit = self.fit(matched, places)
                step = self._step(fit._replace(curvature=fit.curvature.detach()), FIRST_DAMPING)
                answers[count], energies[count] = places + (step - step.detach()), fit.energy
        padded = [functional.pad(places, (0, 0, 0, targets - places.shape[1])) for places in answers]
        explained = functional.pad(torch.stack(energies, 1), (1, 0))
        return Found(torch.stack(padded, 1), explained.diff(dim=1), levels)

    def fit(self, matched: Matched, places: Tensor) -> Fit:
        """Least squares for targets at ``places`` (N, T, D), with Kaufman's derivatives of what it explains.

        An atom and its derivatives are each a vector over the antennas times one over the nodes, so their inner
        products are products of short ones.
        """
        (scenes, targets, axes), users = places.shape, matched.values.shape[1]
        steering, waves = self.array.response(places[..., 0]), self.window.waves(places)
        slopes = 1j * self.window.frequencies.to(places)
        across = torch.cat([steering, steering * (2j * math.pi * self.array.positions.to(places))], 1)
        along = torch.cat([waves, *(waves * slope for slope in slopes)], 1)
        # The columns are the T atoms, and then each target's D derivatives.
        first = torch.arange(targets, device=places.device)
        axis = torch.arange(axes, device=places.device)
        i = torch.cat([first, (first[:, None] + targets * (axis == 0)).flatten()])
        j = torch.cat([first, (first[:, None] + targets * axis).flatten()])
        across_bar, along_bar = across.conj_physical(), along.conj_physical()
        weighted = (matched.weights[:, :, :, None] * along[:, None, None]).flatten(1, 3)
        over_nodes = (along_bar @ weighted.mT).unflatten(2, (users, users, -1)).transpose(3, 4)
        over_antennas = (across_bar @ across.mT)[:, i[:, None], i]
        gram = (over_nodes[:, j][:, :, :, j] * over_antennas[:, :, None, :, None]).flatten(3).flatten(1, 2)
        products = (across_bar[:, None] @ matched.values @ along_bar[:, None].mT)[:, :, i, j].mT.reshape(scenes, -1, 1)

        atoms = targets * users
        own, cross = gram[:, :atoms, :atoms], gram[:, atoms:, :atoms]
        ridge = torch.diag_embed(RIDGE * (1 + own.diagonal(dim1=1, dim2=2).real))
        solved = torch.linalg.solve(own + ridge, torch.cat([products[:, :atoms], gram[:, :atoms, atoms:]], 2))
        left = torch.cat([products[:, atoms:], gram[:, atoms:, atoms:]], 2) - cross @ solved
        amplitudes = solved[:, :, 0].unflatten(1, (targets, users))
        scale = amplitudes.repeat_interleave(axes, 1)
        left = (scale.conj()[..., None] * left.unflatten(1, (-1, users))).sum(2)
        curvature = (left[:, :, 1:].unflatten(2, (-1, users)) * scale[:, None]).sum(3).real
        energy = (products[:, :atoms, 0].conj() * solved[:, :, 0]).real.sum(1)
        return Fit(energy, amplitudes, left[:, :, 0].real, curvature)

    def residual(self, matched: Matched, places: Tensor, amplitudes: Tensor) -> Matched:
        """The echoes without these targets."""
        sent = torch.einsum("nuvq,ntv->nutq", matched.weights, amplitudes) * self.window.waves(places)[:, None]
        return matched._replace(values=matched.values - self.array.response(places[..., 0]).mT[:, None] @ sent)

    def at_antennas(self, matched: Matched, places: Tensor) -> Tensor:
        """complex (N, T, U, K): what each antenna has at the range and speed of each place, with noise of power 1."""
        focused = self.window.waves(places).conj()[:, None] @ matched.values.mT
        return (focused * matched.energies.rsqrt()[..., None, None]).transpose(1, 2)

    def _pursue(self, matched: Matched, targets: int, least_gain: float) -> tuple[list[Tensor], list[Tensor], Tensor]:
        scenes, residual = len(matched.values), matched
        rows, levels = torch.arange(scenes, device=matched.values.device), matched.energies.new_ones(scenes, targets)
        answers, energies = [levels.new_zeros(scenes, 0, len(self.grid))], [levels.new_zeros(scenes)]
        for count in range(1, targets + 1):
            answers.append(functional.pad(answers[-1], (0, 0, 0, 1)))
            energies.append(energies[-1].clone())
            if not len(rows):
                continue
            spectrum = self.window.spectrum(residual, self.array, self.grid)
            indices = torch.unravel_index(spectrum.flatten(1).max(1).indices, spectrum.shape[1:])
            peak = torch.stack([axis.to(levels)[index] for axis, index in zip(self.grid, indices, strict=True)], 1)
            places, fit = self._refine(matched, torch.cat([answers[-2][rows], peak[:, None]], 1))
            residual = self.residual(matched, places, fit.amplitudes)
            answers[-1][rows], energies[-1][rows] = places, fit.energy
            done = (fit.energy - energies[-2][rows] < PEAK_SHARE * least_gain) | (count == targets)
            if done.any():
                newest = torch.stack([answer[rows[done], -1] for answer in answers[1:]], 1)
                levels[rows[done], :count] = power(self.at_antennas(residual.rows(done), newest)).mean((2, 3))
                rows, matched, residual = rows[~done], matched.rows(~done), residual.rows(~done)
        return answers[1:], energies[1:], levels

    def _refine(self, matched: Matched, places: Tensor) -> tuple[Tensor, Fit]:
        """Step each scene until it has settled, whatever the others do."""
        low, high = (bound.to(places) for bound in self.window.bounds(REACH_CELLS))
        fit, rows = self.fit(matched, places), torch.arange(len(places), device=places.device)
        damping = torch.full_like(fit.energy, FIRST_DAMPING)
        for _ in range(self.steps):
            here = Fit(*(part[rows] for part in fit))
            step = self._step(here, damping[rows, None])
            promising = (step.flatten(1) * here.gradient).sum(1) > SETTLED
            rows, step = rows[promising], step[promising]
            if not len(rows):
                break
            tried = (places[rows] + step).clamp(low, high)
            there = self.fit(matched if len(rows) == len(places) else matched.rows(rows), tried)
            gained = there.energy - fit.energy[rows]
            better = gained > 0
            for kept, new in zip((places, *fit), (tried, *there), strict=True):
                kept[rows[better]] = new[better]
            damping[rows] = torch.where(
                better, damping[rows] / DAMPING_FACTOR, damping[rows].clamp(min=0.1) * DAMPING_FACTOR
            )
            rows = rows[~better | (gained > SETTLED)]
        return places, fit

    def _step(self, fit: Fit, damping: Tensor | float) -> Tensor:
        """(N, T, D). A place that the echoes say nothing about is held as if it were known to one cell."""
        cell = self.window.cell.to(fit.gradient).repeat(fit.amplitudes.shape[1])
        diagonal = damping * fit.curvature.diagonal(dim1=1, dim2=2).abs() + cell**-2
        step = torch.linalg.solve(fit.curvature + torch.diag_embed(diagonal), fit.gradient)
        longest = (step.detach() / cell).abs().amax(1, keepdim=True)
        return (step / (longest / MAX_STEP_CELLS).clamp(min=1)).unflatten(1, (-1, len(self.grid)))


def within(found: Found, window: Window) -> Found:
    """The same with what lies outside the window last and without gain. It was fitted, so it hides nothing inside."""
    (low, high), targets = window.bounds(OUTSIDE_CELLS), found.gains.shape[1]
    newest = found.places.diagonal(dim1=1, dim2=2).mT
    inside = ((low.to(newest) <= newest) & (newest <= high.to(newest))).all(2)
    order, scenes = (~inside).argsort(stable=True), torch.arange(len(inside), device=inside.device)[:, None]
    # The answer that first has h targets inside; once those run out, the last one.
    answers = order.where(inside[scenes, order], targets - 1)
    places = found.places[scenes[..., None], answers[..., None], order[:, None]]
    return Found(places, (found.gains * inside)[scenes, order], found.levels[scenes, order])


def over_level(found: Found, antennas: int) -> Tensor:
    """(N, T): each gain over the disturbance that it stands in.

    An array is never known exactly, so a strong target leaves a residue at its own range, as clutter does. Most of
    that lies outside the sector, where it can be measured. The level counts once it is two deviations above the
    noise, and then twice, since an estimated level is less sure than the known noise.
    """
    return found.gains / (1 + 2 * (found.levels - 1 - 2 / math.sqrt(antennas)).relu())
