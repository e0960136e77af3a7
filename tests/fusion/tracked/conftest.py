import pandas as pd
import pytest

from jcas_pipelines.fusion.cleaning import clean, clouds
from jcas_pipelines.fusion.network import Network
from jcas_pipelines.fusion.node import POSITION_COLUMNS
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.simulator import load_scenario, simulate


class Run:
    """A simulated scene through the whole network. ``edit(table)`` spoils the points, ``site`` the poses."""

    def __init__(self, preset="demo", *, edit=None, site=None, settings=None, link=None, hook=None, **scenario):
        self.capture = simulate(load_scenario(preset, scenario))
        self.site = site(self.capture.site) if site else self.capture.site
        settings = FusionSettings(**(settings or {}))
        tables = map(edit, self.capture.tables()) if edit else self.capture.tables()
        self.network = Network(self.site, self.capture.period, settings, link, hook)
        self.updates = list(self.network.run(clouds(clean(tables, self.site, settings), self.site)))
        self.positions = self.positions_of(self.network.viewpoint)

    def positions_of(self, node):
        rows = [(update.time, *row) for update in self.updates for row in update.estimates[node].positions]
        return pd.DataFrame(rows, columns=["time", *POSITION_COLUMNS], dtype=float)

    @property
    def score(self):
        return score(self.positions, self.capture.truth, self.capture.period)

    def follows_everyone(self, error_m=0.03, wrong=0.04):
        """No swapped id, few missed or false positions, and a small error. A leaver may linger for 2 s."""
        result = self.score
        times = result.per_time
        left = times["time"].where(times["people"].diff() < 0).ffill()
        false = times["false"].sum() - times["false"][times["time"] - left < 2].clip(upper=1).sum()
        assert result.switches == 0
        assert result.missed + false <= wrong * result.matched
        assert result.mae_m <= error_m


@pytest.fixture(scope="session")
def run():
    return Run


@pytest.fixture(scope="session")
def demo():
    """Three radars. Two people walk side by side, and a third is in the room from 4 s to 12 s."""
    return Run()
