"""One self-contained HTML page out of sections. Everything is escaped except this package's own markup."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from jcas_pipelines.files import atomic
from jcas_pipelines.report import web
from jcas_pipelines.report.charts.svg import WIDTH, Chart
from jcas_pipelines.report.glossary import terms_in
from jcas_pipelines.report.images import SCREEN_DPI, Picture, data_uri
from jcas_pipelines.report.labels import METRICS
from jcas_pipelines.report.text import cell
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.provenance import code_version

ROWS_SHOWN = 1000
SHARPNESS = 1.5  # image pixels for each pixel of the page

Tables = Mapping[str, Stored]
"""What a section is made from: one result's tables, by name."""


class Number(NamedTuple):
    """One of the few figures that a page opens with."""

    label: str
    value: str  # with its unit
    better: Literal["Higher", "Lower", ""]
    yardstick: str  # a sentence that tells a good value from a poor one


@dataclass
class Section:
    """A heading and what stands under it. With ``numbers``, its text, numbers and warnings open the page."""

    title: str
    text: str = ""
    tables: list[pd.DataFrame] = field(default_factory=list)  # see captioned; a cell that is Markup is not escaped
    figures: dict[str, Picture] = field(default_factory=dict)  # by caption
    markup: Markup = field(default_factory=Markup)
    numbers: list[Number] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def captioned(rows: pd.DataFrame, caption: str, **headings: str) -> pd.DataFrame:
    """A table that a page explains. With ``headings``, it has only those columns, under those names."""
    rows = rows[list(headings)].rename(columns=headings) if headings else rows.copy()
    rows.attrs["caption"] = caption
    return rows


def write_page(path: Path, title: str, sections: Sequence[Section], about: str = "") -> Path:
    """Write the page to ``path``, whole. It loads nothing from anywhere."""
    loader = jinja2.PackageLoader(web.__name__, ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cell": lambda value: value if isinstance(value, Markup) else cell(value), "image": _image}
    page = environment.get_template("report.html").render(
        title=title,
        about=about,
        sections=sections,
        terms=terms_in(" ".join(map(_words, sections))),
        headings=METRICS,
        rows_shown=ROWS_SHOWN,
        written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        version=code_version(),
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return path


def _words(section: Section) -> str:
    tables = [word for rows in section.tables for word in (rows.attrs.get("caption", ""), *map(str, rows.columns))]
    return " ".join([section.title, section.text, *tables, *section.figures, *map(" ".join, section.numbers)])


def _image(picture: Picture, caption: str) -> Markup:
    """A figure of panels is drawn a second time in one column, for phones. Any other wide one scrolls there."""
    image = Markup('<img alt="{}" width="{:.0f}" class="{}" src="{}">')
    if isinstance(picture, Chart):
        return image.format(caption, WIDTH, "", data_uri(picture))
    from jcas_pipelines.report.style import PANEL_WIDTH_IN, Panels

    width, dpi = SCREEN_DPI * picture.get_figwidth(), SCREEN_DPI * SHARPNESS
    wide = picture.get_figwidth() > 1.5 * PANEL_WIDTH_IN
    if not (wide and isinstance(picture, Panels)):
        return image.format(caption, width, "fixed" if wide else "", data_uri(picture, dpi))
    whole = image.format(caption, width, "", data_uri(picture, dpi))
    picture.arrange(1)
    narrow = Markup('<picture><source media="(max-width: {:.0f}px)" width="{:.0f}" srcset="{}">{}</picture>')
    return narrow.format(0.75 * width, SCREEN_DPI * PANEL_WIDTH_IN, data_uri(picture, dpi), whole)
