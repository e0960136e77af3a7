import numpy as np
import pytest
import torch

from jcas_pipelines.autoencoder import Narrowband, load, resolve_experiment, train
from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.channels.sets import fixed_scenes
from jcas_pipelines.autoencoder.classical.baselines import baselines
from jcas_pipelines.autoencoder.evaluation.trials import Bench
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


def test_it_beats_an_uncalibrated_search_and_ties_a_calibrated_one(model):
    ours = validate(model).set_index("metric").value
    theirs = baselines(model).query("metric == 'gospa_rad'").set_index("method").value
    assert ours["gospa_rad"] < 0.7 * theirs["maximum_likelihood"]
    assert ours["p_f"] == pytest.approx(0.03, abs=0.012)
    for method in ("true_array", "calibrated"):
        assert theirs[f"maximum_likelihood_{method}"] == pytest.approx(ours["gospa_rad"], rel=0.2)
    assert theirs["maximum_likelihood_self_calibrated"] < theirs["maximum_likelihood"]


@pytest.mark.parametrize("labelled", [True, False])
def test_it_calibrates_itself_to_another_array(model, tmp_path, labelled):
    faults = {"array": {"seed": 3, "gain_db": 1.5, "phase_deg": 15}}
    other = Narrowband(resolve_experiment("best", overrides=SMALL | faults))
    scenes = next(fixed_scenes(other, "calibration", 1, 2000))
    z, angles = other.echo(scenes, model.signal).numpy(), scenes.angles.masked_fill(~scenes.present, torch.nan)
    model.calibrate(z, angles if labelled else None).save(tmp_path)
    calibrated, bench = load(tmp_path), Bench(other, model.signal)
    before, after = (
        bench.sensing(each.sense_tensor, each.threshold(1)).set_index("metric").value for each in (model, calibrated)
    )
    assert (after.p_d > 0.95 > before.p_d, after.p_f < 0.045) == (True, True)
    assert after.median_error_rad < (0.003 if labelled else 0.03)
    assert calibrated.threshold(2) == model.threshold(2)


@pytest.mark.parametrize(
    ("scenes", "angles", "cause"),
    [(5, None, "too few"), (100, np.zeros(7), "a row for each"), (100, [20] * 100, "radians")],
)
def test_a_hopeless_calibration_is_explained(model, scenes, angles, cause):
    with pytest.raises(InputError, match=cause):
        model.calibrate(np.ones((scenes, 1, 8)), angles)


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


def test_over_a_range_of_snr_weak_echoes_get_more_of_the_beam():
    schedule = {
        "epochs_per_stage": 3,
        "batches_per_block": 8,
        "batch_size": 200,
        "learning_rate": 0.03,
        "snapshots": [1],
    }
    ranged = SMALL | {"array": {}, "max_targets": 1, "radar_snr_db": [-5, 40], "training": schedule}
    model = train(resolve_experiment("best", overrides=ranged))
    weak, strong, beyond = (model.channel.signal_metrics(model.at(snr_db).signal) for snr_db in (0, 40, 60))
    assert weak["comm_gain_db"] + 1 < strong["comm_gain_db"] == beyond["comm_gain_db"]
    np.testing.assert_allclose(model.at(17.5).beam, model.beam)


def test_silence_gives_no_target(model):
    assert model.sense(np.zeros((3, 1, 8)))[0].tolist() == [0, 0, 0]


def test_a_misspelt_option_is_refused():
    with pytest.raises(InputError, match="head_with"):
        train(resolve_experiment("best", overrides={"receiver_options": {"head_with": 8}}))
