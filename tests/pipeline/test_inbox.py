"""The sensor, ticked by hand as the daemon would, with real runs."""

import shutil

import dagster as dg
import pytest

from assets.failures import fault_of
from assets.inbox import ATTEMPTS, InboxRules, capture_inbox
from assets.partitions import captures
from jcas_pipelines.definitions import defs
from jcas_pipelines.store.catalogue import query


class Daemon:
    def __init__(self, instance, **rules):
        self.instance, self.cursor, self.keys = instance, None, set()
        self.rules = InboxRules(**{"settle_s": 0.0, **rules})

    def tick(self):
        context = dg.build_sensor_context(
            self.instance, self.cursor, resources={"inbox_rules": self.rules}, definitions=defs
        )
        result = capture_inbox(context)
        self.cursor = result.cursor
        for request in result.dynamic_partitions_requests:
            self.instance.add_dynamic_partitions(request.partitions_def_name, request.partition_keys)
        for request in result.run_requests:
            assert request.run_key not in self.keys, "Dagster would skip this run"
            self.keys.add(request.run_key)
        return result.run_requests

    def run(self, request):
        options = {"partition_key": request.partition_key, "tags": {"dagster/run_key": request.run_key, **request.tags}}
        job = defs.resolve_job_def("fuse_capture")
        return job.execute_in_process(instance=self.instance, raise_on_error=False, **options)

    def settle(self):
        """Tick a few times, and run each request. Returns the runs."""
        return [self.run(request) for _ in range(3) for request in self.tick()]


@pytest.fixture
def daemon(scratch_instance):
    return Daemon(scratch_instance)


def results(home):
    return query(home, "SELECT capture, count(*) AS n FROM fusion_metrics_history GROUP BY 1").set_index("capture")["n"]


def test_a_capture_is_fused_once_and_again_whenever_its_content_changes(daemon, home, make_capture):
    folder = make_capture(home / "inbox" / 'Zoë\'s "lab" 1')
    assert [run.success for run in daemon.settle()] == [True]
    (folder / "site.yaml").touch()
    (folder / "notes.txt").write_text("not part of the capture")
    assert daemon.settle() == []
    daemon.cursor = None  # even a lost cursor fuses nothing twice
    assert daemon.settle() == []
    original = (folder / "site.yaml").read_text()
    for text in (original + "# moved the sofa\n", original):
        (folder / "site.yaml").write_text(text)
        assert len(daemon.settle()) == 1
    assert results(home).tolist() == [3]


def test_a_half_copied_capture_waits(scratch_instance, home, make_capture, tmp_path):
    source, folder = make_capture(tmp_path / "source"), home / "inbox" / "hall"
    folder.mkdir(parents=True)
    daemon = Daemon(scratch_instance)
    last = next(path for path in source.glob("*.csv") if path.name != "truth.csv")
    for path in source.iterdir():
        if path != last:
            shutil.copy(path, folder)
            assert daemon.tick() + daemon.tick() == []
    for size in (100, 2000):  # still growing at every tick
        (folder / last.name).write_bytes(last.read_bytes()[:size])
        assert daemon.tick() == []
    shutil.copy(last, folder)
    patient = Daemon(scratch_instance, settle_s=3600.0)
    assert patient.tick() + patient.tick() == []
    assert len(daemon.tick() + daemon.tick()) == 1


def test_a_broken_capture_fails_alone_and_once(scratch_instance, home, make_capture):
    daemon = Daemon(scratch_instance, incomplete_s=0.0)
    folder = make_capture(home / "inbox" / "a")
    daemon.settle()
    before = query(home, "FROM positions WHERE capture = 'a'")
    victim = next(path for path in folder.glob("*.csv") if path.name != "truth.csv")
    whole = victim.read_bytes()
    victim.write_text("these,are\nno,points\n")
    make_capture(home / "inbox" / "b")
    (home / "inbox" / "c").mkdir()
    runs = daemon.settle() + daemon.settle()
    assert [run.success for run in runs] == [False, True, False]
    assert victim.name in fault_of(scratch_instance, runs[0].run_id).message
    assert "site.yaml" in fault_of(scratch_instance, runs[2].run_id).message
    assert query(home, "FROM positions WHERE capture = 'a'").equals(before)
    assert results(home).to_dict() == {"a": 1, "b": 1}

    def status():
        return scratch_instance.get_status_by_partition(dg.AssetKey("positions"), ["a"], captures)["a"].value

    assert status() == "FAILED"
    victim.write_bytes(whole)
    assert daemon.settle() == []
    assert status() == "MATERIALIZED"


def test_a_users_run_of_the_same_content_wins_over_the_sensors(daemon, home, make_capture, scratch_instance):
    make_capture(home / "inbox" / "hall", seconds=1)
    going = dg.DagsterRun("fuse_capture", status=dg.DagsterRunStatus.STARTED, tags={"dagster/partition": "hall"})
    scratch_instance.add_run(going)
    assert daemon.tick() + daemon.tick() == []
    scratch_instance.report_run_canceled(going)
    (request,) = daemon.tick()
    config = {"resources": {"fusion_model": {"config": {"overrides": {"viewpoint": "west"}}}}}
    users = defs.resolve_job_def("fuse_capture").execute_in_process(config, scratch_instance, partition_key="hall")
    assert daemon.run(request).success
    assert query(home, "SELECT viewpoint FROM fusion_metrics_history").viewpoint.tolist() == ["west"]
    shown = scratch_instance.get_latest_materialization_event(dg.AssetKey("positions")).asset_materialization.metadata
    assert (shown["computed_by"].value, shown["changed_settings"].value) == (users.run_id, "viewpoint=west")


def test_an_interrupted_run_is_tried_again_but_not_for_ever(daemon, home, make_capture, scratch_instance):
    make_capture(home / "inbox" / "hall")
    daemon.tick()
    for _ in range(ATTEMPTS):
        (request,) = daemon.tick()
        tags = {"dagster/run_key": request.run_key}
        run = scratch_instance.add_run(dg.DagsterRun("fuse_capture", status=dg.DagsterRunStatus.STARTED, tags=tags))
        assert daemon.tick() == []
        (home / "store" / "running").mkdir(exist_ok=True)
        (home / "store" / "running" / f"{run.run_id}.1.mark").touch()  # what kill -9 leaves
    assert daemon.tick() == []
    assert {run.status for run in scratch_instance.get_runs()} == {dg.DagsterRunStatus.FAILURE}


def test_two_hundred_captures_at_once_are_each_asked_for_under_their_own_id(daemon, home, make_capture, tmp_path):
    source = make_capture(tmp_path / "source", seconds=0.5)
    for number in range(100):
        for name in (f"run {number}", f"run'{number}"):
            shutil.copytree(source, home / "inbox" / name)
    requests = daemon.tick() + daemon.tick()
    assert len({request.partition_key for request in requests}) == len(requests) == 200
    assert {request.partition_key for request in requests} < set(daemon.instance.get_dynamic_partitions("captures"))


def test_a_run_that_met_a_repeated_copy_half_way_is_followed_by_another(daemon, home, make_capture):
    file = next(path for path in make_capture(home / "inbox" / "hall").glob("*.csv") if path.name != "truth.csv")
    (request,) = daemon.tick() + daemon.tick()
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert daemon.run(request).success
    file.write_bytes(whole)
    assert len(daemon.settle()) == 1
    points = query(home, "SELECT count(*) AS n FROM radar_capture_history GROUP BY result ORDER BY result")["n"]
    assert points[0] < points[1]
