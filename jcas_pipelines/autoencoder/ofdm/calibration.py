"""Learning the arrays from echoes, with or without labels.

The receiving array. A target's echo over the antennas is one steering vector, so each such vector's angle and each
antenna's position and gain are fitted in turn. The first vectors are each scene's strongest range cell; later ones are
all targets that the search finds, each with the others removed.

Echoes cannot tell a stretched array from a scaled sin θ, nor a phase ramp from a turn. Both are set as in the nominal
array, and then corrected by labels or, if the targets fill the radar sector, by its edges.

A separate sending array shows only in the echoes' strength. It is fitted to how that varies with the beam.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.ofdm.arrays import Antennas, Arrays, phasors
from jcas_pipelines.autoencoder.ofdm.search import OVERSAMPLING, Search, over_level
from jcas_pipelines.autoencoder.ofdm.settings import REACH_CELLS
from jcas_pipelines.autoencoder.ofdm.window import Matched, Window, power
from jcas_pipelines.errors import InputError

FIRST_TURNS, LATER_TURNS, SEARCHES = 12, 2, 2
SURE = 20.0  # a gain that noise gives in one scene of 100,000
STRONG = 100.0  # a gain at which an angle is known to 0.04 cells
MIN_ECHOES = 50
MIN_SPREAD = 0.1  # the sines' deviation over the sector's width; targets that fill it give 0.29
POSITION_REACH = 1.0  # wavelengths that an antenna may move in one turn
EDGE_SHARE, EDGE_CELLS = 0.005, 0.1  # the quantile that stands for a sector's edge, and how far from it that lies
EDGE_GATE = 12.0  # χ² of two edges, exceeded once in 400 by targets that fill the sector
LABEL_CELLS = 0.05  # the error of a strong target's sine
SENDING_PRIORS = (0.1, 1.0, 0.15)  # deviations of log gain, phase (rad) and position (wavelengths) before any echo
SENDING_FLOORS = (1.0, 0.5, 0.3, 0.2, 0.1, 0.05, 0.03, 0.02)  # nulls are taken to be this shallow, in turn
SENDING_STEPS = 4  # at each floor
OUTLIER = 8.0  # an echo this far over its expected energy is a larger target, and says no more of the beam
# The echoes must prefer another sending array to the receiving one by so many nats, and so many more for each echo.
SAME_ARRAY_NATS, SAME_ARRAY_NATS_EACH = 3.0, 0.002


class Sightings(NamedTuple):
    """E targets that are surely there, each with the others of its scene removed."""

    scenes: Tensor  # (E,) which scene
    places: Tensor  # (E, D)
    vectors: Tensor  # complex (E, U, K), with noise of power 1

    @property
    def gains(self) -> Tensor:
        """(E,) each one's energy, less the noise's."""
        return (power(self.vectors) - 1).sum((1, 2))


def receiving_array(
    window: Window, chunks: Sequence[Matched], targets: int, labels: Tensor | None = None
) -> tuple[Antennas, Sightings]:
    """The array that received the echoes, and what it sees. ``labels`` (N, any) are targets' angles, or NaN."""
    vectors = torch.cat([_strongest_cells(window, matched) for matched in chunks])
    antennas = vectors.shape[1]
    vectors = vectors[power(vectors).mean(1) > 2 + 8 / math.sqrt(antennas)]
    array, _ = _alternate(window, Antennas.ideal(antennas), vectors, FIRST_TURNS)
    for _ in range(SEARCHES):
        seen = _sightings(window, array, chunks, targets)
        strong = seen.gains > STRONG + 4 * math.sqrt(antennas)
        array, sines = _alternate(window, array, _strongest_streams(seen.vectors[strong]), LATER_TURNS)
    known = None if labels is None else labels[seen.scenes[strong]].double().sin()
    stretch, turn = _anchor(window, array, sines, known)
    seen.places[:, 0] = stretch * seen.places[:, 0] + turn
    return _regauged(array, stretch, turn), seen


def _sightings(window: Window, array: Antennas, chunks: Sequence[Matched], targets: int) -> Sightings:
    """The targets that an array finds beyond doubt."""
    search, parts, start = Search(window, array), [], 0
    for matched in chunks:
        found = search(matched, targets, SURE)
        counts = (over_level(found, len(array.positions)) > SURE).cumprod(1).sum(1)
        for count in range(1, targets + 1):
            if len(rows := (counts == count).nonzero()[:, 0]):
                some, places = matched.rows(rows), found.places[rows, count - 1, :count]
                amplitudes = search.fit(some, places).amplitudes
                own = (amplitudes * some.energies.sqrt()[:, None])[..., None] * array.response(places[..., :1])
                vectors = own + search.at_antennas(search.residual(some, places, amplitudes), places)
                parts.append(((start + rows).repeat_interleave(count), places.flatten(0, 1), vectors.flatten(0, 1)))
        start += len(counts)
    _require(sum(len(scenes) for scenes, _, _ in parts))
    return Sightings(*map(torch.cat, zip(*parts, strict=True)))


