"""One radar and the people whom it saw walk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jcas_pipelines.radar.site import Radar, Room

RELIABLE_RANGE_M = 7.0
RELIABLE_FIELD = 0.9  # of the field of view


@dataclass(frozen=True)
class View:
    """``walkers`` are ``WALKER`` records, placed by the radar's stated pose."""

    radar: Radar
    walkers: np.ndarray

    @property
    def origin(self) -> complex:
        """Where the radar stands."""
        return complex(*self.radar.position[:2])

    @cached_property
    def reach(self) -> float:
        """How far along the floor it is known to see. In a crowd that is only the nearest few metres."""
        distances = np.abs(self.walkers["place"] - self.origin)
        return min(float(np.quantile(distances, 0.9)), RELIABLE_RANGE_M) if len(distances) else RELIABLE_RANGE_M

    def during(self, start: float, end: float) -> "View":
        """With only the sightings between two times."""
        return View(self.radar, self.walkers[slice(*np.searchsorted(self.walkers["time"], [start, end]))])

    def sees(self, places: np.ndarray) -> np.ndarray:
        """Whether it should see someone at these places."""
        own = (np.column_stack([places.real, places.imag, np.ones(len(places))]) - self.radar.position) @ self.rotation
        edge = np.cos(np.radians(RELIABLE_FIELD * self.radar.fov_deg / 2))
        return (np.abs(places - self.origin) < self.reach) & (own[:, 1] > edge * np.linalg.norm(own, axis=1))

    @cached_property
    def rotation(self) -> np.ndarray:
        """The radar's."""
        return self.radar.rotation()


def inside(room: Room | None, places: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """Which places lie in the room, or within ``margin`` of it."""
    if room is None:
        return np.ones(len(places), bool)
    (west, east), (south, north), x, y = room.x, room.y, places.real, places.imag
    return (west - margin <= x) & (x <= east + margin) & (south - margin <= y) & (y <= north + margin)
