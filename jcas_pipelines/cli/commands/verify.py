"""``jcas verify``: check every stored file against its hash."""

import typer


def verify() -> None:
    """Check that every stored table and model is as it was written. The exit status is 1 if one is not."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.errors import RunError
    from jcas_pipelines.home import used_home
    from jcas_pipelines.store import verification
    from jcas_pipelines.store.layout import SEED_ID

    with progress_bar() as progress:
        checked, damaged = verification.verify(used_home(), progress)
    for path in damaged:
        result = path.parent.name.removeprefix("result=")
        holds_results = result not in (path.parent.name, SEED_ID)
        attached = f" or a file in {path.stem}/" if path.with_suffix("").is_dir() else ""
        typer.echo(f"{path}{attached}: {f'jcas prune --result {result}' if holds_results else 'delete it'}")
    if damaged:
        raise RunError(
            f"{len(damaged)} of {checked:,} files are damaged or missing. Restore them from a backup, "
            "or give them up in the way shown after each and run their commands again."
        )
    typer.echo(f"All {checked:,} files are sound.")
