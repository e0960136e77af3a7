"""Damage is noticed, in this release's files and in the first release's."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from jcas_pipelines.autoencoder import load
from jcas_pipelines.cli.app import app
from jcas_pipelines.errors import InputError
from jcas_pipelines.store import catalogue, pruning
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.results import Result, latest
from jcas_pipelines.store.verification import verify
from tests.store.writer import write


def zero(path, start=0.3, end=0.4):
    content = bytearray(path.read_bytes())
    first, last = int(start * len(content)), int(end * len(content))
    content[first:last] = bytes(last - first)
    path.write_bytes(content)


def truncate(path):
    path.write_bytes(path.read_bytes()[:200])


@pytest.mark.parametrize("damage", [zero, truncate, lambda path: zero(path, 0.999, 0.9995)])
def test_a_damaged_table_is_never_read_and_never_supersedes_a_sound_one(home, tmp_path, damage):
    write(home, "other", 1)
    good, bad = (write(home, "hall", 1, count=500) / "positions.parquet" for _ in range(2))
    damage(bad)
    assert verify(home)[1] == [bad]
    assert pruning.superseded(home) == []
    for use in (
        Stored(bad).frame,
        lambda: next(Stored(bad).chunks()),
        lambda: query(home, "SELECT x FROM positions"),
        lambda: catalogue.export(home, tmp_path / "all.duckdb"),
    ):
        with pytest.raises(InputError, match=r"positions\.parquet is damaged"):
            use()
    assert len(query(home, "FROM positions WHERE capture = 'other'")) == 3
    write(home, "hall", 1, count=500)
    assert pruning.superseded(home) == [good.parent, bad.parent]


def test_a_run_that_nobody_asked_for_is_dropped_only_if_the_stored_tables_are_sound(home):
    hall = Partition.of("captures", "hall")

    def unasked(run_id):
        write(home, "hall", 2, tables=["positions"], planned=["positions", "capture_truth"], run_id=run_id)
        return Result(home, hall, run_id).hand_over("positions", ["positions"], unless_stored=True)

    stored = write(home, "hall", 1, count=500) / "positions.parquet"
    assert unasked("first") is None
    zero(stored)
    assert unasked("second") is not None
    assert set(latest(home, hall, "positions").frame()["time"]) == {2}


def test_verify_names_what_is_damaged_or_missing_and_how_to_remove_it(home):
    write(home, "hall", 1)
    lost = write(home, "hall", 2)
    (lost / "positions.parquet").unlink()
    failed = CliRunner().invoke(app, ["verify"])
    assert "1 of" in str(failed.exception)
    remedy = failed.stdout.rpartition("jcas ")[2].split()
    assert CliRunner().invoke(app, [*remedy, "--yes"]).exit_code == 0
    assert "are sound" in CliRunner().invoke(app, ["verify"]).stdout
    assert query(home, "SELECT DISTINCT time FROM capture_truth")["time"].tolist() == [1]


def test_the_first_releases_files_are_verified_too(home, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1.zip", tmp_path)
    assert verify(home)[1] == []
    points = latest(home, Partition.of("captures", "hall"), "radar_capture")
    stage = latest(home, Partition.of("experiments", "tiny"), "stage_3")
    zero(points.path)
    zero(stage.folder / "model.safetensors", 0.9, 0.91)
    assert verify(home)[1] == [points.path, stage.path]
    load(tmp_path / "paper-model").save(tmp_path / "new-model")
    for name, start in [("paper-model", 0.5), ("unfolded-model", 0.5), ("new-model", 0.9999)]:
        zero(tmp_path / name / "model.safetensors", start, 1)
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / name)


def test_a_home_that_cannot_be_written_is_queried_and_exported(home, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1.zip", tmp_path)
    (home / "store" / ".lock").unlink(missing_ok=True)
    (home / "store" / ".lock").mkdir()  # permissions would not stop root
    before = sorted(home.rglob("*"))
    assert len(query(home, "FROM positions")) > 0 == len(query(home, "FROM visits"))
    catalogue.export(home, tmp_path / "all.duckdb")
    assert sorted(home.rglob("*")) == before
