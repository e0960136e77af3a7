"""Maximum-likelihood angles of an unknown number of targets, for both the baseline and the unfolded receiver.

Each round adds the grid point that gains most beside the targets already found, refines all angles off the grid, and
searches for each earlier target afresh with the others held. Gradients reach the echoes and the manifold through one
last refinement step, which at a maximum gives the derivative of the whole search.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.projection import Projection, power, project, take
from jcas_pipelines.autoencoder.classical.search import Echoes, Search

CHUNK_ELEMENTS = 2**18  # bounds the memory of a search
LEAST_EXPECTED_POWER = 30.0  # per antenna, over the noise; a tighter ridge would shrink the weakest targets
LEAST_NOISE = 0.5  # a lower estimate of the noise power is taken for chance
LEFT_OF_NOISE = 0.7  # fits take the highest peaks of the noise, so they leave about this much of its power
MAX_SCATTERERS = 3  # outside the sector, in one scene
LEAST_SPARE_ANTENNAS = 4  # beyond those that a fit uses up; fewer can measure neither noise nor clutter


class Fits(NamedTuple):
    """The best fit of each scene with 1, 2, … T_max targets."""

    angles: Tensor  # (N, T_max, T_max), radians: row t − 1 holds the fit with t targets, then zeros
    gains: Tensor  # (N, T_max): the log-likelihood of t targets less that of t − 1
    evidence: Tensor  # (N, T_max): the log-likelihood ratio for one more target anywhere, the t − 1 held


class _Rounds(NamedTuple):
    """One search with 0, 1, … T_max targets beside a given number of scatterers."""

    fits: Fits
    likelihoods: Tensor  # (T_max + 1, N)
    scans: list[Tensor]  # before each round, (points, N)
    sines: Tensor  # of the last fit


def fit_targets(echoes: Tensor, manifold: Manifold, sector: tuple[float, float], max_targets: int) -> Fits:
    """The fits for targets of any strength, over all snapshots jointly.

    Nothing that is assumed of the scene sets the gain of a target that is not there, so one threshold holds its
    false-alarm rate: amplitudes are fitted, scatterers outside the sector are fitted too, and where the fit leaves more
    than noise of power 1, the gains are in units of what it leaves.

    Args:
        echoes: z, complex64 (N, u, K), with noise of power 1 or more.
        manifold: what one target's echo looks like, at a power of 1 per antenna.
        sector: the lowest and highest angle, in radians.
        max_targets: T_max.
    """
    search, fits = Search(manifold, sector, echoes.shape[1]), []
    for values in _chunks(echoes, max_targets):
        nothing = search.grid.new_zeros(0, values.shape[2])
        fits.append(_among_clutter(search, _of_any_strength(values), nothing, max_targets)[0])
    return Fits(*map(torch.cat, zip(*fits, strict=True)))


def fit_rayleigh_targets(echoes: Tensor, manifold: Manifold, sector: tuple[float, float], max_targets: int) -> Fits:
    """The fits for Rayleigh targets whose mean echo is the ``manifold``, in noise of power 1 and nothing else.

    A snapshot is then z ~ CN(0, C) with C = I + A·Aᴴ, and the log-likelihood is −Σ zᴴC⁻¹z − u·ln det C. A target that
    is much stronger than expected is explained as two.
    """
    search, fits = Search(manifold, sector, echoes.shape[1], rayleigh=True), []
    for values in _chunks(echoes, max_targets):
        ridge = search.grid.new_ones(values.shape[2])
        fits.append(_rounds(search, Echoes(values, ridge), ridge[None][:0], max_targets).fits)
    return Fits(*map(torch.cat, zip(*fits, strict=True)))


def fit_at(echoes: Tensor, manifold: Manifold, angles: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """The amplitudes (T_max, u, N) of the ``angles`` (N, T_max) that are ``present``, and the misfit (N,)."""
    fitted, antennas = _of_any_strength(echoes.permute(2, 1, 0)), echoes.shape[2]
    residuals = _project_at(fitted, manifold, angles, present).residuals
    return -residuals[antennas:] / fitted.ridge, power(residuals).sum((0, 1))


def log_likelihood(echoes: Tensor, manifold: Manifold, angles: Tensor, present: Tensor) -> Tensor:
    """That of Rayleigh targets, (N,), at the ``angles`` (N, T_max) that are ``present``."""
    expected = Echoes(echoes.permute(2, 1, 0), angles.new_ones(len(echoes)))
    _, residuals, log_det = _project_at(expected, manifold, angles, present)
    return -power(residuals).sum((0, 1)) - echoes.shape[1] * log_det


def _project_at(echoes: Echoes, manifold: Manifold, angles: Tensor, present: Tensor) -> Projection:
    columns = manifold.response(angles.sin().T) * present.T
    return project(torch.cat([columns, echoes.values], 1), angles.shape[1], echoes.ridge)


def _chunks(echoes: Tensor, max_targets: int) -> Iterator[Tensor]:
    _, snapshots, antennas = echoes.shape
    for chunk in echoes.split(max(CHUNK_ELEMENTS // (antennas * (snapshots + 2 * max_targets)), 1)):
        yield chunk.permute(2, 1, 0).contiguous()


def _of_any_strength(values: Tensor) -> Echoes:
    """The ridge follows each scene's own power. It only keeps close targets from cancelling with huge amplitudes."""
    return Echoes(values, power(values.detach()).mean((0, 1)).clamp(min=LEAST_EXPECTED_POWER).rsqrt())


