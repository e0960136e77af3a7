from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from jcas_pipelines.autoencoder import evaluate, load, train, validate
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.classical.baselines import baselines
from jcas_pipelines.autoencoder.ofdm.arrays import Antennas, Arrays
from jcas_pipelines.autoencoder.ofdm.channel import Ofdm
from jcas_pipelines.autoencoder.ofdm.pictures import picture_table
from jcas_pipelines.autoencoder.ofdm.settings import Faults
from jcas_pipelines.errors import InputError
from jcas_pipelines.report.baseline_figures import baselines_figure
from jcas_pipelines.report.ofdm_figures import picture_figure, trade_off_figure

GAPS = Antennas.faulty(32, Faults(gap_wavelengths=0.07, seed=3))
SEPARATE = Arrays(*(Antennas.faulty(32, Faults(position_wavelengths=0.2, phase_deg=90), index) for index in (0, 1)))


def record(model, arrays, size, beams=None, change=lambda scenes: scenes):
    channel = Ofdm(model.experiment, arrays)
    scenes = change(channel.scenes(Draws(model.experiment, "scenes", size), size, 1, 3))
    signal = model.signal if beams is None else model.signal._replace(beam=torch.tensor(beams[..., None]).cfloat())
    y, x = channel.echo(scenes, signal)
    return y[..., 0].numpy(), x[:, 0, :, 0].numpy(), scenes


def mismatch(learned, true):
    """The share of a steering vector's energy that the learned one misses, over the radar sector."""
    ours, theirs = (array.response(torch.linspace(-0.64, -0.34, 20).double()) for array in (learned, true))
    return 1 - ((ours * theirs.conj()).sum(1).abs() / ours.norm(dim=1) / theirs.norm(dim=1)).square().mean().item()


def test_locate_finds_the_targets_whatever_else_is_in_the_batch(model):
    y, x, scenes = record(model, None, 100)
    found = model.locate(y, x)
    assert (found.count == scenes.counts.numpy()).mean() > 0.9
    assert (np.isfinite(found.ranges) == (np.arange(3) < found.count[:, None])).all()
    assert np.isnan(found.speeds).all()
    single = (found.count == 1) & (scenes.counts == 1).numpy()
    assert np.median(abs(found.ranges[single, 0] - scenes.angles[single, 0, 1].numpy())) < 0.1
    np.testing.assert_allclose(model.locate(y[7:8, ..., None], x[7:8, :, None]).angles[0], found.angles[7], atol=1e-6)
    assert model.locate(y[:0], x[:0]).ranges.shape == (0, 3)
    assert model.locate(0 * y[:2], x[:2]).count.tolist() == model.locate(y[:2], 0 * x[:2]).count.tolist() == [0, 0]


def test_more_symbols_than_were_trained_give_speeds_positive_receding(model):
    distance = 20 + 30 * np.arange(2) * 1.14 / 480e3
    y = 10 * np.exp(1j * np.pi * np.arange(32) * np.sin(-0.5))[:, None, None]
    y = y * np.exp(-4j * np.pi * (60e9 + 480e3 * np.arange(64)[:, None]) * distance / 3e8)
    found = model.locate(y[None], np.ones((1, 64, 2)))
    assert (found.angles[0, 0], found.ranges[0, 0], found.speeds[0, 0]) == pytest.approx((-0.5, 20, 30), rel=0.01)


def test_calibration_without_labels_mends_the_array_and_the_beam(model, tmp_path):
    true = Arrays(GAPS, GAPS)
    model.calibrate(*record(model, true, 600)[:2]).save(tmp_path)
    better = load(tmp_path)
    assert max(mismatch(array, GAPS) for array in better.channel.arrays) < 0.02 < mismatch(Antennas.ideal(32), GAPS)
    gains = [
        Ofdm(model.experiment, true).gain(each.signal.beam, torch.linspace(-0.68, -0.37, 30))
        for each in (model, better)
    ]
    assert gains[1].std() < gains[0].std()
    y, x, scenes = record(better, true, 200)
    right = [(each.locate(y, x).count == scenes.counts.numpy()).mean() for each in (model, better)]
    assert right[0] < 0.7 < 0.9 < right[1]


