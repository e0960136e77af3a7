import json
import shutil

import duckdb
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from jcas_pipelines.cli.app import app
from jcas_pipelines.errors import InputError
from jcas_pipelines.store import activity, catalogue, pruning
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition, safe_id
from jcas_pipelines.store.provenance import Origin
from jcas_pipelines.store.results import Result, latest
from jcas_pipelines.store.sources import Sources
from jcas_pipelines.tables import TABLES
from jcas_pipelines.tables.schema import Table, columns
from tests.store.writer import PAIR, rows, write

HALL = Partition.of("captures", "hall")


def times(home, view="positions"):
    return sorted(query(home, f"SELECT DISTINCT capture, time FROM {view}").itertuples(index=False, name=None))


def test_the_latest_view_has_each_partitions_newest_result_and_history_has_all(home):
    for capture, value in [("a", 1), ("007", 2), ("a", 3)]:
        write(home, capture, value)
    assert times(home) == [("007", 2), ("a", 3)]
    assert times(home, "positions_history") == [("007", 2), ("a", 1), ("a", 3)]


def test_an_empty_result_hides_the_one_before(home):
    write(home, "hall", 1)
    write(home, "hall", 2, count=0)
    assert times(home) == []
    assert latest(home, HALL, "positions").frame().shape == (0, len(TABLES["positions"].columns))
    assert list(latest(home, HALL, "positions").chunks()) == []


def test_every_view_answers_in_a_new_home_with_its_declared_types(home):
    catalogue.refresh(home)
    with duckdb.connect(home / "results.duckdb", read_only=True) as connection:
        for table in TABLES.values():
            described = {name: kind for name, kind, *_ in connection.execute(f"DESCRIBE {table.name}").fetchall()}
            assert {c.name: c.type for c in table.columns}.items() <= described.items()
            assert connection.execute(f"SELECT count(*) FROM {table.name}").fetchall() == [(0,)]


def test_columns_are_matched_by_name_and_no_value_is_silently_changed(home):
    table = Table("t", "captures", "", (*columns("a b", "DOUBLE", ""), *columns("n", "BIGINT", "")))
    draft = Result(home, HALL, "run").draft(table, Origin("run"))
    draft.append(pd.DataFrame({"a": [1], "b": [2], "n": [3]}))
    draft.append(pd.DataFrame({"n": [4], "b": [0.02], "a": [0.01]}))
    with pytest.raises(ValueError, match="truncated"):
        draft.append(pd.DataFrame({"a": [1], "b": [2], "n": [0.5]}))
    with pytest.raises(ValueError, match="has the columns"):
        draft.append(pd.DataFrame({"a": [1], "b": [2], "n": [3], "extra": [4]}))
    assert draft.close().frame().to_numpy().tolist() == [[1, 2, 3], [0.01, 0.02, 4]]


def test_every_row_leads_to_its_provenance(home):
    write(home, "hall", 5, run_id="the-run")
    row = query(home, "SELECT p.* FROM positions JOIN provenance p USING (result) WHERE table_name = 'positions'").iloc[
        0
    ]
    assert (row.run_id, json.loads(row.config), row.seed, row.input_hash) == ("the-run", {"value": 5}, 7, "abc")
    assert (row.rows, row.capture, row.format_version) == (3, "hall", 1)
    assert row.code_version.startswith("0.")


def test_the_content_hash_follows_the_rows_and_not_the_run(home):
    hashes = [write(home, "hall", v) and latest(home, HALL, "positions").provenance["content_hash"] for v in (1, 1, 2)]
    assert hashes[0] == hashes[1] != hashes[2]


def test_an_unfinished_run_shows_nowhere_and_a_re_execution_can_carry_it_on(home):
    write(home, "hall", 1)
    write(home, "hall", 2, tables=["capture_truth"], planned=PAIR, run_id="died")
    assert times(home, "capture_truth") == times(home, "capture_truth_history") == [("hall", 1)]
    assert Result(home, HALL, "next").load("capture_truth", ["positions"]).frame()["time"][0] == 1
    Result(home, HALL, "next").take_over("died", ["positions"])
    assert Result(home, HALL, "next").load("capture_truth", ["positions"]).frame()["time"][0] == 2
    write(home, "hall", 2, tables=["positions"], run_id="next")
    assert times(home, "capture_truth") == times(home) == [("hall", 2)]


