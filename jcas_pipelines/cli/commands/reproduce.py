"""``jcas reproduce``: the nightly reproduction, now."""

from typing import Annotated

import typer


def reproduce(
    night: Annotated[str | None, typer.Option(help="A date, from which the seed follows. [default: today]")] = None,
) -> None:
    """Retrain and re-evaluate both papers, judge each claim, and exit with 1 if one has regressed."""
    from assets.partitions import nights
    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.errors import InputError
    from jcas_pipelines.home import home
    from jcas_pipelines.store.layout import Partition
    from jcas_pipelines.store.results import finished_results, latest_tables

    known = nights.get_partition_keys()
    if night is not None and night not in known:
        raise InputError(f"--night {night}: give a date from {known[0]} to {known[-1]}, written like those.")
    partition = Partition.of("nights", night or known[-1])
    before = finished_results(home(), partition)
    try:
        runner.run("nightly", partition)
    finally:
        if finished_results(home(), partition) != before:  # a red night is stored too
            claims = latest_tables(home(), partition)["claims"]
            terminal.print_table(claims.frame(["claim", "published", "ours", "low", "high", "verdict", "change"]))
            for row in claims.frame().query("cause > ''").itertuples():
                typer.echo(f"{row.claim}: {row.cause}")
            typer.echo(f"Report: {home() / 'reports' / partition.ids[0]}.html")
