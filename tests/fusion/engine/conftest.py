from types import SimpleNamespace

import numpy as np
import pytest

from jcas_pipelines.radar.frame import Frame, to_table
from jcas_pipelines.radar.site import Radar, Room, Site

POSES = [((3, 0, 1.2), 0), ((0, 3, 1.2), -90), ((6, 3, 1.2), 90)]


@pytest.fixture
def record():
    """Make a capture in memory, in which ``people(radar, time)`` lists the floor positions that a radar sees."""

    def make(people, times=None, radars=3, points=30, noise=2, neighbours=None, room=True, period=0.1, edit=None):
        random = np.random.default_rng(0)
        site = Site(
            room=Room(x=(0, 6), y=(0, 6)) if room else None,
            radars=[
                Radar(name=f"r{i}", position=position, yaw_deg=yaw, neighbours=neighbours and neighbours[i])
                for i, (position, yaw) in enumerate(POSES[:radars])
            ],
        )
        times = times or [np.arange(20) * period] * radars
        order = sorted((float(time), index) for index in range(radars) for time in times[index])
        frames = []
        for number, (time, index) in enumerate(order):
            radar, places = site.radars[index], np.reshape(people(index, time), (-1, 2))
            moves = (np.reshape(people(index, time + 1e-3), (-1, 2)) - places) / 1e-3
            bodies = [random.normal((x, y, 1), (0.08, 0.08, 0.3), (points, 3)) for x, y in places]
            rays = np.concatenate([*bodies, random.uniform((0, 0, 0), (6, 6, 2), (noise, 3))]) - radar.position
            velocities = np.concatenate([moves.repeat(points, axis=0), np.zeros((noise, 2))])
            doppler = random.normal((velocities * rays[:, :2]).sum(axis=1) / np.linalg.norm(rays, axis=1), 0.3)
            rows = np.column_stack([rays @ radar.rotation(), doppler, np.full(len(rays), 20)]).astype(np.float32)
            if edit:
                edit(rows)
            frames.append(Frame(number, time, rows))
        table = to_table(frames, [index for _, index in order], [radar.name for radar in site.radars])
        return SimpleNamespace(site=site, period=period, table=table, tables=lambda progress=None: iter([table]))

    return make
