"""The jobs. Commands, the sensor, the schedule and the launchpad all run these."""

from typing import Any

import dagster as dg
import pandas as pd

from assets.outputs import table
from assets.partitions import nights
from jcas_pipelines.home import home
from jcas_pipelines.store.activity import at_work
from resources.progress import reporter
from resources.readers import SerialReader


def _job(name: str, description: str, *groups: str) -> Any:
    return dg.define_asset_job(name, dg.AssetSelection.groups(*groups), description=description)


fuse_capture = _job("fuse_capture", "One capture, from its files to positions and metrics.", "fusion")
train_experiment = _job("train_experiment", "One experiment: dataset, three stages, validation.", "autoencoder")
evaluate_model = _job("evaluate_model", "One trained model and the baselines, along any setting.", "evaluation")
study_capture = _job("study_capture", "The fusion paper's experiments on one capture.", "fusion", "fusion_studies")
joint = _job("joint", "One capture fused over one trained model's link, at several SNRs and budgets.", "joint")
nightly = _job(
    "nightly", "Retrain and re-evaluate both papers with a fresh seed, and judge each claim.", "reproduction"
)


@dg.schedule(
    job=nightly,
    cron_schedule="0 2 * * *",
    execution_timezone=nights.timezone,
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def nightly_reproduction(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
    """Runs the reproduction at 02:00 local time."""
    night = context.scheduled_execution_time.date().isoformat()
    return dg.RunRequest(run_key=night, partition_key=night)


@dg.op(pool="radar", out=dg.Out(dg.Nothing))
def record(context: dg.OpExecutionContext, serial_reader: SerialReader) -> None:
    """Record the site's radars into the inbox, where the sensor finds the capture."""
    with at_work(home(), context.run.run_id):  # so that a killed recording does not keep its place in the pool
        recorded = serial_reader.record(reporter())
    radars = pd.DataFrame(recorded.radars)
    radars["gaps"] = radars["gaps"].map(len)
    context.add_output_metadata({"capture": dg.MetadataValue.path(recorded.folder), "radars": table(radars)})


@dg.job
def record_capture() -> None:
    """Record live radars through their serial ports."""
    record()


JOBS = [fuse_capture, train_experiment, evaluate_model, study_capture, joint, nightly, record_capture]