def test_a_query_for_one_capture_reads_no_other_captures_files(home):
    for capture in "abc":
        folder = write(home, capture, 1)
        if capture != "b":
            (folder / "positions.parquet").write_bytes(b"unreadable")
    assert len(query(home, "SELECT * FROM positions WHERE capture = 'b'")) == 3


def test_a_newer_result_wins_after_the_clock_was_set_back(home):
    folder = write(home, "hall", 1)
    folder.rename(folder.with_name("result=29990101T000000000000-abcdef"))
    write(home, "hall", 2)
    assert times(home) == [("hall", 2)]


def test_a_moved_home_answers_again_and_keeps_the_users_own_tables(home, tmp_path):
    write(home, "hall", 1)
    catalogue.refresh(home)
    with duckdb.connect(home / "results.duckdb") as connection:
        connection.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
    moved = home.rename(tmp_path / "it's [mövéd] *")
    catalogue.refresh(moved)
    with duckdb.connect(moved / "results.duckdb") as connection:
        assert connection.execute("SELECT note, count(*) FROM notes, positions GROUP BY 1").fetchall() == [("mine", 3)]


def test_an_export_needs_nothing_else_and_replaces_nothing(home, tmp_path, jcas):
    write(home, "hall", 1)
    write(home, "hall", 2)
    jcas("export", "all.duckdb")
    assert "exists" in jcas("export", "all.duckdb", status=2).stderr
    shutil.rmtree(home)
    with duckdb.connect(tmp_path / "all.duckdb") as connection:
        counts = "SELECT (SELECT count(*) FROM positions), (SELECT count(*) FROM positions_history)"
        assert connection.execute(counts).fetchall() == [(3, 6)]


def test_pruning_removes_only_what_a_rerun_of_the_same_input_and_settings_has_superseded(home):
    def prune(*options):
        return CliRunner().invoke(app, ["prune", *options], catch_exceptions=False).stdout

    old = write(home, "hall", 1)
    write(home, "hall", 2, tables=["positions"], planned=PAIR, run_id="died-long-ago")
    write(home, "hall", 1)
    write(home, "hall", 1, tables=["positions"])  # the truth before it has not been computed again
    write(home, "hall", 3)  # other settings
    write(home, "hall", 3, input_hash="another recording")
    write(home, "hall", 5, tables=["positions"], planned=PAIR, run_id="can-be-carried-on")
    (Result(home, HALL, "can-be-carried-on").folder / "positions").mkdir()  # as a stage's checkpoint
    write(home, "never-finished", 5, tables=["positions"], planned=PAIR, run_id="disk-was-full")
    write(home, "other", 6)
    assert sorted(folder.name for folder in pruning.superseded(home)) == ["died-long-ago", "disk-was-full", old.name]
    with activity.at_work(home, "can-be-carried-on"):
        assert [folder.name for folder in pruning.superseded(home)] == ["disk-was-full"]
    before = times(home), times(home, "capture_truth")
    assert old.name in prune()
    assert old.exists()
    prune("--yes")
    assert not old.exists()
    assert len(query(home, "SELECT DISTINCT result FROM positions_history WHERE capture = 'hall'")) == 4
    with pytest.raises(InputError, match="hal"):
        prune("--history-of", "hal")
    prune("--history-of", "hall", "--yes")
    assert (times(home), times(home, "capture_truth")) == before == (times(home, "positions_history"),) * 2


