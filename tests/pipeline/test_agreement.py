"""The UI's latest materialisations and the latest views describe the same tables, however a run ends."""

import shutil

import dagster as dg
import pytest

from assets.failures import fault_of
from jcas_pipelines.definitions import build_definitions, defs
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.provenance import hash_data
from jcas_pipelines.tables import TABLES
from resources.asset_pages import NOT_STORED, OUTDATED
from resources.experiments import experiment_named, register_recipe
from resources.models import AutoencoderModel
from resources.readers import register_capture

STAGES = ["dataset", "stage_1", "stage_2", "stage_3"]
READ = ["radar_capture", "capture_radars", "capture_truth"]


@pytest.fixture
def launch(scratch_instance):
    def run(job, key, config=None, only=None, definitions=defs):
        scratch_instance.add_dynamic_partitions("experiments" if job == "train_experiment" else "captures", [key])
        options = {"partition_key": key, "asset_selection": only and list(map(dg.AssetKey, only))}
        return definitions.resolve_job_def(job).execute_in_process(
            config, scratch_instance, raise_on_error=False, **options
        )

    return run


def page(instance, name, key):
    records = instance.fetch_materializations(
        dg.AssetRecordsFilter(dg.AssetKey(name), asset_partitions=[key]), 1
    ).records
    return records[0].asset_materialization if records else None


def assert_agreement(instance, home, line, key):
    """Each page has the row count and the content hash of the table that SQL shows."""
    column = line.removesuffix("s")
    hashes = query(home, "FROM provenance").set_index(["table_name", "result"])["content_hash"]
    for table in (table for table in TABLES.values() if table.line == line and table.is_asset):
        shown = page(instance, table.name, key)
        results = query(home, f"SELECT result FROM {table.name} WHERE {column} = ?", [key])["result"]
        assert (shown.metadata["dagster/row_count"].value if shown else 0) == len(results), table.name
        if len(results):
            assert shown.tags["dagster/data_version"] == hashes[table.name, results[0]], table.name


def test_a_cancelled_retraining_shows_nowhere_and_is_not_published_later(launch, tiny, scratch_instance, home):
    class Cancelled(AutoencoderModel):
        """Stands for changed code, which gives another model from the same recipe."""

        def train(self, stage, previous, progress):
            history, files = super().train(stage, previous, progress)
            return history.head(1), files | {"new code": b""}

        def load(self, trained):
            (run,) = scratch_instance.get_runs(limit=1)
            scratch_instance.report_run_canceling(run)
            raise dg.DagsterExecutionInterruptedError

    config = {"ops": {"dataset": {"config": {"preset": "quick", "settings": tiny}}}}
    assert launch("train_experiment", "mine", config, [*STAGES, "snapshot_sweep"]).success
    good = query(home, "FROM stage_3")
    changed = build_definitions(autoencoder_model=Cancelled())
    cancelled = launch("train_experiment", "mine", None, [*STAGES, "snapshot_sweep"], changed)
    assert scratch_instance.get_run_by_id(cancelled.run_id).status == dg.DagsterRunStatus.CANCELED
    assert len(cancelled.get_asset_materialization_events()) == len(STAGES)
    assert_agreement(scratch_instance, home, "experiments", "mine")
    assert "plot" in page(scratch_instance, "stage_3", "mine").metadata
    assert launch("train_experiment", "mine", only=["snapshot_sweep"]).success
    assert query(home, "FROM stage_3").equals(good)
    assert_agreement(scratch_instance, home, "experiments", "mine")

    assert launch("train_experiment", "mine", only=["stage_3"], definitions=changed).success
    assert query(home, "FROM snapshot_sweep").empty  # it was the other model's
    assert page(scratch_instance, "snapshot_sweep", "mine").description == OUTDATED
    assert_agreement(scratch_instance, home, "experiments", "mine")


def test_a_failed_run_leaves_no_numbers_that_the_store_lacks(launch, make_capture, scratch_instance, home, tmp_path):
    first, second = (register_capture(make_capture(tmp_path / name, seconds=1)) for name in ("first", "second"))
    failing = {"resources": {"fusion_model": {"config": {"overrides": {"viewpoint": "attic"}}}}}
    assert not launch("fuse_capture", first, failing).success
    assert page(scratch_instance, "radar_capture", first) is None
    assert launch("fuse_capture", first, only=[*READ, "cleaned_points"]).success
    make_capture(shutil.rmtree(tmp_path / "first") or tmp_path / "first", seed=1, seconds=1)
    for key in (first, second):
        assert not launch("fuse_capture", key, failing).success
        assert_agreement(scratch_instance, home, "captures", key)
    assert page(scratch_instance, "radar_capture", second).description == NOT_STORED

    (tmp_path / "second" / "truth.csv").unlink()
    study = launch("study_capture", second)
    assert "truth.csv" in fault_of(scratch_instance, study.run_id).message
    assert study.get_asset_materialization_events() == []

    assert launch("fuse_capture", first, only=READ).success  # the new files
    assert query(home, "FROM cleaned_points").empty and len(query(home, "FROM cleaned_points_history"))
    assert_agreement(scratch_instance, home, "captures", first)


def test_launchpad_settings_get_the_id_that_the_command_gives_them(launch, scratch_instance, home):
    changes = {"radar_snr_db": 5, "evaluation": {"scenes": 1500, "sweep_scenes": 1000, "snapshots": [1]}}
    config = {"ops": {"dataset": {"config": {"settings": changes}}}}
    launched = launch("train_experiment", "quick", config, ["dataset"])
    assert launched.success and launched.get_asset_materialization_events() == []
    (variant,) = query(home, "SELECT DISTINCT experiment FROM dataset")["experiment"]
    assert variant == register_recipe("quick", experiment_named(variant), changes) != "quick"
    shown = page(scratch_instance, "dataset", variant).metadata
    assert shown["source"].value == "quick"
    assert "radar_snr_db=5.0" in shown["changed_settings"].value
    assert query(home, "FROM provenance").input_hash[0] == hash_data(experiment_named(variant).model_dump(mode="json"))
    assert "preset" in fault_of(scratch_instance, launch("train_experiment", "new", config).run_id).message


def test_another_folder_gets_its_own_id_and_a_new_partition_keeps_its_folder(
    launch, make_capture, scratch_instance, home, tmp_path
):
    folder = make_capture(tmp_path / "monday", seconds=1)
    config = {"resources": {"radar_reader": {"config": {"folder": str(folder)}}}}
    for key, settings in [("simulated-paper", config), ("my hall", config), ("my hall", None)]:
        assert launch("fuse_capture", key, settings, READ).success
    stored = query(
        home, "SELECT capture, count(*) FROM provenance WHERE table_name = 'capture_truth' GROUP BY 1 ORDER BY 1"
    )
    assert [(name[:7], count) for name, count in stored.to_numpy()] == [("monday", 1), ("my-hall", 2)]
    assert page(scratch_instance, "radar_capture", "simulated-paper") is None
    assert page(scratch_instance, "radar_capture", "monday").metadata["source"].value == str(folder)
