"""One radar's frame, and the table form in which frames travel in bulk."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

MIN_PERIOD_S = 0.001
MAX_PERIOD_S = 60.0
MAX_RANGE_M = 300.0
MAX_SPEED_MPS = 300.0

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


def possible(points: np.ndarray, flat: bool = False) -> np.ndarray:
    """Which of the (n, 5) points a radar can have measured. Doppler and SNR may be unknown, but not absurd.

    So may the height, if the points are from a ``flat`` file.
    """
    x, y, z, doppler, snr = points.T
    z = np.nan_to_num(z) if flat else z
    with np.errstate(all="ignore"):
        return (x * x + y * y + z * z <= MAX_RANGE_M**2) & ~(np.abs(doppler) > MAX_SPEED_MPS) & ~np.isinf(snr)


def from_ros_axes(points: np.ndarray) -> np.ndarray:
    """Points with X forward and Y to the left, in TI's axes."""
    return np.float32(0) + points[:, [1, 0, 2, 3, 4]] * np.array([-1, 1, 1, 1, 1], np.float32)  # 0 + -0 is 0


def rotation(yaw_deg: float, tilt_deg: float, roll_deg: float = 0.0) -> np.ndarray:
    """The (3, 3) matrix R of ``room = R @ own + position``: roll about y, tilt about x, then yaw about z."""
    angles = np.radians([yaw_deg, -tilt_deg, roll_deg])
    (cz, cx, cy), (sz, sx, sy) = np.cos(angles), np.sin(angles)
    yaw = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    tilt = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    roll = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return yaw @ tilt @ roll


def points_table(
    radars: np.ndarray,
    numbers: np.ndarray,
    times: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    names: Sequence[str],
) -> "pd.DataFrame":
    """A points table from one radar index, number, time and size per frame, and all their points, (n, 5)."""
    import pandas as pd

    if not sizes.all():
        points = np.insert(points, np.cumsum(sizes)[sizes == 0], np.nan, axis=0)
    rows = np.maximum(sizes, 1)
    columns = {
        "radar": pd.Categorical.from_codes(np.repeat(radars.astype(np.int8), rows), list(names)),
        "frame": np.repeat(numbers, rows),
        "time": np.repeat(times, rows),
        **dict(zip(POINT_COLUMNS, np.array(points.T, order="C"), strict=True)),
    }
    return pd.DataFrame(columns, copy=False)


def to_table(frames: Sequence[Frame], radars: Sequence[int], names: Sequence[str]) -> "pd.DataFrame":
    """The points table of ``frames``, which are in time order; ``radars[i]`` indexes ``names`` for ``frames[i]``."""
    return points_table(
        np.array(radars),
        np.array([frame.number for frame in frames], np.int64),
        np.array([frame.time for frame in frames], np.float64),
        np.array([len(frame.points) for frame in frames], np.int64),
        np.concatenate([np.empty((0, 5)), *(frame.points.reshape(-1, 5) for frame in frames)], dtype=np.float32),
        names,
    )


def split_frames(table: "pd.DataFrame") -> Iterator[tuple[int, Frame]]:
    """Each frame of a points table, with the index of its radar."""
    radars, numbers, times = table["radar"].cat.codes.to_numpy(), table["frame"].to_numpy(), table["time"].to_numpy()
    points = np.stack([table[column].to_numpy(np.float32) for column in POINT_COLUMNS], axis=1)
    starts = run_starts(radars, numbers, times)
    ends = np.where(np.isnan(points[starts, 0]), starts, np.append(starts, len(table))[1:])
    keys = radars[starts], numbers[starts].astype(np.int64), times[starts].astype(np.float64), starts, ends
    for radar, number, time, start, end in zip(*(key.tolist() for key in keys), strict=True):
        yield radar, Frame(number, time, points[start:end])


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The first row, and each row at which any of the columns changes."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)
