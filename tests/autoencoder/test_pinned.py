"""What a seed trains, and what its tensors are called. Users' stored models and published runs rely on both."""

import numpy as np
import pytest

from jcas_pipelines.autoencoder import resolve_experiment, train

TINY = {
    "training": {"epochs_per_stage": 1, "batches_per_block": 2, "batch_size": 64, "learning_rate": 0.01},
    "evaluation": {"scenes": 1000, "sweep_scenes": 1000, "snapshots": [1]},
}
PINS = {
    "spectrum": (
        "receiver.decoder receiver.detector receiver.estimator transmitter.beamformer transmitter.encoder",
        [0.10751, -1.30886, 0.88338, 0.63394],
    ),
    "rayleigh": (
        "receiver.array receiver.head transmitter.points transmitter.weights",
        [0.06217, 0.00408, 4.57199, 1.62555],
    ),
}


@pytest.mark.parametrize("preset", PINS)
def test_a_seed_trains_the_same_model(preset):
    rayleigh = {"receiver_options": {"amplitudes": "rayleigh"}} if preset == "rayleigh" else {}
    model = train(resolve_experiment("best" if rayleigh else preset, overrides=TINY | rayleigh))
    names, figures = PINS[preset]
    assert sorted({".".join(name.split(".")[:2]) for name in model.checkpoint.weights}) == names.split()
    found = [model.beam[0].real, model.constellation[0].imag, model.threshold(1), model.history.loss.iloc[-1]]
    np.testing.assert_allclose(found, figures, rtol=0.04)  # Adam magnifies differences in rounding
