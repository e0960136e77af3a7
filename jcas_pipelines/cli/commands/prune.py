"""``jcas prune``: free the space of superseded results."""

import sys
from typing import Annotated

import typer


def prune(
    keep: Annotated[int, typer.Option(min=1, help="How many of each partition's newest results to keep.")] = 1,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
) -> None:
    """List the results that newer ones have superseded, then remove them if you agree. Captures are never removed."""
    from jcas_pipelines.home import used_home
    from jcas_pipelines.store import pruning

    folders = pruning.superseded(used_home(), keep)
    if not folders:
        typer.echo("Nothing is superseded.")
        return
    sizes = [sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6 for folder in folders]
    for folder, size in zip(folders, sizes, strict=True):
        typer.echo(f"{size:9.1f} MB  {folder.relative_to(used_home())}")
    total = f"{len(folders)} superseded results, {sum(sizes):.1f} MB"
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Remove {total}?"))):
        typer.echo(f"Would remove {total}. Nothing was removed; add --yes to do it.")
        return
    for folder in sorted(set(folders) & set(pruning.superseded(used_home(), keep))):  # a run may have started meanwhile
        pruning.remove(used_home(), folder)
    typer.echo(f"Removed {total}.")
