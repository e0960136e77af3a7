"""A recording's counts in one row for each zone and each line."""

from collections.abc import Sequence

import pandas as pd

from jcas_pipelines.fusion.occupancy.counting import DIRECTIONS
from jcas_pipelines.radar.site import WHOLE_SITE


def zone_totals(occupancy: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """``zone, most_people, occupied_s, empty_s, unknown_s, visits, mean_dwell_s``, the whole site first."""
    people = occupancy["people"].astype(float)
    states = pd.DataFrame({"occupied_s": people > 0, "empty_s": people == 0, "unknown_s": people.isna()})
    seconds = states.mul(occupancy["end_time"] - occupancy["start_time"], axis=0)
    totals = seconds.groupby(occupancy["zone"], sort=False).sum().round(3)
    totals.insert(0, "most_people", people.groupby(occupancy["zone"]).max().astype("Int64"))
    stays = visits.groupby("zone")["dwell_s"]
    counts = stays.size().reindex(totals.index, fill_value=0).astype("Int64").mask(totals.index == WHOLE_SITE)
    return totals.assign(visits=counts, mean_dwell_s=stays.mean()).reset_index()


def line_totals(crossings: pd.DataFrame, lines: Sequence[str]) -> pd.DataFrame:
    """``line, left, right``: how often each of the named lines was crossed in each direction."""
    counts = crossings.groupby(["line", "direction"]).size()
    rows = [[line, *(counts.get((line, direction), 0) for direction in DIRECTIONS)] for line in lines]
    return pd.DataFrame(rows, columns=["line", *DIRECTIONS])
