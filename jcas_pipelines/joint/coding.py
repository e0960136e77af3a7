"""From a message to coded bits and back: CRC-32, scrambling, and a low-density parity-check code.

The code is repeat-accumulate, H = [A | dual diagonal], so that its parity is a running sum. It is decoded
by belief propagation on the demapper's soft values. A burst's length tells the receiver the message's.
"""

import math
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from jcas_pipelines.joint import parity_checks

CHECKSUM_BYTES = 4
MAX_BLOCK_BYTES = 256
CHECKS_PER_BIT = 4


def _parity_bits(data_bytes: int, rate: float) -> int:
    return max(math.ceil(8 * data_bytes * (1 / rate - 1)), CHECKS_PER_BIT)


def _block_sizes(message_bytes: int) -> list[int]:
    """The message and its checksum, cut into blocks that are as equal as can be."""
    total = message_bytes + CHECKSUM_BYTES
    blocks = -(-total // MAX_BLOCK_BYTES)
    return [(total + block) // blocks for block in range(blocks)]


class _Block:
    """The code for one block length. Its graph and its scrambling sequence follow from that length alone."""

    def __init__(self, data_bytes: int, rate: float) -> None:
        data, parity = 8 * data_bytes, _parity_bits(data_bytes, rate)
        random = np.random.default_rng(data_bytes)
        bands = np.array_split(np.arange(parity), CHECKS_PER_BIT)
        checks = np.concatenate([random.permutation(np.resize(band, data)) for band in bands])
        self.data, self.length = data, data + parity
        self.scrambler = random.integers(0, 2, self.length, np.uint8)  # every symbol equally likely, whatever is sent
        order = checks.argsort(kind="stable")
        places = np.arange(len(order)) - checks[order].searchsorted(checks[order])
        # Column c lists the bits of check c: two of the parity, then those of the data. `length` fills the gaps.
        self.edges = np.full((places.max() + 3, parity), self.length, np.uint32)
        self.edges[0], self.edges[1, 1:] = np.arange(data, self.length), np.arange(data, self.length - 1)
        self.edges[places + 2, checks[order]] = order % data

    def encode(self, data: bytes) -> np.ndarray:
        return parity_checks.encode(np.unpackbits(np.frombuffer(data, np.uint8)), self.edges) ^ self.scrambler

    def decode(self, llrs: np.ndarray) -> bytes | None:
        bits = parity_checks.decode(llrs.astype(np.float32, copy=False), self.scrambler, self.edges)
        return np.packbits(bits[: self.data]).tobytes() if len(bits) else None


_block = lru_cache(maxsize=MAX_BLOCK_BYTES)(_Block)


@dataclass(frozen=True)
class Codec:
    """Protects messages of any length at one code rate."""

    rate: float

    def coded_bits(self, message_bytes: int) -> int:
        """How many bits ``encode`` makes of a message of this length."""
        return sum(8 * size + _parity_bits(size, self.rate) for size in _block_sizes(message_bytes))

    def capacity(self, coded_bits: int) -> int:
        """The length in bytes of the longest message that fits in ``coded_bits``; 0 if none does."""
        size = max(int(coded_bits * self.rate / 8) - CHECKSUM_BYTES, 0)
        while size and self.coded_bits(size) > coded_bits:
            size -= 1
        return size

    def encode(self, message: bytes) -> np.ndarray:
        """The coded bits, uint8."""
        frame = message + zlib.crc32(message).to_bytes(CHECKSUM_BYTES, "little")
        blocks, start = [], 0
        for size in _block_sizes(len(message)):
            blocks.append(_block(size, self.rate).encode(frame[start : start + size]))
            start += size
        return np.concatenate(blocks)

    def decode(self, llrs: np.ndarray, message_bytes: int) -> bytes | None:
        """The message from each coded bit's ln P(1)/P(0), or ``None`` if a block or the checksum fails."""
        frame, start = b"", 0
        for size in _block_sizes(message_bytes):
            block = _block(size, self.rate)
            data = block.decode(llrs[start : start + block.length])
            if data is None:
                return None
            frame, start = frame + data, start + block.length
        message, checksum = frame[:-CHECKSUM_BYTES], frame[-CHECKSUM_BYTES:]
        return message if zlib.crc32(message) == int.from_bytes(checksum, "little") else None
