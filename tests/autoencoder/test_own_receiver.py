import sys
from pathlib import Path

import numpy as np
import pytest

from examples.own_receiver import CovarianceReceiver
from jcas_pipelines.autoencoder import Sensed, load, resolve_experiment, train, validate
from jcas_pipelines.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_receiver.yaml"
SHORT = {
    "training": {"epochs_per_stage": 2, "batches_per_block": 10, "batch_size": 256},
    "evaluation": {"scenes": 5000, "snapshots": [1]},
}


def test_the_example_learns_and_loads_only_with_its_factory(tmp_path, monkeypatch):
    model = train(resolve_experiment(EXAMPLE, overrides=SHORT))
    metrics = validate(model).set_index("metric").value
    assert (metrics.bmi_bits > 2.5, metrics.p_d > 0.45, metrics.rmse_rad < 0.1) == (True, True, True)
    model.save(tmp_path)
    monkeypatch.delitem(sys.modules, "examples.own_receiver")
    with pytest.raises(InputError, match="factory="):
        load(tmp_path)
    assert "examples.own_receiver" not in sys.modules
    z = 30 * np.exp(1j * np.arange(16) * [[[0.5]], [[-0.3]]])
    np.testing.assert_equal(load(tmp_path, factory=CovarianceReceiver).sense(z), model.sense(z))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"receiver": "no_such_module:Net"}, "No module named"),
        ({"receiver": "examples.own_receiver:Missing"}, "no attribute"),
        ({"receiver": "builtins:str"}, "subclass"),
        ({"receiver_options": {"widht": 3}}, "widht"),
    ],
)
def test_a_wrong_receiver_is_explained(overrides, cause):
    with pytest.raises(InputError, match=cause):
        train(resolve_experiment(EXAMPLE, overrides=SHORT | overrides))


def test_a_wrong_shape_is_explained_at_the_first_step():
    class Narrow(CovarianceReceiver):
        def sense(self, z, beam):
            scores, angles = super().sense(z, beam)
            return Sensed(scores[:, :2], angles)

    def progress(what, done, total):
        pytest.fail("it trained")

    with pytest.raises(InputError, match=r"Return \(256, 3\)"):
        train(resolve_experiment(EXAMPLE, overrides=SHORT), progress, Narrow)
