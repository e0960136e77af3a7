"""Reading positions and candidates together, a bounded stretch of time at once."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

WINDOW_UPDATES = 20_000


def read_windows(
    positions: Iterable[pd.DataFrame], candidates: Iterable[pd.DataFrame], period: float
) -> Iterator[pd.DataFrame]:
    """The rows of both tables, with their ``update`` number and whether they were ``reported``. None is empty.

    ``place`` and ``velocity`` are added as complex numbers, x + iy.
    """
    streams = [_numbered(positions, period, reported=True), _numbered(candidates, period, reported=False)]
    heads = [next(stream, None) for stream in streams]
    while firsts := [head["update"].iloc[0] for head in heads if head is not None]:
        stop, taken = min(firsts) + WINDOW_UPDATES, []
        for index, stream in enumerate(streams):
            while (head := heads[index]) is not None and (cut := head["update"].searchsorted(stop)):
                taken.append(head[:cut])
                heads[index] = head[cut:] if cut < len(head) else next(stream, None)
        yield pd.concat(taken, ignore_index=True)


def _numbered(pieces: Iterable[pd.DataFrame], period: float, reported: bool) -> Iterator[pd.DataFrame]:
    for rows in filter(len, pieces):
        measured = rows["measured"].ne(False).to_numpy(bool, na_value=True)  # older results do not say
        update = np.rint(rows["time"].to_numpy() / period).astype(np.int64)
        place, velocity = (rows[x].to_numpy() + 1j * rows[y].to_numpy() for x, y in (("x", "y"), ("vx", "vy")))
        yield rows.assign(update=update, place=place, velocity=velocity, measured=measured, reported=reported)
