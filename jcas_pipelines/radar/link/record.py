"""Recording a site's radars into a capture in the inbox."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.link.reader import SerialReader
from jcas_pipelines.radar.link.stream import Statistics, describe_rates
from jcas_pipelines.radar.link.writer import CaptureWriter, publish_abandoned

TICK_S = 0.1


@dataclass
class Recorded:
    """The outcome of a recording, filled in as it ends."""

    folder: Path  # hidden while it grows, then the published capture
    radars: list[Statistics] = field(default_factory=list)
    seconds: float = 0.0


@contextmanager
def recording(
    reader: SerialReader, inbox: Path, name: str | None = None, say: Callable[[str], None] | None = None
) -> Iterator[tuple[Recorded, Callable[[], None]]]:
    """Run the radars and record them for the length of a ``with`` block; publish the capture however that ends.

    Yields the outcome, and a check to call now and then, which raises if a radar's thread or the disk has failed.
    """
    say = say or (lambda _: None)
    for folder in publish_abandoned(inbox):
        say(f"An earlier recording was cut off. What it had recorded is now the capture {folder}")
    writer = CaptureWriter(reader, inbox, name)
    outcome = Recorded(writer.folder)

    def check() -> None:
        reader.check()
        if writer.failure:
            raise writer.failure

    orderly = False
    try:
        with reader:
            writer.begin()
            began = time.monotonic()
            say(f"Recording into {writer.folder}, which can be fused as it is should this process die.")
            try:
                yield outcome, check
            finally:
                outcome.seconds = time.monotonic() - began
        orderly = True
    except OSError as error:
        orderly = error is writer.failure
        if not orderly:
            raise
    finally:
        outcome.radars = reader.statistics()
        published = writer.finish()
        outcome.folder = published or writer.folder
        if published and not orderly:
            say(f"The recording was interrupted. What it had recorded is the capture {published}")
    if writer.failure:
        kept = f"What was recorded until then is the capture {published}" if published else "Nothing was recorded"
        cause = writer.failure.strerror or writer.failure
        raise InputError(f"{inbox}: the recording ended early: {cause}. {kept}. Free some space, or move JCAS_HOME.")


def record(
    source: Path | SerialReader,
    seconds: float | None,
    inbox: Path,
    progress: Progress = silent,
    *,
    name: str | None = None,
    stop: threading.Event | None = None,
    say: Callable[[str], None] | None = None,
) -> Recorded:
    """Record a site file's radars, or a reader that has not started, for ``seconds`` or until ``stop`` is set.

    The seconds count from when every radar streams. ``name`` gets a number if the inbox already has it.
    """
    check_seconds(seconds)
    reader = source if isinstance(source, SerialReader) else SerialReader(source)
    stop = stop or threading.Event()
    with recording(reader, inbox, name, say) as (outcome, check):
        began = time.monotonic()
        while (left := (seconds or math.inf) - (time.monotonic() - began)) > 0 and not stop.wait(min(left, TICK_S)):
            check()
            rates = describe_rates((radar.radar, radar.rate_hz) for radar in reader.statistics())
            progress(rates, time.monotonic() - began, seconds)
    return outcome


def check_seconds(seconds: float | None) -> None:
    """Refuse a duration that is not one."""
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"cannot run for {seconds:g} seconds. Give a positive number, or none to run until stopped.")