def _rounds(search: Search, echoes: Echoes, scatterers: Tensor, max_targets: int) -> _Rounds:
    """Add one target at a time."""
    differentiable = torch.is_grad_enabled() and any(part.requires_grad for part in (echoes.values, *search.manifold))
    sines, clutter, likelihoods, angles, scans = scatterers, len(scatterers), [], [], []
    if not clutter:
        likelihoods.append(-power(echoes.values).sum((0, 1)))
    for targets in range(0 if clutter else 1, max_targets + 1):
        with torch.no_grad():
            if targets:
                scans.append(search.scan(echoes, sines))
                sines = search.add(sines, scans[-1])
            point = search.climb(echoes, sines, clutter)
            search.cycle(echoes, point, clutter)
        found = sines = point.sines
        if differentiable:
            point = search.evaluate(echoes, sines, clutter)
            found = sines + (point.step - point.step.detach())
        likelihoods.append(point.likelihood)
        if targets:
            angles.append(
                functional.pad(found[clutter:].clamp(-1 + 1e-6, 1 - 1e-6).asin().T, (0, max_targets - targets))
            )
    inside, levels = torch.stack([scan[: len(search.grid)] for scan in scans], 1), torch.stack(likelihoods)
    top = inside.amax(0)
    evidence = top + (inside - top).clamp(min=-30).exp().mean(0).log()  # exp is slow where it underflows
    return _Rounds(Fits(torch.stack(angles, 1), levels.diff(dim=0).T, evidence.T), levels, scans, sines)


def _among_clutter(search: Search, echoes: Echoes, scatterers: Tensor, max_targets: int) -> tuple[Fits, Tensor]:
    """The fits beside ``scatterers``, and beside more where those pay for themselves.

    An angle's price is about what noise alone gains somewhere in one scene of 100. Also returns the fits'
    (T_max + 1, N) log-likelihoods, less the price of the scatterers that were added.
    """
    fits, likelihoods, scans, sines = _rounds(search, echoes, scatterers, max_targets)
    likelihoods, clutter, snapshots = likelihoods.detach(), len(scatterers), search.snapshots
    spare, price = search.antennas - len(sines), snapshots + 3 * math.sqrt(snapshots) + 3
    if spare < LEAST_SPARE_ANTENNAS:
        return fits, likelihoods
    freedom = snapshots * spare - len(sines) / 2
    noise = (-likelihoods[-1] / freedom).clamp(min=LEAST_NOISE)
    fits = Fits(fits.angles, fits.gains / noise[:, None], fits.evidence / noise[:, None])
    if clutter == MAX_SCATTERERS or spare == LEAST_SPARE_ANTENNAS or not len(search.outside):
        return fits, likelihoods
    inside = len(search.grid)
    with torch.no_grad():
        last = search.scan(echoes, sines, slice(inside, None))
    peaks, places = torch.stack([*(scan[inside:] for scan in scans), last], 1).max(0)
    rivals = functional.pad(torch.stack([scan[:inside].amax(0) for scan in scans]), (0, 0, 0, 1))
    prices = price * ((-likelihoods[-1] - peaks[-1]) / (freedom - snapshots) / LEFT_OF_NOISE).clamp(min=1)
    suspect, first = (peaks > rivals.maximum(prices)).max(0)
    scenes = suspect.nonzero()[:, 0]
    if not len(scenes):
        return fits, likelihoods
    further = take(torch.cat([sines[:clutter], search.outside[places.gather(0, first[None])]]), scenes)
    rival, theirs = _among_clutter(search, echoes.of(scenes), further, max_targets)
    costs = torch.arange(max_targets + 1, device=scenes.device)[:, None] * take(prices, scenes)
    theirs = theirs - costs[1]
    better = (theirs - costs).amax(0) > (take(likelihoods, scenes) - costs).amax(0)
    fits = Fits(*(mine.index_copy(0, scenes[better], other[better]) for mine, other in zip(fits, rival, strict=True)))
    return fits, likelihoods.index_copy(1, scenes[better], theirs[:, better])
