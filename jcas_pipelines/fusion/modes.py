"""From settings to nodes."""

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.node import Node
from jcas_pipelines.fusion.settings import SERVER_NAME, FusionSettings
from jcas_pipelines.radar.site import Site


def make_node(site: Site, index: int | None, period: float, settings: FusionSettings) -> Node:
    """The node of radar ``index``, or for ``None`` a parameter server, which hears every radar."""
    if settings.mode == "tracked":
        from jcas_pipelines.fusion.tracked.node import TrackedNode

        return TrackedNode(site, index, period, settings.tracker, settings.cleaning)
    from jcas_pipelines.fusion.paper.nodes import CooperationNode, FederationNode, LocalNode

    if settings.mode == "cooperation":
        return CooperationNode(site, index, period, settings)
    return (FederationNode if settings.mode == "federation" else LocalNode)(site, index, period, settings)


def viewpoint_index(site: Site, settings: FusionSettings) -> int:
    """The index of the node whose positions are the result; ``SERVER`` for the parameter server."""
    names = [radar.name for radar in site.radars]
    if settings.viewpoint is None:
        return 0
    if settings.viewpoint in names:
        return names.index(settings.viewpoint)
    if settings.viewpoint != SERVER_NAME:
        choices = ", ".join([*names, SERVER_NAME])
        raise InputError(f"viewpoint: the site has no radar named {settings.viewpoint!r}. Choose one of {choices}.")
    if settings.mode == "local":
        raise InputError("viewpoint: a server hears nothing in local mode. Name a radar, or choose another mode.")
    return SERVER
