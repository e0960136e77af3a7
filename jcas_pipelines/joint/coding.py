"""From a message to coded bits and back: CRC-32, scrambling, and a low-density parity-check code.

The code is repeat-accumulate, H = [A | dual diagonal], so that its parity is a running sum. The ``ldpc`` library
decodes it by belief propagation on the demapper's soft values. A burst's length tells the receiver the message's.
"""

import math
import threading
import zlib
from functools import lru_cache

import numpy as np
import scipy.sparse
from ldpc import BpDecoder

CHECKSUM_BYTES = 4
MAX_BLOCK_BYTES = 256
CHECKS_PER_BIT = 4
ITERATIONS = 20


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
        rows = np.concatenate([random.permutation(np.resize(band, data)) for band in bands])
        columns = np.tile(np.arange(data), CHECKS_PER_BIT)
        self.spread = scipy.sparse.csr_matrix((np.ones(len(rows), np.uint8), (rows, columns)), (parity, data))
        accumulator = scipy.sparse.eye(parity, dtype=np.uint8) + scipy.sparse.eye(parity, k=-1, dtype=np.uint8)
        self.checks = scipy.sparse.hstack([self.spread, accumulator], format="csr")
        self.length = data + parity
        self.scrambler = random.integers(0, 2, self.length, np.uint8)  # every symbol equally likely, whatever is sent
        self.lock = threading.Lock()  # links share their blocks, and the decoder has state
        self.decoder = BpDecoder(
            self.checks,
            error_rate=0.1,
            max_iter=ITERATIONS,
            bp_method="minimum_sum",
            ms_scaling_factor=0.875,
            input_vector_type="syndrome",
        )

    def encode(self, data: bytes) -> np.ndarray:
        bits = np.unpackbits(np.frombuffer(data, np.uint8))
        return np.concatenate([bits, np.bitwise_xor.accumulate(self.spread @ bits & 1)]) ^ self.scrambler

    def decode(self, llrs: np.ndarray) -> bytes | None:
        bits = (llrs > 0) ^ self.scrambler
        syndrome = self.checks @ bits & 1
        if syndrome.any():
            error_rates = 1 / (1 + np.exp(np.abs(llrs).clip(1e-6, 30), dtype=float))
            with self.lock:
                self.decoder.update_channel_probs(error_rates.tolist())  # read one by one, which is faster from a list
                bits ^= self.decoder.decode(syndrome)
                if not self.decoder.converge:
                    return None
        return np.packbits(bits[: self.spread.shape[1]]).tobytes()


_block = lru_cache(maxsize=MAX_BLOCK_BYTES)(_Block)


class Codec:
    """Protects messages of any length at one code rate."""

    def __init__(self, rate: float) -> None:
        self.rate = rate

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
