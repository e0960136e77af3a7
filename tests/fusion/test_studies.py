import io

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import MODES, FusionSettings
from jcas_pipelines.fusion.studies.experiments import paper_experiments
from jcas_pipelines.fusion.studies.intervals import interval, resample
from jcas_pipelines.fusion.studies.robustness import STUDIES, robustness
from jcas_pipelines.fusion.studies.verdicts import UNGUARDED, fusion_claims
from jcas_pipelines.radar.simulator import load_scenario, simulate
from jcas_pipelines.report import study_figures as figures


@pytest.fixture(scope="module")
def capture():
    return simulate(load_scenario("paper", {"period_s": 0.1, "sensor": {"density": 3}}))


@pytest.fixture(scope="module")
def experiments(capture):
    return paper_experiments(capture)


@pytest.fixture(scope="module")
def studies():
    return robustness(seconds=3)


def drawn(experiments):
    return [
        figures.posteriors_figure(experiments.posteriors, experiments.landmarks),
        figures.divergence_figure(experiments.divergence),
        figures.histograms_figure(experiments.histograms, experiments.accuracy),
        figures.accuracy_figure(experiments.accuracy),
    ]


def test_table_one_equals_a_run_of_its_own(capture, experiments):
    row = experiments.accuracy.set_index(["variant", "situation"]).loc["federation", "all"]
    expected = score(fuse_capture(capture, FusionSettings(mode="federation")).positions, capture.truth, 0.1)
    assert (row.gospa_m, row.mae_m, row.unresolved) == pytest.approx(
        (expected.gospa_m, expected.mae_m, expected.unresolved)
    )
    assert row.gospa_m_low < row.gospa_m < row.gospa_m_high
    as_json = fuse_capture(capture, FusionSettings(mode="federation", wire="json")).load
    assert row.json_kbps == pytest.approx(as_json.bytes.sum() * 8e-3 / 12 / 3, rel=0.05)
    assert row.binary_kbps < row.paper_kbps < row.json_kbps


def test_cooperation_counts_three_numbers_of_64_bits_a_point(experiments):
    row = experiments.accuracy.set_index(["variant", "situation"]).loc["cooperation", "all"]
    assert row.paper_kbps == pytest.approx(row.points_per_update * 3 * 64 * 10 / 1000, rel=0.01)


def test_only_a_server_has_a_downlink(experiments):
    assert set(experiments.accuracy.query("downlink_kbps > 0").variant) == {"federation:server"}


def test_posteriors_are_consecutive_and_of_a_close_pair(experiments):
    times = experiments.posteriors.query("variant == 'federation'").groupby("update").time.first()
    assert np.diff(times) == pytest.approx([0.1, 0.1])
    people = experiments.landmarks.query("kind == 'person' and update == 1")[["x", "y"]].to_numpy()
    assert np.linalg.norm(people[0] - people[1]) < 1


def test_federation_is_nearest_to_the_global_posterior(experiments):
    medians = experiments.divergence.groupby("variant").divergence_nats.median()
    assert medians["federation"] < medians.filter(like="local").min()


def test_histograms_peak_at_the_people(experiments):
    bars = experiments.histograms.query("variant == 'cooperation' and situation == 'close'")
    assert 0.6 < bars.share.sum() <= 1.1
    assert np.average(bars.position_m.abs(), weights=bars.share) == pytest.approx(0.35, abs=0.08)


def test_every_study_has_every_mode_and_faults_do_harm(studies):
    assert tuple(studies.study.unique()) == STUDIES
    assert set(studies.groupby(["study", "level"])["mode"].agg(tuple)) == {MODES}
    table = studies[studies["mode"] == "federation"].set_index(["study", "level"])
    assert table.gospa_m["clock_offset_s", "0.5"] > table.gospa_m["clock_offset_s", "0"]
    delivered = table.delivered_kbps
    assert delivered["loss", "0.5"] / delivered["loss", "0"] == pytest.approx(0.5, abs=0.1)
    assert delivered["topology", "one-way ring"] / delivered["topology", "full"] == pytest.approx(1 / 3, abs=0.05)
    assert studies.query("mode == 'local' and study in ['loss', 'delay_s', 'topology']").gospa_m.nunique() == 1


def test_claims_follow_the_measurements(experiments, studies):
    claims = {claim.claim: claim for claim in fusion_claims(experiments, studies)}
    assert {name for name in claims if not claims[name].guarded} == UNGUARDED
    assert all(claim.low <= claim.ours <= claim.high for claim in claims.values())
    assert claims["federation-mae"].holds
    assert claims["federation-resolves-more-than-local"].holds
    worse = experiments._replace(per_time=experiments.per_time.eval("error_x_m = 10 * error_x_m\nunresolved_pairs = 0"))
    claims = {claim.claim: claim for claim in fusion_claims(worse, studies)}
    assert not claims["federation-mae"].holds
    assert not claims["federation-resolves-more-than-local"].holds  # a tie confirms no ordering


def test_intervals_cover_the_mean_of_correlated_errors():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        sums = resample(pd.DataFrame({"time": np.arange(2000) / 100, "error": rng.normal(size=80).repeat(25)}))
        _, low, high = interval(sums.error / sums.rows)
        covered += low < 0 < high
    assert 88 <= covered <= 99


def test_figures_render(experiments, studies):
    for figure in [*drawn(experiments), figures.robustness_figure(studies)]:
        figure.savefig(io.BytesIO(), dpi=30)
        assert figure.axes[0].has_data()


def test_one_person_and_one_radar_whose_name_is_not_mathematics():
    radars = [{"name": "$\\oops$", "position": [3, 0, 1.2]}]
    experiments = paper_experiments(simulate(load_scenario("walk", {"seconds": 3, "radars": radars})))
    assert experiments.histograms.empty
    assert experiments.accuracy.unresolved.isna().all()
    assert len(drawn(experiments)) == 4


def test_a_capture_without_people_is_refused():
    with pytest.raises(InputError, match="truth"):
        paper_experiments(simulate(load_scenario("empty")))
