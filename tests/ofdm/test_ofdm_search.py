from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from jcas_pipelines.autoencoder.channels.channel import Signal
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.classical.modulation import psk, qam
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.ofdm import baselines
from jcas_pipelines.autoencoder.ofdm.channel import Ofdm
from jcas_pipelines.autoencoder.ofdm.receiver import OfdmReceiver
from jcas_pipelines.autoencoder.ofdm.settings import OfdmOptions
from jcas_pipelines.autoencoder.ofdm.transmitter import fixed_beam
from jcas_pipelines.autoencoder.ofdm.window import Echoes, Window


def lit(channel, points):
    return Signal(points, fixed_beam(channel.experiment, channel.arrays.sending, 1))


def one_target(channel, size, amplitude):
    scenes = channel.scenes(Draws(channel.experiment, "scenes"), size, 1, 1)
    present = torch.ones(size, 1, dtype=torch.bool)
    fades = torch.full((size, 1), amplitude + 0j)
    return replace(scenes, counts=present.sum(1), present=present, angles=scenes.points, fades=fades)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(subcarriers=st.integers(4, 300), symbols=st.integers(1, 40), share=st.floats(0.07, 1), place=st.floats(0, 1))
def test_the_few_nodes_give_the_sums_over_all_subcarriers_and_symbols(subcarriers, symbols, share, place):
    farthest = 625 * share
    options = OfdmOptions(subcarriers=subcarriers, symbols=symbols, prefix_share=share, range_m=(10, farthest))
    window, random = Window(options, 4, (0, 1)), torch.Generator().manual_seed(0)
    y, x = torch.randn(2, 1, 1, subcarriers, symbols, dtype=torch.complex64, generator=random)
    coordinates = torch.tensor([0, 10 + place * (farthest - 10), 120 * place - 60], dtype=torch.float64)
    s, m = (torch.arange(size).double() for size in (subcarriers, symbols))
    wave = torch.exp(
        1j * (options.radians_per_m * coordinates[1] * s[:, None] + options.radians_per_mps * coordinates[2] * m)
    )
    matched, waves = window.match(Echoes(y, x)), window.waves(window.places(coordinates[: len(window.cell)]))
    expected = (y * (x * wave).conj()).sum().abs().item()
    assert (matched.values[0, 0, 0] @ waves.conj()).abs().item() == pytest.approx(expected, abs=1e-5 * x.numel())
    assert matched.energies.item() == pytest.approx(x.abs().square().sum().item(), rel=1e-5)


def test_one_strong_targets_errors_and_bound_are_the_closed_forms(small):
    channel = Ofdm(small(antennas=8, max_targets=1, channel_options={"subcarriers": 32, "symbols": 8}))
    scenes, signal = one_target(channel, 600, 1.0), Signal(psk(4), torch.eye(8, dtype=torch.complex64)[0])
    frequency = torch.tensor([(6 / (8 * 32 * 8 * (length**2 - 1))) ** 0.5 for length in (8, 32, 8)])
    bound = (frequency / torch.tensor([np.pi, 4 * np.pi * 480e3 / 3e8, 4 * np.pi * 1.14 / 480e3 / 5e-3])).repeat(600, 1)
    bound[:, 0] /= scenes.angles[:, 0, 0].cos()
    np.testing.assert_allclose(baselines.cramer_rao(channel, scenes, signal)[:, 0], bound, rtol=1e-3)
    found = OfdmReceiver(channel.experiment).sense(channel.echo(scenes, signal), signal.beam).angles[:, 0, 0]
    np.testing.assert_allclose(((found - scenes.angles[:, 0]) / bound).square().mean(0).sqrt(), 1, atol=0.1)


def test_two_users_qam_hides_no_weak_target_under_a_strong_one(small):
    channel = Ofdm(small(messages=64, max_targets=2, channel_options={"other_users_deg": [[0, 20]]}))
    scenes, signal = channel.scenes(Draws(channel.experiment, "scenes"), 20, 1, 2), lit(channel, qam(64))
    points = torch.tensor([[-0.5, 20.0], [-0.45, 27.0]]).expand(20, -1, -1)
    scenes = replace(scenes, points=points, fades=torch.tensor([300, 0.3j]).expand(20, -1))
    found = OfdmReceiver(channel.experiment).sense(channel.echo(scenes, signal), signal.beam).angles[:, 1]
    assert ((found - points).abs() < torch.tensor([0.005, 0.4])).all()


def test_the_gradient_through_the_search_is_that_of_finite_differences(small):
    channel = Ofdm(small(max_targets=1))
    scenes, receiver, beam = one_target(channel, 8, 0.2), OfdmReceiver(channel.experiment), lit(channel, psk(4)).beam

    def outputs(scale):
        sensed = receiver.sense(channel.echo(scenes, Signal(psk(4), scale * beam)), beam)
        return torch.stack([sensed.scores.sum().double(), (sensed.angles - scenes.angles[:, None])[..., 1].abs().sum()])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jcas_pipelines.autoencoder.ofdm.search.SETTLED", 1e-9)
        slopes = torch.autograd.functional.jacobian(outputs, torch.tensor(1.0))
        np.testing.assert_allclose(slopes, (outputs(1.02) - outputs(0.98)) / 0.04, rtol=0.1)


@pytest.mark.parametrize(
    "changes",
    [
        {"channel_options.cross_section_dbsm": -15},
        {"channel_options.cross_section_dbsm": 40},
        {"clutter.scatterers": 1},
    ],
)
def test_the_threshold_holds_for_any_target_strength_and_in_clutter(small, model, changes):
    bench = Bench(Ofdm(small(**changes)), model.signal, scenes=800)
    assert bench.sensing(model.sense_tensor, model.threshold(1)).set_index("metric").value["p_f"] < 0.025


def test_the_baselines_rank_as_theory_says(small):
    channel = Ofdm(small(false_alarm_rate=0.05, channel_options={"faults": {"gap_wavelengths": 0.07}}))
    bench, rivals = Bench(channel, lit(channel, psk(4)), scenes=150), channel.rivals(None)
    names = ["nomp_true", "grid_pursuit_true", "fft_cfar_true", "nomp_calibrated", "nomp_assumed"]
    found = {name: bench.sensing(rivals[name]).set_index("metric").value["p_found"] for name in names}
    assert len(rivals) == 9
    assert found["nomp_true"] > max(found["grid_pursuit_true"], found["fft_cfar_true"], 0.95)
    assert min(found["grid_pursuit_true"], found["fft_cfar_true"]) > 0.7
    assert min(found["nomp_true"], found["nomp_calibrated"]) > found["nomp_assumed"]
