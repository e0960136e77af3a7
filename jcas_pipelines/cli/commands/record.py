"""``jcas record``: from a site's serial ports to a capture in the inbox."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli import interactive


def record(
    site: Annotated[Path, typer.Argument(help="A site file whose radars name their ports and profiles.")],
    seconds: interactive.Seconds = None,
    name: Annotated[str | None, typer.Option(help="The capture's name. Default: the site's, with the time.")] = None,
    range_db: interactive.RangeDb = None,
    doppler_db: interactive.DopplerDb = None,
) -> None:
    """Record the radars of a site into a capture in the inbox.

    To retune while it runs, type `range DB [RADAR]` or `doppler DB [RADAR]`.
    """
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.home import inbox
    from jcas_pipelines.radar.link import record as link
    from jcas_pipelines.radar.link.reader import SerialReader
    from jcas_pipelines.radar.link.script import Thresholds

    reader = SerialReader(site, thresholds=Thresholds(range_db, doppler_db), on_event=interactive.say_event)
    interactive.obey_typed_lines(partial(interactive.retune, reader))
    interactive.outlive_terminal()
    with interactive.stop_signals() as stop, progress_bar() as progress:
        recorded = link.record(reader, seconds, inbox(), progress, name=name, stop=stop, say=interactive.say)
    interactive.print_recorded(recorded)
