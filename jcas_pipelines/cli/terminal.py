"""Progress and tables on the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import rich.progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jcas_pipelines.progress import Progress, listener, occasional

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Progress on standard error: a bar on a terminal, and a line every few seconds elsewhere."""
    with _display() as progress:
        token = listener.set(progress)
        try:
            yield progress
        finally:
            listener.reset(token)


@contextmanager
def _display() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield occasional(lambda line: print(line, file=sys.stderr, flush=True))
        return
    label = rich.progress.TextColumn("{task.description}", markup=False)
    columns = (label, rich.progress.BarColumn(), rich.progress.TaskProgressColumn(), rich.progress.TimeElapsedColumn())
    with rich.progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda what, done, total: bar.update(task, description=what, completed=done, total=total)


def print_table(rows: "pd.DataFrame", title: str | None = None) -> None:
    """Show a small table on standard output."""
    from jcas_pipelines.report.text import cells

    table = Table(title=title and Text(title), title_justify="left", box=None, header_style="bold", pad_edge=False)
    for name, dtype in rows.dtypes.items():
        table.add_column(Text(str(name)), justify="right" if dtype.kind in "iuf" else "left", overflow="fold")
    for row in cells(rows):
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
