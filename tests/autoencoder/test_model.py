"""A briefly trained model, used as a user would, on a channel that is written out again here in NumPy."""

import dataclasses

import numpy as np
import pytest
import safetensors.numpy

from jcas_pipelines.autoencoder import load, resolve_experiment, snapshot_sweep, train, validate
from jcas_pipelines.autoencoder.evaluation.validation import beam_table, constellation_table
from jcas_pipelines.errors import InputError
from jcas_pipelines.report import autoencoder_figures as figures


@pytest.fixture(scope="module")
def model():
    overrides = {
        "training": {"epochs_per_stage": 4, "batches_per_block": 10, "batch_size": 500},
        "evaluation": {"scenes": 40_000, "sweep_scenes": 20_000, "snapshots": [2]},
    }
    return train(resolve_experiment("quick", overrides=overrides))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def normal(random, *shape):
    return random.normal(0, 0.5**0.5, (*shape, 2)) @ [1, 1j]


def steer(degrees):
    return np.exp(1j * np.pi * np.sin(np.radians(degrees))[..., None] * np.arange(16))


def echoes(model, random, size, snapshots):
    counts, degrees = random.integers(4, size=size), random.uniform(-20, 20, (size, 3))
    gains = (
        10
        * normal(random, size, snapshots, 3)
        * ((np.arange(3) < counts[:, None]) * (steer(degrees) @ model.beam))[:, None]
    )
    z = gains @ steer(degrees) * random.choice(model.constellation, (size, snapshots, 1))
    return counts, np.radians(degrees), z + normal(random, *z.shape)


def test_the_link_carries_the_bits_that_validation_reports(model, random):
    assert np.mean(np.abs(model.constellation) ** 2) == pytest.approx(1, rel=1e-5)
    assert np.linalg.norm(model.beam) == pytest.approx(1, rel=1e-5)
    messages = random.integers(8, size=40_000)
    kappa = 10 * normal(random, 40_000) * (steer(random.uniform(30, 50, 40_000)) @ model.beam)
    llr = model.demap(kappa * model.constellation[messages] + normal(random, 40_000), kappa)
    bits = messages[:, None] >> [2, 1, 0] & 1
    bmi = 3 - np.logaddexp(0, llr * (1 - 2 * bits)).sum(1).mean() / np.log(2)
    reported = validate(model).set_index("metric").value
    assert bmi == pytest.approx(reported.bmi_bits, abs=0.03)
    assert bmi > 2.75
    assert reported.merged_pairs == 0


@pytest.mark.parametrize("snapshots", [1, 2, 3])
def test_sensing_holds_its_false_alarm_rate_even_at_an_untrained_snapshot_count(model, random, snapshots):
    true_counts, truth, z = echoes(model, random, 20_000, snapshots)
    counts, angles = model.sense(z)
    assert np.maximum(counts - true_counts, 0).sum() / (3 - true_counts).sum() == pytest.approx(0.01, rel=0.3)
    assert np.minimum(counts, true_counts).sum() / true_counts.sum() > 0.6
    assert np.array_equal(np.isfinite(angles), np.arange(3) < counts[:, None])
    lone = (counts == 1) & (true_counts == 1)
    assert np.median(np.abs(angles[lone, 0] - truth[lone, 0])) < 0.03


def test_an_answer_does_not_depend_on_the_batch(model, random):
    z = echoes(model, random, 2500, 2)[2]
    whole, llr = model.sense(z), model.demap(z[:, 0, 0], z[:, 1, 0])
    for rows in (slice(0, 1), slice(2040, 2077), slice(None, None, -7), slice(0, 0)):
        counts, angles = model.sense(z[rows])
        assert np.array_equal(counts, whole[0][rows])
        np.testing.assert_allclose(angles, whole[1][rows], atol=1e-5)
        np.testing.assert_allclose(model.demap(z[rows, 0, 0], z[rows, 1, 0]), llr[rows], atol=1e-4)


def test_a_dead_channel_says_nothing(model):
    assert not model.demap([1j, 0], 0).any()
    assert np.isfinite(model.demap([1e8, 1], [1e-8, 1e8])).all()
    assert model.sense(np.zeros((1, 1, 16)))[0] == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.sense(np.zeros((5, 16))), r"z\[:, None, :\]"),
        (lambda model: model.sense(np.zeros((5, 16, 1))), r"\(N, snapshots, 16\)"),
        (lambda model: model.sense(np.full((1, 1, 16), np.nan)), "NaN"),
        (lambda model: model.demap(np.zeros(3), np.zeros(2)), r"\(N,\)"),
        (lambda model: model.demap("text", 1), "complex numbers"),
    ],
)
def test_wrong_arrays_are_explained(model, call, cause):
    with pytest.raises(InputError, match=cause):
        call(model)


def test_a_saved_model_answers_the_same_and_its_settings_train_it_again(model, random, tmp_path):
    model.save(tmp_path / "model")
    loaded, z = load(str(tmp_path / "model")), echoes(model, random, 300, 1)[2]
    np.testing.assert_equal(loaded.sense(z), model.sense(z))
    np.testing.assert_equal(loaded.demap(z[:, 0, 0], 2), model.demap(z[:, 0, 0], 2))
    assert loaded.history.equals(model.history)
    assert resolve_experiment(tmp_path / "model" / "experiment.yaml") == model.experiment


def test_damaged_missing_and_newer_models_are_explained(model, tmp_path):
    content = model.checkpoint.to_bytes()
    cases = {
        "damaged": content[:-9],
        "not a JCAS model": safetensors.numpy.save({"x": np.zeros(1)}),
        "format 3": content.replace(b'\\"format\\": 2', b'\\"format\\": 3'),
        "do not fit": dataclasses.replace(model.checkpoint, weights={}).to_bytes(),
    }
    with pytest.raises(InputError, match="No such file"):
        load(tmp_path)
    for cause, broken in cases.items():
        (tmp_path / "model.safetensors").write_bytes(broken)
        with pytest.raises(InputError, match=rf"model\.safetensors.*{cause}"):
            load(tmp_path)


def test_the_figures_show_the_tables(model):
    points, beam, sweep = constellation_table(model), beam_table(model), snapshot_sweep(model)
    np.testing.assert_allclose(beam.gain_db, 20 * np.log10(np.abs(steer(beam.angle_deg.values) @ model.beam)), atol=0.1)
    history, name = model.history, r"$\broken$"
    runs = validate(model).assign(setting_value=name)
    rmse = sweep[sweep.metric == "rmse_rad"]
    for figure, shown in (
        (figures.constellation_figure(points), model.constellation.imag),
        (figures.beam_figure(beam), beam.gain_db),
        (figures.training_figure(history[history.stage == 1]), history.loss[:4]),
        (figures.false_alarm_figure(history.assign(experiment=name)), history.p_f[4:]),
        (figures.snapshot_figure(sweep, rmse.assign(method="esprit")), rmse.value),
        (figures.sweep_figure(runs, name), runs.value[runs.metric == "bmi_bits"]),
    ):
        figure.draw_without_rendering()
        np.testing.assert_allclose(figure.axes[0].lines[0].get_ydata(), shown)
