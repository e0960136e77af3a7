"""A trained unfolded receiver, which can be calibrated to another array."""

import dataclasses

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from jcas_pipelines.autoencoder.classical.calibration import calibrate_array
from jcas_pipelines.autoencoder.model import Model, known_angles
from jcas_pipelines.autoencoder.receivers.unfolded import UnfoldedReceiver
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.errors import InputError

LEAST_ECHOES_PER_ANTENNA = 10  # snapshots; fewer cannot outweigh the noise in the K² entries that are fitted
MOST_VALUES = 2**21  # complex numbers that a calibration reads; more would add time and no accuracy


class UnfoldedModel(Model):
    """A ``Model`` that can also ``calibrate``."""

    receiver: UnfoldedReceiver

    @torch.no_grad()
    def calibrate(self, z: ArrayLike, angles: ArrayLike | None = None) -> Model:
        """A new model that senses with the array that these echoes came through. Its beam and thresholds stay.

        Args:
            z: complex (N, snapshots, K) echoes of targets all over the radar sector. A few thousand are enough.
            angles: the true angles in radians, (N,) or (N, targets), NaN where there is none. Without them the array
                is found up to a small common shift of all angles.
        """
        experiment, echoes = self.experiment, self.echoes(z)
        if self.receiver.rayleigh:
            raise InputError("This model assumes Rayleigh targets of one strength. To calibrate, train `best` again.")
        if echoes.shape[0] * echoes.shape[1] < (least := LEAST_ECHOES_PER_ANTENNA * experiment.antennas):
            raise InputError(
                f"These echoes are too few to calibrate {experiment.antennas} antennas. Give {least} or more."
            )
        rows = slice(None, None, -(-echoes.numel() // MOST_VALUES))
        labels = None if angles is None else known_angles(angles, len(echoes), experiment.antennas)[rows].float()
        with fixed_threads(experiment.training.threads):
            learned = self.receiver.array()
            found = calibrate_array(echoes[rows], learned, experiment.radar_sector, experiment.max_targets, labels)
            return self._corrected(torch.linalg.solve(learned.mixing, found.mixing, left=False))

    def threshold(self, snapshots: int) -> float:
        """A new threshold is calibrated on the simulated array, and so without the correction to another one."""
        none = torch.eye(self.experiment.antennas, dtype=torch.complex64)
        if snapshots not in self.thresholds and not self.receiver.rayleigh and not self.receiver.correction.equal(none):
            self.thresholds[snapshots] = self._corrected(none).threshold(snapshots)
        return super().threshold(snapshots)

    def _corrected(self, correction: Tensor) -> Model:
        weights = self.checkpoint.weights | {"receiver.correction": correction.resolve_conj().contiguous()}
        checkpoint = dataclasses.replace(self.checkpoint, weights=weights, thresholds=self.thresholds)
        return checkpoint.model(channel=self.channel_factory)
