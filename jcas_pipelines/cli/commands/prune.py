"""``jcas prune``: free the space of superseded results."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def prune(
    keep: Annotated[int, typer.Option(min=1, help="How many runs of the same input and settings to keep.")] = 1,
    result: Annotated[list[str] | None, typer.Option(metavar="ID", help="Remove this result instead.")] = None,
    history_of: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Remove instead all but the latest tables of this capture or experiment."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
) -> None:
    """List the results that a rerun of the same input and settings has superseded, and remove them if you agree."""
    from jcas_pipelines.home import used_home
    from jcas_pipelines.store import pruning

    def find() -> list[Path]:
        if result or history_of:
            return pruning.named(used_home(), result or [], history_of or [])
        return pruning.superseded(used_home(), keep)

    folders = find()
    if not folders:
        typer.echo("Nothing is superseded.")
        return
    sizes = [sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6 for folder in folders]
    for folder, size in zip(folders, sizes, strict=True):
        typer.echo(f"{size:9.1f} MB  {folder.relative_to(used_home())}")
    total = f"{len(folders)} results, {sum(sizes):.1f} MB"
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Remove {total}?"))):
        typer.echo(f"Would remove {total}. Nothing was removed; add --yes to do it.")
        return
    pruning.remove(used_home(), sorted(set(folders) & set(find())))  # a run may have started meanwhile
    typer.echo(f"Removed {total}.")
