from datetime import datetime

import dagster as dg
import pandas as pd

from assets.jobs import nightly_reproduction
from assets.reproduction import seed_of
from jcas_pipelines.claims import Claim
from jcas_pipelines.definitions import defs
from jcas_pipelines.report.sections.claims import claim_sections, judge
from jcas_pipelines.report.sections.overview import overview
from jcas_pipelines.store.catalogue import query


def test_a_night_on_which_claims_regress_is_stored_reported_and_red(tiny, scratch_instance, home):
    context = dg.build_schedule_context(None, datetime(2026, 5, 6, 2), repository_def=defs.get_repository_def())
    (request,) = nightly_reproduction.evaluate_tick(context).run_requests
    night = {"presets": ["paper"], "settings": tiny, "scene": "simulated-demo"}
    config = {"ops": {"nightly_runs": {"config": night}, "robustness": {"config": {"seconds": 1.5}}}}
    result = defs.resolve_job_def("nightly").execute_in_process(
        config, scratch_instance, partition_key=request.partition_key, raise_on_error=False
    )
    checks = {check.check_name: check.passed for check in result.get_asset_check_evaluations()}
    assert checks == {"no_claim_regressed": False, "all_runs_finished": True}
    assert not result.success
    claims = query(home, "FROM claims WHERE night = '2026-05-06'").set_index("claim")
    assert claims.verdict["paper-p-d"] == "regressed"
    assert {"Muth and Schmalen", "Savazzi et al."} <= set(claims.source)
    trained = query(
        home, "FROM validation_metrics JOIN provenance USING (result) WHERE metric = 'p_d_published' LIMIT 1"
    ).iloc[0]
    assert (trained.seed, trained.value) == (seed_of("2026-05-06"), claims.ours["paper-p-d"])
    assert "regressed" in (home / "reports" / "2026-05-06.html").read_text("utf-8")
    assert overview(home, [], [])[0].title == "Summary"


def test_only_a_guarded_claim_regresses_and_each_shows_its_change_and_history():
    def claim(name, holds, guarded):
        return Claim(name, "this project", f"<{name}>", None, 3.0, 2.0, 4.0, holds, guarded)

    earlier = pd.DataFrame({"night": ["1", "2"], "claim": "a", "ours": [1.0, 2.5], "verdict": "reproduced"})
    rows = judge([claim("a", True, True), claim("b", False, True), claim("c", False, False)], earlier)
    assert rows.verdict.tolist() == ["reproduced", "regressed", "not reproduced"]
    assert rows.change.fillna(-1).tolist() == [0.5, -1, -1]
    (section,) = claim_sections("3", rows, earlier)
    assert [marks.count("<circle") for marks in section.tables[0].history] == [3, 1, 1]
    assert seed_of("2026-05-06") != seed_of("2026-05-07")
