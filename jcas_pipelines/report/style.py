"""The look that all figures share: panels of one size, which a page can stack on a phone, over one legend."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from jcas_pipelines.report.colours import COLOURS, GRID, INK, MUTED, colour

__all__ = ["COLOURS", "INK", "MUTED", "Panels", "colour", "legend", "panels"]

PANEL_WIDTH_IN = 3.9  # what a phone shows at full size
LEGEND_ROW_IN = 0.22
LEGEND_FONT_PT = 9


class Panels(Figure):
    """A figure of panels that each carry their own labels, so that they can stand in any number of columns."""

    panel_height = 3.0
    entries: Sequence[tuple[Artist, str]] = ()

    def arrange(self, columns: int) -> None:
        """Put the panels in ``columns`` columns, with the legend under them."""
        rows, width = math.ceil(len(self.axes) / columns), columns * PANEL_WIDTH_IN
        grid = self.add_gridspec(rows, columns)
        for index, axes in enumerate(self.axes):
            axes.set_subplotspec(grid[index])
        self.legends.clear()
        legend_height = 0.0
        if self.entries:
            handles, labels = zip(*self.entries, strict=True)
            entry_width = 0.6 + 0.55 * LEGEND_FONT_PT / 72 * max(map(len, labels))
            across, font = max(1, int(width / entry_width)), FontProperties(size=LEGEND_FONT_PT)
            key = self.legend(
                handles, labels, loc="outside lower center", ncols=across, frameon=False, prop=font, columnspacing=1
            )
            for text in key.get_texts():
                text.set_parse_math(False)  # labels hold users' names
            legend_height = LEGEND_ROW_IN * math.ceil(len(labels) / across)
        self.set_size_inches(width, rows * self.panel_height + legend_height)


def panels(count: int = 1, columns: int = 3, height: float = 3.0) -> tuple[Panels, list[Axes]]:
    """A figure of ``count`` panels, row by row, each ``height`` inches high. Give each its own axis labels."""
    figure = Panels(layout="constrained")
    figure.panel_height = height
    for index in range(count):
        axes = figure.add_subplot(count, 1, index + 1, axisbelow=True)
        axes.set_prop_cycle(color=COLOURS)
        axes.grid(color=GRID)
        axes.spines[["top", "right"]].set_visible(False)
    figure.arrange(min(columns, count))
    return figure, list(figure.axes)


def legend(figure: Panels, handles: Sequence[Artist] | None = None) -> None:
    """One legend under the panels: of ``handles``, or else of everything labelled in any panel, each label once."""
    if handles is None:
        handles = [handle for axes in figure.axes for handle in axes.get_legend_handles_labels()[0]]
    labelled = {str(handle.get_label()): handle for handle in handles}
    figure.entries = [(handle, label) for label, handle in labelled.items() if label]
    figure.arrange(round(figure.get_figwidth() / PANEL_WIDTH_IN))
