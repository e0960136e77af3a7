"""``jcas calibrate``: radar poses and clock offsets from someone walking."""

from pathlib import Path
from typing import Annotated

import typer


def calibrate(
    capture: Annotated[Path, typer.Argument(help="A capture of one person walking where the radars' views overlap.")],
    out: Annotated[Path, typer.Option(metavar="SITE.yaml", help="The site file to write.")],
    max_offset: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="The clocks differ by at most this. [default: any]")
    ] = None,
) -> None:
    """Find every radar's x, y, yaw and clock offset. The first radar stays as it is, or at x = y = 0."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.fusion import calibration

    with progress_bar() as progress:
        walk, notes = calibration.open_walk(capture, progress)
        result = calibration.calibrate(walk.tables(progress), walk.site, max_offset, str(capture), progress)
    calibration.write_calibration(result, walk, out)
    typer.echo("\n".join([*notes, result.report(), f"Wrote {out}"]))
