"""The ``tracked`` mode: a federation of trackers that exchange component summaries."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jcas_pipelines.fusion.tracked.node import TrackedNode

__all__ = ["TrackedNode"]


def __getattr__(name: str) -> Any:
    """Import the node, and numba with it, only when it is asked for."""
    if name != "TrackedNode":
        raise AttributeError(name)
    from jcas_pipelines.fusion.tracked.node import TrackedNode

    return TrackedNode
