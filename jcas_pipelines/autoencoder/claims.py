"""Each claim of Muth and Schmalen, and each target of this project, beside the figure that we measure.

A published performance holds when ours is at least as good, to the digits printed. A figure that describes an
ablation or a behaviour holds when ours is within the stated tolerance of it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from jcas_pipelines.autoencoder.evaluation.metrics import Z_95, Interval, mean
from jcas_pipelines.claims import Claim

EXPERIMENTS = (
    "paper", "paper-no-stages", "paper-no-curriculum", "paper-one-hot", "paper-one-hot-mended",
    "paper-set-none", "paper-sort-input", "paper-sort-all", "single", "single-one-hot", "single-one-hot-mended",
    "best", "best-impaired", "ofdm-impaired", "ofdm-separate",
)  # fmt: skip

PAPER, PROJECT = "Muth and Schmalen", "this project"
GUARDED = {
    "paper-p-d", "paper-rmse", "paper-p-f", "paper-psk-like", "single-psk-like", "set-none-fails", "permute-is-best",
    "paper-beats-esprit", "p-f-falls",
}  # fmt: skip
"""The published claims that we are known to reproduce. All of this project's targets are guarded too."""


class _NotRunError(LookupError):
    """The tables lack an experiment that a claim needs."""


class _Results:
    """Figures from the result tables, each with its 95% interval."""

    def __init__(
        self, validation: pd.DataFrame, sweep: pd.DataFrame, history: pd.DataFrame, baselines: pd.DataFrame
    ) -> None:
        self.history = history
        self.figures: dict[tuple[str, str, str], dict[int, Interval]] = {}
        for table in (sweep.assign(method="model"), validation.assign(method="model"), baselines):
            for row in table.to_dict("records"):
                series = self.figures.setdefault((row["experiment"], row["method"], row["metric"]), {})
                series[int(row["snapshots"])] = (row["value"], row["low"], row["high"])

    def series(self, experiment: str, metric: str, method: str = "model") -> dict[int, Interval]:
        if (experiment, method, metric) not in self.figures:
            raise _NotRunError
        return self.figures[experiment, method, metric]

    def figure(self, experiment: str, metric: str, snapshots: int = 1, method: str = "model") -> Interval:
        if snapshots not in (series := self.series(experiment, metric, method)):
            raise _NotRunError
        return series[snapshots]

    def at_most_snapshots(self, experiment: str, metric: str) -> Interval:
        series = self.series(experiment, metric)
        return series[max(series)]

    def rmse_over_permute(self, *experiments: str) -> Interval:
        return _quotient(min(self.figure(name, "rmse_rad") for name in experiments), self.figure("paper", "rmse_rad"))

    def over_method(self, experiment: str, metric: str, method: str) -> Interval:
        return _quotient(self.figure(experiment, metric), self.figure(experiment, metric, method=method))

    def lead_over(self, experiment: str, method: str) -> Interval:
        """The last snapshot count up to which the model's RMSE is the lower; then surely so, and possibly so."""
        ours, theirs = self.series(experiment, "rmse_rad"), self.series(experiment, "rmse_rad", method)

        def lead(our_end: int, their_end: int) -> float:
            last = 0
            for snapshots in sorted(ours.keys() & theirs.keys()):
                if not ours[snapshots][our_end] < theirs[snapshots][their_end]:
                    break
                last = snapshots
            return float(last)

        return lead(0, 0), lead(2, 1), lead(1, 2)

    def _training_rates(self, experiment: str) -> pd.Series:
        rates = self.history.p_f[self.history.experiment == experiment].dropna() if len(self.history) else ()
        if not len(rates):
            raise _NotRunError
        return rates

    def mean_training_rate(self, experiment: str) -> Interval:
        return mean(self._training_rates(experiment).to_numpy())

    def worst_training_rate(self, experiment: str) -> Interval:
        rates = self._training_rates(experiment)
        worst, margin = float(rates.max()), Z_95 * float(rates.std(ddof=0))
        return worst, worst - margin, worst + margin


def _quotient(top: Interval, bottom: Interval) -> Interval:
    """Of independent figures, whose relative margins add in quadrature."""
    if not (top[0] > 0 and bottom[0] > 0):
        return math.nan, math.nan, math.nan
    value = top[0] / bottom[0]
    margin = value * math.hypot(*((high - low) / (2 * centre) for centre, low, high in (top, bottom)))
    return value, value - margin, value + margin


# A claim's name, what is measured, the published figure, how we measure it, and the range in which it holds.
Rule = tuple[str, str, float | None, Callable[[], Interval], float, float]
INF = math.inf


