import numpy as np
import pytest
import torch

from jcas_pipelines.autoencoder import load, resolve_experiment, train
from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.classical.baselines import baselines
from jcas_pipelines.autoencoder.evaluation.validation import validate
from jcas_pipelines.errors import InputError

SMALL = {
    "antennas": 8,
    "max_targets": 2,
    "messages": 4,
    "radar_snr_db": 25,
    "false_alarm_rate": 0.03,
    "array": {"coupling": 0.2},
    "training": {"epochs_per_stage": 5, "batches_per_block": 6, "batch_size": 100, "learning_rate": 0.02},
    "evaluation": {"scenes": 3000, "sweep_scenes": 1000, "snapshots": [1]},
}


@pytest.fixture(scope="module")
def model():
    return train(resolve_experiment("best-impaired", overrides=SMALL))


def test_it_learns_array_faults_that_it_is_not_told(model):
    angles = torch.linspace(*model.experiment.radar_sector, 50)
    true = AntennaArray.of(model.experiment).steer(angles)

    def mismatch(responses):
        overlap = torch.linalg.vecdot(true, responses).abs() / (true.norm(dim=1) * responses.norm(dim=1))
        return (1 - overlap**2).mean()

    learned = model.receiver.array().response(angles.sin()[None])[:, 0].T
    assert mismatch(learned) < mismatch(AntennaArray(8).steer(angles)) / 30


def test_it_halves_the_gospa_of_maximum_likelihood_on_a_faulty_array(model):
    ours = validate(model).set_index("metric").value
    theirs = baselines(model).set_index(["method", "metric"]).value["maximum_likelihood"]
    assert ours["gospa_rad"] < theirs["gospa_rad"] / 2
    assert ours["p_f"] == pytest.approx(0.03, abs=0.012)


def test_a_saved_model_answers_any_snapshot_count_and_each_scene_alone(model, tmp_path):
    model.save(tmp_path)
    random, angles = np.random.default_rng(0), [-0.2, 0.15]
    steering = AntennaArray.of(model.experiment).steer(torch.tensor(angles)).numpy()
    fades, noise = (random.normal(size=(40, 11, size, 2)) @ [1, 1j] / 2**0.5 for size in (2, 8))
    z = 15 * fades @ steering + noise
    counts, found = load(tmp_path).sense(z)
    assert (counts == 2).all()
    assert np.abs(np.sort(found) - angles).max() < 0.01
    assert model.sense(z[7:8])[1] == pytest.approx(found[7:8], abs=1e-5)


def test_silence_gives_no_target(model):
    assert model.sense(np.zeros((3, 1, 8)))[0].tolist() == [0, 0, 0]


def test_a_misspelt_option_is_refused():
    with pytest.raises(InputError, match="head_with"):
        train(resolve_experiment("best", overrides={"receiver_options": {"head_with": 8}}))
