"""Which floor the working radars see, and so in which zones a head count is known."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.modes import viewpoint_index
from jcas_pipelines.fusion.occupancy.geometry import depth_in
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.site import Radar, Site

SILENCE_S = 1.0  # real logs lose up to 5% of their frames, but not ten in a row
SILENCE_FRAMES = 3
REACH_M = 12.0  # a little more than the longest range in the real recordings of people
BODY_HEIGHT_M = 1.0
SAMPLES = 48  # places along each side of a zone's bounding box
MIN_COVERED = 0.25  # of a zone's floor: with less in view, nothing is claimed about it
MIN_KEPT = 0.75  # of the floor that all radars see; one radar in the middle of a wall sees 86% of a square room


def silence_s(radar: Radar, period: float) -> float:
    """A radar that gives no frame for longer than this is not working."""
    return max(SILENCE_S, SILENCE_FRAMES * (radar.frame_period_s or period))


def heard_radars(site: Site, settings: FusionSettings) -> Sequence[int]:
    """The radars whose frames bear on the viewpoint's positions."""
    viewpoint = viewpoint_index(site, settings)
    if viewpoint == SERVER:
        return range(len(site.radars))
    return [viewpoint] if settings.mode == "local" else [viewpoint, *site.heard_by(viewpoint)]


def in_view(radars: Sequence[Radar], places: np.ndarray) -> np.ndarray:
    """Whether each radar can see someone at each place (x + iy), as (radars, *places.shape). Walls are not known."""
    seen = np.empty((len(radars), *places.shape), bool)
    bodies = np.stack([places.real, places.imag, np.full(places.shape, BODY_HEIGHT_M)], axis=-1)
    for index, radar in enumerate(radars):
        own = (bodies - radar.position) @ radar.rotation()
        distance = np.linalg.norm(own, axis=-1)
        seen[index] = (distance <= REACH_M) & (own[..., 1] >= distance * np.cos(np.radians(radar.fov_deg / 2)))
    return seen


class Cover(NamedTuple):
    """How well one zone is watched."""

    share: float  # of its floor that a working radar sees
    known: bool  # whether that is enough to give a head count


class Coverage:
    """``covers(working)`` gives the whole site's ``Cover`` and then each zone's, from one flag for each radar.

    Only floor inside the room counts. A site without a room is the floor that its radars see.
    """

    def __init__(self, site: Site) -> None:
        if site.room:
            floors = [_grid(np.transpose([site.room.x, site.room.y]))]
        else:
            around = _grid(np.array([[-REACH_M, -REACH_M], [REACH_M, REACH_M]]))
            patches = [(radar, around + complex(*radar.position[:2])) for radar in site.radars]
            floors = [np.concatenate([places[in_view([radar], places)[0]] for radar, places in patches])]
        for zone in site.zones:
            corners = np.array(zone.polygon)
            places = _grid(np.clip(corners, *np.transpose([site.room.x, site.room.y])) if site.room else corners)
            floors.append(places[depth_in(zone, places) > 0])
        self._views = [in_view(site.radars, places) for places in floors]
        self.covers = lru_cache(maxsize=256)(self._covers)

    def _covers(self, working: tuple[bool, ...]) -> list[Cover]:
        covers = []
        for index, views in enumerate(self._views):
            seen, seeable = views[list(working)].any(axis=0).sum(), views.any(axis=0).sum()
            share = float(seen / max(views.shape[1], 1))
            covers.append(Cover(share, bool(share > (MIN_COVERED if index else 0) and seen >= MIN_KEPT * seeable)))
        return covers


def _grid(corners: np.ndarray) -> np.ndarray:
    """Evenly spread places in the bounding box of some (n, 2) corners."""
    low, high = corners.min(axis=0), corners.max(axis=0)
    x, y = (low + (high - low) * (np.arange(SAMPLES)[:, None] + 0.5) / SAMPLES).T
    return (x + 1j * y[:, None]).ravel()
