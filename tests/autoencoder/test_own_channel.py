import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from examples.own_channel import WallChannel
from jcas_pipelines.autoencoder import Narrowband, evaluate, load, resolve_experiment, train, validate
from jcas_pipelines.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT = {
    "training": {"epochs_per_stage": 2, "batches_per_block": 8, "batch_size": 256, "learning_rate": 0.02},
    "evaluation": {"scenes": 3000, "snapshots": [1]},
}


def test_the_example_is_short_learns_and_needs_its_class_only_to_simulate(tmp_path, monkeypatch):
    assert len((EXAMPLES / "own_channel.py").read_text().splitlines()) < 40
    model = train(resolve_experiment(EXAMPLES / "own_channel.yaml", overrides=SHORT))
    assert validate(model).set_index("metric").value.p_d > 0.5
    model.save(tmp_path)
    monkeypatch.delitem(sys.modules, "examples.own_channel")
    loaded, z = load(tmp_path), 30 * np.exp(0.5j * np.arange(16))[None, None]
    np.testing.assert_equal(loaded.sense(z), model.sense(z))
    for needs_the_channel in (validate, evaluate):
        with pytest.raises(InputError, match="channel="):
            needs_the_channel(loaded)
    assert "examples.own_channel" not in sys.modules
    along = {"channel_options.wall": [0.3, 30]}
    curves = evaluate(load(tmp_path, channel=WallChannel), along=along, baselines=False).curves
    given, same, louder = curves.value[curves.metric == "gospa_rad"]
    assert given == same < louder


def test_the_beam_learns_from_an_edited_echo_equation():
    class Turned(Narrowband):
        """Targets are lit from 0.8 rad to their side."""

        def echo(self, scenes, signal):
            light = self.array.steer(scenes.angles - 0.8) @ signal.beam
            return (scenes.fades * light[:, None]) @ self.array.steer(scenes.angles) + scenes.noise

    model = train(resolve_experiment("quick", overrides=SHORT | {"radar_snr_db": 5}), channel=Turned)
    turned, usual = (model.channel.sector_gain_db(model.signal.beam, (at - 0.3, at + 0.3)) for at in (-0.8, 0))
    assert turned > usual + 6
    assert model.experiment.channel == "own:factory"


@pytest.mark.parametrize(
    ("name", "cause"), [("no_such_module:Channel", "No module named"), ("builtins:str", "subclass")]
)
def test_a_wrong_channel_is_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        train(resolve_experiment("quick", overrides=SHORT | {"channel": name}))


def test_the_sionna_example_points_its_direct_path_at_the_receiver_and_trains():
    pytest.importorskip("sionna")
    model = train(resolve_experiment(EXAMPLES / "sionna_channel.yaml", overrides=SHORT))
    channels = sys.modules["examples.sionna_channel"].responses(16, model.experiment.comm_sector, 0)
    angles = torch.linspace(-1.5, 1.5, 301)
    strongest = angles[(channels @ model.channel.array.steer(angles).mH).abs().argmax(1)].rad2deg()
    assert strongest.quantile(torch.tensor([0.1, 0.9])).tolist() == pytest.approx([32, 48], abs=2)
    assert channels.abs().square().mean() == pytest.approx(1, rel=0.1)
    assert validate(model).set_index("metric").value.bmi_bits > 2.5
