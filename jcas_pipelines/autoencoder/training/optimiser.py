"""Adam over named parameters, with its state as plain tensors."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """torch's fused Adam. ``torch.optim.Adam`` would add seconds of imports, and state that safetensors cannot hold.

    A parameter without a gradient is left alone, so a network rests during a stage that does not train it.
    """

    def __init__(self, module: nn.Module, groups: list[dict[str, Any]], learning_rate: float) -> None:
        names = {parameter: name for name, parameter in module.named_parameters()}
        self.groups = [
            (group.get("lr", learning_rate), {names[parameter]: parameter for parameter in group["params"]})
            for group in groups
        ]
        self.state: dict[str, Tensor] = {}
        for _, parameters in self.groups:
            for name, parameter in parameters.items():
                self.state[f"mean.{name}"] = torch.zeros_like(_real(parameter))
                self.state[f"square.{name}"] = torch.zeros_like(_real(parameter))
                self.state[f"steps.{name}"] = torch.zeros((), device=parameter.device)

    def load(self, state: dict[str, Tensor]) -> None:
        """Continue from a copy of ``state``."""
        for name, tensor in self.state.items():
            tensor.copy_(state[name])

    @torch.no_grad()
    def step(self, rate_share: float) -> None:
        """Apply the gradients at a share of each group's learning rate, and clear them."""
        for rate, parameters in self.groups:
            gradients = {name: each.grad for name, each in parameters.items() if each.grad is not None}
            means, squares, steps = (
                [self.state[f"{kind}.{name}"] for name in gradients] for kind in ("mean", "square", "steps")
            )
            values = [_real(parameters[name]) for name in gradients]
            adam(
                values, [_real(gradient) for gradient in gradients.values()], means, squares, [], steps, fused=True,
                amsgrad=False, beta1=0.9, beta2=0.999, lr=rate * rate_share, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip
            for name in gradients:
                parameters[name].grad = None


def _real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