def _published(results: _Results) -> Iterator[Rule]:
    def of(experiment: str, metric: str) -> Callable[[], Interval]:
        return partial(results.figure, experiment, metric)

    yield "paper-bmi", "BMI in bits with M = 8", 2.94, of("paper", "bmi_bits"), 2.935, INF
    yield "paper-p-d", "P_d with up to three targets", 0.8, of("paper", "p_d"), 0.8, INF
    yield "paper-rmse", "RMSE in rad with up to three targets", 0.04, of("paper", "rmse_rad"), -INF, 0.045
    yield "paper-p-f", "P_f with counting encoding", 0.01, of("paper", "p_f"), 0.009, 0.011
    yield "paper-comm-gain", "Beam gain in dB to the receiver, M = 8", 2.7, of("paper", "comm_gain_db"), 1.7, 3.7
    yield "single-bmi", "BMI in bits with M = 4", 1.87, of("single", "bmi_bits"), 1.865, INF
    yield "single-comm-gain", "Beam gain in dB to the receiver, M = 4", -4.0, of("single", "comm_gain_db"), -5, -3
    yield "no-stages-rmse", "RMSE in rad without stages", 0.1, of("paper-no-stages", "rmse_rad"), 0.075, 0.125
    yield "no-curriculum-p-d", "P_d without the curriculum", 0.6, of("paper-no-curriculum", "p_d"), 0.5, 0.7
    for name, messages in (("paper", 8), ("single", 4)):
        what = f"Constellations are PSK-like: the standard deviation of the amplitudes, M = {messages},"
        yield f"{name}-psk-like", what, None, of(name, "amplitude_spread"), -INF, 0.1

    worst = partial(results.worst_training_rate, "single")
    yield "counting-holds-p-f", "The highest P_f of any epoch, with counting and one target,", 0.011, worst, -INF, 0.011
    for variant, note in (("one-hot", "one-hot as printed"), ("one-hot-mended", "one-hot with the sign mended")):
        yield f"{variant}-p-d", f"P_d of {note}", 0.5, of(f"paper-{variant}", "p_d"), 0.4, 0.6
        yield f"{variant}-p-f", f"P_f of {note}", 0.0002, of(f"paper-{variant}", "p_f"), 0.0001, 0.0004
        yield f"{variant}-rmse", f"RMSE in rad of {note}", 0.06, of(f"paper-{variant}", "rmse_rad"), 0.045, 0.075
        swing = partial(results.mean_training_rate, f"single-{variant}")
        yield f"{variant}-swing", f"The mean P_f in training of {note}, with one target,", 0.03, swing, 0.015, 0.06

    unordered = partial(results.rmse_over_permute, "paper-set-none")
    yield "set-none-fails", "A set method is needed: the RMSE of none over that of permute", None, unordered, 1.5, INF
    others = partial(results.rmse_over_permute, "paper-sort-input", "paper-sort-all", "paper-set-none")
    yield "permute-is-best", "The lowest RMSE of another set method over that of permute", None, others, 1, INF

    for name, targets, last in (("paper", "up to three targets", 3), ("single", "one target", 2)):
        for method, rival in (
            ("esprit", "the paper's ESPRIT"),
            ("mdl_esprit", "smoothed ESPRIT that counts for itself"),
        ):
            what = f"The snapshot count up to which the RMSE is below that of {rival}, with {targets},"
            claim = f"{name}-beats-{method.replace('_', '-')}"
            yield claim, what, last, partial(results.lead_over, name, method), last, INF
    held = "at the most snapshots, with the threshold of one snapshot,"
    yield "p-d-levels-off", f"P_d {held}", 0.83, partial(results.at_most_snapshots, "paper", "p_d_held"), 0.78, 0.88
    yield "p-f-falls", f"P_f {held}", 0.0, partial(results.at_most_snapshots, "paper", "p_f_held"), -INF, 0.001


def _targets(results: _Results) -> Iterator[Rule]:
    def target(experiment: str, metric: str, snapshots: int, low: float, high: float) -> Rule:
        name = f"target-{experiment}-{metric.replace('_', '-')}-u{snapshots}"
        what = f"{metric} of the {experiment} preset at u = {snapshots}"
        return name, what, None, partial(results.figure, experiment, metric, snapshots), low, high

    for experiment, bmi in (("paper", 2.90), ("best", 2.95)):
        yield target(experiment, "bmi_bits", 1, bmi, INF)
        yield target(experiment, "merged_pairs", 1, -INF, 0)
    for experiment, snapshots, p_d, rmse in (
        ("paper", 1, 0.8, 0.042),
        ("best", 1, 0.95, 0.015),
        ("best", 4, 0.98, 0.006),
    ):
        yield target(experiment, "p_d", snapshots, p_d, INF)
        yield target(experiment, "p_f", snapshots, 0.009, 0.011)
        yield target(experiment, "rmse_rad", snapshots, -INF, rmse)
    what = "On a faulty array, the GOSPA of best over that of maximum likelihood that assumes an ideal one"
    yield (
        "target-impaired-gospa",
        what,
        None,
        partial(results.over_method, "best-impaired", "gospa_rad", "maximum_likelihood"),
        -INF,
        0.5,
    )

    yield target("ofdm-impaired", "p_d", 1, 0.98, INF)
    yield target("ofdm-impaired", "p_f", 1, 0.007, 0.013)
    yield target("ofdm-impaired", "gospa_m", 1, -INF, 2.0)
    what = "With OFDM on separate faulty arrays, the GOSPA over that of NOMP on a fixed beam, told both arrays,"
    told = partial(results.over_method, "ofdm-separate", "gospa_m", "fixed_qpsk")
    yield "target-ofdm-separate-gospa", what, None, told, -INF, 1.25


def autoencoder_claims(
    validation: pd.DataFrame, sweep: pd.DataFrame, history: pd.DataFrame, baselines: pd.DataFrame
) -> list[Claim]:
    """One row for each claim whose experiments are in the tables, which have the column ``experiment``."""
    results, claims = _Results(validation, sweep, history, baselines), []
    for source, rules in ((PAPER, _published(results)), (PROJECT, _targets(results))):
        for name, what, published, measure, least, most in rules:
            try:
                ours, low, high = map(float, measure())
            except _NotRunError:
                continue
            statement, holds = f"{what} is {_range(least, most)}", least <= ours <= most
            guarded = source == PROJECT or name in GUARDED
            claims.append(Claim(name, source, statement, published, ours, low, high, holds, guarded))
    return claims


def _range(least: float, most: float) -> str:
    if least == -INF:
        return f"at most {most:g}"
    return f"at least {least:g}" if most == INF else f"between {least:g} and {most:g}"
