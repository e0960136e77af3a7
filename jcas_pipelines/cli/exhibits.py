"""How the commands that draw an autoencoder's results end: on the terminal, on a page, and in files for a paper."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from jcas_pipelines.output_guard import PAGE, check_folder, check_output, default_page

if TYPE_CHECKING:
    from jcas_pipelines.report.sections.models import Exhibits


def check_outputs(out: Path | None, paper: Path | None) -> None:
    """Refuse ``--out`` or ``--paper`` before any work starts."""
    check_output(out, PAGE)
    if paper is not None:
        check_folder(paper)


def show(exhibits: "Exhibits", title: str, text: str, out: Path | str, paper: Path | None) -> None:
    """``out`` is the page's path, or its name among the home's reports."""
    from jcas_pipelines.cli import terminal
    from jcas_pipelines.report.for_papers import write_for_paper
    from jcas_pipelines.report.page import write_page
    from jcas_pipelines.store.layout import safe_id

    section = exhibits.section(title, text)
    for rows in section.tables:
        terminal.print_table(rows, rows.attrs["caption"])
    path = out if isinstance(out, Path) else default_page(safe_id(out))
    typer.echo(f"Report: {write_page(path, title, [section])}")
    if paper is not None:
        files = write_for_paper(
            paper, {name: figure for name, (_, figure) in exhibits.figures.items()}, exhibits.tables
        )
        typer.echo(f"For a paper: {len(files)} PDF, CSV and LaTeX files in {paper}")
