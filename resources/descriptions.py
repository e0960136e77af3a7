"""What every asset's page says of where its table came from."""

from jcas_pipelines.autoencoder.evaluation.plan import Plan
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.joint.settings import JointSettings
from jcas_pipelines.settings import differences
from jcas_pipelines.store.layout import safe_id
from jcas_pipelines.store.parquet import Stored
from resources.experiments import built_in


def describe(stored: Stored) -> dict[str, str]:
    """A table's source, and the settings that differ from the defaults, or for an experiment from its preset."""
    config = stored.config
    changes: list[str] = []
    defaults = {"fusion": FusionSettings(), "joint": JointSettings(), "evaluation": Plan()}
    if "experiment" in config:
        name = config["experiment"]["name"]
        defaults["experiment"] = built_in().get(safe_id(name)) or Experiment(name=name)
    for section, settings in defaults.items():
        changes += differences(config.get(section, {}), settings.model_dump(mode="json"))
    if link := config.get("jcas_link"):
        changes += differences({"sidelink": {key: link[key] for key in link if key != "experiment"}}, {})
    return {
        "source": stored.provenance.get("source") or " and ".join(stored.ids),
        "changed_settings": ", ".join(changes) or "none",
    }
