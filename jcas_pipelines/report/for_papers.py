"""A page's figures and tables as files for a paper: a PDF for each panel, and CSV and LaTeX for each table."""

import copy
import re
from collections.abc import Mapping
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from jcas_pipelines.csv_output import write_csv
from jcas_pipelines.files import atomic
from jcas_pipelines.output_guard import Kind, check_folder, check_output
from jcas_pipelines.report.text import cells
from jcas_pipelines.store.layout import safe_id

COLUMN_IN = 3.5  # of a two-column IEEE paper
PANEL_HEIGHT_IN = 2.4
FONT_PT = 8
LEGEND_ROW_IN = 0.16
MARK = "Written by jcas-pipelines"
PDF = Kind("PDF", (".pdf",), lambda path: MARK.encode() in path.read_bytes())
LATEX = Kind("LaTeX", (".tex",), PDF.is_earlier_output)
CSV = Kind(
    "CSV", (".csv",), lambda path: (twin := path.with_suffix(".tex")).is_file() and LATEX.is_earlier_output(twin)
)
_ESCAPED = {
    **{special: rf"\{special}" for special in "&%$#_{}"},
    **{special: f"{{{special}}}" for special in "[]*"},  # after a line break they would be its argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def write_for_paper(
    folder: str | Path, figures: Mapping[str, Figure], tables: Mapping[str, pd.DataFrame] | None = None
) -> list[Path]:
    """Write ``NAME.pdf``, or ``NAME-PANEL.pdf`` for each of several panels, and ``NAME.csv`` and ``NAME.tex``.

    Only files that an earlier call wrote are replaced, and all are checked before any is written.
    """
    check_folder(folder := Path(folder))
    panels = {
        _path(folder, name if len(figure.axes) == 1 else f"{name}-{axes.get_gid() or index + 1}", ".pdf"): (
            figure,
            index,
        )
        for name, figure in copy.deepcopy(dict(figures)).items()
        for index, axes in enumerate(figure.axes)
    }
    sheets = {_path(folder, name, ".csv"): rows.rename(columns=_column) for name, rows in (tables or {}).items()}
    texts = {_path(folder, name, ".tex"): latex(rows) for name, rows in (tables or {}).items()}
    for kind, paths in ((PDF, panels), (CSV, sheets), (LATEX, texts)):
        for path in paths:
            check_output(path, kind)
    for path, (figure, index) in panels.items():
        # TrueType, because publishers refuse matplotlib's Type 3 fonts.
        with atomic(path) as temporary, matplotlib.rc_context({"pdf.fonttype": 42}):
            _alone(figure, index).savefig(temporary, format="pdf", metadata={"Creator": MARK, "CreationDate": None})
    for path, rows in sheets.items():
        write_csv([rows], path, list(rows))
    for path, text in texts.items():
        with atomic(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return [*panels, *sheets, *texts]


def latex(rows: pd.DataFrame) -> str:
    """A ``tabular`` with the rules of the booktabs package, and four significant digits."""

    def line(values: list[str]) -> str:
        return " & ".join(" ".join(value.split()).translate(str.maketrans(_ESCAPED)) for value in values) + r" \\"

    alignment = "".join("r" if dtype.kind in "iuf" else "l" for dtype in rows.dtypes)
    head = [rf"% {MARK}. It needs \usepackage{{booktabs}}.", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    body = [line(list(map(str, rows))), r"\midrule", *map(line, cells(rows))]
    return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])


def _path(folder: Path, name: str, suffix: str) -> Path:
    return folder / f"{safe_id(name)}{suffix}"


def _column(name: object) -> str:
    return re.sub(r"[^\w.]+", "_", str(name))


def _alone(figure: Figure, index: int) -> Figure:
    """Change the figure to show one panel, a column wide, over the legend of just its own lines."""
    axes = figure.axes[index]
    grid = figure.add_gridspec()
    for other in figure.axes:
        other.set(visible=other is axes, in_layout=other is axes)
        other.set_subplotspec(grid[0])
    figure.legends.clear()
    figure.set_layout_engine("constrained")
    handles, labels = axes.get_legend_handles_labels()
    across = 2 if max(map(len, labels), default=0) <= 26 else 1
    if labels:
        key = figure.legend(
            handles, labels, loc="outside lower center", ncols=across, frameon=False, fontsize=FONT_PT - 1,
            columnspacing=0.8, handlelength=1.8, labelspacing=0.3,
        )  # fmt: skip
        for text in key.get_texts():
            text.set_parse_math(False)  # labels hold users' names
    axes.tick_params(which="both", labelsize=FONT_PT)
    for text in axes.findobj(Text):
        text.set_fontsize(FONT_PT)
    figure.set_size_inches(COLUMN_IN, PANEL_HEIGHT_IN + LEGEND_ROW_IN * -(-len(labels) // across))
    return figure
