"""``jcas emulate``: a capture played by boards on pseudo-terminals."""

import math
import os
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jcas_pipelines.cli import interactive
from jcas_pipelines.errors import InputError

if TYPE_CHECKING:
    from jcas_pipelines.radar.emulator.faults import Fault
    from jcas_pipelines.radar.emulator.rig import Emulator

FIRMWARE_HELP = "sdk3 (default), sdk3.1, sdk2-16xx, sdk1-14xx, people-tracking, l-sdk or xwrl6844. Repeat it to mix."
FAULT_HELP = (
    "FAULT or FAULT:RADAR; may be repeated. boot-noise, mute, hang-on-start, hang-after-stop, swapped-ports, "
    "wrong-baud, stall, bursts, lost-bytes, huge-count or nan-points."
)
ORDERS = "Type `unplug [RADAR]`, `plug [RADAR]`, `FAULT [RADAR]` or `heal [RADAR]`; Ctrl-C stops."


def emulate(
    capture: Annotated[Path, typer.Argument(help="The capture to play, round and round.")],
    site_out: Annotated[Path, typer.Option(help="The site file to write, which points at the emulated ports.")],
    firmware: Annotated[list[str] | None, typer.Option(help=FIRMWARE_HELP)] = None,
    fault: Annotated[list[str] | None, typer.Option(help=FAULT_HELP)] = None,
    seconds: interactive.Seconds = None,
) -> None:
    """Play a capture as TI boards on pseudo-terminals, for `jcas record`, `live` and `node`.

    While it runs, type `unplug [RADAR]`, `plug [RADAR]`, `FAULT [RADAR]` or `heal [RADAR]`.
    """
    if os.name != "posix":
        raise InputError("the emulator needs pseudo-terminals, which Windows lacks. Run it under WSL.")
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.radar.emulator.playback import Playback
    from jcas_pipelines.radar.emulator.rig import Emulator
    from jcas_pipelines.radar.link.record import check_seconds

    check_seconds(seconds)
    faults = [(radar or None, _fault(name)) for name, _, radar in (text.partition(":") for text in fault or ())]
    with progress_bar() as progress:
        playback = Playback(capture, progress)
    with interactive.stop_signals() as stop, Emulator(playback, site_out, firmware or ["sdk3"], faults) as emulator:
        part = "the first " if playback.cut_short else ""
        typer.echo(f"Playing {part}{playback.duration:g} s of {capture} in a loop. The site file is {site_out}")
        interactive.say(f"In another terminal, try `jcas live {site_out}` or `jcas record {site_out}`.\n{ORDERS}")
        interactive.obey_typed_lines(partial(_obey, emulator))
        end = time.monotonic() + (seconds or math.inf)
        while time.monotonic() < end and not stop.wait(0.1):
            if emulator.failure:
                raise emulator.failure
    for name, board in emulator.boards.items():
        typer.echo(f"{name}: {board.frames_sent:,} frames sent")


def _fault(name: str) -> "Fault":
    from jcas_pipelines.radar.emulator.faults import Fault

    if name not in list(Fault):
        raise InputError(f"there is no fault {name!r}. Choose from: {', '.join(Fault)}.")
    return Fault(name)


def _obey(emulator: "Emulator", line: str) -> None:
    order, _, radar = line.partition(" ")
    orders = {"unplug": emulator.unplug, "plug": emulator.plug, "heal": emulator.heal}
    (orders.get(order) or partial(emulator.inject, _fault(order)))(radar.strip() or None)
    interactive.say(f"{line}: done")
