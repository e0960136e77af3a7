"""Each claim of Muth and Schmalen, and each target of this project, beside the figure that we measure.

The paper's claims are measured by its authors' protocol, and our targets by ours. A published performance
holds when ours is at least as good, to the digits printed. A figure that describes an
ablation or a behaviour holds when ours is within the stated tolerance of it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from jcas_pipelines.autoencoder.evaluation.metrics import Z_95, Interval, mean
from jcas_pipelines.claims import Claim

EXPERIMENTS = (
    "paper", "best", "best-impaired", "paper-no-stages", "paper-no-curriculum", "paper-one-hot", "paper-set-none",
    "paper-sort-input", "paper-sort-all", "ofdm-impaired", "ofdm-separate", "single", "single-one-hot",
)  # fmt: skip
AWAY_FROM_TRAINING = (
    "--set", "clutter.sector_deg=[40,40]", "--along", "clutter.scatterers=1", "--along", "radar_snr_db=0,10,30,40",
)  # fmt: skip
"""The options of ``jcas evaluate`` on which ``best`` must hold its false-alarm rate."""

PAPER, PROJECT = "Muth and Schmalen", "this project"
_FREE_SPLIT = "Our beams give the link about 1 dB more. Seeds differ by 0.6 dB; the rest is unexplained."
_CONVERGES = "The networks converge without it here, as they do with it; why the authors' did not is unknown."
CAUSES = {
    "paper-bmi": "The decoder is not told the fade depth, which costs 0.03 bit. The authors' checkpoints reach 2.88.",
    "paper-comm-gain": _FREE_SPLIT,
    "single-comm-gain": _FREE_SPLIT,
    "single-bmi": "It follows the gain to the receiver, which varies between seeds.",
    "no-stages-rmse": _CONVERGES,
    "no-curriculum-p-d": _CONVERGES,
    "counting-holds-p-f": "In the detector's first epochs its logits outrun the threshold of the batch before.",
    "one-hot-p-f": "It rests on some tens of false alarms, and varies between seeds.",
    "one-hot-rmse": "Our angle network is the more accurate one, with either encoding.",
    "one-hot-swing": "The rate swings widely between epochs, so its mean varies between seeds.",
    "paper-beats-esprit": "Three snapshots give ESPRIT full rank for three targets, and it wins from there.",
    "single-beats-esprit": "The network's plain average weighs a faded snapshot like a strong one.",
}
"""Why a published claim fails here, on some seeds or on all. Any other claim that fails has regressed."""


class _NotRunError(LookupError):
    """The tables lack an experiment that a claim needs."""


class _Results:
    """Figures from the result tables, each with its 95% interval."""

    def __init__(self, metrics: pd.DataFrame, history: pd.DataFrame, curves: pd.DataFrame) -> None:
        self.history, self.curves = history, curves
        self.figures: dict[tuple[str, str, str], dict[int, Interval]] = {}
        for row in metrics.fillna({"method": "model"}).to_dict("records"):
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
        metric = "rmse_rad_published_sweep"
        return _quotient(min(self.figure(name, metric) for name in experiments), self.figure("paper", metric))

    def worst_rate_away(self, method: str) -> Interval:
        if self.curves.empty:
            raise _NotRunError
        rates = self.curves[(self.curves.method == method) & (self.curves.metric == "p_f")]
        return max(zip(rates.value, rates.low, rates.high, strict=True))

    def over_method(self, experiment: str, metric: str, method: str) -> Interval:
        return _quotient(self.figure(experiment, metric), self.figure(experiment, metric, method=method))

    def lead_over_esprit(self, experiment: str) -> Interval:
        """The last snapshot count up to which the model's RMSE is the lower; then surely so, and possibly so."""
        ours, theirs = (
            self.series(experiment, "rmse_rad_published_sweep", each) for each in ("model", "esprit_same_targets")
        )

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
    yield "paper-p-d", "P_d with up to three targets", 0.8, of("paper", "p_d_published"), 0.8, INF
    yield "paper-rmse", "RMSE in rad with up to three targets", 0.04, of("paper", "rmse_rad_published"), -INF, 0.045
    yield "paper-p-f", "P_f with counting encoding", 0.01, of("paper", "p_f_published"), 0.009, 0.011
    yield "paper-comm-gain", "Beam gain in dB to the receiver, M = 8", 2.7, of("paper", "comm_gain_db"), 1.7, 3.7
    yield "single-bmi", "BMI in bits with M = 4", 1.87, of("single", "bmi_bits"), 1.865, INF
    yield "single-comm-gain", "Beam gain in dB to the receiver, M = 4", -4.0, of("single", "comm_gain_db"), -5, -3
    yield "no-stages-rmse", "RMSE in rad without stages", 0.1, of("paper-no-stages", "rmse_rad_published"), 0.075, 0.125
    yield "no-curriculum-p-d", "P_d without the curriculum", 0.6, of("paper-no-curriculum", "p_d_published"), 0.5, 0.7
    for name, messages in (("paper", 8), ("single", 4)):
        what = f"Constellations are PSK-like: the standard deviation of the amplitudes, M = {messages},"
        yield f"{name}-psk-like", what, None, of(name, "amplitude_spread"), -INF, 0.1

    worst = partial(results.worst_training_rate, "single")
    yield "counting-holds-p-f", "The highest P_f of any epoch, with counting and one target,", 0.011, worst, -INF, 0.011
    one_hot = partial(of, "paper-one-hot")
    yield "one-hot-p-d", "P_d with one-hot encoding", 0.5, one_hot("p_d_published"), 0.4, 0.6
    yield "one-hot-p-f", "P_f with one-hot encoding", 0.0002, one_hot("p_f_published"), 0.0001, 0.0004
    yield "one-hot-rmse", "RMSE in rad with one-hot encoding", 0.06, one_hot("rmse_rad_published"), 0.045, 0.075
    swing = partial(results.mean_training_rate, "single-one-hot")
    yield "one-hot-swing", "The mean P_f in training, with one-hot and one target,", 0.03, swing, 0.015, 0.06

    unordered = partial(results.rmse_over_permute, "paper-set-none")
    yield "set-none-fails", "A set method is needed: the RMSE of none over that of permute", None, unordered, 1.5, INF
    others = partial(results.rmse_over_permute, "paper-sort-input", "paper-sort-all", "paper-set-none")
    yield "permute-is-best", "The lowest RMSE of another set method over that of permute", None, others, 1, INF

    for name, targets, last in (("paper", "up to three targets", 3), ("single", "one target", 2)):
        what = f"The snapshot count up to which the RMSE is below ESPRIT's on the same targets, with {targets},"
        yield f"{name}-beats-esprit", what, last, partial(results.lead_over_esprit, name), last, INF
    held, at_most = "at the most snapshots, with the threshold of one,", partial(results.at_most_snapshots, "paper")
    yield "p-d-levels-off", f"P_d {held}", 0.83, partial(at_most, "p_d_published_sweep"), 0.78, 0.88
    yield "p-f-falls", f"P_f {held}", 0.0, partial(at_most, "p_f_published_sweep"), -INF, 0.001


