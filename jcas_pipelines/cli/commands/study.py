"""``jcas study``: the fusion paper's experiments on one capture."""

from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli.options import Capture, Overrides, Page


def study(
    capture: Capture = Path("simulated-paper"),
    seed: Annotated[int | None, typer.Option(help="For a simulated built-in capture.")] = None,
    overrides: Overrides = None,
    out: Page = None,
) -> None:
    """Compare the fusion modes on a capture with truth, as the fusion paper does, and write a page of its figures."""
    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.home import home
    from jcas_pipelines.output_guard import PAGE, check_output
    from jcas_pipelines.report.page import write_page
    from jcas_pipelines.report.sections.study import study_section, table_one

    check_output(out, PAGE)
    config = runner.fusion_config(None, overrides or [])
    config["resources"]["radar_reader"] = {"config": {"seed": seed}}
    partition = runner.capture_partition(capture)
    tables = runner.run("study_capture", partition, config)
    terminal.print_table(table_one(tables["mode_accuracy"].frame()))
    path = out or home() / "reports" / f"study-{partition.ids[0]}.html"
    typer.echo(f"Report: {write_page(path, 'Cooperation, federation and tracking', [study_section(tables)])}")
