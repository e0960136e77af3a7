"""Keeping the UI's asset pages true to the store.

Dagster records a materialisation at the end of each step, and the store publishes at the end of the run. So after a
run that stopped half way, or that outdated other tables, the pages are told what the store really holds.
"""

from contextlib import suppress
from typing import Any

import dagster as dg

from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home
from jcas_pipelines.store import activity
from jcas_pipelines.store.layout import Partition, open_root, partitions, safe_id
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.results import finished_results, latest_tables
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import KEYS
from resources.descriptions import describe

NOT_STORED = "Nothing is stored: the run that computed this table did not finish, or its result has been removed."
OUTDATED = "Outdated: what this table was made from has changed. Materialise it again. The old rows are in its history."
_RUN = "computed_by"


def partition_key(instance: dg.DagsterInstance, partition: Partition) -> str:
    """Dagster's key for a partition of the store. One that was added in the UI may have a name that is no safe id."""
    keys = {}
    for dimension, identifier in zip(KEYS[partition.line], partition.ids, strict=True):
        known = instance.get_dynamic_partitions(f"{dimension}s")
        keys[dimension] = next((key for key in known if safe_id(key) == identifier), identifier)
    return dg.MultiPartitionKey(keys) if len(keys) > 1 else keys.popitem()[1]


def update_pages(instance: dg.DagsterInstance, ending: str | None = None) -> None:
    """Correct the pages of each changed partition on which no run is at work, other than the one that is ``ending``."""

    def going(run_id: str) -> bool:
        run = instance.get_run_by_id(run_id)
        return run_id != ending and (not run.is_finished if run else run_id in activity.living_runs(home()))

    for partition, marks in activity.changed(home()).items():
        if not any(map(going, marks)):
            show_stored(instance, partition)
            for stored in latest_tables(home(), partition).values():
                _show_files(instance, partition, stored, marks)
            for mark in marks.values():
                mark.unlink(missing_ok=True)


def show_stored(instance: dg.DagsterInstance, partition: Partition, again: bool = False) -> None:
    """Make each asset's latest materialisation the table in its latest view. ``again`` also clears a failed status."""
    key, tables = partition_key(instance, partition), latest_tables(home(), partition)
    for name in (table.name for table in TABLES.values() if table.line == partition.line and table.is_asset):
        found = instance.fetch_materializations(dg.AssetRecordsFilter(dg.AssetKey(name), asset_partitions=[key]), 1)
        shown = next(iter(found.records), None)
        if name in tables:
            with suppress(InputError):  # a damaged table has no run to name
                if again or _run_of(shown) != tables[name].provenance["run_id"]:
                    instance.report_runless_asset_event(_materialisation(instance, tables[name], key))
        elif shown is not None and _run_of(shown):
            _withdraw(instance, partition, shown)


def _run_of(shown: dg.EventLogRecord | None) -> str | None:
    """The run whose table a materialisation describes."""
    if shown is None or shown.asset_materialization is None:
        return None
    link = shown.asset_materialization.metadata.get(_RUN)
    return shown.run_id if link is None else str(link.value)


def _materialisation(instance: dg.DagsterInstance, stored: Stored, key: str) -> dg.AssetMaterialization:
    """A stored table's own materialisation once more, or a plain one if its run is not in this history."""
    name, run_id = stored.path.stem, stored.provenance["run_id"]
    metadata: dict[str, Any] = {"dagster/row_count": len(stored), **describe(stored)}
    tags = {"dagster/data_version": stored.provenance["content_hash"]}
    if instance.get_run_by_id(run_id):
        for entry in instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION):
            if (first := entry.asset_materialization) and first.asset_key.path[-1] == name:
                metadata, tags = metadata | dict(first.metadata), dict(first.tags or {})
    metadata |= {_RUN: dg.MetadataValue.dagster_run(run_id), **_files(stored)}
    return dg.AssetMaterialization(name, "The result that the store holds.", metadata, key, tags)


def _withdraw(instance: dg.DagsterInstance, partition: Partition, shown: dg.EventLogRecord) -> None:
    """Dagster can forget an asset's materialisations only for all partitions at once. Else an empty one follows."""
    event = shown.asset_materialization
    assert event is not None

    def ever_stored(where: Partition) -> bool:
        return any(
            (result / f"{event.asset_key.path[-1]}.parquet").exists() for result in finished_results(home(), where)
        )

    others_at_work = any(other != partition and other.line == partition.line for other in activity.changed(home()))
    if not others_at_work and not any(map(ever_stored, partitions(open_root(home()), [partition.line]))):
        instance.wipe_assets([event.asset_key])
        return
    note, tags = (OUTDATED, event.tags) if ever_stored(partition) else (NOT_STORED, None)  # the tags show it as stale
    metadata: dict[str, Any] = {"dagster/row_count": 0, "note": note}
    instance.report_runless_asset_event(dg.AssetMaterialization(event.asset_key, note, metadata, event.partition, tags))


def _show_files(instance: dg.DagsterInstance, partition: Partition, stored: Stored, runs: dict[str, Any]) -> None:
    """Where a new model lies is known only once its result is published."""
    with suppress(InputError):
        if stored.folder.exists() and stored.provenance["run_id"] in runs:
            key = partition_key(instance, partition)
            instance.report_runless_asset_event(dg.AssetObservation(stored.path.stem, None, _files(stored), key))


def _files(stored: Stored) -> dict[str, dg.MetadataValue]:
    return {"folder": dg.MetadataValue.path(stored.folder)} if stored.folder.exists() else {}
