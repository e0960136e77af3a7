"""A fully connected ELU network, tuned for narrow layers and large batches."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from jcas_pipelines.autoencoder.accelerated.kernels import add_bias_and_elu, back_through_elu


class Perceptron(nn.Module):
    """Linear layers of the given widths with an ELU between them: float32 (widths[0], N) to (widths[-1], N).

    The batch is the last axis, so that every operation vectorises along it however narrow the layer is.
    """

    def __init__(self, *widths: int, last_gain: float = 1.0) -> None:
        super().__init__()
        self.names = []
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            gain = last_gain if layer == len(widths) - 2 else 1
            weight = torch.randn(outputs, inputs) * (gain / math.sqrt(inputs))
            for name, value in ((f"weight{layer}", weight), (f"bias{layer}", torch.zeros(outputs))):
                self.register_parameter(name, nn.Parameter(value))
                self.names.append(name)

    def forward(self, inputs: Tensor) -> Tensor:
        """The last layer's linear outputs."""
        parameters = [getattr(self, name) for name in self.names]
        weights, biases = parameters[::2], parameters[1::2]
        if inputs.is_cpu and inputs.dtype == torch.float32:
            return _Fused.apply(inputs, *weights, *biases)
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            inputs = torch.addmm(bias[:, None], weight, functional.elu(inputs) if layer else inputs)
        return inputs


class _Fused(torch.autograd.Function):
    """The whole network as one node, with one pass over memory between matrix products."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, *parameters: Tensor) -> Tensor:
        depth = len(parameters) // 2
        weights, biases, layers = parameters[:depth], parameters[depth:], [inputs]
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            layers.append(weight @ layers[-1])
            add_bias_and_elu(layers[-1].numpy(), bias.detach().numpy())
        ctx.save_for_backward(*weights, *layers)
        return (weights[-1] @ layers[-1]).add_(biases[-1][:, None])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        saved = ctx.saved_tensors
        weights, layers = saved[: len(saved) // 2], saved[len(saved) // 2 :]
        gradient = gradient.contiguous()
        to_weights, to_biases = [gradient @ layers[-1].T], [gradient.sum(1)]
        for layer in range(len(weights) - 1, 0, -1):
            gradient = weights[layer].T @ gradient
            to_biases.append(torch.empty(len(gradient)))
            back_through_elu(gradient.numpy(), layers[layer].numpy(), to_biases[-1].numpy())
            to_weights.append(gradient @ layers[layer - 1].T)
        to_inputs = weights[0].T @ gradient if ctx.needs_input_grad[0] else None
        return to_inputs, *reversed(to_weights), *reversed(to_biases)
