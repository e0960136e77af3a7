"""A channel of your own: a wall that mirrors every echo, and a receiving amplifier that saturates.

From the project's folder: ``jcas train examples/own_channel.yaml --out my-model``.
"""

from torch import Tensor

from jcas_pipelines.autoencoder import Experiment, Narrowband, NarrowbandScenes, Signal
from jcas_pipelines.settings import Settings, validate


class Options(Settings):
    """What may stand under ``channel_options``."""

    wall: float = 0.3  # the mirrored echo's amplitude, as a share of the direct one's
    saturation_db: float = 40.0  # over the noise


class WallChannel(Narrowband):
    """The paper's scenes and link, with another echo. Gradients pass through it by autograd."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.options = validate(Options, experiment.channel_options, "channel_options")

    def echo(self, scenes: NarrowbandScenes, signal: Signal) -> Tensor:
        """(N, snapshots, K). The wall stands at -0.4 rad."""
        mirrored = self.reflect(-0.8 - scenes.angles, self.options.wall * scenes.fades, scenes.messages, signal)
        z = super().echo(scenes, signal) + mirrored
        return z / (1 + z.abs().square() / 10 ** (self.options.saturation_db / 10)).sqrt()
