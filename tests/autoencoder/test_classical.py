import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from jcas_pipelines.autoencoder import Signal
from jcas_pipelines.autoencoder.autoencoder import Autoencoder
from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.classical import subspace
from jcas_pipelines.autoencoder.classical.baselines import baselines
from jcas_pipelines.autoencoder.classical.bound import cramer_rao_deviations, fisher_information
from jcas_pipelines.autoencoder.classical.likelihood import fit_rayleigh_targets, fit_targets, log_likelihood
from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.modulation import exact_llrs, psk, qam
from jcas_pipelines.autoencoder.classical.power import sector_energy
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.paper import PaperReceiver
from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
from jcas_pipelines.report.baseline_figures import baselines_figure

SECTOR = (-0.35, 0.35)


def normal(*shape, seed=0):
    return torch.randn(*shape, dtype=torch.complex64, generator=torch.Generator().manual_seed(seed))


def echoes(angles, scenes, snapshots, power, antennas=16):
    steering = AntennaArray(antennas).steer(torch.tensor(angles))
    fades = math.sqrt(power) * normal(scenes, snapshots, len(angles), seed=1)
    return fades @ steering + normal(scenes, snapshots, antennas)


def test_the_likelihood_is_the_gaussian_density():
    z, angles = echoes([-0.1, 0.2], 1, 3, 10), torch.tensor([[-0.12, 0.21, 0.0]])
    columns = math.sqrt(10) * AntennaArray(16).steer(angles[0, :2]).T
    covariance = torch.eye(16) + columns @ columns.mH
    expected = -(z[0].conj() @ covariance.inverse() @ z[0].T).trace().real - 3 * covariance.logdet().real
    found = log_likelihood(z, Manifold.ideal(16, 10), angles, torch.tensor([[True, True, False]]))
    assert found.item() == pytest.approx(expected.item(), rel=1e-4)


def test_the_search_finds_the_maximum_of_an_exhaustive_one():
    z, manifold = echoes([0.02, 0.07], 30, 1, 30), Manifold.ideal(16, 30)
    fits = fit_rayleigh_targets(z, manifold, SECTOR, 2)
    pairs = torch.combinations(torch.linspace(*SECTOR, 100))
    both = torch.ones_like(pairs, dtype=torch.bool)
    exhaustive = torch.stack([log_likelihood(one.expand(len(pairs), 1, 16), manifold, pairs, both).max() for one in z])
    found = log_likelihood(z, manifold, fits.angles[:, 1], both[:30])
    assert (found > exhaustive - 1).all()
    assert torch.allclose(fits.gains.sum(1), found + z.abs().square().sum((1, 2)), atol=0.05)


@pytest.mark.parametrize("power", [10, 1e5])
def test_maximum_likelihood_attains_the_cramer_rao_bound(power):
    angles = [-0.1, 0.0, 0.25]
    found = fit_targets(echoes(angles, 400, 16, power), Manifold.ideal(16), SECTOR, 3).angles[:, 2]
    information = fisher_information(lambda a: power**0.5 * AntennaArray(16).steer(a), torch.tensor([angles]), 16)
    bound, _ = cramer_rao_deviations(information, SECTOR)
    errors = (found.sort().values - torch.tensor(angles)).square().mean(0).sqrt()
    assert (errors / bound[0]).tolist() == pytest.approx([1.03] * 3, abs=0.13)


def test_the_bound_for_one_target_has_its_closed_form():
    antennas, power, snapshots, angle = 16, 2.0, 5, 0.3
    variance = 6 * (1 + 1 / (antennas * power)) / (snapshots * power * antennas * (antennas**2 - 1))
    information = fisher_information(lambda a: power**0.5 * AntennaArray(16).steer(a), torch.tensor([[angle]]), 5)
    assert information.item() == pytest.approx((math.pi * math.cos(angle)) ** 2 / variance, rel=2e-3)


