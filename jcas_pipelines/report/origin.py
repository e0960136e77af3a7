"""What a capture's stored table was made from."""

from collections.abc import Sequence

from jcas_pipelines.fusion.occupancy.coverage import heard_radars
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.site import Site
from jcas_pipelines.store.parquet import Stored


def site_of(table: Stored) -> Site:
    """The site that a capture's table was made for."""
    return Site.model_validate(table.config["site"])


def heard_in(table: Stored) -> Sequence[int]:
    """The radars that bear on a fused table."""
    chosen = {key: table.config["fusion"][key] for key in ("mode", "viewpoint")}
    return heard_radars(site_of(table), FusionSettings(**chosen))
