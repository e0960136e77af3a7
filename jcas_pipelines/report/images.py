"""Figures as text that a page or the UI can embed."""

import base64
import io
from typing import TYPE_CHECKING, TypeAlias, Union

from jcas_pipelines.report.charts.svg import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Picture: TypeAlias = Union["Figure", Chart]
SCREEN_DPI = 96


def data_uri(picture: Picture, dpi: float = SCREEN_DPI) -> str:
    """The picture in a ``data:`` address: a chart as SVG, and a matplotlib figure as PNG."""
    if isinstance(picture, Chart):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture.svg().encode()).decode()}"
    image = io.BytesIO()
    picture.savefig(image, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
