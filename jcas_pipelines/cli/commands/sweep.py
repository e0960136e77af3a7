"""``jcas sweep``: settings at several values and seeds."""

from typing import Annotated

import typer

from jcas_pipelines.cli.options import Overrides, Page, Paper


def sweep(
    source: Annotated[str, typer.Argument(metavar="NAME_OR_YAML", help="trade-off, snr, ofdm-trade-off or a file.")],
    overrides: Overrides = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Experiments at a time. [default: one a core]")] = None,
    out: Page = None,
    paper: Paper = None,
) -> None:
    """Train each point of a sweep as an experiment, and write a page with the curve. Finished points are kept."""
    from jcas_pipelines.autoencoder.sweeps import resolve_sweep
    from jcas_pipelines.settings import parse_overrides

    plan = resolve_sweep(source, parse_overrides(overrides or []))

    from jcas_pipelines.cli import terminal
    from jcas_pipelines.cli.exhibits import check_outputs, show
    from jcas_pipelines.errors import RunError
    from jcas_pipelines.home import home
    from jcas_pipelines.report.sections.models import sweep_exhibits
    from jcas_pipelines.store.results import latest_tables
    from resources.experiments import register_experiment
    from resources.workers import Task, run_all

    check_outputs(out, paper)
    ids = [register_experiment(each.name, f"sweep {each.digest}", each) for each in plan.experiments]
    tasks = list(map(Task.training, ids, plan.experiments))
    with terminal.progress_bar() as progress:
        run_all(tasks, progress, workers)
    if failed := [f"{task.partition.ids[0]}: {task.error}" for task in tasks if task.error]:
        raise RunError(f"{len(failed)} of {len(tasks)} experiments failed; the others are stored. {failed[0]}")
    exhibits = sweep_exhibits(plan, [latest_tables(home(), task.partition) for task in tasks])
    typer.echo(f"Stored as the experiments {', '.join(ids)}")
    show(
        exhibits,
        f"Sweep {plan.name}",
        "Each point is a training on a simulated channel.",
        out or f"sweep-{plan.name}",
        paper,
    )