@settings(max_examples=15)
@given(
    antennas=st.integers(8, 32), targets=st.integers(1, 8), snapshots=st.integers(2, 40), centre=st.floats(-0.2, 0.2)
)
def test_the_search_recovers_separated_targets_on_any_array(antennas, targets, snapshots, centre):
    targets = min(targets, antennas // 3)
    angles = np.arcsin(centre + 3 / antennas * (np.arange(targets) - (targets - 1) / 2)).tolist()
    fits = fit_targets(echoes(angles, 5, snapshots, 1e3, antennas), Manifold.ideal(antennas), (-1, 1), targets + 1)
    assert torch.allclose(fits.angles[:, targets - 1, :targets].sort().values, torch.tensor(angles), atol=0.01)
    assert (fits.gains[:, :targets] > 50).all()
    assert (fits.gains[:, targets] < 10 + 2 * snapshots).all()


@pytest.mark.parametrize("snapshots", [1, 3])
def test_a_target_that_is_not_there_gains_the_same_beside_any_strength_and_any_clutter(snapshots):
    def false_gain(power, clutter=0.0):
        scatterer = clutter * normal(1500, snapshots, 1, seed=2) * AntennaArray(16).steer(torch.tensor(0.7))
        fits = fit_targets(echoes([0.1], 1500, snapshots, power) + scatterer, Manifold.ideal(16), SECTOR, 3)
        assert (fits.angles[:, 0, 0] - 0.1).abs().median() < 0.01
        return fits.gains[:, 1].quantile(0.95).item()

    assert [false_gain(1e5), false_gain(100, 5), false_gain(100, 300)] == pytest.approx([false_gain(100)] * 3, rel=0.12)


def test_the_gradient_of_an_angle_is_that_of_the_whole_search():
    z, manifold = echoes([-0.2, 0.1], 20, 4, 1e3).requires_grad_(), Manifold.ideal(16)
    nudge = 0.3 * math.sqrt(1e3) * normal(20, 4, 16, seed=5) / 16

    def angles(signal):
        return fit_targets(signal, manifold, SECTOR, 2).angles[:, 1].amax(1)

    (gradient,) = torch.autograd.grad(angles(z).sum(), z)
    predicted = (gradient.conj() * 2 * nudge).real.sum((1, 2))
    measured = (angles(z + nudge) - angles(z - nudge)).detach()
    assert (predicted - measured).norm() < 0.3 * measured.norm()


@pytest.mark.parametrize("snapshots", [1, 8])
def test_subspace_methods_are_exact_without_noise(snapshots):
    angles, counts = [-0.2, 0.05, 0.3], torch.full((20,), 3)
    z = echoes(angles, 20, snapshots, 1e8)
    smoothed = subspace.smoothed_spectrum(z, 4)
    for found in (
        subspace.paper_esprit(z, counts, 4),
        subspace.esprit(smoothed, counts, 4),
        subspace.music(smoothed, counts, 4, SECTOR),
    ):
        assert torch.allclose(found[:, :3].sort().values, torch.tensor(angles), atol=5e-4)


@pytest.mark.parametrize("angles", [[], [0.1], [-0.2, 0.1, 0.3]])
def test_plain_mdl_counts_right_with_many_snapshots(angles):
    logits = subspace.mdl_logits(subspace.smoothed_spectrum(echoes(angles, 50, 64, 3), 4), 4)
    assert ((logits > 0).sum(1) == len(angles)).float().mean() > 0.95


def test_sector_energy_of_noise_is_chi_squared_in_a_narrow_sector():
    energy = sector_energy(normal(20_000, 1, 16), Manifold.ideal(16, 1), (0.1, 0.1001)) * 17 / 16
    assert (energy > -math.log(0.05)).float().mean().item() == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("messages", [2, 4, 8, 16, 32, 64])
@pytest.mark.parametrize("constellation", [psk, qam])
def test_constellations_have_unit_power_and_gray_labels(constellation, messages):
    points = constellation(messages)
    gaps = (points[:, None] - points).abs() + 9 * torch.eye(messages)
    assert points.abs().square().mean().item() == pytest.approx(1, abs=1e-5)
    assert {(a ^ b).bit_count() for a, b in (gaps < 1.01 * gaps.min()).nonzero().tolist()} == {1}


def test_exact_llrs_follow_bayes_rule():
    z, kappa, points = normal(200), 2 * normal(200, seed=1), qam(8)
    metric = -(np.abs((z[:, None] - kappa[:, None] * points).numpy()) ** 2)
    ones = [(np.arange(8) >> shift) & 1 == 1 for shift in (2, 1, 0)]
    expected = np.stack([logsumexp(metric[:, bit], 1) - logsumexp(metric[:, ~bit], 1) for bit in ones], 1)
    assert exact_llrs(z, kappa, points).numpy() == pytest.approx(expected, abs=1e-3)


def model_of(**fields):
    experiment = Experiment(networks={"inputs": "parts"}, **fields)
    beam = np.sinc(0.4 * (np.arange(experiment.antennas) - (experiment.antennas - 1) / 2)) + 0.1 * 1j
    untrained = Autoencoder(experiment, PaperReceiver).state_dict()
    model = Checkpoint(experiment, 0, untrained, {}, [], dict.fromkeys(experiment.evaluation.snapshots, 0.0)).model()
    model.signal = Signal(psk(experiment.messages), torch.tensor(beam / np.linalg.norm(beam)).cfloat())
    return model


def test_baselines_hold_the_false_alarm_rate_and_their_known_order(tmp_path):
    table = baselines(model_of(false_alarm_rate=0.05, evaluation={"scenes": 3000, "snapshots": [1]}), scenes=3000)
    value = table.set_index(["metric", "method"]).value
    assert value["p_f"].tolist() == pytest.approx([0.05] * 3, abs=0.015)
    assert value["p_d"].sort_values().index.tolist() == ["power_detector", "mdl_esprit", "maximum_likelihood"]
    order = ["cramer_rao_alone", "maximum_likelihood_told", "esprit_best", "esprit_clipped", "esprit"]
    assert value["rmse_rad"][order].is_monotonic_increasing
    assert value["rmse_rad", "esprit"] == pytest.approx(0.25, abs=0.04)
    assert ((table.low <= table.value) & (table.value <= table.high)).all()
    figure = baselines_figure(table, table[table.method == "maximum_likelihood"].drop(columns="method"))
    figure.savefig(tmp_path / "figure.png", dpi=30)
    assert len(figure.legends[0].texts) == 13


@pytest.mark.parametrize(
    "fields",
    [
        {"antennas": 2, "max_targets": 1, "messages": 2},
        {"antennas": 9, "max_targets": 8, "radar_sector_deg": (-90, 90), "radar_snr_db": 60},
        {"radar_sector_deg": (10, 10.5), "radar_snr_db": -40, "messages": 64},
    ],
)
def test_baselines_run_at_the_edges_of_the_settings(fields):
    evaluation = {"scenes": 100, "sweep_scenes": 100, "snapshots": [1, 20]}
    table = baselines(model_of(false_alarm_rate=0.2, evaluation=evaluation, **fields))
    table = table[~table.method.str.endswith("same_targets")]  # an untrained model may detect none
    assert np.isfinite(table[table.metric.isin(["p_d", "p_f", "rmse_rad", "bmi_bits"])].value).all()
