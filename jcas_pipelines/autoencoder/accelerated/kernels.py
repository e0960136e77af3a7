"""A perceptron's passes on the CPU, one tile of the batch at a time, so that all its layers stay in the cache.

A tile is a float32 matrix with a column for each sample. Its rows are the inputs, and then each layer's outputs.
A row of ``plan`` describes one layer: where its inputs start, where its outputs start, and how many branches it has.
Each branch reads its own share of the inputs. With several, the sum of their outputs follows them in the tile.
"""

import numpy as np

from jcas_pipelines.autoencoder.accelerated.vectors import LANES, load, multiply_add, repeat, store, total
from jcas_pipelines.compiling import compiled

TILE = 256  # samples
kernel = compiled(nogil=True, error_model="numpy")
helper = compiled(cache=False, no_cpython_wrapper=True, fastmath={"contract"}, error_model="numpy")
f32 = np.float32


@helper
def _multiply(weights: np.ndarray, tile: np.ndarray, source: int, target: int) -> None:
    """The rows from ``target`` on = weights @ the rows from ``source`` on, in blocks of four rows by two vectors."""
    outputs, inputs = weights.shape
    for r0 in range(0, outputs, 4):
        r1, r2, r3 = min(r0 + 1, outputs - 1), min(r0 + 2, outputs - 1), min(r0 + 3, outputs - 1)
        for left in range(0, TILE, 2 * LANES):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = repeat(0)
            for i in range(inputs):
                x, y = load(tile, source + i, left), load(tile, source + i, left + LANES)
                w0, w1, w2, w3 = (
                    repeat(weights[r0, i]),
                    repeat(weights[r1, i]),
                    repeat(weights[r2, i]),
                    repeat(weights[r3, i]),
                )
                a0, b0 = multiply_add(w0, x, a0), multiply_add(w0, y, b0)
                a1, b1 = multiply_add(w1, x, a1), multiply_add(w1, y, b1)
                a2, b2 = multiply_add(w2, x, a2), multiply_add(w2, y, b2)
                a3, b3 = multiply_add(w3, x, a3), multiply_add(w3, y, b3)
            for row, a, b in ((r0, a0, b0), (r1, a1, b1), (r2, a2, b2), (r3, a3, b3)):
                store(tile, target + row, left, a)
                store(tile, target + row, left + LANES, b)


@helper
def _correlate(to_weights: np.ndarray, gradients: np.ndarray, target: int, tile: np.ndarray, source: int) -> None:
    """to_weights += gradients[target:] @ tile[source:].T, in blocks of four rows by two."""
    outputs, inputs = to_weights.shape
    for r0 in range(0, outputs, 4):
        r1, r2, r3 = min(r0 + 1, outputs - 1), min(r0 + 2, outputs - 1), min(r0 + 3, outputs - 1)
        for i in range(0, inputs, 2):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = repeat(0)
            j = min(i + 1, inputs - 1)
            for left in range(0, TILE, LANES):
                x, y = load(tile, source + i, left), load(tile, source + j, left)
                g0, g1 = load(gradients, target + r0, left), load(gradients, target + r1, left)
                g2, g3 = load(gradients, target + r2, left), load(gradients, target + r3, left)
                a0, b0 = multiply_add(g0, x, a0), multiply_add(g0, y, b0)
                a1, b1 = multiply_add(g1, x, a1), multiply_add(g1, y, b1)
                a2, b2 = multiply_add(g2, x, a2), multiply_add(g2, y, b2)
                a3, b3 = multiply_add(g3, x, a3), multiply_add(g3, y, b3)
            for row, a, b in ((r0, a0, b0), (r0 + 1, a1, b1), (r0 + 2, a2, b2), (r0 + 3, a3, b3)):
                if row < outputs:
                    to_weights[row, i] += total(a)
                    to_weights[row, j] += total(b) if j > i else f32(0)


@helper
def _activate(tile: np.ndarray, target: int, bias: np.ndarray, elu: bool) -> None:
    """Add the bias, and apply the ELU with an error below 1e-6.

    expm1 is a series at x/32, doubled five times by expm1(2y) = expm1(y)·(expm1(y) + 2); unlike a library call, that
    vectorises.
    """
    for feature in range(len(bias)):
        row, offset = tile[target + feature], bias[feature]
        for i in range(TILE):
            x = row[i] + offset
            y = (x if x > f32(-17) else f32(-17)) * f32(1 / 32)
            e = y * (f32(1) + y * (f32(1 / 2) + y * (f32(1 / 6) + y * (f32(1 / 24) + y * f32(1 / 120)))))
            for _ in range(5):
                e *= e + f32(2)
            row[i] = e if (x < 0) & elu else x


