"""The classical methods on a trained model's own beam, constellation and channel, scored as the model is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd
import torch
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import Signal
from jcas_pipelines.autoencoder.channels.sets import set_size
from jcas_pipelines.autoencoder.classical.modulation import exact_llrs, psk, qam
from jcas_pipelines.autoencoder.evaluation.trials import COLUMNS, Bench
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.progress import Progress, silent

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model

TOLD = ("maximum_likelihood",)  # the rivals that are also scored with the true count


@fixed_threads(1)  # on such small matrices more threads only wait for each other, and on a busy machine for long
@torch.no_grad()
def baselines(model: "Model", progress: Progress = silent, scenes: int | None = None) -> pd.DataFrame:
    """One row per ``method``, ``snapshots`` and ``metric``, with its ``value`` and 95% interval ``low`` to ``high``.

    Methods that count are calibrated to the experiment's false-alarm rate; those that are told the true count have
    angle errors only. docs/autoencoder.md lists the methods.

    Args:
        model: gives the channel, the beam and the constellation.
        progress: told of each snapshot count.
        scenes: the size of each calibration and validation set. By default a few thousand, which takes seconds.
    """
    channel, counts = model.channel, model.experiment.evaluation.snapshots
    rivals, results = channel.rivals(model.signal), []
    for done, snapshots in enumerate(counts):
        progress("baselines", done, len(counts))
        size = scenes or baseline_scenes(model.experiment, snapshots)
        bench = Bench(channel, model.signal, snapshots, size)
        for method, sense in rivals.items():
            trial = bench.run(sense)
            results.append(
                (method, bench.score(trial, bench.counting.decide(trial.sensed.scores, bench.calibrate(sense))))
            )
            if method in TOLD:
                results.append((f"{method}_told", bench.told(trial)))
        results += channel.references(model, snapshots, scenes or reference_scenes(model.experiment, size))
    results += link_baselines(Bench(channel, model.signal))
    tables = [table.assign(method=method) for method, table in results]
    return pd.concat(tables, ignore_index=True)[["method", *COLUMNS]]


def exact_demapper(z: Tensor, kappa: Tensor, signal: Signal) -> Tensor:
    """The exact log-likelihood ratios of a signal's points."""
    return exact_llrs(z, kappa, signal.constellation, signal.probabilities)


def link_baselines(bench: Bench) -> Iterator[tuple[str, pd.DataFrame]]:
    """The model's own points, Gray PSK and Gray QAM, each on the model's beam and under the exact demapper."""
    yield "exact_demapper", bench.link(exact_demapper)
    for method, points in (("psk", psk), ("qam", qam)):
        signal = Signal(points(bench.channel.experiment.messages), bench.signal.beam)
        yield method, replace(bench, signal=signal).link(exact_demapper)


def reference_scenes(experiment: Experiment, searched: int) -> int:
    """Fewer than are ``searched``, because references decompose a matrix for each scene."""
    return max(searched // 4, min(searched, experiment.least_scenes))


def baseline_scenes(experiment: Experiment, snapshots: int) -> int:
    """``evaluation.baseline_scenes``, or else as many scenes as a search gets through in about a second."""
    cost = max(experiment.antennas / 16, 1) ** 2 * max(experiment.max_targets / 3, 1) * max(snapshots / 8, 1)
    most = set_size(experiment, snapshots)
    wanted = min(round(min(max(most / 15, 3_000), 20_000) / cost), most)
    return max(experiment.evaluation.baseline_scenes or wanted, experiment.least_scenes, 100)
