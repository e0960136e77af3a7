"""Where targets are looked for, and echoes reduced to what can be told about that place.

The search needs only sums such as Σₛ yₛ·x̄ₛ·exp(−jωₛR) and Σₛ |xₛ|²·exp(−jωₛ(R − R′)). While R stays within a window,
exp(jωₛR) is a smooth function of s, which a few subcarriers interpolate: exp(jωₛR) = Σ_q W_sq·exp(jω_q·R). Moving W
onto the data leaves the same sums over those few nodes, 50 in place of 256 in the ``ofdm`` preset, for any symbols.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.ofdm.arrays import Antennas, phasors
from jcas_pipelines.autoencoder.ofdm.settings import REACH_CELLS, OfdmOptions

INTERPOLATION_ERROR = 1e-7  # of an amplitude, as small as the rounding of the echoes


class Echoes(NamedTuple):
    """What the radar has of N scenes. U is the number of users, and M the symbols in a scene."""

    received: Tensor  # y, complex64 (N, K, S, M)
    sent: Tensor  # x, complex64 (N, U, S, M)


class Matched(NamedTuple):
    """Echoes after the matched filter, on Q nodes of the plane of subcarriers and symbols."""

    values: Tensor  # y·x̄, complex128 (N, U, K, Q)
    weights: Tensor  # x̄ᵤ·xᵥ, complex128 (N, U, U, Q)

    def rows(self, rows: Tensor) -> "Matched":
        """Some of the scenes."""
        return Matched(self.values[rows], self.weights[rows])

    @property
    def energies(self) -> Tensor:
        """(N, U): Σ|x|² of each stream. One that is silent counts as very weak, so that it can be divided by."""
        return self.weights.diagonal(dim1=1, dim2=2).sum(1).real.clamp(min=1e-12)


class Window:
    """The box of sin θ, range and, with several symbols, speed.

    A *place* is a point of it, with range and speed counted from its centre. *Coordinates* are what users see: the
    angle in radians, the range and the speed.
    """

    def __init__(self, options: OfdmOptions, antennas: int, sector: tuple[float, float]) -> None:
        axes, (left, right) = options.axes, map(math.sin, sector)
        halves = [(high - low) / 2 for _, _, (low, high) in axes]
        cells = [2 * math.pi / abs(samples * step) for samples, step, _ in axes]
        centres = [(low + high) / 2 for _, _, (low, high) in axes]
        self.cell, self.centre, self.low, self.high = torch.tensor(
            [[2 / antennas, *cells], [0, *centres], [left, *(-half for half in halves)], [right, *halves]],
            dtype=torch.float64,
        )
        # Beyond ±1 there is no sine, and beyond half a period a range or a speed is its own alias.
        self.limit = torch.tensor([1, *(math.pi / abs(step) for _, step, _ in axes)], dtype=torch.float64)
        self._nodes, self._onto_nodes, self._to_centre = [], [], []
        for (samples, step, _), half, cell, centre in zip(axes, halves, cells, centres, strict=True):
            offsets = torch.arange(samples, dtype=torch.float64) - (samples - 1) / 2
            nodes, weights = _interpolation(samples, 2 * abs(step) * (half + REACH_CELLS * cell))
            self._nodes.append(step * offsets[nodes])
            self._onto_nodes.append(weights.to(torch.complex128))
            self._to_centre.append((phasors(-step * centre * offsets)[:, None] * weights).to(torch.complex64))
        self.frequencies = torch.stack(torch.meshgrid(*self._nodes, indexing="ij")).flatten(1)  # (D - 1, Q)

    def bounds(self, margin_cells: float) -> tuple[Tensor, Tensor]:
        """The lowest and the highest place of the window with a margin around it."""
        margin = margin_cells * self.cell
        return (self.low - margin).maximum(-self.limit), (self.high + margin).minimum(self.limit)

    def grid(self, oversampling: tuple[float, ...], margin_cells: float) -> list[Tensor]:
        """For each axis, its places at so many to a resolution cell."""
        return [
            torch.linspace(low, high, math.ceil((high - low) / cell * fineness) + 1, dtype=torch.float64)
            for low, high, cell, fineness in zip(*self.bounds(margin_cells), self.cell, oversampling, strict=False)
        ]

    def coordinates(self, places: Tensor) -> Tensor:
        """(..., D) places as coordinates."""
        angles = places[..., :1].clamp(-1 + 1e-12, 1 - 1e-12).asin()
        return torch.cat([angles, (places + self.centre.to(places))[..., 1:]], -1)

    def places(self, coordinates: Tensor) -> Tensor:
        """The inverse of ``coordinates``."""
        coordinates = coordinates.double()
        return torch.cat([coordinates[..., :1].sin(), (coordinates - self.centre.to(coordinates))[..., 1:]], -1)

    def match(self, echoes: Echoes) -> Matched:
        """The matched filter and the reduction."""
        received, sent = echoes
        exact = sent.to(torch.complex128)
        values = _along_plane(received[:, None] * sent.conj()[:, :, None], self._to_centre)
        weights = _along_plane(exact.conj()[:, :, None] * exact[:, None], self._onto_nodes)
        return Matched(values.to(torch.complex128).flatten(-2), weights.flatten(-2))

    def waves(self, places: Tensor) -> Tensor:
        """complex (..., Q): what a target at each of the (..., D) places gives on the nodes."""
        return phasors(places[..., 1:] @ self.frequencies.to(places))

    def focus(self, values: Tensor, grid: list[Tensor]) -> Tensor:
        """complex64 (..., ranges × speeds): the transform of ``values`` (..., Q) onto a ``grid``'s last axes."""
        transforms = [phasors(-nodes[:, None] * axis) for nodes, axis in zip(self._nodes, grid[1:], strict=True)]
        plane = values.to(torch.complex64).unflatten(-1, (len(self._nodes[0]), -1))
        return _along_plane(plane, transforms).flatten(-2)

    def spectrum(self, matched: Matched, array: Antennas, grid: list[Tensor]) -> Tensor:
        """float32 (N, angles, ranges[, speeds]): the energy of one target at each place. Noise gives 1 a user."""
        steering = array.response(grid[0].to(matched.values.device)).conj() / array.gains.norm()
        scaled = matched.values.to(torch.complex64) * matched.energies.rsqrt().float()[..., None, None]
        focused = self.focus(steering.to(scaled) @ scaled, grid)
        return power(focused).sum(1).unflatten(-1, [len(axis) for axis in grid[1:]])


