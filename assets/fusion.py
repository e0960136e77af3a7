"""From points to positions. Steps import the science themselves, so that loading the definitions is quick."""

from collections.abc import Iterator

import dagster as dg
import pandas as pd

from assets.outputs import STORE, options, output, outs
from assets.partitions import captures
from jcas_pipelines.errors import InputError
from jcas_pipelines.store.parquet import Stored
from resources.models import FusionModel
from resources.progress import reporter
from resources.sidelink import Sidelink
from resources.store import Store
from resources.stored_capture import StoredCapture

FUSION = options(captures, group="fusion", pool="fusion")
FUSED = {"gmm_fits": "fits", "fused_posteriors": "posteriors", "positions": "positions", "sidelink_load": "load"}
"""Each table with the field of ``Fused`` that fills it."""


@dg.asset(io_manager_key=STORE, **FUSION)
def cleaned_points(
    context: dg.AssetExecutionContext, radar_capture: Stored, fusion_model: FusionModel, store: Store
) -> dg.Output:
    """One row per detection, in room coordinates, with outliers marked."""
    from jcas_pipelines.fusion.cleaning import clean

    capture, settings = StoredCapture(radar_capture), fusion_model.settings
    rows = clean(capture.tables(reporter(), "cleaning"), capture.site, settings)
    cleaned = store.write(context, rows, config={"fusion": settings.model_dump(mode="json")})
    return output(cleaned)


@dg.multi_asset(outs=outs(*FUSED), **FUSION)
def fuse(
    context: dg.AssetExecutionContext,
    cleaned_points: Stored,
    fusion_model: FusionModel,
    sidelink: Sidelink,
    store: Store,
) -> Iterator[dg.Output]:
    """Run the recursion once; fits, posteriors, positions and loads are four views of the same updates."""
    from jcas_pipelines.fusion import batch

    capture, settings = StoredCapture(cleaned_points), fusion_model.settings
    config = settings.model_dump(mode="json")
    if any(config[key] != cleaned_points.config["fusion"][key] for key in ("mode", "fitter", "cleaning")):
        raise InputError("cleaned_points was made with another mode, fitter or cleaning. Materialise it again too.")
    link, about_link = sidelink.open()
    fields = FUSED | {"candidates": "candidates"}  # no asset of their own: they always go with their positions
    drafts = {name: store.draft(context, name, {"fusion": config, **about_link}) for name in fields}
    for chunk in batch.fuse(capture.tables(reporter(), "fusing"), capture.site, capture.period, settings, link):
        for name, field in fields.items():
            drafts[name].append(getattr(chunk, field))
    drafts["candidates"].close()
    fits, posteriors = drafts["gmm_fits"].close(), drafts["fused_posteriors"].close()
    positions, load = drafts["positions"].close(), drafts["sidelink_load"].close()
    yield output(fits, named=True, fitter=settings.fitter)
    yield output(posteriors, named=True, mode=settings.mode)
    yield output(positions, named=True, mode=settings.mode)
    yield output(load, named=True, bytes=int(load.frame(["bytes"])["bytes"].sum()))


@dg.asset(io_manager_key=STORE, **FUSION)
def fusion_metrics(
    context: dg.AssetExecutionContext, positions: Stored, capture_truth: Stored, store: Store
) -> dg.Output:
    """One row per capture: how many tracks there were and, where it has a truth, how good they are."""
    from jcas_pipelines.fusion.scoring import score
    from jcas_pipelines.report.charts.floors import paths_chart
    from jcas_pipelines.tables import TABLES

    capture, settings = StoredCapture(positions, capture_truth), positions.config["fusion"]
    found = positions.frame(["time", "track", "x", "y"])
    summary = {
        "mode": settings["mode"],
        "viewpoint": settings["viewpoint"] or capture.site.radars[0].name,
        "simulated": positions.config["simulated"],
        "tracks": found["track"].nunique(),
        **({} if capture.truth is None else score(found, capture.truth, capture.period).summary()),
    }
    row = pd.DataFrame([summary], columns=TABLES["fusion_metrics"].names)
    plot = paths_chart(positions, "Positions", capture_truth) if len(positions) else None
    return output(store.write(context, row), plot, **summary)
