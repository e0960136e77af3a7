import dagster as dg
import pytest

from jcas_pipelines.deployment.instance import open_instance
from jcas_pipelines.radar.simulator import load_scenario, simulate


@pytest.fixture
def instance():
    """The home's real Dagster instance."""
    with open_instance() as opened:
        yield opened


@pytest.fixture
def scratch_instance():
    """A Dagster instance in memory, for tests of many runs."""
    with dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}}) as opened:
        yield opened


@pytest.fixture
def make_capture():
    """Write a short simulated capture into a folder."""

    def make(folder, seed=0, preset="demo", seconds=2):
        simulate(load_scenario(preset, {"seconds": seconds, "seed": seed})).write(folder)
        return folder

    return make


@pytest.fixture
def tiny():
    """Settings under which any experiment trains in a moment, and learns next to nothing."""
    return {
        "training": {"epochs_per_stage": 2, "batches_per_block": 2, "batch_size": 200},
        "evaluation": {"scenes": 1500, "sweep_scenes": 1000, "snapshots": [1, 2]},
    }
