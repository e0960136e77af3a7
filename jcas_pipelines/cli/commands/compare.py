"""``jcas compare``: several trainings in one set of figures."""

from typing import Annotated

import typer

from jcas_pipelines.cli.options import Page, Paper

NEEDED = {
    "stage_1",
    "stage_2",
    "stage_3",
    "validation_metrics",
    "snapshot_sweep",
    "baselines",
    "constellation",
    "beam_pattern",
}


def compare(
    experiments: Annotated[list[str], typer.Argument(metavar="EXPERIMENT...", help="The ids that jcas train printed.")],
    out: Page = None,
    paper: Paper = None,
) -> None:
    """Draw stored experiments side by side: metrics, snapshots, constellations, beams and training."""
    from jcas_pipelines.cli.exhibits import check_outputs, show
    from jcas_pipelines.errors import InputError
    from jcas_pipelines.home import home
    from jcas_pipelines.report.sections.models import comparison_exhibits
    from jcas_pipelines.store.layout import Partition
    from jcas_pipelines.store.results import latest_tables

    check_outputs(out, paper)
    results = {name: latest_tables(home(), Partition.of("experiments", name)) for name in experiments}
    for name, tables in results.items():
        if not tables.keys() >= NEEDED:
            raise InputError(
                f"{home()} has no finished training called {name!r}. jcas report lists the experiments; "
                "for a model's folder, use jcas evaluate."
            )
    title, text = (
        f"Experiments {', '.join(results)}",
        "All are simulated, and judged on scenes that training never saw.",
    )
    show(comparison_exhibits(results), title, text, out or f"comparison-{'-'.join(results)}", paper)
