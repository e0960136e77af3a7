"""``jcas sql``: query the results."""

import csv
import io
import re
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SHOWN_ROWS = 100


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
    with connect(home(), query) as connection:
        try:
            if any(last.type == duckdb.StatementType.CREATE for last in connection.extract_statements(query)[-1:]):
                raise InputError("jcas sql keeps nothing. To add a table of your own, open results.duckdb with DuckDB.")
            connection.execute(query)
            if connection.description:
                (_show if sys.stdout.isatty() else _write_csv)(connection)
        except duckdb.Error as error:
            cause = str(error).split("\n\nLINE")[0].replace("\n", " ")
            raise InputError(f'the query failed: {cause} (jcas sql "show tables" lists the tables)') from error


def _show(answer: "DuckDBPyConnection") -> None:
    import pandas as pd

    from jcas_pipelines.cli.terminal import print_table

    rows = answer.fetchmany(SHOWN_ROWS + 1)
    print_table(pd.DataFrame(rows[:SHOWN_ROWS], columns=[column[0] for column in answer.description]))
    if len(rows) > SHOWN_ROWS:
        typer.echo(f"These are the first {SHOWN_ROWS} rows. Pipe the output to get them all as CSV.")


def _write_csv(answer: "DuckDBPyConnection") -> None:
    """Single-precision values keep their short form, and text that a spreadsheet would run gets an apostrophe."""
    import numpy as np

    from jcas_pipelines.csv_output import FORMULA

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    spellings: dict[str, Any] = {"FLOAT": np.float32, "VARCHAR": partial(re.compile(FORMULA).sub, r"'\1")}
    spell = [spellings.get(str(column[1])) for column in answer.description]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column[0] for column in answer.description)
    while rows := answer.fetchmany(10_000):
        columns = zip(spell, zip(*rows, strict=True), strict=True)
        writer.writerows(zip(*(c if f is None else [v and f(v) for v in c] for f, c in columns), strict=True))
