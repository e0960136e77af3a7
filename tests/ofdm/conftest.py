import pytest

from jcas_pipelines.autoencoder import resolve_experiment, train
from jcas_pipelines.autoencoder.presets import nested
from jcas_pipelines.settings import merge

SMALL = {
    "antennas": 32,
    "max_targets": 3,
    "channel_options": {"subcarriers": 64, "spacing_hz": 480e3, "prefix_share": 0.14, "power_w": 4},
    "training": {"epochs_per_stage": 1, "batches_per_block": 1, "batch_size": 16, "radar_weight": 1},
    "evaluation": {"scenes": 2000, "baseline_scenes": 100},
}


@pytest.fixture(scope="session")
def small():
    """Makes the ofdm preset at an eighth of its size, with changes."""
    return lambda **changes: resolve_experiment("ofdm", overrides=merge(SMALL, nested(changes)))


@pytest.fixture(scope="session")
def model(small):
    return train(small())