def test_a_table_of_replaced_files_leaves_its_latest_view_even_in_a_link(home):
    write(home, "hall", 1, tables=["radar_capture", "divergence"])
    link = Result(home, Partition.of("links", "hall", "quick"), "run")
    draft = link.draft(TABLES["joint_sweep"], Origin("run", input_hash="abc"))
    draft.append(rows("joint_sweep", 1, 1).drop(columns="time"))
    draft.close()
    link.hand_over("joint_sweep", ["joint_sweep"])
    counts = "SELECT (SELECT count(*) FROM divergence{0}), (SELECT count(*) FROM joint_sweep{0})"
    for input_hash, current in [("abc", [3, 1]), ("replaced", [0, 0])]:
        write(home, "hall", 2, tables=["radar_capture"], input_hash=input_hash)
        assert query(home, counts.format("")).to_numpy().tolist() == [current]
    assert latest(home, HALL, "divergence") is None
    assert pruning.superseded(home) == []
    assert query(home, counts.format("_history")).to_numpy().tolist() == [[3, 1]]


def test_removing_a_result_brings_back_no_table_of_replaced_files(home):
    write(home, "hall", 1, tables=["radar_capture", "divergence"])
    replacing, _ = (write(home, "hall", 2, tables=["radar_capture"], input_hash="replaced") for _ in range(2))
    result = replacing.name.removeprefix("result=")
    CliRunner().invoke(app, ["prune", "--result", result, "--yes"], catch_exceptions=False)
    assert not replacing.exists()
    assert times(home, "radar_capture") == [("hall", 2)]
    assert times(home, "divergence") == []
    assert times(home, "divergence_history") == [("hall", 1)]


@pytest.mark.parametrize("name", ["wh?t", "back\\slash"])
def test_a_home_that_duckdb_cannot_write_in_says_so(tmp_path, name):
    write(tmp_path / name, "hall", 1)
    with pytest.raises(InputError, match="Choose another"):
        catalogue.refresh(tmp_path / name)


@pytest.mark.parametrize("folder", ["x=3/seed=7", "capture=other/result=1"])
def test_the_homes_own_path_changes_no_value(tmp_path, folder):
    write(tmp_path / folder, "hall", 1)
    assert times(shutil.copytree(tmp_path / folder, tmp_path / "wh?t")) == [("hall", 1)]
    catalogue.refresh(tmp_path / folder)
    with duckdb.connect(tmp_path / folder / "results.duckdb") as connection:
        found = connection.sql(
            "SELECT DISTINCT x, seed, capture FROM positions JOIN provenance USING (capture, result)"
        )
        assert sorted(found.fetchall()) == [(x, 7, "hall") for x in sorted(rows("positions", 1, 3).x)]


def test_a_store_from_a_later_release_is_refused(home):
    write(home, "hall", 1)
    (home / "store" / "format.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="Upgrade"):
        query(home, "FROM positions")


@given(st.lists(st.text() | st.sampled_from(["NULL", "con.txt", "..", "-", "a|b", "x=1"]), min_size=2, unique=True))
def test_any_names_get_distinct_safe_ids(names):
    ids = list(map(safe_id, names))
    assert len(set(ids)) == len(names)
    assert all(safe_id(each) == each and each[0].isalnum() and not set(each) & set("/\\|='\n ") for each in ids)


def test_two_folders_of_one_name_do_not_hide_each_other(home):
    sources = Sources(home, "captures")
    first, second = sources.register("run1", "/monday/run1"), sources.register("run1", "/friday/run1")
    assert first == "run1" != second
    assert sources.register("run1", "/friday/run1") == second
    assert sources.get(second)["origin"] == "/friday/run1"


def test_sql_prints_csv_in_which_text_stays_text(home, jcas):
    result = Result(home, HALL, "run")
    draft = result.draft(TABLES["radar_capture"], Origin("run"))
    draft.append(rows("radar_capture", 1, 1).assign(radar="=cmd(), x", x=-0.1))
    draft.close()
    result.hand_over("radar_capture", ["radar_capture"])
    assert jcas("sql", "SELECT radar, x, NULL AS z FROM radar_capture").stdout == 'radar,x,z\n"\'=cmd(), x",-0.1,\n'
    assert "nothing" in jcas("sql", "FROM nothing", status=2).stderr
