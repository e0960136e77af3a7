"""A trained OFDM model: NumPy in, NumPy out."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from jcas_pipelines.autoencoder.channels.sets import chunks
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.model import Model, complex_tensor, known_angles
from jcas_pipelines.autoencoder.ofdm.arrays import LearnedArrays
from jcas_pipelines.autoencoder.ofdm.calibration import probing_beams
from jcas_pipelines.autoencoder.ofdm.receiver import OfdmReceiver
from jcas_pipelines.autoencoder.ofdm.settings import MAX_CALIBRATION_SCENES, Faults, receiver_options_of, scene_values
from jcas_pipelines.autoencoder.ofdm.transmitter import shares
from jcas_pipelines.autoencoder.ofdm.window import Echoes
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import merge, validate

LEAST_BATCH = 16
OTHER_SYMBOLS_FALSE_ALARMS = 10  # times the least that Experiment takes, for the threshold of an untrained symbol count


@dataclasses.dataclass(frozen=True)
class Located:
    """The targets of N scenes. Each (N, T_max) array is NaN after a scene's count."""

    count: np.ndarray  # (N,)
    angles: np.ndarray  # radians from broadside
    ranges: np.ndarray  # metres
    speeds: np.ndarray  # m/s, positive receding; NaN with one symbol


class OfdmModel(Model):
    """``beam`` is (K,), or (K, users) with several. All signals are scaled to noise power 1."""

    receiver: OfdmReceiver

    @property
    def probabilities(self) -> np.ndarray:
        """(M,): how often each point of the constellation is to be sent."""
        chances = shares(self.signal).double().numpy()
        return chances / chances.sum()

    def sense(self, z: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Refused: an OFDM receiver also needs the symbols that were sent."""
        raise InputError("This is an OFDM model, which needs the symbols that were sent. Call locate(y, x).")

    @torch.no_grad()
    def locate(self, y: ArrayLike, x: ArrayLike) -> Located:
        """Find the targets in the echoes ``y``, (N, K, S) or (N, K, S, symbols).

        ``x`` holds the symbols that were sent: the shape of ``y`` without K, or with the users in place of K if there
        are several. A number of symbols that was not trained gets its threshold on first use.
        """
        received, sent = self._checked(y, x)
        model, slots = self._for_symbols(sent.shape[3]), self.experiment.max_targets
        counts, coordinates = np.zeros(len(sent), np.int64), np.full((len(sent), slots, 3), np.nan)
        with fixed_threads(self.experiment.training.threads):
            for rows, echoes in model._chunks(received, sent, np.arange(len(sent))):
                sensed = model.receiver.sense(echoes, self.signal.beam, model.threshold(1))
                decided = self.encoding.decide(sensed.scores, model.threshold(1))
                counts[rows], coordinates[rows, :, : sensed.angles.shape[3]] = decided, sensed.given(decided)
        coordinates[np.arange(slots) >= counts[:, None]] = np.nan
        return Located(counts, *np.moveaxis(coordinates, 2, 0).copy())

    def probing_beams(self, count: int, seed: int = 0) -> np.ndarray:
        """``count`` random variations of ``beam``. Send one in each scene to calibrate a separate sending array."""
        parts = np.random.default_rng(seed).normal(0, 0.5**0.5, (count, *self._precoder.shape, 2))
        beams = probing_beams(self._precoder, torch.view_as_complex(torch.from_numpy(parts)))
        return beams.reshape(count, *self.beam.shape).numpy()

    def calibrate(
        self, y: ArrayLike, x: ArrayLike, beams: ArrayLike | None = None, angles: ArrayLike | None = None
    ) -> "OfdmModel":
        """A new model, with its array and its beam corrected, from echoes of this one's beam. No labels are needed.

        Args:
            y: echoes as for ``locate``, of targets across the radar sector. Of more than 10,000, that many are used.
            x: the symbols that were sent.
            beams: each scene's beam, from ``probing_beams``. They calibrate an array that only sends.
            angles: (N,) or (N, any) angles of targets that are known, in radians; NaN for the rest.
        """
        received, sent = self._checked(y, x)
        model, size = self._for_symbols(sent.shape[3]), len(sent)
        if not size:
            raise InputError("y has no scenes. Give the echoes of about 2,000.")
        used = np.linspace(0, size - 1, min(size, MAX_CALIBRATION_SCENES)).round().astype(int)
        sent_beams = self._precoder if beams is None else self._checked_beams(beams, size)[used]
        labels = None if angles is None else known_angles(angles, size, self.experiment.antennas)[used]
        with fixed_threads(self.experiment.training.threads):
            matched = [model.receiver.window.match(echoes) for _, echoes in model._chunks(received, sent, used)]
            arrays = model.receiver.calibrated(matched, sent_beams, labels)
        learned = LearnedArrays(self.experiment.antennas)
        learned.learn(arrays)
        weights = self.checkpoint.weights | learned.state_dict(prefix="receiver.arrays.")
        measured = [array.measured().model_dump(mode="json") for array in arrays]
        separate = arrays.sending is not arrays.receiving
        hardware = {"measured": measured, "faults": Faults().model_dump(), "separate_arrays": separate}
        experiment = self._changed({"channel_options": hardware})
        # On a calibrated array the threshold is set by the noise alone, so it carries over from one to another.
        uncalibrated = self.receiver.options.faults.present and not receiver_options_of(experiment).calibration_scenes
        better = self._copy(experiment=experiment, weights=weights, thresholds={} if uncalibrated else self.thresholds)
        better.threshold(1)
        return better

    @property
    def _precoder(self) -> Tensor:
        return self.signal.beam.reshape(self.experiment.antennas, -1)

    @cached_property
    def _by_symbols(self) -> dict[int, "OfdmModel"]:
        return {}

    def _for_symbols(self, symbols: int) -> "OfdmModel":
        if symbols == self.receiver.options.symbols:
            return self
        if symbols not in self._by_symbols:
            scenes = min(self.experiment.evaluation.scenes, OTHER_SYMBOLS_FALSE_ALARMS * self.experiment.least_scenes)
            sizes = {"training": {"batch_size": LEAST_BATCH}, "evaluation": {"scenes": max(scenes, 100)}}
            experiment = self._changed({"channel_options": {"symbols": symbols}, **sizes})
            self._by_symbols[symbols] = self._copy(experiment=experiment, thresholds={})
        return self._by_symbols[symbols]

    def _changed(self, changes: dict[str, Any]) -> Experiment:
        return validate(Experiment, merge(self.experiment.model_dump(mode="json"), changes), "these echoes")

    def _copy(self, **changes: Any) -> "OfdmModel":
        return OfdmModel(dataclasses.replace(self.checkpoint, **changes), None, self.channel_factory)

    def _checked(self, y: ArrayLike, x: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Views of shape (N, K, S, M) and (N, U, S, M). Their values are checked chunk by chunk."""
        try:
            received, sent = np.asarray(y), np.asarray(x)
        except (TypeError, ValueError) as error:
            raise InputError(f"y and x must be arrays of complex numbers: {error}.") from error
        options, antennas = self.receiver.options, self.experiment.antennas
        if (
            received.ndim not in (3, 4)
            or received.shape[1:3] != (antennas, options.subcarriers)
            or 0 in received.shape[1:]
        ):
            plane = f"N, {antennas}, {options.subcarriers}"
            raise InputError(f"y has shape {received.shape}. Give it the shape ({plane}) or ({plane}, symbols).")
        with_users = (len(received), options.users, *received.shape[2:])
        wanted = with_users if options.users > 1 else with_users[:1] + with_users[2:]
        if sent.shape != wanted:
            raise InputError(f"x has shape {sent.shape}. For y of shape {received.shape}, give it the shape {wanted}.")
        sent = sent.reshape(with_users)
        return (received, sent) if received.ndim == 4 else (received[..., None], sent[..., None])

    def _checked_beams(self, beams: ArrayLike, size: int) -> Tensor:
        given = complex_tensor(beams, "beams")
        if given.shape != (size, *self.beam.shape):
            raise InputError(f"beams has shape {tuple(given.shape)}. Give it the shape {(size, *self.beam.shape)}.")
        if (given == given[0]).all():
            raise InputError("All beams are the same. Leave them out, or send those of probing_beams.")
        return given.reshape(size, *self._precoder.shape)

    def _chunks(self, received: np.ndarray, sent: np.ndarray, used: np.ndarray) -> Iterator[tuple[np.ndarray, Echoes]]:
        start = 0
        for size in chunks(len(used), scene_values(self.experiment)):
            rows, start = used[start : start + size], start + size
            yield rows, Echoes(complex_tensor(received[rows], "y"), complex_tensor(sent[rows], "x"))
