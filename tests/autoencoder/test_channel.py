import math

import numpy as np
import pytest
import torch
from scipy import stats

from jcas_pipelines.autoencoder import Experiment, Narrowband, Signal
from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.channels.channel import channel_of
from jcas_pipelines.autoencoder.channels.dataset import describe_dataset
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.channels.sets import TrainingBatches, fixed_links, fixed_scenes
from jcas_pipelines.autoencoder.experiment import ArrayErrors

SMALL = Experiment(
    training={"batch_size": 3000, "batches_per_block": 2},
    evaluation={"scenes": 12_000, "sweep_scenes": 1000, "snapshots": [2]},
)


def steer(angles):
    return torch.exp(1j * math.pi * angles.sin()[..., None] * torch.arange(16))


def sent():
    points, beam = torch.randn(2, 16, dtype=torch.cfloat, generator=torch.Generator().manual_seed(0))
    points, beam = points[:8] / points[:8].abs().square().mean().sqrt(), beam / beam.norm()
    return Signal(points.requires_grad_(), beam.requires_grad_())


def scenes_of(size, snapshots=1, **settings):
    channel = Narrowband(Experiment(**settings))
    return channel, channel.scenes(Draws(channel.experiment, "validation"), size, snapshots, 3)


@pytest.mark.parametrize(("snapshots", "most_targets", "scatterers"), [(1, 3, 0), (4, 3, 2), (2, 1, 0)])
def test_the_fast_echo_and_its_gradient_are_those_of_the_plain_equation(snapshots, most_targets, scatterers):
    experiment, signal = Experiment(clutter={"scatterers": scatterers}), sent()
    fast, plain = channel_of(experiment), Narrowband(experiment)
    scenes = fast.scenes(Draws(experiment, "validation"), 200, snapshots, most_targets)
    a = steer(torch.cat([scenes.angles, scenes.clutter_angles], 1))
    fades, symbols = torch.cat([scenes.fades, scenes.clutter_fades], 2), signal.constellation[scenes.messages]
    naive = torch.einsum("nut,ntk,nt,nu->nuk", fades, a, a @ signal.beam, symbols) + scenes.noise
    expected = torch.autograd.grad((naive * scenes.noise).real.mean(), signal[:2])
    for ours in (fast.echo(scenes, signal), plain.echo(scenes, signal)):
        torch.testing.assert_close(ours, naive, atol=2e-3, rtol=1e-4)
        gradients = torch.autograd.grad((ours * scenes.noise).real.mean(), signal[:2])
        torch.testing.assert_close(gradients, expected, atol=1e-4, rtol=1e-3)


@torch.no_grad()
def test_received_powers_are_the_snr_times_the_beam_gain():
    (channel, scenes), signal = scenes_of(40_000, comm_snr_db=10, radar_snr_db=3), sent()
    links, gains = channel.links(Draws(channel.experiment, "links"), 40_000), channel.signal_metrics(signal)
    z, kappa = channel.transmit(links, signal)
    assert (z - kappa * signal.constellation[links.messages]).abs().square().mean() == pytest.approx(1, rel=0.03)
    assert kappa.abs().square().mean() == pytest.approx(10 ** ((10 + gains["comm_gain_db"]) / 10), rel=0.04)
    power = channel.echo(scenes, signal).abs().square().mean()
    assert power == pytest.approx(1 + 1.5 * 10 ** ((3 + gains["radar_gain_db"]) / 10), rel=0.04)


@pytest.mark.parametrize(("case", "shape"), [(0, None), (1, 1), (2, 1), (3, 2), (4, 2)])
def test_each_swerling_case_has_its_power_distribution_and_its_pace(case, shape):
    _, scenes = scenes_of(4000, 2, swerling=case, radar_snr_db=0)
    first, second = (scenes.fades[:, snapshot][scenes.present] for snapshot in (0, 1))
    assert torch.equal(first, second) == (case in (0, 1, 3))
    assert stats.kstest(first.angle(), stats.uniform(-math.pi, 2 * math.pi).cdf).pvalue > 1e-3
    if shape:
        assert stats.kstest(first.abs() ** 2, stats.gamma(shape, scale=1 / shape).cdf).pvalue > 1e-3
    else:
        torch.testing.assert_close(first.abs(), torch.ones(len(first)))


