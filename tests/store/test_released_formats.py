"""What a release stored must open in every later one. The fixture is simulated, and is never made again."""

import shutil
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

from jcas_pipelines.autoencoder import load
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.store import catalogue
from jcas_pipelines.store.catalogue import connect, query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.results import latest
from tests.store.writer import write


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1.zip", tmp_path)
    return tmp_path


def test_every_stored_row_and_column_is_in_its_view(released, home):
    with connect(home) as connection:
        for seed in home.glob("store/*/**/result=-/*.parquet"):
            columns = {name for name, *_ in connection.execute(f"DESCRIBE {seed.stem}").fetchall()}
            assert set(pq.read_schema(seed).names[:-1]) <= columns
        stored = connection.execute("SELECT table_name, rows FROM provenance").fetchall()
        assert len(stored) == 19
        for table, rows in stored:
            assert len(connection.execute(f"FROM {table}").fetchall()) == rows
    assert query(home, "SELECT capture, tracks, round(gospa_m, 3) FROM fusion_metrics").to_numpy().tolist() == [
        ["hall", 2, 0.037]
    ]
    assert load(latest(home, Partition.of("experiments", "tiny"), "stage_3").folder).beam.shape == (16,)


def test_a_newer_column_is_empty_in_older_results(released, home):
    write(home, "today", 1)
    counts = "SELECT capture, count(x) > 0, count(measured) > 0 FROM positions GROUP BY 1 ORDER BY 1"
    catalogue.refresh(home)
    with duckdb.connect(home / "results.duckdb") as connection:
        assert connection.execute(counts).fetchall() == [("hall", True, False), ("today", True, True)]
    old = latest(home, Partition.of("captures", "hall"), "positions")
    for rows in (old.frame(), old.frame(["x", "measured"]), next(old.chunks())):
        assert rows["measured"].isna().all() and rows["x"].notna().all()


def test_the_capture_reads_as_it_did(released, home):
    (points,) = open_capture(home / "inbox" / "hall").tables()
    stored = latest(home, Partition.of("captures", "hall"), "radar_capture").frame()
    np.testing.assert_allclose(points.drop(columns="radar"), stored.drop(columns="radar"), atol=1e-6)


@pytest.mark.parametrize("name", ["paper-model", "unfolded-model"])
def test_a_model_answers_as_it_did(released, name):
    model, then = load(released / name), np.load(released / f"{name}-answers.npz")
    counts, angles = model.sense(then["z"])
    now = {"counts": counts, "angles": angles, "llrs": model.demap(then["z"][:, 0, 0], then["z"][:, 0, 1])}
    for key, value in (now | {"beam": model.beam, "constellation": model.constellation}).items():
        np.testing.assert_allclose(value, then[key], rtol=1e-3, atol=1e-3)
