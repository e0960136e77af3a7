"""Whether the radars of a site put people in the same places, from points that are already in the room."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.checks.examination import examine
from jcas_pipelines.fusion.checks.findings import Level
from jcas_pipelines.fusion.checks.sample import take_sample
from jcas_pipelines.radar.site import Site


class Agreement(NamedTuple):
    """The verdict of ``agreement``."""

    radars: pd.DataFrame  # radar, gap_m (NaN when it shares too little with any other), comparisons, agrees
    passed: bool
    message: str


def agreement(cleaned: pd.DataFrame | Iterable[pd.DataFrame], site: Site) -> Agreement:
    """The part of ``check_capture`` that compares radars, on ``cleaned_points``, such as a query returns them.

    A radar's gap is the median distance between its walkers and those of the partner that it agrees with best.
    """
    tables = (_in_own_axes(table, site) for table in ([cleaned] if isinstance(cleaned, pd.DataFrame) else cleaned))
    found = examine(site, take_sample(tables, len(site.radars)))
    faults = [each for each in found.findings if each.level >= Level.WARNING and each.subject in ("agreement", "view")]
    rows = []
    for index, radar in enumerate(site.radars):
        gaps = [each.gaps for pair, each in found.agreement.comparisons.items() if index in pair and len(each.gaps)]
        agrees = all(fault.radar != radar.name for fault in faults)
        rows.append((radar.name, min(map(np.median, gaps), default=np.nan), sum(map(len, gaps)), agrees))
    message = " ".join(map(str, faults or found.agreement.findings))
    return Agreement(pd.DataFrame(rows, columns=["radar", "gap_m", "comparisons", "agrees"]), not faults, message)


def _in_own_axes(table: pd.DataFrame, site: Site) -> pd.DataFrame:
    names = pd.Categorical(table["radar"].astype(str), [radar.name for radar in site.radars])
    points = table[["x", "y", "z"]].to_numpy(float, copy=True)
    for index, radar in enumerate(site.radars):
        points[names.codes == index] = (points[names.codes == index] - radar.position) @ radar.rotation()
    return table.assign(radar=names, **dict(zip("xyz", points.T, strict=True)))