def probing_beams(beam: Tensor, noise: Tensor) -> Tensor:
    """(N, K, U) beams of norm 1 for ``sending_array``: ``beam`` (K, U), disturbed by as much again of ``noise``."""
    beams = beam + noise / math.sqrt(beam.numel())
    return beams / beams.norm(dim=(1, 2), keepdim=True)


def sending_array(window: Window, receiving: Antennas, seen: Sightings, beams: Tensor) -> Antennas:
    """The array that sent ``beams`` (N, K, U), from the strength of the echoes.

    With Rayleigh targets an echo's energy is exponential, with a mean of 1 + c·|a(θ)ᵀv|²/R⁴. So is its excess over any
    threshold, and the targets that were missed bias nothing. Fisher scoring maximises that likelihood.
    """
    sines, antennas = seen.places[:, 0], len(receiving.positions)
    excess, spreading = _strengths(window, receiving, seen)
    nominal, middle = Antennas.ideal(antennas), sines.mean()
    terms = nominal.response(sines)[..., None] * beams[seen.scenes]
    lever = 2 * math.pi * (sines - middle)[:, None]
    # Log gains, phases toward the middle of the targets, and positions; then log c.
    precision = torch.tensor([*SENDING_PRIORS, math.inf]).double().repeat_interleave(antennas)[: 3 * antennas + 1] ** -2
    values = torch.zeros_like(precision)
    values[-1] = ((excess / spreading).mean() / power(terms.sum(1)).sum(1).mean()).log()
    for floor in SENDING_FLOORS:
        for _ in range(SENDING_STEPS):
            log_gains, phases, shifts = values[:-1].view(3, -1)
            each = terms * (log_gains.exp() * phasors(phases + lever * shifts))[..., None]
            field, scale = each.sum(1), values[-1].exp() * spreading
            mean = 1 + scale * (power(field).sum(1) + floor)
            share = (each @ field.conj()[..., None])[..., 0] * (2 * scale / mean)[:, None]
            slopes = torch.cat([share.real, -share.imag, -share.imag * lever, (1 - 1 / mean)[:, None]], 1)
            surprise = (excess / mean).clamp(max=OUTLIER) - 1
            values += torch.linalg.solve(slopes.T @ slopes + precision.diag(), slopes.T @ surprise - precision * values)
    log_gains, phases, shifts = values[:-1].view(3, -1)
    gains = (log_gains - log_gains.mean()).exp() * phasors(phases - 2 * math.pi * middle * shifts)
    return Antennas(nominal.positions + shifts - shifts.mean(), gains)


def sent_by_same_array(window: Window, arrays: Arrays, seen: Sightings, beam: Tensor) -> bool:
    """Whether the echoes' strengths allow that the receiving array sent ``beam`` (K, U), and not the sending one."""
    excess, spreading = _strengths(window, arrays.receiving, seen)

    def likelihood(array: Antennas) -> Tensor:
        lit = power(array.response(seen.places[:, 0]) @ beam.to(torch.complex128)).sum(1) + SENDING_FLOORS[-1]
        mean = 1 + lit * spreading * (excess / (lit * spreading)).median() / math.log(2)
        return -(mean.log() + (excess / mean).clamp(max=OUTLIER)).sum()

    margin = SAME_ARRAY_NATS + SAME_ARRAY_NATS_EACH * len(excess)
    return bool(likelihood(arrays.receiving) > likelihood(arrays.sending) - margin)


def _strengths(window: Window, receiving: Antennas, seen: Sightings) -> tuple[Tensor, Tensor]:
    """(E,) each: the echoes' energies over the threshold of a sighting, and 1/R⁴."""
    along = (seen.vectors @ receiving.response(seen.places[:, 0]).conj()[..., None])[..., 0]
    ranges = window.coordinates(seen.places)[:, 1].clamp(min=float(window.cell[1]))
    return (power(along).sum(1) / power(receiving.gains).sum() - SURE).relu(), ranges**-4


def _require(echoes: int) -> None:
    if echoes < MIN_ECHOES:
        raise InputError(
            f"Only {echoes} echoes stand well above the noise, and calibration needs {MIN_ECHOES}. "
            "Give more scenes or stronger targets, scaled to noise power 1."
        )


def _strongest_cells(window: Window, matched: Matched) -> Tensor:
    """complex (N, K): the antennas' values at each scene's strongest range and speed, with noise of power 1."""
    cells = window.focus(matched.values, window.grid(OVERSAMPLING, 0)) * matched.energies.rsqrt()[..., None, None]
    return _strongest_streams(cells.mT.flatten(1, 2))


def _strongest_streams(vectors: Tensor) -> Tensor:
    """The strongest of each row's vectors: from (E, any, K) to (E, K)."""
    return vectors[torch.arange(len(vectors)), power(vectors).sum(2).argmax(1)]