@compiled(cache=False, no_cpython_wrapper=True, fastmath={"contract", "reassoc", "nsz"})
def _back_through(gradients: np.ndarray, tile: np.ndarray, target: int, to_bias: np.ndarray, elu: bool) -> None:
    """Multiply the gradients by the ELU's slope at its outputs, and add their row sums to ``to_bias``."""
    for feature in range(len(to_bias)):
        row, output, summed = gradients[target + feature], tile[target + feature], f32(0)
        for i in range(TILE):
            value = row[i] * (output[i] + f32(1) if (output[i] < 0) & elu else f32(1))
            row[i] = value
            summed += value
        to_bias[feature] += summed


@helper
def _add_rows(tile: np.ndarray, target: int, source: int, rows: int, keep: bool) -> None:
    for row in range(rows):
        for left in range(0, TILE, LANES):
            before = load(tile, target + row, left) if keep else repeat(0)
            store(tile, target + row, left, multiply_add(load(tile, source + row, left), repeat(1), before))


@helper
def _read(tile: np.ndarray, first: int, matrix: np.ndarray, start: int) -> None:
    """Fill rows of the tile with the columns of ``matrix`` from ``start`` on, and with 0 where those end."""
    for row in range(len(matrix)):
        values, into = matrix[row, start : start + TILE], tile[first + row]
        for i in range(len(values)):
            into[i] = values[i]
        for i in range(len(values), TILE):
            into[i] = 0


@helper
def _write(tile: np.ndarray, first: int, matrix: np.ndarray, start: int) -> None:
    for row in range(len(matrix)):
        into, values = matrix[row, start : start + TILE], tile[first + row]
        for i in range(len(into)):
            into[i] = values[i]


@helper
def _run(plan: np.ndarray, weights: tuple, biases: tuple, last_elu: bool, tile: np.ndarray) -> None:
    """Fill the tile from its inputs."""
    for layer in range(len(plan)):
        source, target, branches = plan[layer]
        weight, width = weights[layer], len(weights[layer]) // branches
        for branch in range(branches):
            rows = weight[branch * width : (branch + 1) * width]
            _multiply(rows, tile, source + branch * weight.shape[1], target + branch * width)
        _activate(tile, target, biases[layer], last_elu or layer < len(plan) - 1)
        for branch in range(branches if branches > 1 else 0):
            _add_rows(tile, target + len(weight), target + branch * width, width, branch > 0)


@kernel
def forward(
    plan: np.ndarray, weights: tuple, biases: tuple, last_elu: bool, tile: np.ndarray, inputs: np.ndarray,
    outputs: np.ndarray,
) -> None:  # fmt: skip
    """Fill ``outputs``."""
    for start in range(0, inputs.shape[1], TILE):
        _read(tile, 0, inputs, start)
        _run(plan, weights, biases, last_elu, tile)
        _write(tile, len(tile) - len(outputs), outputs, start)


@kernel
def backward(
    plan: np.ndarray, weights: tuple, biases: tuple, last_elu: bool, tile: np.ndarray, inputs: np.ndarray,
    to_outputs: np.ndarray, gradients: np.ndarray, to_weights: tuple, to_biases: tuple, to_inputs: np.ndarray,
) -> None:  # fmt: skip
    """Add to ``to_weights`` and ``to_biases``, and fill ``to_inputs`` unless it has no rows. ``gradients`` is a tile.

    Each tile's forward pass runs again, which is quicker than fetching it from memory.
    """
    for start in range(0, inputs.shape[1], TILE):
        _read(tile, 0, inputs, start)
        _run(plan, weights, biases, last_elu, tile)
        _read(gradients, len(tile) - len(to_outputs), to_outputs, start)
        for layer in range(len(plan) - 1, -1, -1):
            source, target, branches = plan[layer]
            weight, width = weights[layer], len(weights[layer]) // branches
            for branch in range(branches if branches > 1 else 0):
                _add_rows(gradients, target + branch * width, target + len(weight), width, False)
            _back_through(gradients, tile, target, to_biases[layer], last_elu or layer < len(plan) - 1)
            for branch in range(branches):
                rows, read = slice(branch * width, (branch + 1) * width), source + branch * weight.shape[1]
                _correlate(to_weights[layer][rows], gradients, target + rows.start, tile, read)
                if layer or len(to_inputs):
                    _multiply(weight[rows].T, gradients, target + rows.start, read)
        _write(gradients, 0, to_inputs, start)
