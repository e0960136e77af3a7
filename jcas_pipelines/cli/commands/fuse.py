"""``jcas fuse``: positions from a capture."""

from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli.interactive import Mode
from jcas_pipelines.cli.options import Capture, Overrides

SCORES = ["source", "gospa_m", "hota", "idf1", "mota", "head_count_right"]

SHOWN = ["mode", "viewpoint", "tracks", "gospa_m", "mae_m", "unresolved", "switches"]


def fuse(
    capture: Capture,
    mode: Mode = None,
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write the positions here.")] = None,
    hindsight: Annotated[
        bool, typer.Option("--hindsight", help="Write the trajectories instead, which use the whole recording.")
    ] = False,
) -> None:
    """Locate and count the people in a capture, and store every step's tables."""
    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.csv_output import write_csv
    from jcas_pipelines.fusion.occupancy.totals import line_totals, zone_totals
    from jcas_pipelines.output_guard import check_output, csv_with
    from jcas_pipelines.tables import TABLES

    check_output(out, csv_with(TABLES["positions"].names))
    tables = runner.fuse_capture(capture, mode, overrides or [])
    for assumption in tables["capture_findings"].frame().query("subject == 'site' and level == 'note'")["message"]:
        typer.echo(f"{assumption}\n")
    name = "trajectories" if hindsight else "positions"
    positions, metrics = tables[name], tables["fusion_metrics"].frame()
    if out is not None:
        write_csv(positions.chunks(), out, TABLES["positions"].names)
    terminal.print_table(metrics[SHOWN].dropna(axis=1))  # without a truth there are no scores
    zones = zone_totals(tables["occupancy"].frame(), tables["visits"].frame())
    lines = line_totals(tables["crossings"].frame(), [line["name"] for line in positions.config["site"]["lines"]])
    for rows in (tables["scores"].frame(SCORES), zones, lines):
        if len(rows):
            typer.echo()
            terminal.print_table(rows)
    stored = f"{len(positions):,} rows of {name} stored with capture = '{positions.ids[0]}'"
    typer.echo(f"\n{stored}" + (f", and in {out}" if out else ""))
    radars = positions.config["site"]["radars"]
    heard = radars[0]["neighbours"]
    if positions.config["fusion"]["viewpoint"] is None and heard is not None and len(heard) < len(radars) - 1:
        typer.echo("The first radar does not hear all the others. For the whole site, add --set viewpoint=server.")
