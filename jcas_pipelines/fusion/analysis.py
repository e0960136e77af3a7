"""A recording's trajectories and answers in one call, without Dagster or the store."""

import warnings
from pathlib import Path

import pandas as pd

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.checks import check_capture
from jcas_pipelines.fusion.hindsight import trajectories
from jcas_pipelines.fusion.occupancy.tables import answers
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.progress import Progress, silent


def analyse_capture(
    folder: Path | str, settings: FusionSettings | None = None, progress: Progress = silent
) -> dict[str, pd.DataFrame]:
    """``positions``, ``trajectories`` and the tables of ``occupancy.tables.Answers``, as ``jcas fuse`` stores them.

    Like that command it checks the capture first, mends or refuses a wrong one, and warns of what it found.
    """
    checked, settings = check_capture(folder, progress), settings or FusionSettings()
    capture = checked.trusted()
    for concern in checked.concerns:
        warnings.warn(str(concern), stacklevel=2)
    fused = fuse_capture(capture, settings, progress=progress)
    paths = trajectories(fused, capture.site, capture.period)
    counted = answers([paths], [fused.load], capture.site, capture.period, settings)
    return {"positions": fused.positions, "trajectories": paths, **counted._asdict()}
