import copy
import math

import numpy as np
import pytest
import torch

from jcas_pipelines.autoencoder import Experiment
from jcas_pipelines.autoencoder.accelerated.inputs import parts_and_polar
from jcas_pipelines.autoencoder.accelerated.perceptron import Perceptron
from jcas_pipelines.autoencoder.autoencoder import Autoencoder
from jcas_pipelines.autoencoder.receivers import features
from jcas_pipelines.autoencoder.receivers.paper import PaperReceiver
from jcas_pipelines.autoencoder.training.optimiser import Adam


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_networks_have_the_papers_widths():
    widths = {
        name: [module.weight0.shape[1], *(len(each) for each in module.parameters() if each.ndim == 1)]
        for name, module in Autoencoder(Experiment(networks={"inputs": "parts"}), PaperReceiver).named_modules()
        if isinstance(module, Perceptron)
    }
    assert widths == {
        "transmitter.encoder": [8, 16, 16, 16, 2],
        "transmitter.beamformer": [5, 16, 16, 32, 32],
        "receiver.decoder": [2, 16, 16, 16, 8],
        "receiver.detector": [32, 32, 32, 16, 3],
        "receiver.estimator": [32, 32, 32, 16, 3],
    }


def test_the_compiled_elu_is_accurate_everywhere():
    x = np.concatenate([np.linspace(-30, 30, 20_001), [-1e30, -1e-20, 1e30, np.nan]]).astype(np.float32)
    identity = Perceptron(1, 1, 1, 1, 1).requires_grad_(False)
    for name, value in identity.named_parameters():
        value.fill_({"bias1": 2, "bias3": -2}.get(name, name.startswith("weight")))
    np.testing.assert_allclose(identity(torch.tensor(x)[None])[0], torch.nn.functional.elu(torch.tensor(x)), atol=1e-6)


def test_the_compiled_inputs_and_their_gradient_match_autograd():
    z, pulls, results = torch.randn(150, 5, dtype=torch.cfloat), torch.randn(2, 10, 150), []
    for each in (z.clone().requires_grad_(), z.cdouble().requires_grad_()):
        outputs = torch.stack(parts_and_polar(each, 0.3))
        results.append([outputs, *torch.autograd.grad((outputs * pulls).sum(), each)])
    torch.testing.assert_close(*results, check_dtype=False, atol=1e-5, rtol=1e-4)
    assert not torch.stack(parts_and_polar(0 * z, 1)).isnan().any()


@pytest.mark.parametrize(("branches", "last_elu", "samples"), [(1, False, 101), (2, True, 600), (3, False, 1)])
def test_the_fused_perceptron_matches_the_plain_one_that_cuda_runs(branches, last_elu, samples):
    fused, inputs, results = (
        Perceptron(6, 7, 9, 5, 3, branches=branches, last_elu=last_elu),
        torch.randn(6, samples),
        [],
    )
    for parameter in fused.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    for network, x in ((fused, inputs.clone()), (copy.deepcopy(fused).double(), inputs.double())):
        outputs = network(x.requires_grad_())
        results.append([outputs, *torch.autograd.grad(outputs.sin().mean(), [x, *network.parameters()])])
    torch.testing.assert_close(*results, check_dtype=False, atol=1e-5, rtol=1e-4)


def test_the_spectrum_peaks_at_the_target_whatever_its_phase_and_has_the_right_gradient():
    spectrum = features.Spectrum(Experiment(radar_sector_deg=(0, 30)))
    sines = torch.linspace(-1 / 8, 0.5 + 1 / 8, 32)
    z = 10 * torch.exp(1j * math.pi * sines[[7, 20], None] * torch.arange(16))
    assert spectrum(z)[0].argmax(0).tolist() == [7, 20]
    torch.testing.assert_close(spectrum(z), spectrum(z * (0.6 + 0.8j)), atol=1e-3, rtol=0)
    assert torch.autograd.gradcheck(spectrum.double(), torch.randn(2, 16, dtype=torch.cdouble, requires_grad=True))


@torch.no_grad()
def test_snapshots_vote_on_detections_and_average_angles():
    receiver, z = PaperReceiver(Experiment()), 5 * torch.randn(200, 5, 16, dtype=torch.cfloat)
    alone = [receiver.sense(z[:, [snapshot]], None) for snapshot in range(5)]
    together = receiver.sense(z, None)
    assert torch.equal(together.scores > 0.1, sum((each.scores > 0.1).int() for each in alone) >= 3)
    torch.testing.assert_close(together.angles, sum(each.angles for each in alone) / 5)


def test_the_link_penalty_revives_a_dead_decoder_output():
    receiver, psk = PaperReceiver(Experiment()), torch.polar(torch.ones(8), torch.arange(8) * torch.pi / 4)
    receiver.decoder.bias3.data[5] = -50
    receiver.link_penalty(psk).backward()
    assert receiver.decoder.bias3.grad[5] < -0.01


def test_adam_matches_its_equations_and_rests_without_a_gradient():
    module = torch.nn.ParameterDict(
        {"used": torch.nn.Parameter(torch.ones(3)), "idle": torch.nn.Parameter(torch.ones(1))}
    )
    adam = Adam(module, [{"params": list(module.parameters())}], 0.1)
    expected, mean, square = torch.ones(3), 0, 0
    for step in range(1, 5):
        module["used"].grad = gradient = torch.randn(3)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.05 * mean / (1 - 0.9**step) / (square / (1 - 0.999**step)).sqrt()
        adam.step(0.5)
    torch.testing.assert_close(module["used"].detach(), expected)
    assert module["idle"] == 1
