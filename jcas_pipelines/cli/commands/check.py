"""``jcas check``: whether a capture can be trusted."""

from pathlib import Path
from typing import Annotated

import typer

MARK = "jcas-pipelines"
STATUS = {"MENDED": 1, "STOP": 2}


def check(
    capture: Annotated[Path, typer.Argument(help="A capture's folder, or a site file in it.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="The picture. [default: in JCAS_HOME/reports]")
    ] = None,
) -> None:
    """Check each radar's rate, outages, units, axes, Doppler, pose and clock, over the whole capture.

    The exit status is 0 if it is right as it stands, 1 if `jcas fuse` would mend it, and 2 if that would stop.
    """
    import textwrap

    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.files import atomic
    from jcas_pipelines.fusion.checks import check_capture
    from jcas_pipelines.home import home
    from jcas_pipelines.output_guard import Kind, check_output
    from jcas_pipelines.report.check_figure import check_figure
    from jcas_pipelines.store.layout import safe_id

    out = out or home() / "reports" / f"check-{safe_id(capture.resolve().name)}.png"
    check_output(out, Kind("PNG", (".png",), lambda path: MARK.encode() in path.read_bytes()))
    with progress_bar() as progress:
        checked = check_capture(capture, progress)
    for name in (None, *(radar.name for radar in checked.capture.site.radars)):
        if findings := [finding for finding in checked.findings if finding.radar == name]:
            typer.echo("The site" if name is None else f"Radar {name!r}")
        for finding in findings:
            label = f"  {finding.level.name.lower():8}{finding.subject:11}"
            typer.echo(textwrap.fill(finding.message, 120, initial_indent=label, subsequent_indent=" " * len(label)))
    with atomic(out) as temporary:
        check_figure(checked).savefig(temporary, format="png", dpi=130, metadata={"Software": MARK})
    typer.echo(f"\n{checked.verdict} The picture is in {out}")
    raise typer.Exit(STATUS.get(checked.level.name, 0))
