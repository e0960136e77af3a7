import math

import numpy as np
import pytest
import torch
from scipy import stats

from jcas_pipelines.autoencoder import Experiment
from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.channels.dataset import describe_dataset
from jcas_pipelines.autoencoder.channels.draws import Draws, TrainingDraws, fixed_scenes
from jcas_pipelines.autoencoder.channels.narrowband import echo, transmit
from jcas_pipelines.autoencoder.experiment import ArrayErrors

SMALL = Experiment(
    training={"batch_size": 3000, "batches_per_block": 2},
    evaluation={"scenes": 12_000, "sweep_scenes": 1000, "snapshots": [2]},
)


def steer(angles):
    return torch.exp(1j * math.pi * angles.sin()[..., None] * torch.arange(16))


def sent():
    points, beam = torch.randn(2, 16, dtype=torch.cfloat, generator=torch.Generator().manual_seed(0))
    return (points[:8] / points[:8].abs().square().mean().sqrt()).requires_grad_(), (
        beam / beam.norm()
    ).requires_grad_()


@pytest.mark.parametrize(("snapshots", "most_targets"), [(1, 3), (4, 3), (2, 1)])
def test_the_echo_and_its_gradient_are_the_models_equation(snapshots, most_targets):
    scenes, (points, beam) = Draws(SMALL, "validation").scenes(200, snapshots, most_targets), sent()
    a = steer(scenes.angles)
    naive = torch.einsum("nut,ntk,nt,nu->nuk", scenes.fades, a, a @ beam, points[scenes.messages]) + scenes.noise
    ours = echo(scenes, points, beam)
    torch.testing.assert_close(ours, naive, atol=2e-3, rtol=1e-4)
    gradients = [torch.autograd.grad((z * scenes.noise).real.mean(), (points, beam)) for z in (ours, naive)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@torch.no_grad()
def test_received_powers_are_the_snr_times_the_beam_gain():
    experiment = Experiment(comm_snr_db=10, radar_snr_db=3)
    draws, array, (points, beam) = Draws(experiment, "validation"), AntennaArray(16), sent()
    links = draws.links(40_000)
    z, kappa = transmit(links, points, beam)
    assert (z - kappa * points[links.messages]).abs().square().mean() == pytest.approx(1, rel=0.03)
    comm_db = 10 + array.sector_gain_db(beam, experiment.comm_sector)
    assert kappa.abs().square().mean() == pytest.approx(10 ** (comm_db / 10), rel=0.04)
    radar_db = 3 + array.sector_gain_db(beam, experiment.radar_sector)
    power = echo(draws.scenes(40_000, 1, 3), points, beam).abs().square().mean()
    assert power == pytest.approx(1 + 1.5 * 10 ** (radar_db / 10), rel=0.04)


@pytest.mark.parametrize(
    "draw", [lambda: TrainingDraws(SMALL).scenes(5), lambda: next(fixed_scenes(SMALL, "validation", 1))]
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
    assert [int(TrainingDraws(SMALL).scenes(step).counts.max()) for step in range(8)] == [1, 1, 2, 2, 3, 3, 1, 1]
    assert TrainingDraws(Experiment(training={"curriculum": False})).scenes(0).counts.max() == 3


def test_a_batch_depends_only_on_its_step():
    used = TrainingDraws(SMALL)
    earlier = [used.scenes(step).noise for step in (0, 1, 7)]
    assert torch.equal(used.scenes(1).noise, TrainingDraws(SMALL).scenes(1).noise)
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