def test_a_range_of_snr_is_uniform_in_decibels_and_clutter_lies_outside_the_sector():
    _, scenes = scenes_of(4000, swerling=0, radar_snr_db=[0, 30], clutter={"scatterers": 2})
    assert stats.kstest(20 * scenes.fades[: scenes.occupied, 0, 0].abs().log10(), "uniform", (0, 30)).pvalue > 1e-3
    assert stats.kstest(scenes.clutter_angles.flatten().rad2deg().abs(), "uniform", (20, 70)).pvalue > 1e-3


@torch.no_grad()
def test_a_slow_fade_lasts_its_coherence_time_and_pilots_leave_noise_of_power_one():
    channel, signal = Narrowband(Experiment(link={"coherence_symbols": 7, "pilots": 2})), sent()
    links = next(fixed_links(channel))
    z, kappa = channel.transmit(links, signal)
    blocks = kappa.view(-1, 7)
    torch.testing.assert_close(blocks, blocks[:, :1].expand(-1, 7))
    assert len(set(blocks[:, 0].tolist())) == len(blocks)
    assert (z - kappa * signal.constellation[links.messages]).abs().square().mean() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: TrainingBatches(Narrowband(SMALL)).scenes(5),
        lambda: next(fixed_scenes(Narrowband(SMALL), "validation", 1)),
    ],
)
def test_scenes_follow_their_distributions(draw):
    scenes = draw()
    low, high = SMALL.radar_sector
    assert torch.equal(scenes.present.sum(1), scenes.counts)
    assert stats.chisquare(np.bincount(scenes.counts)).pvalue > 1e-3
    assert stats.kstest(scenes.angles[: scenes.occupied, 0], stats.uniform(low, high - low).cdf).pvalue > 1e-3
    assert stats.kstest(scenes.noise.imag.flatten() * math.sqrt(2), "norm").pvalue > 1e-3
    assert stats.kstest(scenes.fades[:, 0][scenes.present].abs() ** 2 / 100, "expon").pvalue > 1e-3


def test_the_curriculum_adds_a_target_in_each_block():
    assert [int(TrainingBatches(Narrowband(SMALL)).scenes(step).counts.max()) for step in range(8)] == [
        1,
        1,
        2,
        2,
        3,
        3,
        1,
        1,
    ]
    assert TrainingBatches(Narrowband(Experiment(training={"curriculum": False}))).scenes(0).counts.max() == 3


def test_a_batch_depends_only_on_its_step():
    used = TrainingBatches(Narrowband(SMALL))
    earlier = [used.scenes(step).noise for step in (0, 1, 7)]
    assert torch.equal(used.scenes(1).noise, TrainingBatches(Narrowband(SMALL)).scenes(1).noise)
    assert not torch.equal(earlier[0], earlier[1])


def test_the_dataset_is_reproducible_and_its_parts_differ():
    table = describe_dataset(SMALL)
    assert table.equals(describe_dataset(SMALL))
    assert table.scenes.tolist() == [3000 * 900, 12_000, 1000, 12_000, 1000]
    other = describe_dataset(SMALL.model_copy(update={"seed": 1}))
    assert len({*table.digest, *other.digest}) == 10


def test_array_errors_have_their_stated_sizes_and_their_own_seed():
    errors = ArrayErrors(gain_db=1, phase_deg=10, position_wavelengths=1 / 30)
    array = AntennaArray(256, errors)
    broadside = array.steer(torch.zeros(()))
    assert (20 * broadside.abs().log10()).std() == pytest.approx(1, rel=0.15)
    assert broadside.angle().rad2deg().std() == pytest.approx(10, rel=0.15)
    assert (array.positions - torch.arange(256) / 2).std() == pytest.approx(1 / 30, rel=0.15)
    first, second = (AntennaArray.of(Experiment(seed=seed, array=errors)).mixing for seed in (0, 1))
    assert torch.equal(first, second)
    coupled = AntennaArray(4, ArrayErrors(coupling=0.2)).mixing
    torch.testing.assert_close(coupled[0].abs(), torch.tensor([1, 0.2, 0.1, 0.2 / 3]))
    assert torch.equal(coupled, coupled.T)
