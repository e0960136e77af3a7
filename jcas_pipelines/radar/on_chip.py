"""The tracks of TI's on-chip tracker, in room coordinates, to be scored beside ours."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.radar_file import RadarFile
from jcas_pipelines.radar.site import Radar

TRACK_COLUMNS = ("time", "track", "x", "y", "z", "frame")


def track_tables(recording: RadarFile, radar: Radar, progress: Progress = silent) -> Iterator[pd.DataFrame]:
    """Tables with ``TRACK_COLUMNS``, from a file that was opened for its tracks, with the radar's pose and clock."""
    for table in recording.export(progress=progress):
        x, y, z = (table[["x", "y", "z"]].to_numpy() @ radar.rotation().T + radar.position).round(4).T
        time = (table["time"] + radar.clock_offset_s).round(6)
        yield table.assign(time=time, track=table["snr"].astype(np.int64), x=x, y=y, z=z)[list(TRACK_COLUMNS)]
