import itertools

import pandas as pd
import pytest

from jcas_pipelines.autoencoder import preset_names
from jcas_pipelines.autoencoder.claims import CAUSES, EXPERIMENTS, autoencoder_claims

SWEPT = "rmse_rad_published_sweep"
BASELINES = ("paper", "single", "best-impaired", "ofdm-separate")
METRICS = [
    "bmi_bits", "p_d", "p_f", "rmse_rad", "gospa_rad", "comm_gain_db", "amplitude_spread", "merged_pairs",
    "gospa_m", *(f"{name}_published{end}" for name in ("p_d", "p_f", "rmse_rad") for end in ("", "_sweep")),
]  # fmt: skip


def table(rows, *extra):
    frame = pd.DataFrame(rows, columns=[*extra, "experiment", "metric", "snapshots", "value"])
    return frame.assign(low=0.95 * frame.value, high=1.05 * frame.value)


def claims(metrics, baselines=(), history=(), curves=()):
    metrics, history = table(metrics), pd.DataFrame(history, columns=["experiment", "p_f"])
    found = autoencoder_claims(pd.concat([metrics, table(baselines, "method")]), history, table(curves, "method"))
    assert len({claim.claim for claim in found}) == len(found)
    return {claim.claim: claim for claim in found}


def test_the_listed_experiments_give_every_claim_and_each_is_needed():
    def run(experiments, with_baselines):
        methods = ("esprit_same_targets", "maximum_likelihood_calibrated", "fixed_qpsk")
        baselines = list(itertools.product(methods, with_baselines, METRICS, (1, 4), [0.5]))
        history = list(itertools.product(experiments, [0.01]))
        return claims(list(itertools.product(experiments, METRICS, (1, 4), [0.5])), baselines, history)

    assert set(EXPERIMENTS) <= set(preset_names())
    everything = run(EXPERIMENTS, BASELINES)
    assert everything.keys() == run(preset_names(), preset_names()).keys() >= CAUSES.keys()
    assert not any(claim.guarded or not (claim.holds or claim.cause) for claim in map(everything.get, CAUSES))
    for missing in EXPERIMENTS:
        assert len(run(set(EXPERIMENTS) - {missing}, BASELINES)) < len(everything)


def test_a_claim_holds_by_its_stated_rule():
    found = claims([("paper", "bmi_bits", 1, 2.92), ("paper", "rmse_rad", 1, float("nan"))])
    assert {name: claim.holds for name, claim in found.items()} == {
        "paper-bmi": False,
        "target-paper-bmi-bits-u1": True,
        "target-paper-rmse-rad-u1": False,
    }
    assert found["paper-bmi"].statement.endswith("is at least 2.935")
    assert (found["paper-bmi"].published, found["paper-bmi"].ours) == (2.94, 2.92)


def test_the_lead_over_esprit_ends_at_the_first_loss():
    ours = [("paper", SWEPT, snapshots, 0.03) for snapshots in (1, 2, 3, 4, 8)]
    theirs = [
        ("esprit_same_targets", "paper", SWEPT, *row) for row in ((1, 0.2), (2, 0.031), (3, 0.029), (4, 0.01), (8, 0.1))
    ]
    claim = claims(ours, theirs)["paper-beats-esprit"]
    assert (claim.low, claim.ours, claim.high, claim.holds) == (1, 2, 3, False)


def test_one_bad_channel_breaks_the_false_alarm_target():
    curves = [(method, "best", "p_f", 1, rate) for method in ("model", "maximum_likelihood") for rate in (0.01, 0.012)]
    found = claims([], curves=[*curves, ("model", "best", "p_f", 1, 0.02)])
    assert [(claim.ours, claim.holds) for claim in found.values()] == [(0.02, False), (0.012, True)]


def test_one_bad_epoch_breaks_the_false_alarm_claim():
    claim = claims([], history=[("single", rate) for rate in (None, 0.01, 0.012, 0.009)])["counting-holds-p-f"]
    assert (claim.ours, claim.holds) == (pytest.approx(0.012), False)
