"""Simulated echoes of the sidelink's transmissions, and the bearings that the trained receiver finds in them.

This is the one place where a capture's truth reaches a tracker.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch

from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.channels.narrowband import Narrowband
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.fusion.network import update_number
from jcas_pipelines.fusion.node import Node
from jcas_pipelines.fusion.tracked.node import TrackedNode
from jcas_pipelines.radar.site import Radar, Site

BLOCK_UPDATES = 256  # sensed together
CALIBRATION_SCENES = 5_000


def true_bearings(radar: Radar, places: np.ndarray) -> np.ndarray:
    """Radians from the radar's boresight on the floor, positive to its right, of ``places`` (..., 2)."""
    offsets, yaw = places - radar.position[:2], math.radians(radar.yaw_deg)
    return np.arctan2(offsets @ (math.cos(yaw), math.sin(yaw)), offsets @ (-math.sin(yaw), math.cos(yaw)))


def bearing_sigma(model: Model, snapshots: int) -> float:
    """The receiver's RMSE in radians on scenes of its own experiment, or the sector's width if it finds nothing."""
    experiment = model.experiment
    bench = Bench(model.channel, model.signal, snapshots, CALIBRATION_SCENES)
    trial = bench.run(model.sense_tensor)
    table = bench.score(trial, model.encoding.decide(trial.sensed.scores, model.threshold(snapshots)))
    rmse = float(table.set_index("metric").value["rmse_rad"])
    return rmse if rmse > 0 else experiment.radar_sector[1] - experiment.radar_sector[0]


class Bearings:
    """The ``before_fuse`` hook that gives each radar's tracker the bearings of its own echoes.

    Each radar's array faces along its boresight. In every update, ``snapshots`` of its symbols come back from the
    people in the model's radar sector, each a point at the model's radar SNR. The code's scrambler makes those
    symbols uniform whatever the message, so they are drawn here, and every run of a sweep gets the same echoes.
    """

    def __init__(self, model: Model, site: Site, period: float, truth: pd.DataFrame, snapshots: int, seed: int) -> None:
        self.sigma = bearing_sigma(model, snapshots)
        self._model, self._site, self._period, self._snapshots = model, site, period, snapshots
        self._experiment = model.experiment.model_copy(update={"seed": seed})
        self._people: dict[int, tuple[float, np.ndarray]] = {}  # for each update, the last truth that it may use
        for time, rows in truth.dropna(subset=["x", "y"]).groupby("time"):
            self._people[update_number(time, period)] = time, rows[["x", "y"]].to_numpy(float)
        self._blocks: dict[int, np.ndarray] = {}

    def __call__(self, time: float, nodes: Mapping[int, Node]) -> None:
        number = round(time / self._period)
        block, row = divmod(number, BLOCK_UPDATES)
        if block not in self._blocks:
            self._blocks[block] = self._sense(block)
        seen_at = self._people[number][0] if number in self._people else time
        for radar, angles in enumerate(self._blocks[block][:, row]):
            if isinstance(node := nodes[radar], TrackedNode) and np.isfinite(angles[0]):
                node.add_bearings(radar, seen_at, angles, self.sigma)

    def _sense(self, block: int) -> np.ndarray:
        """(radars, BLOCK_UPDATES, T_max) bearings; NaN beyond the number of targets found."""
        numbers = range(block * BLOCK_UPDATES, (block + 1) * BLOCK_UPDATES)
        people = {row: self._people[number][1] for row, number in enumerate(numbers) if number in self._people}
        places = np.full((BLOCK_UPDATES, max(map(len, people.values()), default=1), 2), np.nan)
        for row, present in people.items():
            places[row, : len(present)] = present
        angles = np.concatenate([true_bearings(radar, places) for radar in self._site.radars])
        draws = Draws(self._experiment, "scenes", block % 2**63)
        # One slot per person. Those outside the sector have no echo; there may be more inside than T_max.
        bearings, (start, end) = torch.from_numpy(angles).float(), self._experiment.radar_sector
        channel = Narrowband(self._experiment)
        scenes = channel.scenes_at(draws, bearings, (start <= bearings) & (bearings <= end), self._snapshots)
        z = channel.echo(scenes, self._model.signal)
        return self._model.sense(z.numpy())[1].reshape(len(self._site.radars), BLOCK_UPDATES, -1)
