"""The partitions: one per capture, experiment, pair of the two, and night."""

from datetime import date

import dagster as dg

captures = dg.DynamicPartitionsDefinition(name="captures")
experiments = dg.DynamicPartitionsDefinition(name="experiments")
links = dg.MultiPartitionsDefinition({"capture": captures, "experiment": experiments})
nights = dg.DynamicPartitionsDefinition(name="nights")


def tonight() -> str:
    """Today's partition of ``nights``."""
    return date.today().isoformat()
