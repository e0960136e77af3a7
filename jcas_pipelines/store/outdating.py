"""Which tables no longer belong to their partition, because what they were made from has been replaced."""

from collections.abc import Mapping
from contextlib import suppress

from jcas_pipelines.errors import InputError
from jcas_pipelines.store.parquet import Stored


def outdated(earlier: Mapping[str, Stored], newer: Mapping[str, Stored], input_hash: str | None) -> set[str]:
    """The tables, of either kind, that do not fit once ``newer`` are laid over ``earlier``.

    A table does not fit if one that it read has other rows now, or does not fit itself. Given an ``input_hash``,
    neither does an earlier table of another one. Damaged tables are passed over, so that they never block a rerun.
    """
    tables = {}
    for name, stored in {**earlier, **newer}.items():
        with suppress(InputError):
            tables[name] = stored.provenance
    stale = {name for name in tables.keys() - newer.keys() if input_hash not in (None, tables[name]["input_hash"])}
    for _ in tables:  # no chain of inputs is longer
        stale |= {
            name
            for name, provenance in tables.items()
            for read, content in _inputs(provenance).items()
            if read in stale or (read in tables and tables[read]["content_hash"] != content)
        }
    return stale


def new_input(earlier: Mapping[str, Stored], newer: Mapping[str, Stored]) -> str | None:
    """The hash of the files or the recipe that ``newer`` start from, if ``earlier`` started from others."""
    for name in newer.keys() & earlier.keys():
        with suppress(InputError):
            now = newer[name].provenance
            if not now["inputs"] and now["input_hash"] != earlier[name].provenance["input_hash"]:
                return now["input_hash"]
    return None


def _inputs(provenance: dict) -> dict[str, str]:
    """Release 0.1 recorded no inputs, apart from a sweep's model."""
    model = provenance["config"].get("model_hash")
    return provenance.get("inputs", {"stage_3": model} if model else {})
