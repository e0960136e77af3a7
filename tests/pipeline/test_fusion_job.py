import json
import shutil

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from assets.failures import fault_of
from jcas_pipelines.cli import runner
from jcas_pipelines.definitions import build_definitions, defs
from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.store.catalogue import query
from resources.readers import SerialReader, SimulatedReader


def materialise(instance, definitions=defs, capture="simulated-demo", only=None, config=None):
    instance.add_dynamic_partitions("captures", [capture])
    return definitions.resolve_job_def("fuse_capture").execute_in_process(
        config,
        instance,
        partition_key=capture,
        asset_selection=only and list(map(dg.AssetKey, only)),
        raise_on_error=False,
    )


def test_the_command_gives_the_librarys_positions_and_leaves_a_run_in_the_history(
    jcas, make_capture, tmp_path, home, instance
):
    folder = make_capture(tmp_path / "hall", seconds=4)
    jcas("fuse", folder, "--mode", "federation", "--out", "out.csv")
    written, expected = pd.read_csv(tmp_path / "out.csv"), fuse_capture(folder, FusionSettings(mode="federation"))
    assert list(written.columns[:4]) == ["time", "track", "x", "y"]
    np.testing.assert_allclose(written.astype(float), expected.positions.astype(float), atol=1e-6)
    (run,) = instance.get_runs()
    provenance = query(home, "FROM provenance WHERE table_name = 'positions'").iloc[0]
    assert (provenance.run_id, json.loads(provenance.config)["fusion"]["mode"]) == (run.run_id, "federation")
    assert query(home, "SELECT gospa_m FROM fusion_metrics WHERE capture = 'hall'").gospa_m[0] < 0.5


def test_bad_requests_end_with_one_message_and_lose_nothing(jcas, make_capture, tmp_path):
    folder = make_capture(tmp_path / "hall")
    truth = (folder / "truth.csv").read_bytes()
    assert "truth.csv" in jcas("fuse", folder, "--out", folder / "truth.csv", status=2).stderr
    assert (folder / "truth.csv").read_bytes() == truth
    with pytest.raises(InputError, match="nowhere"):
        runner.fuse_capture(tmp_path / "nowhere")
    with pytest.raises(InputError, match="federation"):
        runner.fuse_capture(folder, "federated")
    with pytest.raises(InputError, match="attic"):
        runner.fuse_capture(folder, overrides=["viewpoint=attic"])


def test_another_reader_changes_no_asset_and_an_empty_room_replaces_earlier_positions(scratch_instance, home):
    result = materialise(scratch_instance)
    pages = {e.asset_key.path[0]: e.materialization.metadata for e in result.get_asset_materialization_events()}
    plotted = {name for name, page in pages.items() if page["plot"].value.startswith("![")}
    assert {"radar_capture", "cleaned_points", "gmm_fits", "fused_posteriors", "positions", "fusion_metrics"} <= plotted
    assert "No radar fell silent" in pages["outages"]["plot"].value
    assert len(query(home, pages["positions"]["sql"].value)) == pages["positions"]["dagster/row_count"].value
    assert len(pages["positions"]["first rows"].records) == 5
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True]
    assert len(query(home, "FROM positions")) > 100
    assert materialise(scratch_instance, build_definitions(radar_reader=SimulatedReader(scenario="empty"))).success
    assert query(home, "FROM positions").empty
    assert query(home, "SELECT tracks, simulated FROM fusion_metrics").to_numpy().tolist() == [[0, True]]


def test_single_assets_are_materialised_from_stored_inputs_but_never_from_mismatched_ones(scratch_instance, home):
    missing = materialise(scratch_instance, only=["cleaned_points"])
    assert "no radar_capture yet" in fault_of(scratch_instance, missing.run_id).message
    materialise(scratch_instance)
    assert materialise(scratch_instance, only=["fusion_metrics"]).success
    assert len(query(home, "FROM fusion_metrics_history")) == 2
    fused = ["gmm_fits", "fused_posteriors", "positions", "sidelink_load"]
    other_mode = materialise(scratch_instance, only=fused, config=runner.fusion_config("federation", []))
    assert "another mode" in fault_of(scratch_instance, other_mode.run_id).message
    reread = {"resources": {"radar_reader": {"config": {"seed": 5}}}}
    assert materialise(
        scratch_instance, only=["radar_capture", "capture_radars", "capture_truth"], config=reread
    ).success
    stale = materialise(scratch_instance, only=["fusion_metrics"])
    assert "different inputs" in fault_of(scratch_instance, stale.run_id).message


def test_a_radar_in_the_wrong_place_is_flagged(make_capture, tmp_path, capsys):
    from jcas_pipelines.radar.site import read_site, write_site

    folder = make_capture(tmp_path / "hall", seconds=10)
    site = read_site(folder / "site.yaml")
    turned = site.radars[1].model_copy(update={"yaw_deg": site.radars[1].yaw_deg + 20})
    write_site(site.model_copy(update={"radars": (site.radars[0], turned, site.radars[2])}), folder / "site.yaml")
    assert len(runner.fuse_capture(folder)["positions"])
    assert turned.name in capsys.readouterr().err


def test_the_record_job_and_the_serial_reader_record_emulated_radars(scratch_instance, make_capture, tmp_path, home):
    pytest.importorskip("termios")
    from jcas_pipelines.radar.emulator.playback import Playback
    from jcas_pipelines.radar.emulator.rig import Emulator

    site = tmp_path / "ports.yaml"
    with Emulator(Playback(make_capture(tmp_path / "hall", seconds=5)), site):
        config = {"resources": {"serial_reader": {"config": {"site": str(site), "seconds": 0.5, "range_db": 12.0}}}}
        assert defs.resolve_job_def("record_capture").execute_in_process(config, scratch_instance).success
        assert len(list((home / "inbox").glob("[!.]*/site.yaml"))) == 1
        live = build_definitions(radar_reader=SerialReader(site=str(site), seconds=1.0))
        assert materialise(scratch_instance, live, "live").success
    assert (query(home, "FROM capture_radars")["points"] > 0).tolist() == [True] * 3


def test_a_real_ti_recording_goes_through_to_positions(test_data, tmp_path):
    for name in ("3d.bin", "3d.cfg"):
        shutil.copyfile(test_data / "ti" / "iwr6843-sdk36" / name, tmp_path / name)
    (tmp_path / "site.yaml").write_text(
        "radars:\n- {name: a, file: 3d.bin, cfg: 3d.cfg, position: [0, 0, 1], yaw_deg: 0}"
    )
    tables = runner.fuse_capture(tmp_path, "federation")
    assert tables["capture_radars"].frame()["points"].tolist() == [377]
    assert len(tables["positions"]) > 0


def test_the_person_in_a_real_recording_is_found(test_data):
    tables = runner.fuse_capture(test_data / "mars-one-person")
    found, truth = tables["positions"].frame(), tables["capture_truth"].frame()
    near = np.hypot(found.x - truth.x.mean(), found.y - truth.y.mean()) < 0.6
    assert found.time[near].nunique() >= 0.85 * len(truth)
