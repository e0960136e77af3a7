"""The classical methods on a trained model's own beam, constellation and scenes, scored as the model is."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.array import AntennaArray
from jcas_pipelines.autoencoder.channels.draws import Part, fixed_scenes, set_size
from jcas_pipelines.autoencoder.channels.narrowband import echo
from jcas_pipelines.autoencoder.classical import subspace
from jcas_pipelines.autoencoder.classical.bound import cramer_rao_deviations, fisher_information
from jcas_pipelines.autoencoder.classical.likelihood import fit_targets
from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.modulation import exact_llrs, psk, qam
from jcas_pipelines.autoencoder.classical.power import sector_energy, slot_thresholds
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.evaluation.trials import COLUMNS, Sense, Trial, run_trial, score_link
from jcas_pipelines.autoencoder.experiment import MIN_FALSE_ALARMS, Experiment
from jcas_pipelines.autoencoder.receivers.encodings import Counting
from jcas_pipelines.autoencoder.receivers.receiver import Sensed
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.progress import Progress, silent

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model

ANGLE_METRICS = ("rmse_rad", "median_error_rad")

Results = Iterator[tuple[str, pd.DataFrame]]


@fixed_threads(1)  # on such small matrices more threads only wait for each other, and on a busy machine for long
def baselines(model: "Model", progress: Progress = silent, scenes: int | None = None) -> pd.DataFrame:
    """One row per ``method``, ``snapshots`` and ``metric``, with its ``value`` and 95% interval ``low`` to ``high``.

    Every method assumes an ideal array. Those that count are calibrated to the experiment's false-alarm rate; those
    that are told the true count have angle errors only. docs/receiver.md lists the methods.

    Args:
        model: gives the experiment, the beam and the constellation.
        progress: told of each snapshot count.
        scenes: the size of each calibration and validation set. By default a few thousand, which takes seconds.
    """
    experiment = model.experiment
    constellation, beam = (torch.tensor(part, dtype=torch.complex64) for part in (model.constellation, model.beam))
    results: list[tuple[str, pd.DataFrame]] = []
    with torch.no_grad():
        for done, snapshots in enumerate(experiment.evaluation.snapshots):
            progress("baselines", done, len(experiment.evaluation.snapshots))
            searched, decomposed = (scenes, scenes) if scenes else _set_sizes(experiment, snapshots)
            bench = _Bench(resized(experiment, searched), constellation, beam, snapshots)
            results += bench.likelihood_methods()
            bench = _Bench(resized(experiment, decomposed), constellation, beam, snapshots)
            results += [*bench.subspace_methods(), *bench.bounds()]
        points = {"exact_demapper": constellation, "psk": psk(experiment.messages), "qam": qam(experiment.messages)}
        for method, symbols in points.items():
            results.append((method, score_link(experiment, symbols, beam, partial(exact_llrs, constellation=symbols))))
    return pd.concat([table.assign(method=method) for method, table in results], ignore_index=True)[
        ["method", *COLUMNS]
    ]


def likelihood_receiver(experiment: Experiment, beam: Tensor, known_noise: bool = True) -> Sense:
    """Maximum likelihood on an ideal array. Its counting scores are the log-likelihood gains of each further target.

    Without ``known_noise`` each gain is divided by the energy that its fit leaves, so that a faulty array's leftovers
    count as noise.
    """
    manifold = _assumed_manifold(experiment, beam)

    def sense(z: Tensor) -> Sensed:
        fits = fit_targets(z, manifold, experiment.radar_sector, experiment.max_targets)
        if known_noise:
            return Sensed(fits.gains, fits.angles)
        left = z.abs().square().sum((1, 2))[:, None] - fits.gains.cumsum(1)
        return Sensed(fits.gains / left.clamp(min=1), fits.angles)

    return sense


def _assumed_manifold(experiment: Experiment, beam: Tensor) -> Manifold:
    """An ideal array, with the true mean power of an echo."""
    gain_db = AntennaArray.of(experiment).sector_gain_db(beam, experiment.radar_sector)
    return Manifold.ideal(experiment.antennas, 10 ** ((experiment.radar_snr_db + gain_db) / 10))


def _set_sizes(experiment: Experiment, snapshots: int) -> tuple[int, int]:
    """Scenes for maximum likelihood, and for the methods that need an eigendecomposition of each scene."""
    cost = max(experiment.antennas / 16, 1) ** 2 * max(experiment.max_targets / 3, 1) * max(snapshots / 8, 1)
    least = max(math.ceil(MIN_FALSE_ALARMS / (experiment.false_alarm_rate * experiment.max_targets / 2)), 100)
    most = set_size(experiment, snapshots)
    wanted = min(max(most / 15, 3_000), 20_000) / cost
    return min(max(round(wanted), least), most), min(max(round(wanted / 4), least), most)


def resized(experiment: Experiment, scenes: int) -> Experiment:
    """The experiment with calibration and validation sets of this size."""
    evaluation = experiment.evaluation.model_copy(update={"scenes": scenes, "sweep_scenes": scenes})
    return experiment.model_copy(update={"evaluation": evaluation})


class _Bench:
    """The calibration and validation sets of one snapshot count."""

    def __init__(self, experiment: Experiment, constellation: Tensor, beam: Tensor, snapshots: int) -> None:
        self.experiment, self.constellation, self.beam, self.snapshots = experiment, constellation, beam, snapshots
        self.encoding = Counting(experiment.false_alarm_rate)
        self.sector, self.slots = experiment.radar_sector, experiment.max_targets

    def _trial(self, part: Part, sense: Sense) -> Trial:
        return run_trial(self.experiment, self.constellation, self.beam, sense, part, self.snapshots)

    def _score(self, trial: Trial, counts: Tensor) -> pd.DataFrame:
        return trial.score(counts, self.experiment.evaluation.gospa_cutoff_rad)

    def _told(self, trial: Trial) -> pd.DataFrame:
        table = self._score(trial, trial.counts)
        return table[table.metric.isin(ANGLE_METRICS)]

    def _counted(self, calibration: Trial, validation: Trial) -> pd.DataFrame:
        threshold = float(self.encoding.threshold(calibration.sensed.scores, calibration.counts))
        return self._score(validation, self.encoding.decide(validation.sensed.scores, threshold))

    def _table(self, rows: dict[str, metrics.Interval]) -> pd.DataFrame:
        return metrics.metrics_table(rows.items()).assign(snapshots=self.snapshots)

    def likelihood_methods(self) -> Results:
        """Maximum likelihood and the power detector. Both know the echoes' mean power."""
        manifold, search = (
            _assumed_manifold(self.experiment, self.beam),
            likelihood_receiver(self.experiment, self.beam),
        )

        def measure(z: Tensor) -> Sensed:
            return Sensed(sector_energy(z, manifold, self.sector), torch.zeros(len(z), self.slots))

        validation = self._trial("validation", search)
        yield "maximum_likelihood", self._counted(self._trial("calibration", search), validation)
        yield "maximum_likelihood_told", self._told(validation)
        calibration, validation = self._trial("calibration", measure), self._trial("validation", measure)
        rate = self.experiment.false_alarm_rate
        thresholds = slot_thresholds(calibration.sensed.scores, calibration.counts, self.slots, rate)
        counts = (validation.sensed.scores[:, None] > thresholds).sum(1)
        yield (
            "power_detector",
            self._table(metrics.detection_metrics(validation.counts.numpy(), counts.numpy(), self.slots)),
        )

    def subspace_methods(self) -> Results:
        """ESPRIT in three forms and MUSIC, all told the count, and smoothed ESPRIT with MDL's count."""
        slots = self.slots

        def count(z: Tensor) -> Sensed:
            return Sensed(subspace.mdl_logits(subspace.smoothed_spectrum(z, slots), slots), torch.zeros(len(z), slots))

        calibration = self._trial("calibration", count)
        threshold = float(self.encoding.threshold(calibration.sensed.scores, calibration.counts))
        chunks = []
        for scenes in fixed_scenes(self.experiment, "validation", self.snapshots):
            z = echo(scenes, self.constellation, self.beam)
            smoothed = subspace.smoothed_spectrum(z, slots)
            counted = self.encoding.decide(subspace.mdl_logits(smoothed, slots), threshold)
            estimates = (
                subspace.paper_esprit(z, scenes.counts, slots),
                subspace.esprit(smoothed, scenes.counts, slots).clamp(*self.sector),
                subspace.music(smoothed, scenes.counts, slots, self.sector),
                subspace.esprit(smoothed, counted, slots).clamp(*self.sector),
            )
            chunks.append((scenes.counts, scenes.angles, counted, *estimates))
        counts, angles, counted, paper, best, music, mdl = map(torch.cat, zip(*chunks, strict=True))

        def trial(estimates: Tensor) -> Trial:
            return Trial(self.snapshots, counts, angles, Sensed(torch.empty(0), estimates))

        yield "esprit", self._told(trial(paper))
        yield "esprit_clipped", self._told(trial(paper.clamp(*self.sector)))
        yield "esprit_best", self._told(trial(best))
        yield "music", self._told(trial(music))
        yield "mdl_esprit", self._score(trial(mdl), counted)

    def bounds(self) -> Results:
        """The errors of an unbiased estimator that attains the Cramér-Rao bound of the true array and beam."""
        array, amplitude = AntennaArray.of(self.experiment), 10 ** (self.experiment.radar_snr_db / 20)
        chunks = []
        for scenes in fixed_scenes(self.experiment, "validation", self.snapshots):

            def response(angles: Tensor, present: Tensor = scenes.present) -> Tensor:
                steering = array.steer(angles)
                return steering * (amplitude * (steering @ self.beam).abs() * present)[..., None]

            information = fisher_information(response, scenes.angles, self.snapshots)
            chunks.append((scenes.present, *cramer_rao_deviations(information, self.sector)))
        present, joint, alone = (torch.cat(parts).numpy() for parts in zip(*chunks, strict=True))
        normal = np.abs(np.random.default_rng(self.experiment.seed).normal(size=present.shape))
        # The joint bound has no useful mean: it grows without limit as two targets meet.
        yield "cramer_rao", self._table({"median_error_rad": metrics.median((joint * normal)[present])})
        rmse, low, high = np.sqrt(np.maximum(metrics.ratio((alone**2 * present).sum(1), present.sum(1)), 0)).tolist()
        yield "cramer_rao_alone", self._table({"rmse_rad": (rmse, low, high)})
