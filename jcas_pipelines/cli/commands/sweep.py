"""``jcas sweep``: one setting at several values and seeds."""

from typing import Annotated

import typer

from jcas_pipelines.cli.options import Overrides, Page


def sweep(
    source: Annotated[str, typer.Argument(metavar="NAME_OR_YAML", help="trade-off, snr, ofdm-trade-off or a file.")],
    overrides: Overrides = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Experiments at a time. [default: one a core]")] = None,
    out: Page = None,
) -> None:
    """Train each point of a sweep as an experiment, and write a page with the curve. Finished points are kept."""
    from jcas_pipelines.autoencoder.sweeps import resolve_sweep
    from jcas_pipelines.settings import parse_overrides

    plan = resolve_sweep(source, parse_overrides(overrides or []))

    import pandas as pd

    from jcas_pipelines.cli import terminal
    from jcas_pipelines.errors import RunError
    from jcas_pipelines.home import home
    from jcas_pipelines.output_guard import PAGE, check_output
    from jcas_pipelines.report.page import write_page
    from jcas_pipelines.report.sections import sweep_section
    from jcas_pipelines.store.layout import safe_id
    from jcas_pipelines.store.results import latest_tables
    from resources.experiments import register_experiment
    from resources.workers import Task, run_all

    check_output(out, PAGE)
    ids = [register_experiment(each.name, f"sweep {each.digest}", each) for each in plan.experiments]
    tasks = list(map(Task.training, ids, plan.experiments))
    with terminal.progress_bar() as progress:
        run_all(tasks, progress, workers)
    if failed := [f"{task.partition.ids[0]}: {task.error}" for task in tasks if task.error]:
        raise RunError(f"{len(failed)} of {len(tasks)} experiments failed; the others are stored. {failed[0]}")
    results = [latest_tables(home(), task.partition) for task in tasks]
    values = [point.value if isinstance(point.value, int | float) else str(point.value) for point in plan.points]
    metrics, baselines = (
        pd.concat(each[table].frame().assign(setting_value=value) for each, value in zip(results, values, strict=True))
        for table in ("validation_metrics", "baselines")
    )
    section = sweep_section(plan.name, plan.setting, metrics, baselines)
    terminal.print_table(section.tables[0])
    path = out or home() / "reports" / f"sweep-{safe_id(plan.name)}.html"
    typer.echo(f"Stored as the experiments {', '.join(ids)}\nReport: {write_page(path, section.title, [section])}")
