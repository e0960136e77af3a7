"""``jcas export``: all results as one file."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE.duckdb]", help="A new file. [default: export.duckdb]")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.duckdb", help="The same, as an option.")] = None,
    history: Annotated[bool, typer.Option(help="Include superseded results, in the *_history tables.")] = True,
) -> None:
    """Write one self-contained DuckDB file with real tables, to keep or to send."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.home import used_home
    from jcas_pipelines.store import catalogue

    path = out or file or Path("export.duckdb")
    with progress_bar() as progress:
        catalogue.export(used_home(), path, history, progress)
    typer.echo(path)
