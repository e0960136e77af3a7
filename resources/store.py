"""The store as a Dagster IO manager."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import dagster as dg
import pandas as pd

from jcas_pipelines.deployment import BROKER
from jcas_pipelines.deployment.internals import job_and_run, planned_assets
from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home
from jcas_pipelines.settings import merge
from jcas_pipelines.store.activity import at_work
from jcas_pipelines.store.catalogue import refresh
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.parquet import Draft, Stored
from jcas_pipelines.store.provenance import Origin, code_version
from jcas_pipelines.store.results import Result
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import KEYS
from resources.asset_pages import update_pages
from resources.descriptions import describe

SENSOR_TAG = "jcas/inbox"
"""Marks the runs that the sensor asks for."""


def partition_of(table: str, key: str) -> Partition:
    """The store's partition for a Dagster partition key."""
    line = TABLES[table].line
    return Partition.of(line, *key.split("|", len(KEYS[line]) - 1))


class ResultStore(dg.IOManager):
    """Keeps each asset as the declared table of the same name, under ``JCAS_HOME``.

    An asset writes its rows through ``write`` or ``draft`` and returns the ``Stored`` table; its inputs arrive as
    ``Stored`` tables, or whole where annotated as DataFrames. A table inherits the provenance of its inputs.
    When a run has handed over its last table, all of them become visible at once.
    """

    def __init__(self) -> None:
        self._inputs: dict[str, list[Stored]] = {}  # by step
        self.drafts: list[Draft] = []

    def draft(
        self,
        context: dg.AssetExecutionContext,
        table: str,
        config: dict[str, Any] | None = None,
        seed: int | None = None,
        input_hash: str | None = None,
        source: str | None = None,
    ) -> Draft:
        """Start a table of the running step. The other arguments add to the ``Origin`` that it inherits."""
        inputs = [stored.provenance for stored in self._inputs.get(context.op_def.name, [])]
        inherited: dict[str, Any] = {}
        for provenance in inputs:
            inherited = merge(inherited, provenance["config"])
        origin = Origin(
            run_id=context.run.run_id,
            config=inherited | (config or {}),
            seed=next((s for s in (seed, *(provenance["seed"] for provenance in inputs)) if s is not None), None),
            input_hash=input_hash or inputs[0]["input_hash"],
            source=source or " and ".join(dict.fromkeys(filter(None, (each.get("source") for each in inputs)))) or None,
            inputs={provenance["table_name"]: provenance["content_hash"] for provenance in inputs},
        )
        result = Result(home(), partition_of(table, context.partition_key), origin.run_id)
        self.drafts.append(result.draft(TABLES[table], origin))
        return self.drafts[-1]

    def write(
        self,
        context: dg.AssetExecutionContext,
        rows: pd.DataFrame | Iterable[pd.DataFrame],
        table: str | None = None,
        files: Mapping[str, bytes] | None = None,
        **origin: Any,
    ) -> Stored:
        """Write a whole table, by default the running asset's own, from one DataFrame or a stream of them."""
        draft = self.draft(context, table or context.asset_key.path[-1], **origin)
        for chunk in [rows] if isinstance(rows, pd.DataFrame) else rows:
            draft.append(chunk)
        draft.attach(files or {})
        return draft.close()

    def leftover(self, context: dg.AssetExecutionContext, source: Stored) -> Stored | None:
        """The running asset's table, if a run that died later had made it from the same input with the same code."""
        table, same = context.asset_key.path[-1], ("input_hash", "config", "code_version", "inputs")
        result = Result(home(), partition_of(table, context.partition_key), context.run.run_id)
        inputs = {source.path.stem: source.provenance["content_hash"]}
        wanted = source.provenance | {"code_version": code_version(), "inputs": inputs}
        for stored in result.leftovers(table):
            with suppress(InputError):  # a damaged one is computed again
                if all(stored.provenance.get(key) == wanted[key] for key in same):
                    stored.verify()
                    return stored
        return None

    def handle_output(self, context: dg.OutputContext, obj: Stored) -> None:
        table, (job, run) = context.asset_key.path[-1], job_and_run(context)
        if not isinstance(obj, Stored) or obj.path.stem != table:
            raise TypeError(f"{table} must return what store.write() gave it for that table")
        context.add_output_metadata(describe(obj))
        partition = partition_of(table, context.asset_partition_key)
        unasked = SENSOR_TAG in run.tags and run.parent_run_id is None  # it must not hide what a user has stored since
        Result(home(), partition, run.run_id).hand_over(table, _planned(job, run, partition), unless_stored=unasked)

    def load_input(self, context: dg.InputContext) -> Stored | pd.DataFrame:
        table, (job, run) = context.asset_key.path[-1], job_and_run(context)
        partition = partition_of(table, context.asset_partition_key)
        result, planned = Result(home(), partition, run.run_id), _planned(job, run, partition)
        if run.parent_run_id and planned:  # only a re-execution carries on from a run that did not finish
            result.take_over(run.parent_run_id, planned)
        stored, name = result.load(table, planned), " and ".join(partition.ids)
        if stored is None:
            raise InputError(f"{name} has no {table} yet, or one from different inputs. Materialise that asset first.")
        stored.verify()
        others = self._inputs.setdefault(context.op_def.name, [])
        for other in others:
            same_line = TABLES[other.path.stem].line == partition.line
            if same_line and other.provenance["input_hash"] != stored.provenance["input_hash"]:
                raise InputError(f"{name}: {table} and {other.path.stem} come from different inputs. Materialise both.")
        others.append(stored)
        return stored.frame() if context.dagster_type.typing_type is pd.DataFrame else stored


Store = dg.ResourceParam[ResultStore]
"""How an asset asks for the store."""


def _open_store(context: dg.InitResourceContext) -> Iterator[ResultStore]:
    refresh(home())
    run_id, store = context.run.run_id if context.run else "no-run", ResultStore()
    with at_work(home(), run_id):
        try:
            yield store
        finally:
            for draft in store.drafts:
                draft.discard()
            if context.instance and not os.environ.get(BROKER):  # a worker's step may not be its run's last
                update_pages(context.instance, ending=run_id)


result_store = dg.IOManagerDefinition(
    _open_store,  # type: ignore[arg-type]  # Dagster runs a generator as a context manager, as for any resource
    description="The write-once store under JCAS_HOME.",
)


def _planned(job: dg.JobDefinition, run: dg.DagsterRun, partition: Partition) -> set[str]:
    """The tables that the whole run computes for ``partition``."""
    return {name for name in planned_assets(job, run) & TABLES.keys() if TABLES[name].line == partition.line}
