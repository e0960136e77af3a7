import itertools

import numpy as np
import pytest
import torch

from jcas_pipelines.autoencoder import resolve_experiment
from jcas_pipelines.autoencoder.channels.channel import Signal
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.classical.baselines import exact_demapper
from jcas_pipelines.autoencoder.classical.modulation import psk, qam
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.ofdm.channel import Ofdm
from jcas_pipelines.autoencoder.ofdm.metrics import sensing_metrics
from jcas_pipelines.autoencoder.ofdm.receiver import OfdmReceiver
from jcas_pipelines.autoencoder.ofdm.transmitter import fixed_beam, kurtosis
from jcas_pipelines.errors import InputError

FAULTS = {"position_wavelengths": 0.2, "least_gain": 0.95, "phase_deg": 90}


def test_the_echo_is_the_equation_written_out(small):
    options = {"symbols": 3, "other_users_deg": [[0, 10]], "separate_arrays": True, "faults": FAULTS}
    channel = Ofdm(small(channel_options=options, clutter={"scatterers": 1}))
    draws = Draws(channel.experiment, "scenes")
    scenes, beam = channel.scenes(draws, 4, 1, 3), draws.normal(32, 2) / 8
    y, x = (part.numpy() for part in channel.echo(scenes, Signal(psk(4), beam)))
    expected, s, m = scenes.noise.numpy().astype(complex), np.arange(64)[:, None], np.arange(3)
    for scene, point in itertools.product(range(4), range(4)):
        angle, distance, speed = scenes.points[scene, point].tolist()
        rx, tx = (gains.numpy() * np.exp(2j * np.pi * p.numpy() * np.sin(angle)) for p, gains in channel.arrays)
        turns = s * 480e3 * 2 * distance / 3e8 + m * 1.14 / 480e3 * 2 * speed / 5e-3
        sent = np.tensordot(tx @ beam.numpy(), x[scene], 1) * np.exp(-2j * np.pi * turns)
        expected[scene] += scenes.fades[scene, point].item() * rx[:, None, None] * sent
    np.testing.assert_allclose(y, expected, atol=2e-3)
    assert not torch.equal(*(array.gains for array in channel.arrays))
    assert (scenes.points[:, 3, 2] == 0).all()


def test_path_loss_gives_the_scenarios_snrs():
    experiment = resolve_experiment("ofdm", overrides={"swerling": 0, "channel_options.paths": 1})
    channel, draws = Ofdm(experiment), Draws(experiment, "scenes")
    scenes = channel.scenes(draws, 8, 1, 5)
    at_10_m = 20 * (scenes.fades.abs() * (scenes.angles[..., 1] / 10) ** 2)[scenes.present].log10()
    np.testing.assert_allclose(at_10_m, -0.9, atol=0.05)
    weakest = 20 * channel.links(draws, 200).responses.abs().min().log10()
    assert weakest == pytest.approx(30 + 88.1 + 20 * np.log10(5e-3 / (4 * np.pi * 200)), abs=0.1)


@pytest.mark.parametrize(("messages", "expected"), [(16, 1.32), (64, 1.381)])
def test_the_sidelobe_level_is_that_of_a_matched_filter(small, messages, expected):
    channel = Ofdm(small(messages=messages))
    signal = Signal(qam(messages), fixed_beam(channel.experiment, channel.arrays.sending, 0.5))
    x = channel.echo(channel.scenes(Draws(channel.experiment, "scenes"), 200, 1, 1), signal).sent.numpy()
    profile = np.abs(np.fft.fft(np.abs(x[:, 0, :, 0]) ** 2)) ** 2
    figures = channel.signal_metrics(signal)
    assert figures["kurtosis"] == pytest.approx(expected, abs=1e-3)
    assert figures["sidelobe_db"] == pytest.approx(10 * np.log10(profile[:, 1:].mean() / profile[:, 0].mean()), abs=0.3)


