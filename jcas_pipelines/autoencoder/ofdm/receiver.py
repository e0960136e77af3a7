"""The OFDM receiver: the off-grid search on an array that it has calibrated itself, and the exact demapper."""

import copy
import math
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from jcas_pipelines.autoencoder.channels.channel import Channel, Scenes, Signal
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.channels.sets import chunks
from jcas_pipelines.autoencoder.classical.modulation import exact_llrs
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.ofdm import calibration
from jcas_pipelines.autoencoder.ofdm.arrays import Antennas, Arrays, LearnedArrays, phasors
from jcas_pipelines.autoencoder.ofdm.channel import Ofdm
from jcas_pipelines.autoencoder.ofdm.metrics import assign
from jcas_pipelines.autoencoder.ofdm.search import Search, over_level, within
from jcas_pipelines.autoencoder.ofdm.settings import options_of, receiver_options_of
from jcas_pipelines.autoencoder.ofdm.transmitter import OfdmTransmitter, fixed_beam
from jcas_pipelines.autoencoder.ofdm.window import Echoes, Matched, Window, power
from jcas_pipelines.autoencoder.receivers.receiver import Receiver, Sensed
from jcas_pipelines.errors import InputError

ANOTHER_ARRAY = (
    "These echoes were not sent by the array that received them, so the beam is left uncorrected. "
    "To calibrate the sending array, send probing_beams."
)
PATH_LOSS_EXPONENT = 4
NEAREST_SHARE = 0.2  # of the farthest range; nearer than that, a faint echo is no less likely
LOGIT_SCALE, LOGIT_KNEE = 2.0, 4.0  # logits grow as 2·ln(energy), so that targets near the threshold carry the loss
ERROR_SCALE_CELLS = 0.1  # of range; the position loss is quadratic up to here, and logarithmic beyond


class OfdmReceiver(Receiver):
    """It has no weights: its arrays are fitted to echoes, and gradients pass through it to the beam."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.options = options_of(experiment)
        self.window = Window(self.options, experiment.antennas, experiment.radar_sector)
        self.arrays = LearnedArrays(experiment.antennas)

    def own_transmitter(self) -> nn.Module:
        """It sends through the array that this receiver has calibrated."""
        return OfdmTransmitter(self.experiment, self.arrays.forward)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """None."""
        return []

    def receive(self, z: Tensor, kappa: Tensor, signal: Signal) -> Tensor:
        """The exact log-likelihood ratios, with the messages' probabilities."""
        return exact_llrs(z, kappa, signal.constellation, signal.probabilities)

    def sense(self, z: Echoes, beam: Tensor, least_logit: float = -math.inf) -> Sensed:
        """Each further target's logit is its energy over the disturbance, less the log of the energy expected of it.

        That is the likelihood ratio of a Rayleigh target, in which the unknown cross-section is only an offset: a
        faint echo is more likely a target far away than close by. Logits under ``least_logit`` need not be exact.
        """
        experiment, farthest = self.experiment, self.options.range_m[1]
        search, least_gain = (
            Search(self.window, self.arrays().receiving),
            LOGIT_KNEE * math.sinh(least_logit / LOGIT_SCALE),
        )
        found = within(search(self.window.match(z), experiment.max_targets, least_gain), self.window)
        coordinates = self.window.coordinates(found.places)
        nearness = (coordinates.detach()[..., 1].diagonal(dim1=1, dim2=2) / farthest).clamp(NEAREST_SHARE, 1)
        evidence = over_level(found, experiment.antennas) + PATH_LOSS_EXPONENT * nearness.log()
        return Sensed(LOGIT_SCALE * (evidence / LOGIT_KNEE).asinh().float(), coordinates)

    def angle_loss(self, angles: Tensor, scenes: Scenes) -> Tensor:
        """The mean over the slots of ln(1 + d²/d₀²), where d is a target's distance from its assigned estimate."""
        counts, truth, estimates = (part.numpy(force=True) for part in (scenes.counts, scenes.angles, angles))
        partners = torch.from_numpy(assign(counts, truth, counts, estimates, self.options.depth_m)[0]).to(angles.device)
        true, estimated = (each[..., 1] * phasors(each[..., 0]) for each in (scenes.angles, angles))
        errors = (estimated.gather(1, partners.clamp(min=0)) - true) / (ERROR_SCALE_CELLS * float(self.window.cell[1]))
        return (power(errors).log1p() * scenes.present).mean().float()

    def prepare(self, channel: Channel, transmitter: nn.Module) -> None:
        """Calibrate the arrays from echoes of the channel, with all power on the radar sector, if it has faults."""
        experiment, options = self.experiment, receiver_options_of(self.experiment)
        if self.options.measured:
            self.arrays.learn(Arrays.of(experiment.antennas, self.options))
        if not (options.calibration_scenes and self.options.faults.present):
            return
        draws, points = Draws(experiment, "array calibration"), transmitter()[0].detach().cpu()
        beam = fixed_beam(experiment, Arrays.ideal(experiment.antennas).sending, 1).reshape(experiment.antennas, -1)
        beams, matched, labels = beam.expand(options.calibration_scenes, -1, -1), [], []
        if self.options.separate_arrays:
            beams = calibration.probing_beams(beam, draws.normal(*beams.shape))
        for some in beams.split(chunks(len(beams), channel.scene_values(1))):
            scenes = channel.scenes(draws, len(some), 1, experiment.max_targets)
            matched.append(self.window.match(channel.echo(scenes, Signal(points, some))))
            labels.append(scenes.angles[..., 0].where(scenes.present, math.nan))
        sent = beams if self.options.separate_arrays else beam
        try:
            self.arrays.learn(self.calibrated(matched, sent, torch.cat(labels) if options.labels else None))
        except InputError as error:
            raise InputError(f"{error} Or set receiver_options.calibration_scenes to 0.") from error

    def training_channel(self, channel: Channel) -> Channel:
        """The channel with the arrays as calibrated, so that no gradient tells the beam of the true faults."""
        if isinstance(channel, Ofdm):
            channel = copy.copy(channel)
            channel.arrays = self.arrays()
        return channel

    @torch.no_grad()
    def calibrated(self, matched: Sequence[Matched], beams: Tensor, labels: Tensor | None) -> Arrays:
        """The arrays behind these echoes of one beam (K, U), or of probing beams (N, K, U).

        With one beam a separate sending array cannot be seen, and stays as it is. One that should be the receiving
        array, but whose echoes say otherwise, is taken to be ideal.
        """
        receiving, seen = calibration.receiving_array(self.window, matched, self.experiment.max_targets, labels)
        if beams.ndim == 3:
            return Arrays(receiving, calibration.sending_array(self.window, receiving, seen, beams))
        before = Arrays(receiving, self.arrays().sending)
        if self.options.separate_arrays:
            return before
        if calibration.sent_by_same_array(self.window, before, seen, beams):
            return Arrays(receiving, receiving)
        warnings.warn(ANOTHER_ARRAY, stacklevel=1)
        return Arrays(receiving, Antennas.ideal(self.experiment.antennas))
