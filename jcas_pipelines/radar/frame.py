"""One radar's frame, and the table form in which frames travel in bulk."""

from typing import NamedTuple

import numpy as np

POINT_COLUMNS = ("x", "y", "z", "doppler", "snr")

TABLE_COLUMNS = ("radar", "frame", "time", *POINT_COLUMNS)
"""Columns of a points table: one row per point, ordered by time, with the rows of one frame together.

``radar`` is categorical in the site's order, ``frame`` int64, ``time`` float64 and the rest float32.
A frame without points is one row whose point columns are NaN. A long capture is an iterator of such
tables, and no frame is split between two of them.
"""


class Frame(NamedTuple):
    """What one radar detected at one time."""

    number: int
    time: float  # seconds on the capture's clock, with the radar's clock offset added; NaN when unknown
    points: np.ndarray  # float32 (n, 5) as POINT_COLUMNS, in the radar's own axes; NaN for unknown Doppler or SNR
