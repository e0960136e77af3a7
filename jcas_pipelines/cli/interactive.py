"""What the commands that run until stopped have in common: signals, typed orders and the radars' summary."""

import io
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from jcas_pipelines.errors import InputError

if TYPE_CHECKING:
    from jcas_pipelines.fusion.settings import FusionSettings
    from jcas_pipelines.radar.link.reader import Event, SerialReader
    from jcas_pipelines.radar.link.record import Recorded

Mode = Annotated[str | None, typer.Option(help="tracked (the default), federation, cooperation or local.")]
Seconds = Annotated[float | None, typer.Option(help="Stop after this long. Default: at Ctrl-C.")]
RangeDb = Annotated[float | None, typer.Option(help="CFAR range threshold in dB, in place of the profile's.")]
DopplerDb = Annotated[float | None, typer.Option(help="CFAR Doppler threshold in dB, in place of the profile's.")]

RETUNE_HELP = "To retune while it runs, type `range DB [RADAR]` or `doppler DB [RADAR]`."


def fusion_settings(mode: str | None, overrides: list[str] | None) -> "FusionSettings":
    """The settings that ``--mode`` and ``--set`` ask for."""
    from jcas_pipelines.fusion.settings import FusionSettings
    from jcas_pipelines.settings import parse_overrides, validate

    chosen = parse_overrides(overrides or []) | ({"mode": mode.lower()} if mode else {})
    return validate(FusionSettings, chosen, "the fusion settings")


def say(message: str) -> None:
    """One line on standard error."""
    with suppress(OSError):  # a closed terminal must not cost a recording
        sys.stderr.write(f"{message}\n")
        sys.stderr.flush()


def say_event(event: "Event") -> None:
    """One line about what happened to a radar."""
    say(f"{event.radar}: {event.message}")


@contextmanager
def stop_signals() -> Iterator[threading.Event]:
    """An event that Ctrl-C, a termination request or a closed terminal sets, so that the command ends in order.

    Afterwards Ctrl-C interrupts again. A closed terminal does not: it may signal again, and nobody is waiting.
    """
    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        threading.Thread(target=stop.set).start()  # the interrupted thread may hold the event's own lock

    if (hang_up := getattr(signal, "SIGHUP", None)) and signal.getsignal(hang_up) != signal.SIG_IGN:  # as nohup sets
        signal.signal(hang_up, handle)
    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def outlive_terminal() -> None:
    """From now on, drop what cannot be printed: a closed terminal must not cost the work that follows a run."""
    sys.stdout, sys.stderr = _Forgiving(sys.stdout), _Forgiving(sys.stderr)


class _Forgiving:
    """A text stream that leads nowhere once a write has failed."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._forgiven():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            with io.FileIO(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def obey_typed_lines(obey: Callable[[str], None]) -> None:
    """Pass each line of standard input to ``obey``, from a thread. A mistyped one is answered and harms nothing."""
    if background_read := getattr(signal, "SIGTTIN", None):
        signal.signal(background_read, signal.SIG_IGN)  # a job started with & must go on, deaf, and not be suspended

    def listen() -> None:
        with suppress(OSError), io.FileIO(0, closefd=False) as typed:  # a buffered reader would block the exit
            for line in typed:
                try:
                    if text := line.decode(errors="replace").strip():
                        obey(text)
                except InputError as error:
                    say(str(error))

    threading.Thread(target=listen, name="typed lines", daemon=True).start()


def retune(reader: "SerialReader", line: str) -> None:
    """Obey a line such as ``range 18`` or ``doppler 12.5 dB west``."""
    order = re.fullmatch(r"(range|doppler)\s+(-?\d+(?:\.\d+)?)(?:\s*db)?(?:\s+(.+))?", line, re.IGNORECASE)
    if not order:
        raise InputError(f"{line!r} is not understood. {RETUNE_HELP}")
    reader.set_thresholds(**{f"{order[1].lower()}_db": float(order[2])}, radar=order[3])


def print_recorded(recorded: "Recorded") -> None:
    """Each radar's counts and gaps, and where the capture is."""
    for radar in recorded.radars:
        typer.echo(
            f"{radar.radar}: {radar.frames:,} frames, {radar.points:,} points; {radar.frames_lost:,} frames lost, "
            f"{radar.bytes_skipped:,} bytes skipped, {radar.points_dropped:,} points dropped"
        )
        for gap in radar.gaps:
            at = time.strftime("%H:%M:%S", time.localtime(gap.start))
            typer.echo(f"{radar.radar}: gap of {gap.end - gap.start:.1f} s from {at}: {gap.cause}")
    typer.echo(f"Recorded {recorded.seconds:.1f} s as {recorded.folder}")
