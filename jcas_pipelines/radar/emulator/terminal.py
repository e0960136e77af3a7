"""A pseudo-terminal that behaves as one end of a UART. This is the only POSIX-only module."""

import fcntl
import os
import struct
import sys
import termios
import tty
from contextlib import suppress
from pathlib import Path

BACKLOG_BYTES = 4 << 20  # a terminal holds only two dense frames, so the rest waits here
TCGETS2 = 0x802C542A  # Linux: the settings with the speed as a number, which is how 1,250,000 baud is set
_GARBLE = bytes((0x00, 0x80, 0xF8, 0xFE)[byte % 4] for byte in range(256))


class Terminal:
    """The host opens ``link``, a name that stays the same from one plugging-in to the next."""

    def __init__(self, link: Path, baud: int) -> None:
        self.link = link
        self.backlog = bytearray()
        self._board, self._host = os.openpty()  # with the host's end held open, it may come and go
        os.set_blocking(self._board, False)
        tty.setraw(self._host)
        settings = termios.tcgetattr(self._host)
        settings[4] = settings[5] = _speed(baud)
        termios.tcsetattr(self._host, termios.TCSANOW, settings)
        link.unlink(missing_ok=True)
        link.symlink_to(os.ttyname(self._host))

    def fileno(self) -> int:
        """The board's end, for ``select``."""
        return self._board

    def read(self, baud: int) -> bytes:
        """What the host has written, as a board that listens at ``baud`` hears it."""
        with suppress(BlockingIOError):
            return self._across(os.read(self._board, 4096), baud)
        return b""

    def write(self, data: bytes, baud: int) -> None:
        """Queue bytes sent at ``baud``. As on a wire, they are lost if the host does not read."""
        if len(self.backlog) < BACKLOG_BYTES:
            self.backlog += self._across(data, baud)

    def flush(self) -> None:
        """Hand the terminal as much of the backlog as it takes."""
        with suppress(BlockingIOError):
            while self.backlog:
                del self.backlog[: os.write(self._board, self.backlog)]

    def close(self) -> None:
        """Pull the cable: the name goes, and the host's reads fail."""
        self.link.unlink(missing_ok=True)
        os.close(self._board)
        os.close(self._host)

    def _across(self, data: bytes, baud: int) -> bytes:
        if sys.platform == "linux":
            host_baud = struct.unpack_from("I", fcntl.ioctl(self._host, TCGETS2, bytes(64)), 40)[0]
        else:
            host_baud, baud = termios.tcgetattr(self._host)[5], _speed(baud)
        return data if host_baud == baud else data.translate(_GARBLE)


def _speed(baud: int) -> int:
    """A speed as ``termios`` has it. For one that it lacks, pyserial sets 38,400 and then the driver's own ioctl."""
    return getattr(termios, f"B{baud}", termios.B38400)