def _targets(results: _Results) -> Iterator[Rule]:
    def target(experiment: str, metric: str, snapshots: int, low: float, high: float) -> Rule:
        name = f"target-{experiment}-{metric.replace('_', '-')}-u{snapshots}"
        what = f"{metric} of the {experiment} preset at u = {snapshots}"
        return name, what, None, partial(results.figure, experiment, metric, snapshots), low, high

    for experiment, bmi in (("paper", 2.88), ("best", 2.95)):
        yield target(experiment, "bmi_bits", 1, bmi, INF)
        yield target(experiment, "merged_pairs", 1, -INF, 0)
    for experiment, snapshots, p_d, rmse in (
        ("paper", 1, 0.8, 0.045),
        ("best", 1, 0.95, 0.015),
        ("best", 4, 0.98, 0.006),
    ):
        yield target(experiment, "p_d", snapshots, p_d, INF)
        yield target(experiment, "p_f", snapshots, 0.009, 0.011)
        yield target(experiment, "rmse_rad", snapshots, -INF, rmse)
    for method, who in (("model", "best"), ("maximum_likelihood", "maximum likelihood")):
        what = f"The highest P_f of {who}, for targets of 0 to 40 dB and beside a scatterer outside the sector,"
        yield (
            f"target-{who.replace(' ', '-')}-p-f-holds",
            what,
            None,
            partial(results.worst_rate_away, method),
            -INF,
            0.015,
        )
    what = "On a faulty array, the GOSPA of best over that of maximum likelihood calibrated with labels"
    tie = partial(results.over_method, "best-impaired", "gospa_rad", "maximum_likelihood_calibrated")
    yield "target-impaired-ties-calibration", what, None, tie, -INF, 1.1

    yield target("ofdm-impaired", "p_d", 1, 0.98, INF)
    yield target("ofdm-impaired", "p_f", 1, 0.007, 0.013)
    yield target("ofdm-impaired", "gospa_m", 1, -INF, 2.0)
    what = "With OFDM on separate faulty arrays, the GOSPA over that of NOMP on a fixed beam, told both arrays,"
    told = partial(results.over_method, "ofdm-separate", "gospa_m", "fixed_qpsk")
    yield "target-ofdm-separate-gospa", what, None, told, -INF, 1.25


def autoencoder_claims(metrics: pd.DataFrame, history: pd.DataFrame, curves: pd.DataFrame) -> list[Claim]:
    """One row for each claim whose experiments have run.

    Args:
        metrics: their validation, snapshot sweeps and baselines in one table, with the column ``experiment``.
        history: their epochs, with that column too.
        curves: the evaluation of ``best`` away from its training.
    """
    results, claims = _Results(metrics, history, curves), []
    for source, rules in ((PAPER, _published(results)), (PROJECT, _targets(results))):
        for name, what, published, measure, least, most in rules:
            try:
                ours, low, high = map(float, measure())
            except _NotRunError:
                continue
            statement, holds = f"{what} is {_range(least, most)}", least <= ours <= most
            cause = "" if holds else CAUSES.get(name, "")
            claims.append(Claim(name, source, statement, published, ours, low, high, holds, name not in CAUSES, cause))
    return claims


def _range(least: float, most: float) -> str:
    if least == -INF:
        return f"at most {most:g}"
    return f"at least {least:g}" if most == INF else f"between {least:g} and {most:g}"
