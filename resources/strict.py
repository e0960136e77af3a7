"""Dagster ignores a misspelt keyword given to a resource or a config in Python; these refuse it."""

import dagster as dg
from pydantic import ConfigDict


class StrictConfig(dg.Config):
    """Run configuration without unknown keys."""

    model_config = ConfigDict(extra="forbid")


class StrictResource(dg.ConfigurableResource):
    """A resource without unknown keys."""

    model_config = ConfigDict(extra="forbid")
