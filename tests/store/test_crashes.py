"""Real processes, really killed."""

import random
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from jcas_pipelines.store import activity, catalogue
from jcas_pipelines.store.catalogue import query
from tests.store.writer import write

WRITER = [sys.executable, str(Path(__file__).with_name("writer.py"))]


def start(*arguments, **options):
    return subprocess.Popen([*WRITER, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options)


def values(home, view):
    return query(home, f"SELECT time, count(*) AS n FROM {view} GROUP BY time").set_index("time")["n"].to_dict()


def test_eight_writers_lose_nothing_while_a_notebook_holds_the_catalogue(home):
    for capture in range(2):
        write(home, f"c{capture}", -1 - capture)
    catalogue.refresh(home)
    with duckdb.connect(home / "results.duckdb") as notebook:
        writers = [start(home, f"c{index % 2}", index * 100, 6) for index in range(8)]
        while any(writer.poll() is None for writer in writers):
            latest = "SELECT count(*), count(DISTINCT time) FROM positions GROUP BY capture"
            assert notebook.execute(latest).fetchall() == [(3, 1), (3, 1)]
            time.sleep(0.05)
        assert [writer.returncode for writer in writers] == [0] * 8
        assert notebook.execute("SELECT count(DISTINCT time) FROM positions_history").fetchall() == [(50,)]


def test_kills_at_random_moments_leave_only_whole_results(home):
    moments, acknowledged = random.Random(0), set()
    for writer in [start(home, "hall", index * 10_000, 9_999) for index in range(6)]:
        acknowledged.add(int(writer.stdout.readline()))
        time.sleep(moments.uniform(0, 0.05))
        writer.kill()
        acknowledged.update(map(int, writer.communicate()[0].split()))
    kept = values(home, "positions_history")
    assert kept == values(home, "capture_truth_history")
    assert set(kept.values()) == {3}
    assert acknowledged <= set(kept)
    assert values(home, "positions") == values(home, "capture_truth")


def test_a_write_that_runs_out_of_space_leaves_the_earlier_result(home):
    resource = pytest.importorskip("resource")
    write(home, "hall", 1)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    writer = start(home, "hall", 2, 1, 100_000, preexec_fn=limit, stderr=subprocess.PIPE)
    assert "OSError" in writer.communicate()[1]
    assert values(home, "positions_history") == {1: 3}
    write(home, "hall", 3)
    assert values(home, "positions") == {3: 3}


def test_a_killed_run_is_told_from_a_living_one(home):
    script = "import sys, pathlib; from jcas_pipelines.store.activity import at_work\n"
    script += "with at_work(pathlib.Path(sys.argv[1]), 'run'): print(flush=True); input()"
    worker = subprocess.Popen([sys.executable, "-c", script, home], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    worker.stdout.readline()
    assert (activity.living_runs(home), activity.killed_runs(home)) == ({"run"}, set())
    worker.kill()
    worker.communicate()
    assert (activity.living_runs(home), activity.killed_runs(home)) == (set(), {"run"})
