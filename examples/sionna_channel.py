"""A link through Sionna: the 3GPP clustered delay line CDL-D, on one carrier. The echoes stay the paper's.

Sionna is no dependency of this project: ``pip install sionna-no-rt``. Then, from the project's folder:
``jcas train examples/sionna_channel.yaml --out my-model``.
"""

import functools
from dataclasses import replace

import torch
from sionna.phy import config
from sionna.phy.channel.tr38901 import CDL, Antenna, AntennaArray
from torch import Tensor

from jcas_pipelines.autoencoder import Draws, Narrowband, NarrowbandLinks

CARRIER_HZ = 28e9
DELAY_SPREAD_S = 30e-9
DIRECTIONS, EACH = 20, 250  # the receiver's places across its sector, and the channels drawn at each


@functools.cache
def responses(antennas: int, sector: tuple[float, float], seed: int) -> Tensor:
    """(DIRECTIONS·EACH, K) channels of mean power 1 from each antenna to the receiver.

    Sionna has one generator for the whole process, so they are drawn once, and ``draws`` then picks among them.
    """
    config.seed = seed
    element = "single", "V", "omni", CARRIER_HZ
    user, station, parts = Antenna(*element), AntennaArray(1, antennas, *element), []
    for angle in torch.linspace(*sector, DIRECTIONS).tolist():
        turned = torch.tensor([-angle, 0.0, 0.0])  # CDL-D's direct path leaves at azimuth 0
        paths, _ = CDL("D", DELAY_SPREAD_S, CARRIER_HZ, user, station, bs_orientation=turned)(EACH, 1, 1.0)
        parts.append(paths.sum(-2).reshape(EACH, antennas))
    return torch.cat(parts)


class SionnaLink(Narrowband):
    """κ = hᵀv with Sionna's h, in place of one Rayleigh path."""

    def links(self, draws: Draws, size: int) -> NarrowbandLinks:
        """The paper's messages and noise, through Sionna's channels."""
        experiment = self.experiment
        channels = responses(experiment.antennas, experiment.comm_sector, experiment.seed).to(draws.device)
        chosen = channels[draws.random.integers(len(channels), size=size)]
        amplitudes = draws.amplitudes(experiment.comm_snr_limits, size)
        return replace(super().links(draws, size), steering=chosen, fades=amplitudes)
