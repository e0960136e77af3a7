"""The sidelink between the radars, in two forms: an ideal or lossy link, and the learned JCAS link."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from jcas_pipelines.joint.settings import LinkSettings
from jcas_pipelines.settings import validate
from resources.experiments import stored_model
from resources.models import AutoencoderModel
from resources.strict import StrictResource

if TYPE_CHECKING:
    from jcas_pipelines.joint.link import JcasSidelink


class Sidelink(StrictResource):
    """Without a ``model``, the link of the fusion settings: ideal, or with their loss and delay."""

    model: str | None = Field(
        default=None, description="A model's folder or a stored experiment: messages cross its simulated JCAS link"
    )
    jcas: dict[str, Any] = Field(default={}, description="That link's comm_snr_db, symbols, code_rate and seed")

    def open(self) -> tuple["JcasSidelink | None", dict[str, Any]]:
        """A fresh JCAS link, or ``None`` for the settings' own, and what a result's provenance should say of it."""
        if self.model is None:
            return None, {}
        from jcas_pipelines.autoencoder import load
        from jcas_pipelines.joint.link import JcasSidelink

        stored = stored_model(Path(self.model).expanduser())
        model = load(self.model) if stored is None else AutoencoderModel().load(stored)
        link = validate(LinkSettings, self.jcas, "sidelink.jcas")
        about = link.model_dump() | {"model": self.model, "experiment": model.experiment.model_dump(mode="json")}
        about["weights"] = model.checkpoint.digest
        return JcasSidelink(model, link), {"jcas_link": about, "simulated": True}
