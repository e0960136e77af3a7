"""Encoding and min-sum decoding of one block of the repeat-accumulate code, compiled.

A sweep spends most of its time on blocks that fail, so the decoder works on all checks at once, which vectorises.
``edges`` is (D, checks): each check's bits, two of the parity first, filled up with the block's length.
"""

import numpy as np

from jcas_pipelines.compiling import compiled

ITERATIONS = 20
SCALE = np.float32(0.875)  # min-sum overstates what a check knows
SUREST = np.float32(30)  # the largest LLR that is taken from the demapper
CERTAIN = np.float32(1e6)  # the LLR of the bit that fills the gaps, which is 0


@compiled()
def encode(data: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The data bits, and then the running sum of each check's data bits."""
    bits, running = np.zeros(len(data) + edges.shape[1] + 1, np.uint8), 0
    for bit in range(len(data)):
        bits[bit] = data[bit]
    for check in range(edges.shape[1]):
        for edge in range(2, len(edges)):
            running ^= bits[edges[edge, check]]
        bits[len(data) + check] = running
    return bits[:-1]


@compiled(fastmath=True)
def decode(llrs: np.ndarray, scrambler: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The codeword from the scrambled bits' ln P(1)/P(0), by flooding min-sum; empty if none is reached."""
    (degree, checks), length = edges.shape, len(llrs)
    priors = np.full(length + 1, CERTAIN)  # ln P(0)/P(1) from here on
    for bit in range(length):
        priors[bit] = min(max(llrs[bit], -SUREST), SUREST) * np.float32(2 * scrambler[bit] - 1)
    totals, messages = priors.copy(), np.zeros((degree, checks), np.float32)
    heard, least, second = np.empty(checks, np.float32), np.empty(checks, np.float32), np.empty(checks, np.float32)
    signs, parities = np.empty(checks, np.float32), np.empty(checks, np.float32)
    for _ in range(ITERATIONS + 1):
        for check in range(checks):
            least[check], second[check], signs[check], parities[check] = CERTAIN, CERTAIN, SCALE, 1
        for edge in range(degree):
            bits, row = edges[edge], messages[edge]
            for check in range(checks):
                heard[check] = totals[bits[check]]
            for check in range(checks):
                row[check] = told = heard[check] - row[check]
                second[check] = min(second[check], max(least[check], abs(told)))
                least[check] = min(least[check], abs(told))
                signs[check] *= np.copysign(np.float32(1), told)
                parities[check] *= np.copysign(np.float32(1), heard[check])
        failed = 0
        for check in range(checks):
            failed += parities[check] < 0
        if not failed:
            return np.signbit(totals[:length])
        for bit in range(length):
            totals[bit] = priors[bit]
        for edge in range(degree):
            bits, row = edges[edge], messages[edge]
            for check in range(checks):
                others = second[check] if abs(row[check]) == least[check] else least[check]
                row[check] = signs[check] * np.copysign(others, row[check])
            for check in range(checks):
                totals[bits[check]] += row[check]
        totals[length] = CERTAIN
    return np.zeros(0, np.bool_)
