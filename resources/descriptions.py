"""What every asset's page says of where its table came from."""

import json
from collections.abc import Iterator
from typing import Any

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.joint.settings import JointSettings
from jcas_pipelines.store.layout import safe_id
from jcas_pipelines.store.parquet import Stored
from resources.experiments import built_in


def describe(stored: Stored) -> dict[str, str]:
    """A table's source, and the settings that differ from the defaults, or for an experiment from its preset."""
    config, changes = stored.config, []
    defaults = {"fusion": FusionSettings(), "joint": JointSettings()}
    if "experiment" in config:
        name = config["experiment"]["name"]
        defaults["experiment"] = built_in().get(safe_id(name)) or Experiment(name=name)
    for section, settings in defaults.items():
        changes += _differences(config.get(section, {}), settings.model_dump(mode="json"))
    if link := config.get("jcas_link"):
        changes += _differences({"sidelink": {key: link[key] for key in link if key != "experiment"}}, {})
    return {
        "source": stored.provenance.get("source") or " and ".join(stored.ids),
        "changed_settings": ", ".join(changes) or "none",
    }


def _differences(values: dict[str, Any], defaults: Any, prefix: str = "") -> Iterator[str]:
    """Each changed value as ``--set`` would write it."""
    for key, value in values.items():
        default = defaults.get(key) if isinstance(defaults, dict) else None
        if isinstance(value, dict):
            yield from _differences(value, default, f"{prefix}{key}.")
        elif value != default:
            yield f"{prefix}{key}={value if isinstance(value, str) else json.dumps(value)}"
