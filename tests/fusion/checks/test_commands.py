"""`jcas check`, and the same findings in a fusion run and a replay."""

import dagster as dg
import pytest
from typer.testing import CliRunner

from jcas_pipelines.cli.app import app
from jcas_pipelines.cli.runner import fuse_capture
from jcas_pipelines.deployment.instance import open_instance
from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion import batch
from jcas_pipelines.live.sources import open_source


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)])


def last_check():
    with open_instance() as instance:
        events = instance.all_logs(instance.get_runs()[0].run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    return events[0].dagster_event.event_specific_data


def test_the_command_gives_a_verdict_a_status_and_a_picture(lab, home, tmp_path):
    sound = check(lab.path)
    assert (sound.exit_code, "The capture passes." in sound.output) == (0, True)
    assert (home / "reports" / "check-lab.png").read_bytes().startswith(b"\x89PNG")
    mended = check(lab.radar(1, yaw_deg=-45))
    assert (mended.exit_code, "off by 40°" in mended.output) == (1, True)
    assert check(lab.radar(0, position=[300, 0, 120]), "--out", tmp_path / "new.png").exit_code == 2
    (tmp_path / "photo.png").write_bytes(b"\x89PNG of the lab")
    assert "would be overwritten" in str(check(lab.path, "--out", tmp_path / "photo.png").exception)


def test_a_run_mends_says_so_and_fails_the_check_of_that_capture(lab, capsys):
    tables = fuse_capture(lab.radar(1, yaw_deg=-45))
    assert "off by 40°" in capsys.readouterr().err
    assert tables["fusion_metrics"].frame().gospa_m[0] < 0.2
    assert tables["positions"].config["site"]["radars"][1]["yaw_deg"] == pytest.approx(-85, abs=1.5)
    assert tables["capture_findings"].frame().query("level == 'mended'").radar.tolist() == ["west"]
    result = last_check()
    assert (result.passed, result.partition, "plot" in result.metadata) == (False, "lab", True)


def test_a_run_stops_with_the_cause_and_stores_nothing(lab, home):
    with pytest.raises(InputError, match="centimetres"):
        fuse_capture(lab.radar(0, position=[300, 0, 120]))
    assert not list(home.glob("store/captures/capture=lab/*"))
    assert (last_check().severity, last_check().partition) == (dg.AssetCheckSeverity.ERROR, "lab")


def test_python_callers_get_the_same(lab):
    with pytest.warns(UserWarning, match="off by 40°"):
        assert len(batch.fuse_capture(lab.radar(1, yaw_deg=-45)).positions)
    with pytest.raises(InputError, match="centimetres"):
        batch.fuse_capture(lab.radar(0, position=[300, 0, 120]))


def test_a_replay_is_mended_or_refused_before_it_starts(lab):
    source = open_source(lab.radar(1, yaw_deg=-45) / "site.yaml")
    assert source.site.radars[1].yaw_deg == pytest.approx(-85, abs=1.5)
    assert "off by 40°" in str(source.findings[0])
    with pytest.raises(InputError, match="centimetres"):
        open_source(lab.radar(0, position=[300, 0, 120]) / "site.yaml")
