"""``jcas simulate``: write a simulated capture."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli.options import Overrides


def simulate(
    scenario: Annotated[
        str, typer.Argument(metavar="[PRESET_OR_YAML]", help="A preset, such as demo or office, or a YAML file.")
    ] = "demo",
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same capture.")] = None,
    overrides: Overrides = None,
    seconds: Annotated[float | None, typer.Option(help="How long the capture is.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder. [default: in the inbox]")] = None,
) -> None:
    """Simulate people in a room of radars, and write the capture with its truth."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.home import inbox
    from jcas_pipelines.output_guard import check_folder
    from jcas_pipelines.radar import simulator
    from jcas_pipelines.settings import parse_overrides

    options = {name: value for name, value in {"seed": seed, "seconds": seconds}.items() if value is not None}
    settings = simulator.load_scenario(scenario, parse_overrides(overrides or []) | options)
    if out is None:
        name = f"{Path(scenario).stem.lstrip('.')}-seed{settings.seed}"
        folders = (inbox() / (name if copy == 1 else f"{name}-{copy}") for copy in count(1))
        out = next(folder for folder in folders if not folder.exists())
    check_folder(out)
    with progress_bar() as progress:
        simulator.simulate(settings).write(out, progress)
    typer.echo(out)