def test_a_clean_link_carries_the_entropy_of_the_shaped_points(small):
    channel = Ofdm(small(channel_options={"power_w": 1e4}))
    beam = fixed_beam(channel.experiment, channel.arrays.sending, 0)
    signal = Signal(psk(4), beam, torch.tensor([0.5, 0.25, 0.125, 0.125]))
    assert Bench(channel, signal, scenes=100).link(exact_demapper).value[0] == pytest.approx(1.75, abs=1e-3)
    sent = channel.echo(channel.scenes(Draws(channel.experiment, "scenes"), 100, 1, 1), signal).sent
    assert (sent == signal.constellation[0]).float().mean() == pytest.approx(0.5, abs=0.02)


def test_a_stream_for_another_user_interferes(small):
    channel = Ofdm(small(channel_options={"power_w": 1e4, "other_users_deg": [[0, 20]]}))
    apart = fixed_beam(channel.experiment, channel.arrays.sending, 0)
    links = channel.links(Draws(channel.experiment, "links"), 20)
    assert channel.transmit(links, Signal(psk(4), apart))[1].abs().median() > 10
    together = apart.sum(1, keepdim=True).expand(-1, 2) / 2**0.5
    np.testing.assert_allclose(channel.transmit(links, Signal(psk(4), together))[1].abs(), 1, atol=0.01)


@pytest.mark.parametrize("limit", [1, 1.15])
def test_the_constellation_keeps_to_its_kurtosis(small, limit):
    shaping = {"max_kurtosis": limit, "probabilistic_shaping": True}
    transmitter = OfdmReceiver(small(messages=16, receiver_options=shaping)).own_transmitter()
    transmitter.logits.data = torch.linspace(-0.3, 0.3, 16)
    points, _, probabilities = transmitter()
    reached = kurtosis(points, probabilities)
    assert reached.item() == pytest.approx(limit, abs=1e-3)
    assert (probabilities @ points.abs().square()).item() == pytest.approx(1, abs=1e-5)
    assert torch.autograd.grad(reached, transmitter.points)[0].abs().max() < 1e-3


def test_gospa_is_that_of_the_best_of_all_assignments():
    random = np.random.default_rng(0)
    counts, (truth, found) = random.integers(5, size=(2, 60)), random.uniform([-1, 1], [1, 30], (2, 60, 4, 2))

    def gospa(scene):
        first, second = (
            each[scene, :n, 1] * np.exp(1j * each[scene, :n, 0])
            for each, n in zip((truth, found), counts[:, scene], strict=True)
        )
        few, many = sorted((first, second), key=len)
        orders = itertools.permutations(many, len(few))
        return np.sqrt(
            min((np.minimum(abs(few - order), 12) ** 2).sum() for order in orders) + 72 * (len(many) - len(few))
        )

    table = sensing_metrics(counts[0], truth, counts[1], found, 12, (0.1, 1)).set_index("metric")
    assert table.value["gospa_m"] == pytest.approx(np.mean([gospa(scene) for scene in range(60)]))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"channel_options.range_m": [10, 50]}, "range_m reaches 50 m.*cyclic prefix"),
        ({"channel_options": {"symbols": 2, "speed_mps": [0, 300]}}, "speed_mps.*alias from 280"),
        ({"channel_options": {"symbols": 512, "speed_mps": [-270, 270]}}, "search grid.*memory limit"),
        ({"channel_options": {"symbols": 256, "speed_mps": [-1, 1]}}, "one scene.*memory limit"),
        ({"training.batch_size": 10_000}, "batch_size to 2048"),
        ({"channel_options.subcarrier": 64}, "Did you mean 'subcarriers'"),
        ({"receiver_options.label": True}, "Did you mean 'labels'"),
        ({"radar_snr_db": 0}, "radar_snr_db has no effect.*cross_section_dbsm"),
        ({"evaluation.snapshots": [4]}, "channel_options.symbols"),
        ({"receiver": "unfolded"}, "receiver is narrowband"),
        ({"channel": "narrowband"}, "needs channel: ofdm"),
    ],
)
def test_impossible_settings_are_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        resolve_experiment("ofdm", overrides=changes)
