"""``channel: narrowband``: the equations of ``Narrowband``, with the echo's gradient written out.

Subclass ``Narrowband`` and not this: its gradient reaches only the symbols, the beam and the background.
"""

from typing import Any

import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Signal
from jcas_pipelines.autoencoder.channels.narrowband import Narrowband, NarrowbandScenes


class FastNarrowband(Narrowband):
    """Uses the steering vectors that were drawn with the angles, and touches no empty slot."""

    def echo(self, scenes: NarrowbandScenes, signal: Signal) -> Tensor:
        """The echo of ``Narrowband``."""
        if not scenes.steering:
            return super().echo(scenes, signal)
        symbols = signal.constellation.index_select(0, scenes.messages.flatten()).view_as(scenes.messages)
        return _Echo.apply(symbols, signal.beam, self.background(scenes, signal), scenes)


class _Echo(torch.autograd.Function):
    """The sum over targets, with its gradient written out so that neither pass touches an empty slot."""

    @staticmethod
    def forward(ctx: Any, symbols: Tensor, beam: Tensor, background: Tensor, scenes: NarrowbandScenes) -> Tensor:
        z = background.clone()
        ctx.slots = []
        for slot, steering in enumerate(scenes.steering):
            if filled := len(steering):
                fades, illumination = scenes.fades[:filled, :, slot], (steering @ beam)[:, None]
                z[:filled].addcmul_((fades * symbols[:filled] * illumination)[..., None], steering[:, None])
                ctx.slots.append((steering, fades, illumination))
        ctx.save_for_backward(symbols, beam)
        return z

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        # z is linear in x and in v, so conjugating once on the way in and out replaces a conjugate in every term.
        symbols, beam = ctx.saved_tensors
        to_symbols, to_beam = torch.zeros_like(symbols), torch.zeros_like(beam)
        conjugate = gradient[: len(ctx.slots[0][0]) if ctx.slots else 0].conj_physical()
        for steering, fades, illumination in ctx.slots:
            filled = len(steering)
            matched = (conjugate[:filled] * steering[:, None]).sum(2) * fades
            to_symbols[:filled] += matched * illumination
            to_beam += (matched * symbols[:filled]).sum(1) @ steering
        return to_symbols.conj_physical(), to_beam.conj_physical(), gradient, None
