"""Trajectories: what the tracks were, now that the whole recording is known.

The tracker's rows are read twice, a window at a time. The first pass cuts them into ``tracklets``, ``linking`` decides
which of those are people and which belong together, and the second pass does the ``smoothing``. Only the tracklets'
summaries are held throughout.
"""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from jcas_pipelines.fusion.hindsight.linking import link
from jcas_pipelines.fusion.hindsight.parameters import DEFAULTS, Parameters
from jcas_pipelines.fusion.hindsight.smoothing import smooth
from jcas_pipelines.fusion.hindsight.tracklets import summarise
from jcas_pipelines.fusion.hindsight.windows import read_windows
from jcas_pipelines.fusion.tables import Fused
from jcas_pipelines.radar.site import Site

Pieces = Callable[[], Iterable[pd.DataFrame]]
"""Gives a table in pieces, in time order, as often as it is called."""


def trajectories(fused: Fused, site: Site, period: float, parameters: Parameters = DEFAULTS) -> pd.DataFrame:
    """The table ``trajectories``, in the columns of ``positions``, from what ``batch.fuse_capture`` returned."""
    times = fused.load["time"]
    pieces = stream_trajectories(lambda: [fused.positions], lambda: [fused.candidates], times, site, period, parameters)
    return pd.concat([fused.positions[:0], *pieces], ignore_index=True)


def stream_trajectories(
    positions: Pieces,
    candidates: Pieces,
    times: pd.Series,
    site: Site,
    period: float,
    parameters: Parameters = DEFAULTS,
) -> Iterator[pd.DataFrame]:
    """The same in pieces, in time order. The ``times`` of the table ``load`` say when the recording began and ended."""
    if times.empty:
        return iter(())
    updates = round(times.min() / period), round(times.max() / period)
    tracklets = summarise(read_windows(positions(), candidates(), period), period, parameters)
    people = link(tracklets, site, period, updates, parameters)
    return smooth(read_windows(positions(), candidates(), period), people, period, parameters)
