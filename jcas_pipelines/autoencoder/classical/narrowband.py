"""Which classical methods stand beside a model on a narrowband channel, and what each of them is told."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Channel, Signal
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.channels.sets import fixed_scenes
from jcas_pipelines.autoencoder.classical import subspace
from jcas_pipelines.autoencoder.classical.bound import cramer_rao_deviations, fisher_information
from jcas_pipelines.autoencoder.classical.likelihood import fit_targets
from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.power import sector_energy, slot_thresholds
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.evaluation.trials import Bench, Trial
from jcas_pipelines.autoencoder.receivers.receiver import Sense, Sensed

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model

Results = Iterator[tuple[str, pd.DataFrame]]


def rivals(channel: Channel, signal: Signal) -> dict[str, Sense]:
    """Maximum likelihood on an ideal array. Its counting scores are the log-likelihood gains of each further target."""
    experiment, manifold = channel.experiment, _assumed_manifold(channel, signal)

    def sense(z: Tensor) -> Sensed:
        fits = fit_targets(z, manifold, experiment.radar_sector, experiment.max_targets)
        return Sensed(fits.gains, fits.angles)

    return {"maximum_likelihood": sense}


def references(channel: Channel, model: "Model", snapshots: int, scenes: int) -> Results:
    """The methods that have no counting scores of the usual kind, and the bounds. All methods assume an ideal array."""
    bench = Bench(channel, model.signal, snapshots, scenes)
    yield "power_detector", _power_detector(bench)
    yield from _subspace_methods(bench)
    yield from _bounds(bench)


def _assumed_manifold(channel: Channel, signal: Signal) -> Manifold:
    """An ideal array, with the true mean power of an echo."""
    experiment = channel.experiment
    gain_db = channel.sector_gain_db(signal.beam, experiment.radar_sector)
    return Manifold.ideal(experiment.antennas, experiment.echo_power * 10 ** (gain_db / 10))


def _power_detector(bench: Bench) -> pd.DataFrame:
    experiment, manifold = bench.channel.experiment, _assumed_manifold(bench.channel, bench.signal)
    slots = experiment.max_targets

    def measure(z: Tensor) -> Sensed:
        return Sensed(sector_energy(z, manifold, experiment.radar_sector), torch.zeros(len(z), slots))

    calibration, validation = bench.run(measure, "calibration"), bench.run(measure)
    thresholds = slot_thresholds(calibration.sensed.scores, calibration.counts, slots, experiment.false_alarm_rate)
    counts = (validation.sensed.scores[:, None] > thresholds).sum(1)
    return bench.table(metrics.detection_metrics(validation.counts.numpy(), counts.numpy(), slots))


def _subspace_methods(bench: Bench) -> Results:
    """ESPRIT in three forms and MUSIC, all told the count, and smoothed ESPRIT with MDL's count."""
    slots, sector = bench.channel.experiment.max_targets, bench.channel.experiment.radar_sector

    def count(z: Tensor) -> Sensed:
        return Sensed(subspace.mdl_logits(subspace.smoothed_spectrum(z, slots), slots), torch.zeros(len(z), slots))

    threshold, chunks = bench.calibrate(count), []
    for scenes in fixed_scenes(bench.channel, "validation", bench.snapshots, bench.scenes):
        z = bench.channel.echo(scenes, bench.signal)
        smoothed = subspace.smoothed_spectrum(z, slots)
        counted = bench.counting.decide(subspace.mdl_logits(smoothed, slots), threshold)
        estimates = (
            subspace.paper_esprit(z, scenes.counts, slots),
            subspace.esprit(smoothed, scenes.counts, slots).clamp(*sector),
            subspace.music(smoothed, scenes.counts, slots, sector),
            subspace.esprit(smoothed, counted, slots).clamp(*sector),
        )
        chunks.append((scenes.counts, scenes.angles, counted, *estimates))
    counts, angles, counted, paper, best, music, mdl = map(torch.cat, zip(*chunks, strict=True))

    def trial(estimates: Tensor) -> Trial:
        return Trial(counts, angles, Sensed(torch.empty(0), estimates))

    yield "esprit", bench.told(trial(paper))
    yield "esprit_clipped", bench.told(trial(paper.clamp(*sector)))
    yield "esprit_best", bench.told(trial(best))
    yield "music", bench.told(trial(music))
    yield "mdl_esprit", bench.score(trial(mdl), counted)


def _bounds(bench: Bench) -> Results:
    """The errors of an unbiased estimator that attains the bound of the true array and beam, for Swerling 2 targets."""
    channel, experiment, chunks = bench.channel, bench.channel.experiment, []
    draws = Draws(experiment, "validation")
    for scenes in fixed_scenes(channel, "validation", bench.snapshots, bench.scenes):
        amplitudes = draws.amplitudes(experiment.radar_snr_limits, len(scenes.counts), 1) * scenes.present

        def response(angles: Tensor, amplitudes: Tensor = amplitudes) -> Tensor:
            return (
                channel.array.steer(angles) * (amplitudes * channel.gain(bench.signal.beam, angles).sqrt())[..., None]
            )

        information = fisher_information(response, scenes.angles, bench.snapshots)
        chunks.append((scenes.present, *cramer_rao_deviations(information, experiment.radar_sector)))
    present, joint, alone = (torch.cat(parts).numpy() for parts in zip(*chunks, strict=True))
    normal = np.abs(draws.random.normal(size=present.shape))
    # The joint bound has no useful mean: it grows without limit as two targets meet.
    yield "cramer_rao", bench.table({"median_error_rad": metrics.median((joint * normal)[present])})
    yield "cramer_rao_alone", bench.table({"rmse_rad": metrics.root_mean_square(np.where(present, alone, np.nan))})
