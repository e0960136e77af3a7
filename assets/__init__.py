"""Dagster assets, checks, jobs and automation: wiring and metadata, no science."""
