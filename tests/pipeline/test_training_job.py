import json
from contextlib import suppress
from types import SimpleNamespace

import dagster as dg
import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from jcas_pipelines.autoencoder import load, resolve_experiment, train
from jcas_pipelines.cli.app import app
from jcas_pipelines.definitions import build_definitions, defs
from jcas_pipelines.errors import InputError
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.results import latest
from resources.experiments import ExperimentConfig, register_experiment
from resources.models import AutoencoderModel


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_study_goes_from_a_yaml_file_to_a_model_a_link_and_a_report(tiny, tmp_path, home, make_capture):
    study = tmp_path / "mine.yaml"
    study.write_text(yaml.safe_dump({"base": "quick", "max_targets": 2, **tiny}))
    assert "bmi_bits" in command("train", study, "--seed", 3, "--out", tmp_path / "model")
    direct = train(resolve_experiment(study, 3))
    np.testing.assert_array_equal(load(tmp_path / "model").beam, direct.beam)  # three assets, one uninterrupted run
    origin = query(home, "FROM provenance WHERE table_name = 'validation_metrics'").iloc[0]
    assert (origin.experiment, origin.seed, json.loads(origin.config)["experiment"]["max_targets"]) == (
        "mine-seed3",
        3,
        2,
    )

    capture = make_capture(tmp_path / "<i>hall & 'co'")
    small = [
        "--set",
        "comm_snr_db=[-10,40]",
        "--set",
        "other_symbols=[]",
        "--set",
        "modes=[tracked]",
        "--set",
        "bearings=false",
    ]
    command("joint", capture, "--model", tmp_path / "model", *small, "--out", tmp_path / "joint.csv")
    sweep = pd.read_csv(tmp_path / "joint.csv")
    assert sweep[["mode", "comm_snr_db"]].to_numpy().tolist() == [["tracked", -10], ["tracked", 40]]
    assert sweep["delivered"][0] == 0
    assert sweep["gospa"].notna().all()
    assert query(home, "SELECT DISTINCT experiment FROM joint_sweep").experiment.tolist() == ["model-model"]

    command("report", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(
        heading in page
        for heading in ("Experiment mine-seed3", "Capture &lt;i&gt;hall &amp; &#39;co&#39;", "Best setting")
    )
    assert "<i>" not in page
    assert 'src="http' not in page


def test_the_launchpad_sets_the_experiment_and_new_settings_give_new_data_versions(tiny, scratch_instance, home):
    scratch_instance.add_dynamic_partitions("experiments", ["20", "5"])
    versions = []
    for snr in (20, 20, 5):
        config = {"ops": {"dataset": {"config": {"preset": "quick", "settings": {**tiny, "radar_snr_db": snr}}}}}
        selection = [dg.AssetKey("dataset"), dg.AssetKey("stage_1")]
        job = defs.resolve_job_def("train_experiment")
        result = job.execute_in_process(config, scratch_instance, partition_key=str(snr), asset_selection=selection)
        (stage,) = result.asset_materializations_for_node("stage_1")
        assert "plot" in stage.metadata
        versions.append(stage.tags["dagster/data_version"])
    assert versions[0] == versions[1] != versions[2]


def test_a_run_that_died_in_stage_3_goes_on_from_stage_2_to_the_same_model(tiny, scratch_instance, home):
    trained = []

    class Mortal(AutoencoderModel):
        def train(self, stage, previous, progress):
            trained.append(stage)
            if trained == [1, 2, 3]:
                raise OSError("the power failed")
            return super().train(stage, previous, progress)

    scratch_instance.add_dynamic_partitions("experiments", ["tiny"])
    job = build_definitions(autoencoder_model=Mortal()).resolve_job_def("train_experiment")
    stages = [dg.AssetKey(name) for name in ("dataset", "stage_1", "stage_2", "stage_3")]
    options = {"partition_key": "tiny", "asset_selection": stages, "raise_on_error": False}
    config = {"ops": {"dataset": {"config": {"preset": "quick", "settings": tiny}}}}
    assert not job.execute_in_process(config, scratch_instance, **options).success
    assert query(home, "FROM stage_1").empty
    assert job.execute_in_process(config, scratch_instance, **options).success
    assert trained == [1, 2, 3, 3]
    stored = load(latest(home, Partition.of("experiments", "tiny"), "stage_3").folder)
    np.testing.assert_array_equal(stored.beam, train(resolve_experiment("quick", overrides=tiny)).beam)


def test_an_interrupted_stage_resumes_only_under_the_same_code(tiny, monkeypatch):
    def steps_trained(code, interrupt_at=None):
        steps = []

        def progress(what, done, total):
            steps.append(done)
            if done == interrupt_at:
                raise KeyboardInterrupt

        monkeypatch.setattr("resources.models.code_version", lambda: code)
        with suppress(KeyboardInterrupt):
            AutoencoderModel().train(1, dataset, progress)
        return len(steps)

    experiment = resolve_experiment("quick", overrides=tiny)
    dataset = SimpleNamespace(config={"experiment": experiment.model_dump(mode="json")}, path="dataset")
    monkeypatch.setattr("jcas_pipelines.autoencoder.training.stages.SAVE_INTERVAL_S", 0)
    steps_trained("old", interrupt_at=experiment.steps_per_epoch)
    assert steps_trained("new") == 2 * experiment.steps_per_epoch
    assert steps_trained("old") == experiment.steps_per_epoch


def test_partitions_stand_for_presets_sweep_points_and_registered_experiments():
    assert ExperimentConfig().experiment("best").receiver == "unfolded"
    other = resolve_experiment("paper", overrides={"antennas": 8})
    other_id = register_experiment("paper", "somewhere", other)
    assert other_id != "paper"
    assert ExperimentConfig(seed=4).experiment(other_id) == other.model_copy(update={"seed": 4})
    with pytest.raises(InputError, match="preset"):
        ExperimentConfig().experiment("unheard-of")


def test_impossible_settings_are_refused_before_anything_is_stored(jcas, home):
    assert "max_targets" in jcas("train", "quick", "--set", "antennas=2", status=2).stderr
    assert not home.exists()


def test_a_sweep_trains_each_point_once(tiny, tmp_path, home):
    plan = {"base": "quick", "overrides": tiny, "setting": "radar_snr_db", "values": [10]}
    (tmp_path / "snrs.yaml").write_text(yaml.safe_dump(plan))
    for _ in range(2):
        assert "radar_snr_db" in command("sweep", tmp_path / "snrs.yaml")
    stored = query(home, "SELECT experiment FROM validation_metrics_history WHERE metric = 'p_d'")
    assert stored.experiment.tolist() == ["snrs-10"]
    assert (home / "reports" / "sweep-snrs.html").exists()
