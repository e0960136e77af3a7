"""The recordings that the tracker is judged on, which of them are used in fitting, and how one is run."""

import json
import os
import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.cleaning import clean_frames
from jcas_pipelines.fusion.network import Network
from jcas_pipelines.fusion.node import NOBODY, POSITION_COLUMNS
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.tracked.node import TrackedNode
from jcas_pipelines.fusion.tracked.parameters import Parameters
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.site import Site

GAITS = tuple(f"people/gait-{name}" for name in ("011", "023", "061", "064", "free-089", "hall-077"))
OTHER_PEOPLE = (
    *(f"people/radhar-{n}" for n in "123"),
    "people/seated",
    "people/seated-reflector",
    "people/standing",
    "mars-one-person",
)
WAVES = tuple(f"waves/{name}" for name in ("walkers", "stock", "lone", "group", "office"))
SCENES = tuple(f"scenes/{name}" for name in ("dense", "pair", "crossing", "crowd", "thin"))

FITTED = (
    "people/gait-011", "people/gait-free-089", "people/radhar-1", "people/seated", "people/standing",
    "mars-one-person",     "waves/walkers", "waves/stock", "waves/office",
    "scenes/dense", "scenes/pair", "scenes/thin", "scenes/empty",
)  # fmt: skip
"""No other recording enters the scorer's training or the fit of the parameters."""

STRETCHES = {"people/seated-reflector": (25.0, 440.0), "people/standing": (22.0, 228.0), "mars-one-person": (0.5, 17.5)}
"""When one person is there, as read from the points, for the recordings that ``expected.json`` leaves out."""


def data():
    if not os.environ.get("JCAS_TEST_DATA"):
        sys.exit("Set JCAS_TEST_DATA to the folder that holds people/, waves/ and scenes/.")
    return Path(os.environ["JCAS_TEST_DATA"])


@dataclass(frozen=True)
class Case:
    """A capture in memory. ``stretch`` is when a real recording holds exactly one person."""

    name: str
    site: Site
    period: float
    points: pd.DataFrame
    truth: pd.DataFrame | None
    stretch: tuple[float, float] | None = None

    @staticmethod
    def of(name, capture, stretch=None):
        return Case(name, capture.site, capture.period, pd.concat(capture.tables()), capture.truth, stretch)

    def tables(self, progress=None):
        return [self.points]

    def alone(self, index):
        radar = self.site.radars[index].model_copy(update={"neighbours": None})
        site = self.site.model_copy(update={"radars": (radar,)})
        return replace(self, site=site, points=self.points[self.points["radar"] == radar.name])

    def without_room(self):
        return replace(self, site=self.site.model_copy(update={"room": None}))

    def between(self, start, end):
        """The part from ``start`` to ``end`` on the capture's clock."""
        truth = None if self.truth is None else self.truth[self.truth["time"].between(start, end)]
        return replace(self, points=self.points[self.points["time"].between(start, end)], truth=truth)

    @cached_property
    def clouds(self):
        return list(clean_frames(self.tables(), self.site, FusionSettings()))

    def network(self, parameters=None, scorer=None):
        settings = FusionSettings()
        network = Network(self.site, self.period, settings)
        for index in network.nodes:
            network.nodes[index] = TrackedNode(
                self.site, index, self.period, settings.tracker, settings.cleaning, parameters or Parameters(), scorer
            )
        return network

    def run(self, parameters=None):
        """The table ``positions``."""
        updates = [(each.time, each.estimates[0].positions) for each in self.network(parameters).run(self.clouds)]
        times = np.repeat([time for time, _ in updates], [len(rows) for _, rows in updates])
        rows = np.concatenate([NOBODY, *(rows for _, rows in updates)])
        return pd.DataFrame(rows, columns=POSITION_COLUMNS).assign(time=times)


@cache
def load(name):
    expected = json.loads((data() / "people/expected.json").read_text()).get(Path(name).name)
    stretch = (expected["from"], expected["to"]) if expected else STRETCHES.get(name)
    return Case.of(name, open_capture(data() / name), stretch)


def set_ups(case):
    """All radars together and each alone, with the room and without."""
    radars = [case] + [case.alone(index) for index in range(len(case.site.radars)) if len(case.site.radars) > 1]
    return radars + [each.without_room() for each in radars if case.site.room]
