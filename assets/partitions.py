"""The partitions: one per capture, experiment, pair of the two, and night."""

import dagster as dg
import tzlocal

captures = dg.DynamicPartitionsDefinition(name="captures")
experiments = dg.DynamicPartitionsDefinition(name="experiments")
links = dg.MultiPartitionsDefinition({"capture": captures, "experiment": experiments})
nights = dg.DailyPartitionsDefinition("2025-01-01", timezone=tzlocal.get_localzone_name() or "UTC", end_offset=1)
