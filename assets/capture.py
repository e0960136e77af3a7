"""Reading a capture into the store."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from assets.failures import cause_first
from assets.outputs import options, output, outs
from assets.partitions import captures
from assets.variants import ran_as_variant
from jcas_pipelines.deployment.internals import planned_assets
from jcas_pipelines.errors import InputError
from resources.progress import reporter
from resources.readers import RadarReader
from resources.store import Store


@dg.multi_asset(
    outs=outs("radar_capture", "capture_radars", "capture_truth", required=False),
    **options(captures, group="fusion", pool="fusion"),
)
def read_capture(context: dg.AssetExecutionContext, radar_reader: RadarReader, store: Store) -> Iterator[dg.Output]:
    """Read every radar's points onto one clock."""
    with cause_first():
        if not ran_as_variant(context, captures, radar_reader.id_for(context.partition_key)):
            yield from _read(context, radar_reader, store)


def _read(context: dg.AssetExecutionContext, radar_reader: RadarReader, store: Store) -> Iterator[dg.Output]:
    reading = radar_reader.read(context.partition_key, reporter())
    capture = reading.capture
    if capture.truth is None and "mode_accuracy" in planned_assets(context.job_def, context.run):
        raise InputError(f"{reading.source}: a study needs the truth. Add truth.csv (time,target,x,y).")
    config = {
        "site": capture.site.model_dump(mode="json"),
        "period_s": capture.period,
        "has_truth": capture.truth is not None,
        "simulated": reading.simulated,
    }
    origin: dict[str, Any] = {
        "config": config,
        "seed": reading.seed,
        "input_hash": reading.input_hash,
        "source": reading.source,
    }
    points = store.write(context, capture.tables(reporter()), "radar_capture", **origin)
    reading.verify()
    truth = [] if capture.truth is None else [capture.truth.astype({"target": str})]
    yield output(points, named=True, period_s=capture.period, simulated=reading.simulated)
    yield output(store.write(context, capture.statistics(), "capture_radars", **origin), named=True)
    yield output(store.write(context, truth, "capture_truth", **origin), named=True)
