"""Running a job from a command: the same assets, store and history as in the UI."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from assets.failures import INTERRUPTED, fail_killed_runs, fault_of
from assets.variants import STORED_AS
from jcas_pipelines import definitions
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.cli.interactive import fusion_settings
from jcas_pipelines.cli.terminal import progress_bar
from jcas_pipelines.deployment import BROKER
from jcas_pipelines.deployment.instance import new_run, open_instance
from jcas_pipelines.errors import InputError, RunError
from jcas_pipelines.home import home
from jcas_pipelines.joint.settings import JointSettings
from jcas_pipelines.radar.capture import capture_files
from jcas_pipelines.settings import merge
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.provenance import hash_files
from jcas_pipelines.store.results import computed_by, latest_tables, made_from
from jcas_pipelines.tables.schema import KEYS
from resources.asset_pages import partition_key, update_pages
from resources.readers import BUILT_IN, register_capture

Tables = dict[str, Stored]


def run(job: str, partition: Partition, config: dict[str, Any] | None = None) -> Tables:
    """Run a job on one partition, and return the tables that it stored. A failed check that only warns is printed."""
    keys = dict(zip(KEYS[partition.line], partition.ids, strict=True))
    config = merge(config or {}, {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}})
    with _history_faults(), open_instance() as instance, progress_bar():
        for name in keys.keys() & {"capture", "experiment"}:
            instance.add_dynamic_partitions(f"{name}s", [keys[name]])
        fail_killed_runs(instance)
        try:
            result = _execute(job, partition_key(instance, partition), config, instance)
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        finally:
            update_pages(instance)
        failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
        fault = None if result.success else fault_of(instance, result.run_id)
        if fault and fault.bad_input:
            raise InputError(fault.message)
        if red := [check for check in failed if check.severity == dg.AssetCheckSeverity.ERROR]:
            raise RunError("; ".join(f"the check {check.check_name} failed: {check.description}" for check in red))
        if fault:
            raise KeyboardInterrupt if fault.message == INTERRUPTED else RunError(fault.message, fault.trace)
        if variant := (instance.get_run_by_id(result.run_id) or result.dagster_run).tags.get(STORED_AS):
            return latest_tables(home(), Partition.of(partition.line, variant))  # its id has just been given away
    for check in failed:
        print(f"jcas: warning: {check.description}", file=sys.stderr)
    return computed_by(home(), partition, result.run_id)


def fuse_capture(folder: Path, mode: str | None = None, overrides: Sequence[str] = ()) -> Tables:
    """Fuse a capture folder. ``overrides`` are ``KEY=VALUE`` fusion settings."""
    config = fusion_config(mode, overrides)
    return run("fuse_capture", capture_partition(folder), config)


def capture_partition(folder: Path) -> Partition:
    """The partition of a capture folder, or of a built-in capture."""
    if _built_in(folder):
        return Partition.of("captures", str(folder))
    capture_files(folder)  # what is no capture gets no partition
    return Partition.of("captures", register_capture(folder))


def ensure_read(folder: Path) -> Partition:
    """The partition of a capture, which is fused first unless the store already has these very points."""
    partition = capture_partition(folder)
    if _built_in(folder) or made_from(home(), partition, "radar_capture", hash_files(capture_files(folder))) is None:
        run("fuse_capture", partition)
    return partition


def joint_sweep(capture_id: str, experiment_id: str, settings: JointSettings) -> Stored:
    """Fuse a stored capture over a stored model's link."""
    config = {"ops": {"joint_sweep": {"config": {"settings": settings.model_dump(mode="json")}}}}
    return run("joint", Partition.of("links", capture_id, experiment_id), config)["joint_sweep"]


def fusion_config(mode: str | None, overrides: Sequence[str]) -> dict[str, Any]:
    """The run configuration of the fusion model, checked before any run starts."""
    settings = fusion_settings(mode, list(overrides))
    return {
        "resources": {"fusion_model": {"config": {"overrides": settings.model_dump(mode="json", exclude_unset=True)}}}
    }


def train_experiment(experiment_id: str, experiment: Experiment) -> Tables:
    """Train and judge an experiment."""
    config = {"ops": {"dataset": {"config": {"settings": experiment.model_dump(mode="json")}}}}
    return run("train_experiment", Partition.of("experiments", experiment_id), config)


@contextmanager
def _history_faults() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise InputError(
            f"{home()}: the run's history could not be written ({error.orig}), most likely because the disk is full. "
            "Earlier results are whole. Free some space, as with jcas prune, and try again."
        ) from error


def _built_in(folder: Path) -> bool:
    return str(folder) in BUILT_IN and not folder.exists()


def _execute(job: str, key: str, config: dict[str, Any], instance: dg.DagsterInstance) -> Any:
    definition = job_named(job)
    if not os.environ.get(BROKER):
        with new_run(instance) as run_id:
            return definition.execute_in_process(
                config, instance, partition_key=key, raise_on_error=False, run_id=run_id
            )
    portable = dg.build_reconstructable_job(__name__, "job_named", reconstructable_args=(job,))
    tags = definition.get_tags_for_partition_key(key, None) if isinstance(key, dg.MultiPartitionKey) else {}
    return dg.execute_job(portable, instance, run_config=config, tags={**tags, "dagster/partition": key})


def job_named(name: str) -> dg.JobDefinition:
    """A job by its name. A Celery worker calls this too, to find the job that a command has started."""
    return definitions.defs.resolve_job_def(name)
