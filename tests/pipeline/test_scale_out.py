"""Two real Celery workers and a real Redis, on the loopback address."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.store.activity import living_runs
from jcas_pipelines.store.catalogue import query

pytest.importorskip("dagster_celery")
redis = pytest.importorskip("redis")
pytestmark = pytest.mark.skipif(shutil.which("redis-server") is None, reason="redis-server is not installed")
JCAS = [sys.executable, "-m", "jcas_pipelines"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def workers(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("JCAS_CELERY_BROKER", f"redis://127.0.0.1:{port}/0")
    server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    commands = [server, *[[*JCAS, "worker", "--processes", "1"]] * 2]
    logs = [tmp_path / f"{index}.log" for index in range(3)]
    started = []
    try:
        for command, log in zip(commands, logs, strict=True):
            with log.open("w") as output:
                started.append(subprocess.Popen(command, cwd=tmp_path, stdout=output, stderr=output, process_group=0))
        wait_for(lambda: all("ready" in log.read_text().lower() for log in logs))
        yield dict(zip(started[1:], logs[1:], strict=True))
    finally:
        for process in started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_a_tls_address_checks_the_certificate_unless_it_says_otherwise(monkeypatch):
    from celery import Celery

    from jcas_pipelines.deployment.scale_out import broker_address

    for options, wanted in [("", "REQUIRED"), ("?ssl_ca_certs=ca.pem", "REQUIRED"), ("?ssl_cert_reqs=none", "NONE")]:
        monkeypatch.setenv("JCAS_CELERY_BROKER", f"rediss://:secret@127.0.0.1:6380/0{options}")
        assert Celery(backend=broker_address()).backend.connparams["ssl_cert_reqs"].name == f"CERT_{wanted}"


def fuse(folder):
    return subprocess.Popen([*JCAS, "fuse", folder], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_workers_give_the_local_results_stop_at_a_failure_and_lose_nothing_when_killed(
    workers, make_capture, tmp_path, home, instance
):
    good = [make_capture(tmp_path / f"hall{seed}", seed) for seed in range(2)]
    broken = make_capture(tmp_path / "broken")
    next(path for path in broken.glob("*.csv") if path.name != "truth.csv").write_text("no,points\n")
    commands = [fuse(folder) for folder in (*good, broken)]
    with redis.Redis.from_url(os.environ["JCAS_CELERY_BROKER"]) as broker:
        in_hand = []  # steps that a worker has taken and not started: its death would strand them
        wait_for(lambda: in_hand.append(broker.hlen("unacked")) or all(each.poll() is not None for each in commands))
    assert sum(map(bool, in_hand)) < 0.05 * len(in_hand)
    said = [command.communicate()[1] for command in commands]
    assert [command.returncode for command in commands] == [0, 0, 2], said
    assert all("succeeded" in log.read_text() for log in workers.values())
    for folder in good:
        stored = query(
            home,
            "SELECT * EXCLUDE (capture, result) FROM positions WHERE capture = ? ORDER BY time, track",
            [folder.name],
        )
        local = fuse_capture(folder).positions.sort_values(["time", "track"], ignore_index=True)
        pd.testing.assert_frame_equal(stored, local)
    (failed,) = [run for run in instance.get_runs() if not run.is_success]
    assert [step.step_key for step in instance.get_run_step_stats(failed.run_id)] == ["read_capture"]

    before = query(home, "FROM positions_history ORDER BY ALL")
    doomed = fuse(good[0])
    wait_for(lambda: living_runs(home))
    for worker in workers:
        os.killpg(worker.pid, signal.SIGKILL)
    assert "killed" in doomed.communicate(timeout=60)[1]
    assert doomed.returncode == 1
    assert query(home, "FROM positions_history ORDER BY ALL").equals(before)
