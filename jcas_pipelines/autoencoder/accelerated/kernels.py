"""Compiled CPU loops for the steps of training that torch spends most time on: the activation and its gradient."""

import numpy as np

from jcas_pipelines.compiling import compiled

kernel = compiled(nogil=True, fastmath={"contract", "reassoc", "nsz", "arcp"}, error_model="numpy")
exact_kernel = compiled(nogil=True, fastmath={"contract"}, error_model="numpy")
f32 = np.float32


@exact_kernel
def add_bias_and_elu(values: np.ndarray, bias: np.ndarray) -> None:
    """values = ELU(values + bias) in place, for (features, N) values. The error is below 1e-6.

    expm1 is a series at x/32, doubled five times by expm1(2y) = expm1(y)·(expm1(y) + 2); unlike a library call, that
    vectorises.
    """
    for feature in range(len(values)):
        row, offset = values[feature], bias[feature]
        for i in range(len(row)):
            x = row[i] + offset
            y = (x if x > f32(-17) else f32(-17)) * f32(1 / 32)
            e = y * (f32(1) + y * (f32(1 / 2) + y * (f32(1 / 6) + y * (f32(1 / 24) + y * f32(1 / 120)))))
            for _ in range(5):
                e *= e + f32(2)
            row[i] = e if x < 0 else x


@kernel
def back_through_elu(gradient: np.ndarray, outputs: np.ndarray, to_bias: np.ndarray) -> None:
    """Multiply ``gradient`` in place by the ELU's slope at its ``outputs``, and put its row sums in ``to_bias``."""
    for feature in range(len(gradient)):
        row, output, total = gradient[feature], outputs[feature], f32(0)
        for i in range(len(row)):
            value = row[i] * (output[i] + f32(1) if output[i] < 0 else f32(1))
            row[i] = value
            total += value
        to_bias[feature] = total
