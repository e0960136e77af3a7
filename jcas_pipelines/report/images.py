"""Figures as text that a page or the UI can embed."""

import base64
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def data_uri(figure: "Figure", dpi: int = 90) -> str:
    """The figure as a PNG in a ``data:`` address."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=dpi, pil_kwargs={"compress_level": 2})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
