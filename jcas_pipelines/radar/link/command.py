"""The firmware's command line, as seen from the host."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import serial

from jcas_pipelines.radar.link.ports import LinkError, read_some

COMMAND_BAUD = 115_200
LINE_LIMIT = 254  # the firmware's buffer holds 255 characters, the line's end included
PROMPT_DEADLINE_S = 0.25
LATE_PROMPT_S = 1.0  # L-SDK firmware writes the prompt apart from the verdict, and frames can come between
SETTLE_S = 0.03  # TI's own sender leaves this much between lines
CHARACTER_DELAY_S = 0.001  # above COMMAND_BAUD the firmware loses characters that come sooner
REPLY_BYTES = 4096  # on a shared UART, frames arrive around the reply; only this much is kept

PROMPT = re.compile(rb"[A-Za-z]{3,12}:/>")
VERDICT = re.compile(rb"(Done|Error -?\d+|is not recognized as a CLI command)[\r\n]{1,2}")
ASSERTION = re.compile(rb"Exception: [^\r\n]*[\r\n]")


class Refused(LinkError):
    """The firmware answered a line with an error, and is ready for the next."""


class Firmware(NamedTuple):
    """What the board answers to ``version``."""

    platform: str | None = None
    sdk: tuple[int, ...] | None = None

    def __str__(self) -> str:
        sdk = f"SDK {'.'.join(map(str, self.sdk))}" if self.sdk else "unknown SDK"
        return f"{self.platform or 'unknown platform'}, {sdk}"


class CommandPort:
    """Sends one line at a time and reads its verdict and the next prompt, never past a deadline."""

    def __init__(self, port: serial.Serial, deadline_s: float) -> None:
        self.port = port
        self.deadline_s = deadline_s
        self.firmware = Firmware()
        self.after_reply = b""  # on a shared UART, the first bytes of the stream

    def wake(self) -> bool:
        """End whatever stray bytes the firmware has collected, and tell whether it gives a prompt."""
        self.port.write(b"\n")
        if not PROMPT.search(self._read_until(PROMPT.search, PROMPT_DEADLINE_S)):
            return False
        self._read_until(lambda _: False, SETTLE_S)
        return True

    def attempts(self) -> Iterator[None]:
        """Yield twice, and then again until the deadline."""
        deadline = time.monotonic() + self.deadline_s
        yield
        yield
        while time.monotonic() < deadline:
            yield

    def identify(self) -> None:
        """Ask for the version. Noise after boot may spoil the first try, and not every firmware knows the command."""
        for _ in range(2):
            with suppress(Refused):
                reply = self.send("version")
                platform = re.search(r"Platform\s*:\s*(\S+)", reply)
                sdk = re.search(r"SDK Version\s*:\s*(\d+(?:\.\d+)+)", reply)
                self.firmware = Firmware(
                    platform[1] if platform else None, tuple(map(int, sdk[1].split("."))) if sdk else None
                )
                return

    def send(self, line: str, tap: Callable[[bytes], None] | None = None) -> str:
        """Send a line and return the reply, which ends in ``Done``. ``tap`` gets every byte that is read meanwhile."""
        self._write(line)
        received = self._read_until(lambda data: VERDICT.search(data) or ASSERTION.search(data), self.deadline_s, tap)
        verdict = VERDICT.search(received)
        reply = _text(received[: verdict.end(1)] if verdict else received).removeprefix(line).strip()
        said = f"the reply to {line!r} on {self.port.name} was {reply[-300:]!r} (firmware: {self.firmware})"
        if ASSERTION.search(received):
            raise LinkError(
                f"the firmware has halted: {said}. Reset the board. "
                "It does this when channelCfg, adcCfg or lowPower differ from those of its first start."
            )
        if not verdict:
            raise LinkError(f"no answer within {self.deadline_s:g} s: {said}. Reset the board.")
        rest = received[verdict.end() :]
        rest = self._read_until(PROMPT.search, LATE_PROMPT_S, tap, rest, keep_all=True)
        if verdict[1] != b"Done":
            raise Refused(f"a line was refused: {said}. Use a profile that was made for this firmware.")
        self.after_reply = PROMPT.sub(b"", rest, count=1).lstrip(b"\r\n")
        return reply

    def switch_baud(self, line: str, baud: int) -> None:
        """Send a ``baudRate`` line and follow it. The firmware answers at the new speed, before the host can listen."""
        before = self.port.baudrate
        self._write(line)
        self._read_until(lambda data: line.encode() in data, self.deadline_s)
        self._read_until(lambda _: False, SETTLE_S)
        self.port.baudrate = baud
        if not any(self.wake() for _ in self.attempts()):
            self.port.baudrate = before
            raise LinkError(
                f"no prompt on {self.port.name} after {line!r} (firmware: {self.firmware}). "
                "Reset the board; if it happens again, remove that line from the profile."
            )

    def _write(self, line: str) -> None:
        data = line.encode() + b"\n"  # CR LF would be two lines to the firmware
        if self.port.baudrate <= COMMAND_BAUD:
            self.port.write(data)
            return
        time.sleep(SETTLE_S)
        for character in data:
            self.port.write(bytes([character]))
            time.sleep(CHARACTER_DELAY_S)

    def _read_until(
        self,
        complete: Callable[[bytes], object],
        seconds: float,
        tap: Callable[[bytes], None] | None = None,
        received: bytes = b"",
        keep_all: bool = False,
    ) -> bytes:
        deadline = time.monotonic() + seconds
        while not complete(received) and time.monotonic() < deadline:
            data = read_some(self.port)
            if data and tap:
                tap(data)
            received = (received if keep_all else received[-REPLY_BYTES:]) + data
        return received


def _text(data: bytes) -> str:
    return " ".join(data.decode("ascii", "replace").split())
