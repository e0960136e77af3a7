"""A fully connected ELU network, tuned for narrow layers and large batches."""

import itertools
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from jcas_pipelines.autoencoder.accelerated import kernels


class Perceptron(nn.Module):
    """Linear layers of the given widths with an ELU between them: float32 (widths[0], N) to (widths[-1], N).

    The batch is the last axis, so that every operation vectorises along it however narrow the layer is.

    Args:
        widths: of the inputs, the hidden layers and the outputs.
        last_gain: scales the first weights of the last layer.
        branches: equal shares of the inputs each get a first layer of their own, and the results are added.
        last_elu: whether the outputs pass through an ELU too.
    """

    def __init__(self, *widths: int, last_gain: float = 1.0, branches: int = 1, last_elu: bool = False) -> None:
        super().__init__()
        self.names, self.last_elu = [], last_elu
        plan, self.rows = [], widths[0]
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            gain, split = last_gain if layer == len(widths) - 2 else 1, 1 if layer else branches
            weight = torch.randn(split * outputs, inputs // split) * (gain / math.sqrt(inputs))
            for name, value in ((f"weight{layer}", weight), (f"bias{layer}", torch.zeros(len(weight)))):
                self.register_parameter(name, nn.Parameter(value))
                self.names.append(name)
            plan.append((self.rows - inputs, self.rows, split))
            self.rows += len(weight) + (outputs if split > 1 else 0)
        self.plan, self.outputs = np.array(plan), widths[-1]

    def forward(self, inputs: Tensor) -> Tensor:
        """The last layer's outputs."""
        parameters = [getattr(self, name) for name in self.names]
        weights, biases = parameters[::2], parameters[1::2]
        if inputs.is_cpu and inputs.dtype == torch.float32:
            return _Fused.apply(self, inputs, *weights, *biases)
        for layer, (weight, bias, branches) in enumerate(zip(weights, biases, self.plan[:, 2].tolist(), strict=True)):
            inputs = weight.unflatten(0, (branches, -1)) @ inputs.unflatten(0, (branches, -1)) + bias.view(
                branches, -1, 1
            )
            inputs = (functional.elu(inputs) if self.last_elu or layer < len(weights) - 1 else inputs).sum(0)
        return inputs


class _Fused(torch.autograd.Function):
    """The whole network as one node."""

    @staticmethod
    def forward(ctx: Any, network: Perceptron, inputs: Tensor, *parameters: Tensor) -> Tensor:
        if len(inputs) != network.plan[0, 1]:  # the kernels check no index
            raise ValueError(f"The network takes {network.plan[0, 1]} inputs, and was given {len(inputs)}.")
        arrays, depth = tuple(parameter.detach().numpy() for parameter in parameters), len(network.plan)
        samples = inputs.detach().contiguous().numpy()
        ctx.given = given = network.plan, arrays[:depth], arrays[depth:], network.last_elu, _tile(network.rows), samples
        outputs = torch.empty(network.outputs, inputs.shape[1])
        kernels.forward(*given, outputs.numpy())
        return outputs

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        plan, weights, biases, last_elu, tile, samples = ctx.given
        to_weights, to_biases = (tuple(np.zeros(each.shape, np.float32) for each in kind) for kind in (weights, biases))
        to_inputs = torch.empty(len(samples) if (wanted := ctx.needs_input_grad[1]) else 0, samples.shape[1])
        kernels.backward(
            plan, weights, biases, last_elu, tile, samples, gradient.contiguous().numpy(), _tile(len(tile)), to_weights,
            to_biases, to_inputs.numpy(),
        )  # fmt: skip
        return None, to_inputs if wanted else None, *map(torch.from_numpy, to_weights + to_biases)


def _tile(rows: int) -> np.ndarray:
    return torch.empty(rows, kernels.TILE).numpy()  # torch aligns it to a cache line, and NumPy would not
