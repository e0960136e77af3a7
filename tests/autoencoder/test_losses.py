import itertools

import pytest
import torch

from jcas_pipelines.autoencoder import Experiment, Narrowband
from jcas_pipelines.autoencoder.channels.sets import fixed_scenes
from jcas_pipelines.autoencoder.training.losses import angle_loss, bit_losses, bit_table, crowding


def batch(slots, size=60):
    scenes = next(fixed_scenes(Narrowband(Experiment(max_targets=slots)), "validation", 1, size))
    return scenes, 0.3 * torch.randn(size, slots, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize("slots", [1, 3, 5])
@pytest.mark.parametrize("method", ["none", "sort_input", "permute"])
def test_the_angle_loss_matches_a_search_over_orders(slots, method):
    scenes, estimates = batch(slots)
    estimates[::3] = estimates[::3, :1].clone()  # ties
    total = 0
    for count, truth, guess in zip(scenes.counts, scenes.angles.tolist(), estimates.tolist(), strict=True):
        truth = truth[:count]
        orders = {"none": [truth], "sort_input": [sorted(truth)], "permute": itertools.permutations(truth)}[method]
        total += min(sum((a - b) ** 2 for a, b in zip(order, guess, strict=False)) for order in orders)
    assert angle_loss(estimates, scenes, method) == pytest.approx(total / (2 * 60 * slots), rel=1e-5)


def test_any_order_of_eight_right_angles_costs_nothing():
    scenes, estimates = batch(8)
    for row, count in enumerate(scenes.counts):
        estimates[row, :count] = scenes.angles[row, :count].roll(3)
    assert angle_loss(estimates, scenes, "permute") == 0


def test_bit_losses_are_cross_entropy_in_bits_with_the_first_bit_most_significant():
    assert bit_table(8)[6].tolist() == [1, 1, 0]
    llr = torch.tensor([[0.0, 0, 0], [40, 40, -40], [3.0, 3, 1 / 3]])
    llr[2] = llr[2].log()
    expected = torch.tensor([3, 0, -3 * torch.tensor(0.75).log2()])
    torch.testing.assert_close(bit_losses(llr, torch.tensor([6, 6, 6])), expected)


def test_crowding_parts_merged_points_and_leaves_psk_and_qam_alone():
    psk = torch.polar(torch.ones(8), torch.arange(8) * torch.pi / 4)
    levels = torch.tensor([-3.0, -1, 1, 3]) / 10**0.5
    assert crowding(psk) == crowding((levels[:, None] + 1j * levels).flatten()) == 0
    psk[1] = psk[0] + 1e-4j
    (gradient,) = torch.autograd.grad(crowding(psk.requires_grad_()), psk)
    assert gradient[1].imag < -1 < 1 < gradient[0].imag
