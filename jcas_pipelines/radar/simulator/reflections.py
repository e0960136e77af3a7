"""Echoes that meet a flat surface on their way: a wall, the floor or a mirror."""

from collections.abc import Iterator

import numpy as np

from jcas_pipelines.radar.simulator.blobs import Blobs
from jcas_pipelines.radar.site import Room

NEAREST_SURFACE_M = 0.2  # a radar gets nothing from the wall that it hangs on


def walls(room: Room) -> np.ndarray:
    """The ends of the four walls, (4, 2, 2)."""
    corners = np.column_stack([np.take(room.x, [0, 1, 1, 0]), np.take(room.y, [0, 0, 1, 1])])
    return np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)


def mirrored(
    position: np.ndarray, velocity: np.ndarray, ends: np.ndarray, radar: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The images' positions and velocities in the surface between ``ends``, and whether the radar sees them in it."""
    length = np.linalg.norm(ends[1] - ends[0])
    along = (ends[1] - ends[0]) / length
    normal = np.array([-along[1], along[0]])
    normal *= np.sign((radar - ends[0]) @ normal) or 1
    own, theirs = (radar - ends[0]) @ normal, (position - ends[0]) @ normal
    image = position - 2 * theirs[..., None] * normal
    meets = (radar + (image - radar) * (own / np.maximum(own + theirs, 1e-9))[..., None] - ends[0]) @ along
    reaches = (own > NEAREST_SURFACE_M) & (theirs > 0) & (meets >= 0) & (meets <= length)
    return image, velocity - 2 * (velocity @ normal)[..., None] * normal, reaches


def one_leg(body: Blobs, image: Blobs, strength: float) -> Iterator[Blobs]:
    """Out one way and back the other: the mean of the two paths, at the bearing of whichever it came back on."""
    distance = (body.range + image.range) / 2
    count = strength / 2 * image.points * (np.maximum(body.range, 0) / np.maximum(distance, 0.1)) ** 2
    for bearing in (body.bearing, image.bearing):
        yield body._replace(points=count, range=distance, bearing=bearing, doppler=(body.doppler + image.doppler) / 2)


def off_the_floor(body: Blobs, radar_height: float, strength: float) -> Blobs:
    """Straight out and back by way of the floor: points under the person, at a longer range."""
    direct, bounced = (np.hypot(body.range, radar_height + sign * body.height) for sign in (-1, 1))
    share = (direct + bounced) / 2 / bounced  # of the way to the image under the floor
    height = radar_height - share * (radar_height + body.height)
    return body._replace(points=strength * body.points, range=share * body.range, height=height, swing=0.0)
