"""``jcas fuse``: positions from a capture."""

from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli.interactive import Mode
from jcas_pipelines.cli.options import Capture, Overrides


def fuse(
    capture: Capture,
    mode: Mode = None,
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write the positions here.")] = None,
) -> None:
    """Locate the people in a capture, and store every step's tables."""
    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.csv_output import write_csv
    from jcas_pipelines.output_guard import check_output, csv_with
    from jcas_pipelines.report.sections import headline
    from jcas_pipelines.tables import TABLES

    check_output(out, csv_with(TABLES["positions"].names))
    tables = runner.fuse_capture(capture, mode, overrides or [])
    positions, metrics = tables["positions"], tables["fusion_metrics"].frame()
    if out is not None:
        write_csv(positions.chunks(), out, TABLES["positions"].names)
    terminal.print_table(headline(metrics))
    typer.echo(
        f"{len(positions):,} positions stored with capture = '{positions.ids[0]}'" + (f", and in {out}" if out else "")
    )
    radars = positions.config["site"]["radars"]
    heard = radars[0]["neighbours"]
    if positions.config["fusion"]["viewpoint"] is None and heard is not None and len(heard) < len(radars) - 1:
        typer.echo("The first radar does not hear all the others. For the whole site, add --set viewpoint=server.")