def test_one_known_angle_fixes_what_targets_in_part_of_the_sector_cannot(model):
    def narrowed(scenes):
        points = scenes.points * torch.tensor([0.6, 1]) - torch.tensor([0.2, 0])
        return replace(scenes, points=points, angles=points)

    y, x, scenes = record(model, Arrays(GAPS, GAPS), 400, change=narrowed)
    known = np.where((np.arange(400) < 20) & (scenes.counts > 0).numpy(), scenes.angles[:, 0, 0], np.nan)
    nominal, labelled = (model.calibrate(y, x, angles=angles).channel.arrays.receiving for angles in (None, known))
    stretch = GAPS.positions @ nominal.positions / nominal.positions.square().sum()
    np.testing.assert_allclose(stretch * nominal.positions, GAPS.positions, atol=0.03)
    assert mismatch(labelled, GAPS) < 0.01 < mismatch(nominal, GAPS)


def test_probing_beams_calibrate_a_separate_sending_array(model):
    beams = model.probing_beams(1000)
    learned = model.calibrate(*record(model, SEPARATE, 1000, beams)[:2], beams).channel.arrays
    assert mismatch(learned.receiving, SEPARATE.receiving) < 0.02
    assert mismatch(learned.sending, SEPARATE.sending) < 0.1 < 0.5 < mismatch(Antennas.ideal(32), SEPARATE.sending)


def test_the_receiving_arrays_faults_do_not_spoil_the_beam_of_another_array(model):
    with pytest.warns(UserWarning, match="probing_beams"):
        better = model.calibrate(*record(model, SEPARATE, 400)[:2])
    np.testing.assert_allclose(better.beam, model.beam, atol=1e-6)


def test_what_cannot_serve_is_refused(model):
    y, x, _ = record(model, None, 200)
    ahead = record(
        model, None, 200, change=lambda s: replace(s, points=s.points * torch.tensor([0, 1]) - torch.tensor([0.5, 0]))
    )
    for words, call in {
        r"shape \(N, 32, 64\)": lambda: model.locate(y[0], x[0]),
        r"shape \(200, 64\)": lambda: model.locate(y, x[:, None]),
        "NaN": lambda: model.locate(y * np.nan, x),
        "spacing_hz is built into": lambda: evaluate(model, {"channel_options.spacing_hz": 240e3}),
        "locate": lambda: model.sense(y),
        "above the noise": lambda: model.calibrate(y / 1000, x),
        "one direction": lambda: model.calibrate(*ahead[:2]),
        "radians": lambda: model.calibrate(y, x, angles=np.full(200, -30)),
        "the same": lambda: model.calibrate(y, x, np.tile(model.beam, (200, 1))),
    }.items():
        with pytest.raises(InputError, match=words):
            call()


def test_training_calibrates_shapes_and_serves_two_users(small):
    experiment = small(
        antennas=16,
        messages=16,
        false_alarm_rate=0.1,
        channel_options={"subcarriers": 16, "symbols": 2, "other_users_deg": [[0, 20]], "faults": {"phase_deg": 60}},
        receiver_options={"probabilistic_shaping": True, "calibration_scenes": 300, "labels": True},
        training={"radar_weight": 0.5, "batches_per_block": 2},
        evaluation={"scenes": 100},
    )
    model = train(experiment)
    assert mismatch(model.receiver.arrays().sending, model.channel.arrays.sending) < 0.02
    assert model.beam.shape == (16, 2)
    assert model.probabilities.std() > 1e-4
    metrics, rivals = validate(model), baselines(model)
    ours, fixed = (table.set_index("metric").value for table in (metrics, rivals[rivals.method == "fixed_qam"]))
    assert ours["bmi_bits"] > fixed["bmi_bits"] - 0.05 > 2
    assert ours["p_d"] > 0.9
    sweep = [pd.concat(table.assign(setting_value=value) for value in (1, 2)) for table in (metrics, rivals)]
    figures = baselines_figure(rivals, metrics), trade_off_figure(*sweep), picture_figure(picture_table(model))
    assert [len(figure.axes) for figure in figures] == [3, 2, 2]


def test_a_subclass_of_the_channel_trains_with_a_constructor_of_its_own(small):
    class Own(Ofdm):
        def __init__(self, experiment):
            super().__init__(experiment)

    experiment = small(antennas=8, max_targets=1, false_alarm_rate=0.2, evaluation={"scenes": 100})
    np.testing.assert_array_equal(train(experiment, channel=Own).beam, train(experiment).beam)
