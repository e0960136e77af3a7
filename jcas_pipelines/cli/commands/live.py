"""``jcas live``: a whole site fused in real time in one process, with a page that shows the room."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli import interactive, options


def live(
    site: Annotated[Path, typer.Argument(help="A site file whose radars name their ports. A capture is replayed.")],
    mode: interactive.Mode = None,
    overrides: options.Overrides = None,
    seconds: interactive.Seconds = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write the live positions here.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port. Default: any free one.")] = 0,
    range_db: interactive.RangeDb = None,
    doppler_db: interactive.DopplerDb = None,
) -> None:
    """Locate people in real time, and show them on a page. The run is kept as a capture, and its results stored.

    To retune while it runs, type `range DB [RADAR]` or `doppler DB [RADAR]`.
    """
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.fusion.checks.watch import Watch
    from jcas_pipelines.home import inbox
    from jcas_pipelines.live.page import serve_page
    from jcas_pipelines.live.room import LiveRoom
    from jcas_pipelines.live.sources import input_files, open_source, site_file
    from jcas_pipelines.live.warmup import warm_up
    from jcas_pipelines.output_guard import check_output, csv_with
    from jcas_pipelines.radar.link.reader import SerialReader
    from jcas_pipelines.radar.link.record import check_seconds, recording
    from jcas_pipelines.radar.link.script import Thresholds
    from jcas_pipelines.tables import TABLES

    check_seconds(seconds)
    settings, path = interactive.fusion_settings(mode, overrides), site_file(site)
    source = open_source(path, None, Thresholds(range_db, doppler_db), interactive.say_event)
    check_output(out, csv_with(TABLES["positions"].names), input_files(source))
    watch = Watch(source.site, path, interactive.say) if isinstance(source, SerialReader) else None
    room = LiveRoom(source.site, source.period, settings, watch)
    source.listeners.append(room.take)
    name = path.resolve().parent.name if path.name.lower() == "site.yaml" else path.stem
    title = f"{'Live' if isinstance(source, SerialReader) else 'Replay of a capture'}: {name}, in {settings.mode} mode"
    recorded = None
    with ExitStack() as stack:
        write = stack.enter_context(room.positions_file(out)) if out else lambda _: None
        address = stack.enter_context(serve_page(room, title, port))
        typer.echo(f"The room is at {address}")
        interactive.say(f"Preparing {settings.mode} mode; the first run compiles it.")
        warm_up(settings)
        interactive.outlive_terminal()
        stop = stack.enter_context(interactive.stop_signals())
        if isinstance(source, SerialReader):
            recorded, check = stack.enter_context(recording(source, inbox(), say=interactive.say))
            interactive.obey_typed_lines(partial(interactive.retune, source))
        else:
            check = stack.enter_context(source).check
            room.findings = source.findings
            for concern in room.concerns():
                interactive.say(concern)
        if watch:
            stack.enter_context(watch.looking())
        for update in room.updates(seconds, stop, stack.enter_context(progress_bar())):
            check()
            write(update)
    written = f"; their positions are in {out}" if out else ""
    typer.echo(f"{room.updates_made:,} updates, and {room.updates_skipped:,} skipped{written}")
    if recorded:
        interactive.print_recorded(recorded)
        interactive.say("Fusing the capture into the store. Ctrl-C skips this, and `jcas fuse` does it later.")
        from jcas_pipelines.cli.runner import fuse_capture

        stored = fuse_capture(recorded.folder, mode, overrides or [])["positions"]
        typer.echo(f"{len(stored):,} positions stored with capture = '{stored.ids[0]}'")
