"""Which classical methods stand beside a model on a narrowband channel, and what each of them is told."""

from collections.abc import Iterator
from functools import partial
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
from jcas_pipelines.autoencoder.classical.calibration import calibrate_array
from jcas_pipelines.autoencoder.classical.likelihood import fit_targets
from jcas_pipelines.autoencoder.classical.manifold import Manifold
from jcas_pipelines.autoencoder.classical.power import sector_energy, slot_thresholds
from jcas_pipelines.autoencoder.evaluation import metrics, published
from jcas_pipelines.autoencoder.evaluation.trials import Bench, Trial
from jcas_pipelines.autoencoder.receivers.receiver import Sense, Sensed

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model

CALIBRATION_SCENES = 4_000  # of one snapshot, from which the calibrated baselines learn the array

Results = Iterator[tuple[str, pd.DataFrame]]


def rivals(channel: Channel, signal: Signal) -> dict[str, Sense]:
    """Maximum likelihood on an ideal array. A faulty one adds the true array, and two calibrated ones."""
    experiment, ideal = channel.experiment, Manifold.ideal(channel.experiment.antennas)
    search = experiment.radar_sector, experiment.max_targets

    def sense(manifold: Manifold, z: Tensor) -> Sensed:
        fits = fit_targets(z, manifold, *search)
        return Sensed(fits.gains, fits.angles)

    manifolds = {"maximum_likelihood": ideal}
    if experiment.array.faulty:
        scenes = channel.scenes(Draws(experiment, "array calibration"), CALIBRATION_SCENES, 1, experiment.max_targets)
        z, labels = channel.echo(scenes, signal), scenes.angles.masked_fill(~scenes.present, torch.nan)
        manifolds |= {
            "maximum_likelihood_true_array": Manifold.of(channel.array),
            "maximum_likelihood_calibrated": calibrate_array(z, ideal, *search, labels),
            "maximum_likelihood_self_calibrated": calibrate_array(z, ideal, *search),
        }
    return {method: partial(sense, manifold) for method, manifold in manifolds.items()}


def references(channel: Channel, model: "Model", snapshots: int, scenes: int) -> Results:
    """The methods that have no counting scores of the usual kind, and the bounds. All methods assume an ideal array."""
    bench = Bench(channel, model.signal, snapshots, scenes)
    yield "power_detector", _power_detector(bench)
    yield from _subspace_methods(bench)
    if channel.experiment.as_published:
        chunks = published.spaced_echoes(bench, published.SWEEP)
        yield from _on_the_same_targets(bench, model, chunks, model.threshold(1), f"_{published.SWEEP.suffix}")
    validation = fixed_scenes(channel, "validation", snapshots, scenes)
    chunks = ((each.counts, each.angles, channel.echo(each, model.signal)) for each in validation)
    yield from _on_the_same_targets(bench, model, chunks, model.threshold(snapshots))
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


def _on_the_same_targets(
    bench: Bench, model: "Model", chunks: Iterator[tuple[Tensor, Tensor, Tensor]], threshold: float, suffix: str = ""
) -> Results:
    """The RMSE of ESPRIT, told the count, over just the targets that the model detects. So the paper compares."""
    slots, sector = model.experiment.max_targets, model.experiment.radar_sector
    errors: dict[str, list[np.ndarray]] = {"esprit_same_targets": [], "esprit_best_same_targets": []}
    for true_counts, truth, z in chunks:
        sensed = model.sense_tensor(z)
        counts = model.encoding.decide(sensed.scores, threshold)
        detected = metrics.detected_angles(
            *(each.numpy() for each in (true_counts, truth, counts, sensed.given(counts)))
        )
        smoothed = subspace.esprit(subspace.smoothed_spectrum(z, slots), true_counts, slots).clamp(*sector)
        for method, angles in zip(errors, (subspace.paper_esprit(z, true_counts, slots), smoothed), strict=True):
            pairs = counts.minimum(true_counts).numpy()
            errors[method].append(metrics.match(pairs, detected, true_counts.numpy(), angles.numpy()))
    for method, parts in errors.items():
        yield method, bench.table({f"rmse_rad{suffix}": metrics.root_mean_square(np.concatenate(parts))})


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
