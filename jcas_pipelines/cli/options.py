"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Capture = Annotated[
    Path, typer.Argument(help="A folder with site.yaml and one file per radar, or simulated-demo or simulated-paper.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. It can be repeated.")
]
Paper = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Also write each panel as PDF, and each table as CSV and LaTeX.")
]
Page = Annotated[Path | None, typer.Option("--out", metavar="FILE.html", help="[default: in JCAS_HOME/reports]")]
