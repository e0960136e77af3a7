"""Tables that have the columns of a point cloud, and hold something else."""

import re
from collections.abc import Collection

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.formats.columns import plain
from jcas_pipelines.radar.formats.table import Table

_RECORD_TYPE = re.compile(r"^v\d+$|^10[012]\d$|track|target|tlv|cluster|centroid|height", re.IGNORECASE)
_ROWS_TO_TELL = 4


def refuse_mixed_types(table: Table, kinds: Collection[str]) -> None:
    """Refuse rows of several TLV types. Other labels, such as an activity, do not change what a row means."""
    if len(kinds) > 1 and any(map(_RECORD_TYPE.search, kinds)):
        raise InputError(
            f"{table.path}: it has rows of mixed types under one header (column {table.columns['kind'].name!r}: "
            f"{', '.join(sorted(kinds))[:80]}), so its names cannot fit them all. Keep only the rows of points, under "
            "a header that names their own columns."
        )


def refuse_tracks(table: Table) -> None:
    """Refuse a tracker's positions: they have a velocity vector, or one row for each track in each frame."""
    if "x" not in table.columns:
        return
    measured = {"doppler", "snr"} & table.offered
    like_ti = "pos" in plain(table.columns["x"].name)
    moving = "vector" in table.offered and (like_ti or ("track" in table.offered and not measured))
    tracks = table.sample("track")
    keys = [cells for name in ("frame", "time") if len(cells := table.sample(name)) == len(tracks)]
    rows = list(zip(tracks, *keys, strict=True))
    one_each = bool(keys) and _ROWS_TO_TELL <= len(rows) == len(set(rows)) > len(set(tracks))
    if moving or (one_each and (like_ti or not measured)):
        raise InputError(
            f"{table.path}: column {table.columns['x'].name!r} is a track's position, not a point: this is a "
            "tracker's output. Export the point cloud instead. If these are points after all, keep only the columns "
            "frame,time,x,y,z,doppler."
        )