def _alternate(window: Window, array: Antennas, vectors: Tensor, turns: int) -> tuple[Antennas, Tensor]:
    """The array, and each of the (E, K) vectors' sine. A vector counts less the worse one target explains it."""
    _require(len(vectors))
    low, high = (float(bound[0]) for bound in window.bounds(2 * REACH_CELLS))
    for _ in range(turns):
        sines = _peaks(vectors * array.gains.conj(), array.positions, low, high)
        if sines.std() < MIN_SPREAD * (window.high - window.low)[0]:
            raise InputError(
                "The strong echoes come from nearly one direction, which says nothing of the antennas' positions. "
                "Record targets across the radar sector."
            )
        steering = array.response(sines)
        amplitudes = (vectors * steering.conj()).sum(1) / power(array.gains).sum()
        weights = 1 / power(vectors - amplitudes[:, None] * steering).mean(1).clamp(min=1)
        unturned = (vectors * phasors(-2 * math.pi * sines[:, None] * array.positions)).T * (
            weights * amplitudes.conj()
        )
        shifts = _peaks(unturned, sines - sines.mean(), -POSITION_REACH, POSITION_REACH)
        gains = (unturned * phasors(-2 * math.pi * shifts[:, None] * sines)).sum(1)
        array, sines = _nearest_nominal(Antennas(array.positions + shifts, gains / gains.abs().mean()), sines)
    return array, sines


def _peaks(values: Tensor, places: Tensor, low: float, high: float) -> Tensor:
    """For each row of ``values`` (B, L), the f within the bounds that maximises |Σ values·exp(−j2π·f·places)|."""
    rates = 2 * math.pi * places
    grid = torch.linspace(low, high, math.ceil(16 * (high - low) * float(places.abs().max())) + 2, dtype=torch.float64)
    peaks, powers = grid[power(values @ phasors(-rates[:, None] * grid)).argmax(1)], rates[:, None] ** torch.arange(3)
    for _ in range(2):
        plain, once, twice = ((values * phasors(-peaks[:, None] * rates)) @ powers.to(values)).T
        curvature = ((plain.conj() * twice).real - power(once)).clamp(min=1e-30)
        peaks = peaks + ((plain.conj() * once).imag / curvature).clamp(grid[0] - grid[1], grid[1] - grid[0])
    return peaks


def _regauged(array: Antennas, stretch: Tensor, turn: Tensor) -> Antennas:
    """The array that gives the same echoes with each sine s read as stretch·s + turn."""
    positions = (array.positions - array.positions.mean()) / stretch
    gains = array.gains * phasors(-2 * math.pi * turn * positions)
    return Antennas(positions, gains * phasors(-gains.sum().angle()))


def _nearest_nominal(array: Antennas, sines: Tensor) -> tuple[Antennas, Tensor]:
    """Of the arrays that give the same echoes, the one with the nominal length and no phase ramp; and its sines."""
    nominal = Antennas.ideal(len(array.positions)).positions
    stretch = array.positions @ nominal / (nominal @ nominal)
    positions, reach = array.positions / stretch, 4 / len(nominal)
    turn = _peaks(array.gains[None], positions - positions.mean(), -reach, reach)[0]
    return _regauged(array, stretch, turn), stretch * sines + turn


def _anchor(window: Window, array: Antennas, sines: Tensor, labels: Tensor | None) -> tuple[Tensor, Tensor]:
    """The stretch and the turn that labels or the sector's edges call for, as far as the faults' size allows."""
    cell, gaps = float(window.cell[0]), array.positions.diff()
    turn_variance = array.gains.angle().var() / (2 * math.pi * array.positions).square().sum()
    prior = torch.stack([(2 * gaps - 1).square().mean() / len(gaps), turn_variance]) + 1e-12
    if labels is None:
        edges = sines.new_tensor([EDGE_SHARE, 1 - EDGE_SHARE])
        seen, deviation = sines.quantile(edges), EDGE_CELLS * cell
        errors = window.low[0].lerp(window.high[0], edges) - seen
    else:
        offsets = (labels - sines[:, None]).nan_to_num(math.inf)
        errors = offsets.gather(1, offsets.abs().argmin(1, keepdim=True))[:, 0]
        near = errors.abs() < 2 * cell
        if not near.any():
            raise InputError("No strong echo lies near a labelled angle. Give the angles in radians, scene by scene.")
        near &= (errors - errors[near].median()).abs() < cell / 2
        seen, errors, deviation = sines[near], errors[near], LABEL_CELLS * cell
    design, errors = torch.stack([seen, torch.ones_like(seen)], 1) / deviation, errors / deviation
    change = torch.linalg.solve(design.T @ design + (1 / prior).diag(), design.T @ errors)
    if labels is None and errors @ (errors - design @ change) > EDGE_GATE:
        change.zero_()
    return 1 + change[0], change[1]
