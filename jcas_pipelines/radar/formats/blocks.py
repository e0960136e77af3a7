"""A file's bytes in blocks, inflated if it is gzip."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from isal import igzip, isal_zlib

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent

BLOCK_BYTES = 1 << 21
HEAD_BYTES = 1 << 16  # by which a format is recognised
MAX_INFLATION = 200  # recordings shrink 2 to 20 times
FREE_INFLATION_BYTES = 32 << 20


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BufferedIOBase, BufferedIOBase]]:
    """The file, and its content."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file. Name a recording or a CSV file.")
    try:
        with path.open("rb") as file:
            yield file, igzip.IGzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, isal_zlib.error, igzip.BadGzipFile) as error:  # type: ignore[misc]
        raise InputError(f"{path}: the gzip data is damaged or cut short ({error}). Copy the file again.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def numbered_files(path: Path, pattern: re.Pattern[str]) -> list[Path]:
    """A file itself, or those in a folder whose names match, by the number in the pattern's first group."""
    if not path.is_dir():
        return [path]
    numbered = [(int(found[1]), file) for file in path.iterdir() if (found := pattern.fullmatch(file.name))]
    return [file for _, file in sorted(numbered)]


def is_binary(head: bytes) -> bool:
    """Whether content that starts so is not text. An empty file is not."""
    return not head or b"\0" in head or len(head.decode(errors="ignore")) < 0.8 * len(head)


def read_head(path: Path, size: int = HEAD_BYTES) -> bytes:
    """The first bytes of the content."""
    with _opened(path) as (_, content):
        return content.read(size)


def read_blocks(path: Path, progress: Progress = silent, skip: int = 0) -> Iterator[bytes]:
    """The content after ``skip`` bytes. A second thread reads and inflates one block ahead, if there is one."""
    with _opened(path) as (file, content), ThreadPoolExecutor(1) as reader:
        size, inflated = path.stat().st_size, 0
        content.read(skip)
        block = content.read(BLOCK_BYTES)
        while block:
            inflated, done = inflated + len(block), file.tell()
            if inflated > FREE_INFLATION_BYTES + MAX_INFLATION * done:
                raise InputError(
                    f"{path}: it inflates to over {MAX_INFLATION} times its size, which no recording does. "
                    "If it is one, unpack it first."
                )
            ahead = reader.submit(content.read, BLOCK_BYTES) if len(block) == BLOCK_BYTES else None
            yield block
            progress(f"reading {path.name}", done, size)
            block = ahead.result() if ahead else b""
