"""``jcas record``: from a site's serial ports to a capture in the inbox."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli import running


def record(
    site: Annotated[Path, typer.Argument(help="A site file whose radars name their ports and profiles.")],
    seconds: running.Seconds = None,
    name: Annotated[str | None, typer.Option(help="The capture's name. Default: the site's, with the time.")] = None,
    range_db: running.RangeDb = None,
    doppler_db: running.DopplerDb = None,
) -> None:
    """Record the radars of a site into a capture in the inbox.

    To retune while it runs, type `range DB [RADAR]` or `doppler DB [RADAR]`.
    """
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.home import inbox
    from jcas_pipelines.radar.link import record as link
    from jcas_pipelines.radar.link.reader import SerialReader
    from jcas_pipelines.radar.link.script import Thresholds

    reader = SerialReader(site, thresholds=Thresholds(range_db, doppler_db), on_event=running.say_event)
    running.obey_typed_lines(partial(running.retune, reader))
    with running.stop_signals() as stop, progress_bar() as progress:
        recorded = link.record(reader, seconds, inbox(), progress, name=name, stop=stop, say=running.say)
    running.print_recorded(recorded)
