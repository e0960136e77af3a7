"""One self-contained HTML page out of sections. Everything is escaped except this package's own markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import pandas as pd
from markupsafe import Markup

from jcas_pipelines.files import atomic
from jcas_pipelines.report.images import data_uri
from jcas_pipelines.report.text import cell
from jcas_pipelines.store.provenance import code_version

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Section:
    """A heading and what stands under it, in this order."""

    title: str
    text: str = ""
    tables: list[pd.DataFrame] = field(default_factory=list)  # a cell that is Markup is not escaped
    figures: dict[str, "Figure"] = field(default_factory=dict)  # by caption
    markup: Markup = field(default_factory=Markup)


def write_page(path: Path, title: str, sections: Sequence[Section]) -> Path:
    """Write the page to ``path``, whole."""
    with atomic(path) as temporary:
        temporary.write_text(_render(title, sections), encoding="utf-8")
    return path


def _render(title: str, sections: Sequence[Section]) -> str:
    """The page. It loads nothing from anywhere."""
    loader = jinja2.PackageLoader("jcas_pipelines.report", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cell": lambda value: value if isinstance(value, Markup) else cell(value), "png": data_uri}
    written = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    return environment.get_template("page.html").render(
        title=title, sections=sections, written=written, version=code_version()
    )
