"""A trained model: NumPy in, NumPy out."""

import copy
import dataclasses
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
import yaml
from numpy.typing import ArrayLike
from torch import Tensor

from jcas_pipelines.autoencoder.autoencoder import Autoencoder
from jcas_pipelines.autoencoder.channels.channel import Channel, ChannelFactory, Signal, channel_of
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.model_folder import MODEL_FILE, SETTINGS_FILE
from jcas_pipelines.autoencoder.plugins import BUILT_IN, resolve
from jcas_pipelines.autoencoder.receivers.encodings import encoding_of
from jcas_pipelines.autoencoder.receivers.receiver import ReceiverFactory, Sensed
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
from jcas_pipelines.autoencoder.training.history import history_table
from jcas_pipelines.autoencoder.transmitters.direct import AdaptiveTransmitter
from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic

BLOCK = 2048  # samples that go through a network together
MAX_MAGNITUDE = 1e9  # far above any signal at noise power 1; float32 powers overflow not far beyond
MIN_KAPPA = 1e-9  # below this nothing was received


class Model:
    """The constellation, the beam and both receivers. All signals are scaled to noise power 1."""

    def __init__(
        self, checkpoint: Checkpoint, factory: ReceiverFactory | None = None, channel: ChannelFactory | None = None
    ) -> None:
        self.checkpoint, self.experiment = checkpoint, checkpoint.experiment
        if factory is None and self.experiment.receiver not in BUILT_IN["receiver"]:
            raise InputError(
                f"This model's receiver is {self.experiment.receiver}, and loading never imports code. "
                "Import it yourself and call load(folder, factory=...)."
            )
        autoencoder = Autoencoder(self.experiment, factory or resolve("receiver", self.experiment.receiver))
        try:
            autoencoder.load_state_dict(checkpoint.weights)
        except RuntimeError as error:
            raise InputError(
                f"The weights do not fit the receiver {self.experiment.receiver}: {' '.join(str(error).split())} "
                "Use the code that trained them."
            ) from error
        autoencoder.eval().requires_grad_(False)
        self.receiver, self.encoding = autoencoder.receiver, encoding_of(self.experiment)
        self.transmitter = autoencoder.transmitter
        with fixed_threads(1):
            self.signal = Signal(*self.transmitter())
        self.thresholds, self.channel_factory = dict(checkpoint.thresholds), channel

    @cached_property
    def channel(self) -> Channel:
        """The channel that the model was trained on. Validation and new thresholds need it."""
        if self.channel_factory is None and self.experiment.channel not in BUILT_IN["channel"]:
            raise InputError(
                f"This needs the model's channel, {self.experiment.channel}, and loading never imports code. "
                "Import it yourself and call load(folder, channel=...)."
            )
        return channel_of(self.experiment, self.channel_factory)

    def at(self, radar_snr_db: float | None = None, comm_snr_db: float | None = None) -> Self:
        """The model with its beam for these SNRs. Only an unfolded one that was trained over a range has several."""
        if not isinstance(self.transmitter, AdaptiveTransmitter):
            return self
        told = copy.copy(self)
        told.signal, told.thresholds = Signal(*self.transmitter(radar_snr_db, comm_snr_db)), dict(self.thresholds)
        return told

    @property
    def constellation(self) -> np.ndarray:
        """complex (M,) with mean power 1. The index is the bit label."""
        return self.signal.constellation.numpy().astype(complex)

    @property
    def beam(self) -> np.ndarray:
        """complex (K,) with norm 1."""
        return self.signal.beam.numpy().astype(complex)

    @property
    def history(self) -> pd.DataFrame:
        """One row per epoch of training."""
        return history_table(self.checkpoint.history)

    @torch.no_grad()
    def demap(self, z: ArrayLike, kappa: ArrayLike) -> np.ndarray:
        """(N, log2 M) values of ln P(1)/P(0), most significant bit first, for z = κx + n.

        ``z`` is complex (N,), and ``kappa`` is (N,) or one number. Where κ is 0 the values are 0.
        """
        received, gains = complex_tensor(z, "z"), complex_tensor(kappa, "kappa")
        if received.ndim != 1 or gains.shape not in (received.shape, ()):
            raise InputError(
                f"z has shape {tuple(received.shape)} and kappa {tuple(gains.shape)}. Give both the shape (N,)."
            )
        gains = gains.expand_as(received)
        silent = gains.abs() < MIN_KAPPA
        gains = gains.masked_fill(silent, 1)
        llr = torch.zeros(len(received), self.experiment.bits)
        with fixed_threads(self.experiment.training.threads):
            for start in range(0, len(received), BLOCK):
                rows = slice(start, start + BLOCK)
                llr[rows] = self.demap_tensor(_padded(received[rows]), _padded(gains[rows]))[: len(llr[rows])]
        return llr.masked_fill(silent[:, None], 0).double().numpy()

    @torch.no_grad()
    def sense(self, z: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The (N,) numbers of targets and their (N, T_max) angles, from complex (N, snapshots, K) echoes.

        Scene i's angles are ``angles[i, :count[i]]``, in radians; the rest are NaN.
        """
        echoes, slots = self.echoes(z), self.experiment.max_targets
        counts, angles = torch.zeros(len(echoes), dtype=torch.int64), torch.zeros(len(echoes), slots)
        threshold, block = self.threshold(echoes.shape[1]), max(BLOCK // echoes.shape[1], 1)
        with fixed_threads(self.experiment.training.threads):
            for start in range(0, len(echoes), block):
                rows = slice(start, start + block)
                sensed, size = self.sense_tensor(_padded(echoes[rows])), len(counts[rows])
                decided = self.encoding.decide(sensed.scores, threshold)
                counts[rows], angles[rows] = decided[:size], sensed.given(decided)[:size]
        return counts.numpy(), angles.masked_fill(torch.arange(slots) >= counts[:, None], np.nan).double().numpy()

    def echoes(self, z: ArrayLike) -> Tensor:
        """A user's (N, snapshots, K) echoes as a tensor, checked."""
        echoes, antennas = complex_tensor(z, "z"), self.experiment.antennas
        if echoes.ndim != 3 or echoes.shape[1] == 0 or echoes.shape[2] != antennas:
            raise InputError(
                f"z has shape {tuple(echoes.shape)}. Give it the shape (N, snapshots, {antennas}); "
                "for one snapshot that is z[:, None, :]."
            )
        return echoes

    def threshold(self, snapshots: int) -> float:
        """The detection threshold for a snapshot count. One that training did not store is calibrated on first use."""
        if snapshots not in self.thresholds:
            with fixed_threads(self.experiment.training.threads):
                threshold = Bench(self.channel, self.signal, snapshots).calibrate(self.sense_tensor, self.encoding)
            self.thresholds[snapshots] = threshold
        return self.thresholds[snapshots]

    def demap_tensor(self, z: Tensor, kappa: Tensor) -> Tensor:
        """``demap`` on complex64 tensors, unchecked."""
        return self.receiver.receive(z, kappa, self.signal)

    def sense_tensor(self, z: Any) -> Sensed:
        """The scores and angles of a complex64 tensor of echoes, before the threshold."""
        return self.receiver.sense(z, self.signal.beam)

    def save(self, folder: str | Path) -> None:
        """Write the model for ``load``, and beside it the settings that train it again."""
        settings = Path(folder) / SETTINGS_FILE
        dataclasses.replace(self.checkpoint, optimiser={}, thresholds=self.thresholds).write(Path(folder) / MODEL_FILE)
        with atomic(settings) as temporary:
            temporary.write_text(yaml.safe_dump(self.experiment.model_dump(mode="json"), sort_keys=False), "utf-8")


def load(folder: str | Path, factory: ReceiverFactory | None = None, channel: ChannelFactory | None = None) -> Model:
    """Read the model that ``jcas train --out`` or ``Model.save`` wrote.

    Nothing that the folder names is imported or run: for a receiver of your own, pass its ``factory``.
    A ``channel`` of your own is needed only to validate, or to calibrate a new snapshot count.
    """
    path = Path(folder).expanduser()
    path = path if path.is_file() else path / MODEL_FILE
    checkpoint = Checkpoint.read(path)
    try:
        return checkpoint.model(factory, channel)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def complex_tensor(values: ArrayLike, name: str) -> Tensor:
    """A user's array as complex64, checked."""
    try:
        array = np.asarray(values, dtype=complex)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of complex numbers: {error}.") from error
    if not (np.abs(array) <= MAX_MAGNITUDE).all():
        raise InputError(f"{name} has values that are NaN or above {MAX_MAGNITUDE:g}. Scale it to noise power 1.")
    return torch.from_numpy(array.astype(np.complex64, order="C"))


def known_angles(angles: ArrayLike, scenes: int, antennas: int) -> Tensor:
    """A user's labels for a calibration as float64 (N, targets), checked. NaN stands where none is known."""
    try:
        labels = np.asarray(angles).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"angles is not an array of numbers: {error}. Fill short rows with NaN.") from error
    if labels.ndim not in (1, 2) or len(labels) != scenes or labels.size >= scenes * antennas:
        raise InputError(f"angles has shape {labels.shape}. Give it a row for each of the {scenes} scenes.")
    if (np.abs(labels) > np.pi / 2).any() or np.isnan(labels).all():
        raise InputError("angles must be in radians, between -π/2 and π/2, and not all NaN.")
    return torch.from_numpy(labels).reshape(scenes, -1)


def _padded(rows: Tensor) -> Tensor:
    """Repeat the last row up to a multiple of 64: vector code rounds a ragged tail differently from the rest."""
    return torch.cat([rows, rows[-1:].expand(-len(rows) % 64, *rows.shape[1:])])
