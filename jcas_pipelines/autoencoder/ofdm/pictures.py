"""One scene as the radar sees it, for the range-angle and range-Doppler pictures."""

import numpy as np
import pandas as pd
import torch

from jcas_pipelines.autoencoder.channels.sets import fixed_scenes
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.ofdm.model import OfdmModel
from jcas_pipelines.autoencoder.ofdm.settings import REACH_CELLS
from jcas_pipelines.tables import TABLES

POINTS_AN_AXIS = 64
LEAST_POINTS_A_CELL = 2
SCENES = 16  # the picture shows the one of these with the most targets


@torch.no_grad()
def picture_table(model: Model) -> pd.DataFrame:
    """The spectrum of a validation scene, its targets and the model's detections. Empty for a narrowband model.

    A ``spectrum`` row lies on the range-angle or the range-speed plane, and holds the maximum over the third axis.
    """
    names = list(TABLES["radar_picture"].names)
    if not isinstance(model, OfdmModel):
        return pd.DataFrame(columns=names)
    window, scenes = model.receiver.window, next(fixed_scenes(model.channel, "validation", 1, SCENES))
    echoes = model.channel.echo(scenes, model.signal)
    echoes = echoes._make(part[:1] for part in echoes)
    sensed = model.sense_tensor(echoes)
    count = model.encoding.decide(sensed.scores, model.threshold(1))
    low, high = window.bounds(REACH_CELLS)
    fineness = (POINTS_AN_AXIS * window.cell / (high - low)).clamp(min=LEAST_POINTS_A_CELL)
    grid = window.grid(tuple(fineness.tolist()), REACH_CELLS)
    spectrum = window.spectrum(window.match(echoes), model.receiver.arrays().receiving, grid)[0]

    def rows(kind: str, coordinates: torch.Tensor) -> pd.DataFrame:
        table = pd.DataFrame(coordinates.numpy(), columns=["angle_deg", "range_m", "speed_mps"][: len(grid)])
        return table.assign(kind=kind, angle_deg=np.degrees(table.angle_deg))

    cells = rows("spectrum", window.coordinates(torch.cartesian_prod(*grid)))
    cells["level_db"] = 10 * spectrum.flatten().clamp(min=1e-6).log10().numpy()
    planes = [
        cells.groupby(["kind", "range_m", across], as_index=False).level_db.max()
        for across in cells.columns.intersection(["angle_deg", "speed_mps"])
    ]
    marks = rows("target", scenes.angles[0, : scenes.counts[0]]), rows("detection", sensed.given(count)[0, : count[0]])
    return pd.concat([*planes, *marks], ignore_index=True).reindex(columns=names)
