"""Small charts as SVG. Every fusion draws a dozen, and matplotlib would take a third of a short one's time."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from jcas_pipelines.report.colours import GRID, INK, MUTED

# In pixels.
WIDTH, LEFT, RIGHT, BELOW, LINE = 400, 50, 14, 26, 17
LETTER = 7  # a little more than the mean width of one
THIN = 80  # a floor narrower than this is cut into strips
MAX_STRIPS = 8
MAX_KEYS = 12

Range = tuple[float, float]


class Chart:
    """Marks are given in the data's units. Without a ``height`` both axes have one scale, as on a floor plan.

    With ``lanes``, the y axis has names in place of numbers, and lane n runs from n to n + 1.
    """

    def __init__(
        self, title: str, x: Range, y: Range, labels: tuple[str, str], height: int = 0, lanes: Sequence[str] = ()
    ) -> None:
        self.title, self._labels, self._lanes = title, labels, lanes
        self._x, self._y = ((low, high) if high > low else (low - 0.5, low + 0.5) for low, high in (x, y))
        across, up = self._x[1] - self._x[0], self._y[1] - self._y[0]
        self._columns = self._rows = 1
        self._scale = (WIDTH - LEFT - RIGHT) / across, height / up
        for strips in range(1, 1 if height else MAX_STRIPS + 1):
            columns, rows = (1, strips) if across >= up else (strips, 1)
            scale = min((WIDTH / columns - LEFT - RIGHT) * rows / across, 1.3 * WIDTH * columns / up)
            if strips == 1 or (self._scale[0] * min(across, up) < THIN and scale > self._scale[0]):
                self._columns, self._rows, self._scale = columns, rows, (scale, scale)
        self._marks: list[str] = []
        self.keys: dict[str, str] = {}  # the legend's colours, by label

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 3, opacity: float = 1) -> None:
        """A round mark at each place."""
        steps = "".join(f"M{u:.1f} {v:.1f}h0" for u, v in self._pixels(x, y) if math.isfinite(u + v))
        self._marks.append(f'<path d="{steps}" stroke="{colour}" stroke-width="{size}" opacity="{opacity}"/>')

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.5, fill: float = 0) -> None:
        """A line that breaks at each NaN. ``fill`` is the opacity of what it encloses."""
        steps, pen = [], "M"
        for u, v in self._pixels(x, y):
            steps += [f"{pen}{u:.1f} {v:.1f}h0"] if math.isfinite(u + v) else []
            pen = "L" if math.isfinite(u + v) else "M"
        style = f'stroke="{colour}" stroke-width="{width}" fill="{colour}" fill-opacity="{fill:.2f}"'
        self._marks.append(f'<path d="{"".join(steps)}" {style}/>')

    def boxes(self, x: Sequence[ArrayLike], y: Sequence[ArrayLike], colour: str, opacity: float = 1) -> None:
        """Rectangles from ``x[0]`` to ``x[1]`` and from ``y[0]`` to ``y[1]``, none too narrow to see."""
        x0, x1, y0, y1 = np.broadcast_arrays(*x, *y)
        corners = zip(self._pixels(x0, y0), self._pixels(x1, y1), strict=True)
        steps = "".join(f"M{u:.1f} {v:.1f}H{max(w, u + 1):.1f}V{z:.1f}H{u:.1f}z" for (u, v), (w, z) in corners)
        self._marks.append(f'<path d="{steps}" fill="{colour}" opacity="{opacity:.2f}"/>')

    def text(self, x: float, y: float, text: str, colour: str, anchor: str = "middle") -> None:
        """A few words at a place, legible over the other marks."""
        ((u, v),) = self._pixels([x], [y])
        half = LETTER * len(text := short(text, 24)) / 2 if anchor == "middle" else 0
        u = min(max(u, half), (self._x[1] - self._x[0]) * self._scale[0] - half)
        self._marks.append(f'<g stroke="#fff" stroke-width="3">{_text(u, v + 4, text, colour, anchor)}</g>')

    def svg(self) -> str:
        """The whole picture. Users' text in it is escaped."""
        title = textwrap.wrap(self.title, WIDTH // LETTER)
        parts = [_text(4, LINE * (row + 1), words, INK, "start") for row, words in enumerate(title)]
        top = LINE * len(title) + 12
        across, up = (self._x[1] - self._x[0]) / self._rows, (self._y[1] - self._y[0]) / self._columns
        width, height = across * self._scale[0], up * self._scale[1]
        for strip in range(self._rows * self._columns):
            row, column = strip % self._rows, strip % self._columns
            corner = (LEFT + column * (width + LEFT + RIGHT), top + row * (height + BELOW))
            parts += self._strip(corner, (self._x[0] + row * across, self._y[0] + column * up), (across, up))
        bottom = top + self._rows * (height + BELOW) + 10
        parts.append(_text(LEFT + (self._columns * (width + LEFT + RIGHT) - LEFT) / 2, bottom, self._labels[0], MUTED))
        parts.append(f'<g transform="rotate(-90)">{_text(-(top + bottom - 36) / 2, 12, self._labels[1], MUTED)}</g>')
        left = float(WIDTH)
        for label, colour in self.keys.items() if len(self.keys) <= MAX_KEYS else ():
            needed = 26 + LETTER * len(label := short(label, 40))
            left, bottom = (left, bottom) if left + needed <= WIDTH else (8.0, bottom + LINE + 2)
            parts.append(f'<circle cx="{left + 5}" cy="{bottom - 4:.1f}" r="5" fill="{colour}"/>')
            parts.append(_text(left + 14, bottom, label, INK, "start"))
            left += needed
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 10:.0f}" fill="none" '
            f'viewBox="0 0 {WIDTH} {bottom + 10:.0f}" font-family="sans-serif" font-size="12.5" paint-order="stroke" '
            'stroke-linecap="round" stroke-linejoin="round"><rect width="100%" height="100%" fill="#fff"/>'
            f'<defs><g id="marks">{"".join(self._marks)}</g></defs>{"".join(parts)}</svg>'
        )

    def _strip(self, corner: Range, start: Range, size: Range) -> list[str]:
        """The grid, ticks and marks of the data from ``start`` on, with its top left at the pixel ``corner``."""
        (left, top), width, height = corner, size[0] * self._scale[0], size[1] * self._scale[1]
        parts = []
        for x in _ticks(start[0], size[0], width / 60):
            u = left + (x - start[0]) * self._scale[0]
            parts += [f'<path d="M{u:.1f} {top:.1f}v{height:.1f}" stroke="{GRID}"/>']
            parts += [_text(u, top + height + LINE, f"{x:g}", MUTED)]
        for y in range(len(self._lanes) + 1) if self._lanes else _ticks(start[1], size[1], height / 45):
            v = top + height - (y - start[1]) * self._scale[1]
            parts += [f'<path d="M{left:.1f} {v:.1f}h{width:.1f}" stroke="{GRID}"/>']
            parts += [] if self._lanes else [_text(left - 6, v + 4, f"{y:g}", MUTED, "end")]
        ((u, v),) = self._pixels([start[0]], [start[1] + size[1]])
        box = f'x="{left - 2:.1f}" y="{top - 2:.1f}" width="{width + 4:.1f}" height="{height + 4:.1f}"'
        window = f"{u - 2:.1f} {v - 2:.1f} {width + 4:.1f} {height + 4:.1f}"
        parts.append(f'<svg {box} viewBox="{window}"><use href="#marks"/></svg>')
        for lane, name in enumerate(self._lanes):
            parts.append(
                _text(left + 2, top + height - (lane + 1) * self._scale[1] + 14, short(name, 46), INK, "start")
            )
        return parts

    def _pixels(self, x: ArrayLike, y: ArrayLike) -> list[list[float]]:
        u = (np.asarray(x, float) - self._x[0]) * self._scale[0]
        return np.column_stack([u, (self._y[1] - np.asarray(y, float)) * self._scale[1]]).tolist()


def short(name: str, length: int) -> str:
    """A name cut to a length."""
    return name if len(name) <= length else f"{name[: length - 1]}…"


def _ticks(start: float, span: float, most: float) -> list[float]:
    """Round numbers in a range: about ``most``, or fewer."""
    least = span / max(most, 2)
    step = next(step for step in np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10(least)) if step >= least)
    return [
        round(n * step, 9) for n in range(math.ceil(start / step - 1e-9), math.floor((start + span) / step + 1e-9) + 1)
    ]


def _text(u: float, v: float, text: str, colour: str, anchor: str = "middle") -> str:
    element = Markup('<text x="{:.1f}" y="{:.1f}" fill="{}" text-anchor="{}">{}</text>')
    return str(element.format(u, v, colour, anchor, text))
