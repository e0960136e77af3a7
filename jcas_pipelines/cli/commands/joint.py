"""``jcas joint``: fuse a capture over the learned link."""

from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli.options import Capture, Overrides

SHOWN = ["mode", "w_r", "comm_snr_db", "symbols", "bearings", "delivered", "goodput", "gospa", "unresolved"]


def joint(
    capture: Capture,
    model: Annotated[
        list[Path], typer.Option(metavar="DIR", help="A model's folder, or a stored experiment. Repeat it to vary w_r.")
    ],
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write the sweep here.")] = None,
) -> None:
    """Send the radars' messages over a trained model's simulated link, at several SNRs and symbol budgets."""
    import pandas as pd

    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.csv_output import write_csv
    from jcas_pipelines.home import home
    from jcas_pipelines.joint.results import describe_best
    from jcas_pipelines.joint.settings import JointSettings, check_model
    from jcas_pipelines.output_guard import check_output, csv_with
    from jcas_pipelines.report.page import write_page
    from jcas_pipelines.report.sections.link import link_section
    from jcas_pipelines.settings import parse_overrides, validate
    from jcas_pipelines.store.layout import Partition
    from jcas_pipelines.store.results import latest_tables
    from jcas_pipelines.tables import TABLES
    from resources.experiments import adopt_model
    from resources.models import experiment_of

    settings = validate(JointSettings, parse_overrides(overrides or []), "the joint settings")
    check_output(out, csv_with(TABLES["joint_sweep"].names))
    experiments = list(map(adopt_model, model))
    for experiment_id in experiments:
        check_model(experiment_of(latest_tables(home(), Partition.of("experiments", experiment_id))["stage_3"]))
    (capture_id,) = runner.ensure_read(capture).ids
    rows = pd.concat(
        [runner.joint_sweep(capture_id, each, settings).frame() for each in experiments], ignore_index=True
    )
    if out is not None:
        write_csv([rows], out, list(rows.columns))
    terminal.print_table(rows[SHOWN])
    section = link_section(capture_id, rows)
    path = write_page(home() / "reports" / f"joint-{capture_id}.html", section.title, [section])
    typer.echo(f"{describe_best(rows)}\nReport: {path}")