def power(values: Tensor) -> Tensor:
    """|values|², without the root that ``abs`` takes."""
    return values.real.square() + values.imag.square()


def _along_plane(values: Tensor, matrices: list[Tensor]) -> Tensor:
    """Multiply the last axis but one by the first matrix, and the last by the second if there is one."""
    if len(matrices) == 1:
        return (values[..., 0] @ matrices[0].to(values))[..., None]
    return ((values @ matrices[1].to(values)).mT @ matrices[0].to(values)).mT


@functools.cache
def _interpolation(samples: int, most_radians: float) -> tuple[Tensor, Tensor]:
    """The Q samples, and the real (samples, Q) weights, that interpolate every wave of at most this phase step."""
    if most_radians >= math.pi / 2:
        return torch.arange(samples), torch.eye(samples, dtype=torch.float64)
    steps = most_radians * np.cos(np.linspace(0, math.pi / 2, math.ceil(most_radians * samples / 2) + 32))
    phases = steps[:, None] * (np.arange(samples) - (samples - 1) / 2)
    triangle, order = scipy.linalg.qr(np.vstack([np.cos(phases), np.sin(phases)]), mode="r", pivoting=True)
    count = np.count_nonzero(np.abs(triangle.diagonal()) > INTERPOLATION_ERROR * abs(triangle[0, 0]))
    weights = scipy.linalg.solve_triangular(triangle[:count, :count], triangle[:count])
    return torch.from_numpy(order[:count].astype(np.int64)), torch.from_numpy(weights.T[order.argsort()])
