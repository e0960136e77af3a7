"""A trained model and the baselines on any channel, or along any setting, without training again."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from pydantic_core import to_jsonable_python

from jcas_pipelines.autoencoder.channels.channel import ChannelFactory, channel_of
from jcas_pipelines.autoencoder.classical.baselines import baseline_scenes, link_baselines, reference_scenes
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.evaluation.plan import Plan, level
from jcas_pipelines.autoencoder.evaluation.trials import Bench, Trial
from jcas_pipelines.autoencoder.experiment import MIN_FALSE_ALARMS, Experiment
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.receivers.encodings import Counting, to_counting
from jcas_pipelines.autoencoder.receivers.receiver import Sense
from jcas_pipelines.autoencoder.runtime import workers
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.settings import validate
from jcas_pipelines.tables import TABLES

MODEL = "model"
ROC_RATES = np.logspace(-5, -0.5, 28)
SYMBOLS_PER_SCENE = 10  # a symbol costs far less than a scene, and bit errors are rare


class Evaluated(NamedTuple):
    """The results of ``evaluate``, as the tables ``curves`` and ``roc`` hold them."""

    curves: pd.DataFrame
    roc: pd.DataFrame


def evaluate(
    model: Model,
    overrides: Mapping[str, Any] | None = None,
    along: Mapping[str, Sequence[Any] | np.ndarray] | None = None,
    *,
    scenes: int | None = None,
    baselines: bool = True,
    recalibrate: bool = False,
    channel: ChannelFactory | None = None,
    progress: Progress = silent,
) -> Evaluated:
    """Every metric with its 95% interval, and the ROC. All methods meet the same scenes.

    Args:
        model: stays as it is.
        overrides: changes to its experiment, such as ``{"swerling": 1, "snapshots": 4}``. The rows of ``curves`` with
            an empty ``setting``, and the ROC, are for just these.
        along: a curve for each setting, over its values. By default, sensing and the link each against their SNR.
        scenes: at each point. By default up to 20,000.
        baselines: whether the classical methods run too.
        recalibrate: set each threshold anew at each point. Otherwise all keep the one from the model's own channel,
            which shows whether their false-alarm rates hold.
        channel: a channel class, in place of the one that the settings name.
        progress: told of each point.
    """
    settings = to_jsonable_python(
        {"overrides": overrides or {}, "along": along or {}, "scenes": scenes}, fallback=_plain
    )
    plan = validate(Plan, settings | {"baselines": baselines, "recalibrate": recalibrate}, "the evaluation")
    plan.check(model.experiment)
    with workers(model.experiment.training.threads) as pool:
        return _Evaluation(model, plan, channel).run(pool, progress)


def _plain(value: Any) -> Any:
    """A range, or what NumPy or torch made, as lists and numbers."""
    return np.asarray(value).tolist()


class _Point(NamedTuple):
    setting: str
    value: Any
    sensing: bool = True
    link: bool = True


class _Evaluation:
    def __init__(self, model: Model, plan: Plan, channel: ChannelFactory | None) -> None:
        self.model, self.plan, self.factory = model, plan, channel
        self.thresholds: dict[tuple[str, int], float] = {}  # of the rivals, on the model's own channel
        self.rocs: list[pd.DataFrame] = []

    def run(self, pool: Executor, progress: Progress) -> Evaluated:
        points = [_Point(setting, value) for setting, values in self.plan.along.items() for value in values]
        if not points:
            channel = self._bench({}).channel
            (sensing, levels), (link, others) = channel.sensing_axis, channel.link_axis
            points = [_Point(sensing, each, link=False) for each in levels]
            points += [_Point(link, each, sensing=False) for each in others]
        progress("evaluation", 0, len(points) + 1)
        tables = [self._table(_Point("", None))]  # alone, so that the others find its thresholds
        for table in pool.map(self._table, points):
            tables.append(table)
            progress("evaluation", len(tables), len(points) + 1)
        curves, roc = pd.concat(tables, ignore_index=True), pd.concat(self.rocs, ignore_index=True)
        return Evaluated(curves[list(TABLES["curves"].names)], roc[list(TABLES["roc"].names)])

    def _bench(self, change: dict[str, Any]) -> Bench:
        (experiment, snapshots), factory = self.plan.point(self.model.experiment, change), self.factory
        if factory is None and "channel" not in self.plan.overrides | change:
            factory = self.model.channel_factory or type(self.model.channel)
        scenes = self.plan.scenes or baseline_scenes(experiment, snapshots)
        return Bench(channel_of(experiment, factory), self._told(experiment).signal, snapshots, scenes)

    def _told(self, experiment: Experiment) -> Model:
        return self.model.at(sum(experiment.radar_snr_limits) / 2, sum(experiment.comm_snr_limits) / 2)

    @torch.no_grad()
    def _table(self, point: _Point) -> pd.DataFrame:
        bench = self._bench({point.setting: point.value} if point.setting else {})
        results = list(self._sensing(bench, with_roc=not point.setting)) if point.sensing else []
        if point.link:
            symbols = replace(bench, scenes=SYMBOLS_PER_SCENE * (bench.scenes or 0))
            results.append((MODEL, symbols.link(self.model.receiver.receive)))
            results += link_baselines(symbols) if self.plan.baselines else ()
        return pd.concat([table.assign(method=method) for method, table in results]).assign(
            setting=point.setting,
            level=level(point.value) if point.setting else "",
            setting_value=float(point.value) if type(point.value) in (int, float) else np.nan,
        )

    def _sensing(self, bench: Bench, with_roc: bool) -> Iterator[tuple[str, pd.DataFrame]]:
        model, rivals = self.model, bench.channel.rivals(bench.signal) if self.plan.baselines else {}
        told = self._told(bench.channel.experiment)
        for method, sense in {MODEL: told.sense_tensor, **rivals}.items():
            encoding, trial = model.encoding if method == MODEL else bench.counting, bench.run(sense)
            if self.plan.recalibrate:
                threshold = bench.calibrate(sense, encoding)
            else:
                threshold = model.threshold(bench.snapshots) if method == MODEL else self._held(bench, method, sense)
            yield method, bench.score(trial, encoding.decide(trial.sensed.scores, threshold))
            if with_roc:
                self.rocs.append(roc(trial).assign(method=method, snapshots=bench.snapshots))
        if self.plan.baselines:
            size = reference_scenes(model.experiment, bench.scenes or 0)
            yield from bench.channel.references(told, bench.snapshots, size)

    def _held(self, bench: Bench, method: str, sense: Sense) -> float:
        """A rival's threshold on the model's own channel. One that has no counterpart there is calibrated here."""
        if method not in self._own_rivals:
            return bench.calibrate(sense)
        if (key := (method, bench.snapshots)) not in self.thresholds:
            self.thresholds[key] = replace(bench, channel=self.model.channel, signal=self.model.signal).calibrate(
                self._own_rivals[method]
            )
        return self.thresholds[key]

    @cached_property
    def _own_rivals(self) -> dict[str, Sense]:
        return self.model.channel.rivals(self.model.signal)


def roc(trial: Trial) -> pd.DataFrame:
    """P_d against P_f as the threshold moves, down to the rate at which the trial has ten false alarms."""
    scores, slots, rows = trial.sensed.scores, trial.angles.shape[1], []
    if scores.shape[1] > slots:
        scores = to_counting(scores.double().softmax(1))
    for rate in ROC_RATES[int((slots - trial.counts).sum()) * ROC_RATES >= MIN_FALSE_ALARMS]:
        counting = Counting(float(rate))
        counts = counting.decide(scores, counting.threshold(scores, trial.counts))
        rates = metrics.detection_metrics(trial.counts.numpy(), counts.numpy(), slots)
        rows.append((*rates["p_f"], *rates["p_d"]))
    return pd.DataFrame(rows, columns=[f"{rate}{end}" for rate in ("p_f", "p_d") for end in ("", "_low", "_high")])
