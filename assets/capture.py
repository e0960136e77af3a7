"""Reading a capture into the store."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from assets.checks import SOUND, sound_result
from assets.failures import cause_first
from assets.outputs import options, output, outs
from assets.partitions import captures
from assets.variants import ran_as_variant
from jcas_pipelines.deployment.internals import planned_assets
from jcas_pipelines.errors import InputError
from resources.progress import reporter
from resources.readers import RadarReader
from resources.store import Store

Events = Iterator[dg.Output | dg.AssetCheckResult]


@dg.multi_asset(
    outs=outs("radar_capture", "capture_radars", "capture_truth", required=False),
    check_specs=[SOUND],
    can_subset=True,  # only so may the check be left out, by a run whose result belongs to another partition
    **options(captures, group="fusion", pool="fusion"),
)
def read_capture(context: dg.AssetExecutionContext, radar_reader: RadarReader, store: Store) -> Events:
    """Read every radar's points onto one clock. Where the tracks would be wrong, mend the site or stop."""
    with cause_first():
        if not ran_as_variant(context, captures, radar_reader.id_for(context.partition_key)):
            yield from _read(context, radar_reader, store)


def _read(context: dg.AssetExecutionContext, radar_reader: RadarReader, store: Store) -> Events:
    from jcas_pipelines.fusion.checks import Level, check_capture, findings_table

    reading = radar_reader.read(context.partition_key, reporter())
    if reading.capture.truth is None and "mode_accuracy" in planned_assets(context.job_def, context.run):
        raise InputError(f"{reading.source}: a study needs the truth. Add truth.csv (time,target,x,y).")
    checked = check_capture(reading.capture, reporter())
    reading.verify()
    results = [sound_result(checked, context.partition_key)] if context.selected_asset_check_keys else []
    if checked.level == Level.STOP or not context.selected_asset_keys:
        yield from results
    capture = checked.trusted()
    if not context.selected_asset_keys:
        return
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
    truth = [] if capture.truth is None else [capture.truth.astype({"target": str})]
    store.write(context, findings_table(checked.findings), "capture_findings", **origin)
    outputs = [
        output(points, named=True, verdict=checked.verdict, period_s=capture.period, simulated=reading.simulated),
        output(store.write(context, capture.statistics(), "capture_radars", **origin), named=True),
        output(store.write(context, truth, "capture_truth", **origin), named=True),
    ]
    yield from (each for each in outputs if each.output_name in context.op_execution_context.selected_output_names)
    yield from results
