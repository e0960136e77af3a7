"""``jcas node``: one radar's share of a network that federates over MQTT."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jcas_pipelines.cli import interactive, options

if TYPE_CHECKING:
    from jcas_pipelines.live.reports import Status

THREAD_SWITCH_S = 0.0005  # Python's default would let one thread hold up the others for half an update


def node(
    site: Annotated[Path, typer.Argument(help="The site file, the same on every node. A capture is replayed.")],
    radar: Annotated[str, typer.Argument(help="This node's radar, or `server` for the parameter server.")],
    broker: Annotated[str, typer.Option(metavar="URL", help="mqtt://HOST[:PORT][/PREFIX], or mqtts:// for TLS.")],
    mode: interactive.Mode = None,
    overrides: options.Overrides = None,
    seconds: interactive.Seconds = None,
    echo: Annotated[bool, typer.Option("--echo", help="Also print each update, as a line of JSON.")] = False,
    range_db: interactive.RangeDb = None,
    doppler_db: interactive.DopplerDb = None,
    start: Annotated[float, typer.Option(help="For a capture: the Unix time at which its first lap starts.")] = 0.0,
) -> None:
    """Run one radar's node, and publish its positions as JSON on PREFIX/positions/RADAR.

    Credentials come from JCAS_MQTT_USERNAME and JCAS_MQTT_PASSWORD, and TLS files from JCAS_MQTT_CA,
    JCAS_MQTT_CERT and JCAS_MQTT_KEY.
    """
    from contextlib import nullcontext

    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.errors import InputError
    from jcas_pipelines.fusion.header import SERVER
    from jcas_pipelines.fusion.modes import viewpoint_index
    from jcas_pipelines.live.broker import Address
    from jcas_pipelines.live.node import LiveNode
    from jcas_pipelines.live.sources import open_source, shortest_period, site_file
    from jcas_pipelines.live.warmup import warm_up
    from jcas_pipelines.radar.contents import site_at
    from jcas_pipelines.radar.link.ports import host_time
    from jcas_pipelines.radar.link.reader import SerialReader
    from jcas_pipelines.radar.link.record import check_seconds
    from jcas_pipelines.radar.link.script import Thresholds

    check_seconds(seconds)
    if not 0 <= start < 1e11:
        raise InputError(f"--start: {start:g} is no Unix time. Give seconds since 1970.")
    address, settings, path = Address.parse(broker), interactive.fusion_settings(mode, overrides), site_file(site)
    room = site_at(path)
    try:
        index = viewpoint_index(room, settings.model_copy(update={"viewpoint": radar}))
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix('viewpoint: ')}") from error
    thresholds = Thresholds(range_db, doppler_db)
    source = None if index == SERVER else open_source(path, [radar], thresholds, interactive.say_event, start)
    period = source.period if source else shortest_period(room, path)
    member = LiveNode(room, index if source else None, period, settings, address, interactive.say)
    if os.environ.get("JCAS_MQTT_PASSWORD") and not address.tls and address.host not in ("127.0.0.1", "localhost"):
        interactive.say("Without mqtts:// the password crosses the network unencrypted.")
    if echo:
        member.listeners.append(typer.echo)
    if source:
        source.listeners.append(member.take)
    if isinstance(source, SerialReader):
        interactive.obey_typed_lines(partial(interactive.retune, source))
    interactive.say(f"{radar}: preparing {settings.mode} mode; the first run compiles it.")
    warm_up(settings)
    sys.setswitchinterval(THREAD_SWITCH_S)
    with interactive.stop_signals() as stop, source or nullcontext(), progress_bar() as progress:
        began = host_time()

        def show(status: "Status") -> None:
            if source:
                source.check()
            progress(_summary(status), status.time - began, seconds)

        member.run(seconds, stop, show)
    interactive.say(_summary(member.status()))


def _summary(status: "Status") -> str:
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in status.dropped.items()) or "none"
    return (
        f"{status.node}: {status.updates:,} updates, {status.frame_rate_hz:g} frames/s, "
        f"{status.frames_skipped:,} frames skipped; messages dropped: {dropped}; unsent: {status.unsent:,}"
    )
