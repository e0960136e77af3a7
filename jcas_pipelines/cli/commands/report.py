"""``jcas report``: one page of the stored results."""

from typing import Annotated

import typer

from jcas_pipelines.cli.options import Page


def report(
    out: Page = None,
    experiment: Annotated[list[str] | None, typer.Option(help="Show this one in full. [default: the newest]")] = None,
    capture: Annotated[
        list[str] | None, typer.Option(help="Show this one: its folder, name or id. [default: the newest]")
    ] = None,
) -> None:
    """Write one self-contained HTML page: the latest reproduction with its history, and your own results."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.home import home
    from jcas_pipelines.output_guard import PAGE, check_output, default_page
    from jcas_pipelines.report.page import Section, write_page
    from jcas_pipelines.report.sections.overview import overview

    check_output(out, PAGE)
    nothing = Section("No results yet", "Run jcas demo, jcas train, jcas fuse or jcas reproduce first.")
    with progress_bar():
        sections = overview(home(), experiment or [], capture or []) or [nothing]
    typer.echo(write_page(out or default_page("report"), "jcas-pipelines report", sections))
