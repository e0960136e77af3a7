"""Where and how torch runs, so that a seed gives the same result on any number of cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch


def training_device() -> torch.device:
    """CUDA when there is one. ``CUDA_VISIBLE_DEVICES=`` hides it."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def fixed_threads(threads: int) -> Iterator[None]:
    """Split each torch operation over this many threads. How a sum is split changes how it is rounded."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def workers(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Threads for independent jobs: two where torch may use a second core, else one. They flush denormals."""

    def prepare() -> None:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)

    # glibc keeps freed memory up to twice the largest block that it has seen freed. Without this block it hands
    # each step's tensors back to the system, and the next step pays for the page faults.
    torch.empty(31 * 2**20, dtype=torch.uint8)
    count = 2 if torch.get_num_threads() > 1 else 1
    with fixed_threads(threads), ThreadPoolExecutor(count, initializer=prepare) as pool:
        yield pool
