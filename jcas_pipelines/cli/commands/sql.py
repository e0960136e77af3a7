"""``jcas sql``: query the results."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

SHOWN_ROWS = 100
QUOTE = '"'


def sql(query: Annotated[str, typer.Argument(help='DuckDB SQL, such as "from positions" or "show tables".')]) -> None:
    """Query the results: a table on a terminal, and CSV when piped."""
    import duckdb

    from jcas_pipelines.errors import InputError
    from jcas_pipelines.home import home
    from jcas_pipelines.store.catalogue import connect

    if not query.strip(" \t\n;"):
        raise InputError('the query is empty. Try jcas sql "show tables".')
    if not (home() / "store").exists():
        typer.echo(f"jcas: {home()} holds no results yet. Set JCAS_HOME if they are elsewhere.", err=True)
    try:
        with connect(home(), query) as connection:
            if any(last.type == duckdb.StatementType.CREATE for last in connection.extract_statements(query)[-1:]):
                raise InputError("jcas sql keeps nothing. To add a table of your own, open results.duckdb with DuckDB.")
            if (answer := connection.sql(query)) is not None:
                (_show if sys.stdout.isatty() else _write_csv)(answer)
    except duckdb.Error as error:
        cause = str(error).split("\n\nLINE")[0].replace("\n", " ")
        raise InputError(f'the query failed: {cause} (jcas sql "show tables" lists the tables)') from error


def _show(answer: "DuckDBPyRelation") -> None:
    import pandas as pd

    from jcas_pipelines.cli.terminal import print_table

    rows = answer.limit(SHOWN_ROWS + 1).fetchall()
    print_table(pd.DataFrame(rows[:SHOWN_ROWS], columns=answer.columns))
    if len(rows) > SHOWN_ROWS:
        typer.echo(f"These are the first {SHOWN_ROWS} rows. Pipe the output to get them all as CSV.")


def _write_csv(answer: "DuckDBPyRelation") -> None:
    """DuckDB writes the CSV. Text that a spreadsheet would run gets an apostrophe."""
    from jcas_pipelines.csv_output import FORMULA

    cells = []
    for number, (name, kind) in enumerate(zip(answer.columns, answer.types, strict=True), start=1):
        cell = rf"regexp_replace(#{number}, '{FORMULA}', '''\1')" if str(kind) == "VARCHAR" else f"#{number}"
        cells.append(f'{cell} AS "{name.replace(QUOTE, 2 * QUOTE)}"')
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answer.csv")
        answer.project(", ".join(cells)).write_csv(str(path), header=True)
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
