"""From positions to trajectories, counts and scores."""

from collections.abc import Iterator

import dagster as dg
import pandas as pd

from assets.fusion import FUSION
from assets.outputs import STORE, output, outs
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.tables import TABLES
from resources.progress import reporter
from resources.store import Store
from resources.stored_capture import StoredCapture, with_progress

COUNTED = ("occupancy", "visits", "crossings", "people", "heat_map", "outages")


@dg.asset(io_manager_key=STORE, **FUSION)
def trajectories(
    context: dg.AssetExecutionContext, positions: Stored, sidelink_load: Stored, store: Store
) -> dg.Output:
    """One row per person and update, with tracks judged by their whole life, joined across gaps and smoothed."""
    from jcas_pipelines.fusion.hindsight import stream_trajectories

    capture, times = StoredCapture(positions), sidelink_load.frame(["time"])["time"]
    beside = positions.path.with_stem("candidates")  # results of the first release have none
    candidates = Stored(beside).chunks if beside.exists() else tuple
    rows = stream_trajectories(
        lambda: with_progress(positions, reporter(), "hindsight"), candidates, times, capture.site, capture.period
    )
    return output(store.write(context, rows))


@dg.multi_asset(outs=outs(*COUNTED), **FUSION)
def count_people(
    context: dg.AssetExecutionContext, trajectories: Stored, sidelink_load: Stored, store: Store
) -> Iterator[dg.Output]:
    """Follow the trajectories through the site's zones and lines."""
    from jcas_pipelines.fusion.occupancy.tables import answers

    capture, settings = StoredCapture(trajectories), FusionSettings.model_validate(trajectories.config["fusion"])
    load = sidelink_load.chunks(text_as_categories=("radar",))
    tables = answers(
        with_progress(trajectories, reporter(), "counting"), load, capture.site, capture.period, settings
    )._asdict()
    for name in COUNTED:
        yield output(store.write(context, tables[name], name), named=True)


@dg.asset(io_manager_key=STORE, **FUSION)
def scores(
    context: dg.AssetExecutionContext, positions: Stored, trajectories: Stored, capture_truth: Stored, store: Store
) -> dg.Output:
    """One row for the positions and one for the trajectories, where the capture has a truth."""
    from jcas_pipelines.fusion.scoring import score_tracks

    capture = StoredCapture(positions, capture_truth)
    rows = [
        {"source": found.path.stem}
        | score_tracks(found.frame(["time", "track", "x", "y"]), capture.truth, capture.period)
        for found in (positions, trajectories)
        if capture.truth is not None
    ]
    table = pd.DataFrame(rows, columns=TABLES["scores"].names)
    return output(store.write(context, table), scores=table)
