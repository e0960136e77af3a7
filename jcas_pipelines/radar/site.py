"""The site file: a room and the radars in it."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jcas_pipelines.settings import Settings, read_yaml, validate


class Room(Settings):
    """The floor's extent in metres."""

    x: tuple[float, float]
    y: tuple[float, float]


class Radar(Settings):
    """One radar: where it is, and where its points come from."""

    name: str
    position: tuple[float, float, float]
    yaw_deg: float = 0.0
    tilt_deg: float = 0.0
    roll_deg: float = 0.0
    fov_deg: float = 120.0
    clock_offset_s: float = 0.0
    frame_period_s: float | None = None
    neighbours: tuple[str, ...] | None = None
    file: str | None = None
    times: str | None = None
    cfg: str | None = None
    layout: str | None = None
    command_port: str | None = None
    data_port: str | None = None
    data_baud: int = 921_600

    def rotation(self) -> np.ndarray:
        """The (3, 3) matrix R of ``room = R @ own + position``."""
        return Rotation.from_euler("ZXY", [self.yaw_deg, -self.tilt_deg, self.roll_deg], degrees=True).as_matrix()


class Site(Settings):
    """The content of ``site.yaml``."""

    room: Room | None = None
    radars: tuple[Radar, ...]

    def heard_by(self, index: int) -> tuple[int, ...]:
        """Indices of the radars whose messages radar ``index`` receives."""
        names = self.radars[index].neighbours
        return tuple(i for i, radar in enumerate(self.radars) if i != index and (names is None or radar.name in names))


def read_site(path: Path) -> Site:
    """Read and check a site file."""
    return validate(Site, read_yaml(path), path)
