"""Dagster resources: radar readers, models, the sidelink and the store."""
