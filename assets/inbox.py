"""The sensor on the inbox: each complete capture is fused once, and again when its content changes."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import dagster as dg

from assets.failures import fail_killed_runs, fault_of
from assets.jobs import fuse_capture, train_experiment
from assets.partitions import captures, experiments
from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home, inbox
from jcas_pipelines.radar.capture import capture_files
from jcas_pipelines.radar.link.writer import publish_abandoned
from jcas_pipelines.store.activity import living_runs
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.provenance import hash_data, hash_files
from jcas_pipelines.store.results import made_from
from resources import experiments as known_experiments
from resources.asset_pages import show_stored, update_pages
from resources.readers import BUILT_IN, register_capture
from resources.store import SENSOR_TAG
from resources.strict import StrictResource

ATTEMPTS = 3  # for a run that was killed or crashed; bad input gets one
START_S = 600.0  # a run with no process at work after this long may have been killed while it was starting
TICK_BUDGET_S = 25.0  # Dagster abandons a tick at 60 s; what is left waits for the next one


class InboxRules(StrictResource):
    """How long a folder must stay unchanged to count as fully copied."""

    settle_s: float = 10.0
    incomplete_s: float = 60.0  # when a file is missing: after this it is run all the same, and fails with the reason


@dataclass
class Watched:
    """What the cursor remembers of one folder."""

    listing: str  # a hash of its files' names, sizes and times
    since: float  # when that listing was first seen
    settled: bool = False  # nothing more to do until the listing changes
    run_key: str | None = None  # of a run whose end has not been seen yet
    attempts: int = 0  # runs since the listing last changed
    lacks: str | None = None  # why it cannot be read yet


@dg.sensor(job=fuse_capture, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def capture_inbox(context: dg.SensorEvaluationContext, inbox_rules: InboxRules) -> dg.SensorResult:
    """Fuses each complete capture in the inbox once, and again if its content changes."""
    began = time.time()
    inbox().mkdir(parents=True, exist_ok=True)
    fail_killed_runs(context.instance)
    update_pages(context.instance)
    publish_abandoned(inbox())
    cursor = json.loads(context.cursor or "{}")
    folders = sorted(path for path in inbox().iterdir() if path.is_dir() and not path.name.startswith("."))
    watched = {folder.name: Watched(**cursor.get(folder.name, {"listing": "", "since": began})) for folder in folders}
    requests = []
    for folder in folders:
        if time.time() - began > TICK_BUDGET_S:
            break
        try:
            request = _look_at(folder, watched[folder.name], inbox_rules, context.instance)
        except OSError as error:  # it is being moved, or is unreadable; the others go on
            context.log.warning(f"{folder}: {error}")
        else:
            requests += [request] if request else []
    waiting = [state.lacks or name for name, state in watched.items() if not state.settled and state.run_key is None]
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else f"Waiting for: {'; '.join(waiting[:10])}" if waiting else "Nothing new.",
        cursor=json.dumps({name: asdict(state) for name, state in watched.items()}),
        dynamic_partitions_requests=_new_partitions(context.instance, [str(r.partition_key) for r in requests]),
    )


def _look_at(folder: Path, state: Watched, rules: InboxRules, instance: dg.DagsterInstance) -> dg.RunRequest | None:
    """Bring ``state`` up to date, and ask for a run if the folder needs one now."""
    if (listing := _listing(folder)) != state.listing:
        state.listing, state.since, state.settled, state.attempts = listing, time.time(), False, 0
        state.lacks = None
        return None
    if state.run_key is not None:  # one run at a time, or an older content could finish last
        run = next(iter(instance.get_runs(dg.RunsFilter(tags={"dagster/run_key": state.run_key}), limit=1)), None)
        if run and not run.is_finished:
            return None
        if run and state.attempts:  # it was given the files as they are now
            cancelled = run.status == dg.DagsterRunStatus.CANCELED
            state.settled = cancelled or fault_of(instance, run.run_id).bad_input
        state.run_key = None
    unchanged_s = time.time() - state.since
    if state.settled or unchanged_s < rules.settle_s:
        return None
    try:
        content = hash_files(capture_files(folder))
    except (InputError, FileNotFoundError) as error:
        state.lacks = str(error)
        if unchanged_s < rules.incomplete_s:
            return None
        content = listing
    capture_id = register_capture(folder)
    partition, runs = Partition.of("captures", capture_id), _runs_on(instance, capture_id)
    if any(map(_may_store, runs)):  # a user's run may be about to store this very content
        return None
    fused = made_from(home(), partition, "positions", content) is not None
    if fused and runs and runs[0].dagster_run.is_failure:  # the files were broken, and have been restored
        show_stored(instance, partition, again=True)
    if fused or state.attempts >= ATTEMPTS:
        state.settled = True
        return None
    state.attempts += 1
    state.run_key = f"{capture_id}:{content[:16]}:{state.since:.3f}:{state.attempts}"
    return dg.RunRequest(state.run_key, partition_key=capture_id, tags={SENSOR_TAG: "true"})


def _runs_on(instance: dg.DagsterInstance, capture_id: str) -> list[dg.RunRecord]:
    """The capture's last runs, newest first."""
    records = instance.get_run_records(dg.RunsFilter(tags={"dagster/partition": capture_id}), limit=20)
    return [record for record in records if record.dagster_run.job_name != train_experiment.name]


def _may_store(record: dg.RunRecord) -> bool:
    run, age_s = record.dagster_run, time.time() - record.create_timestamp.timestamp()
    return not run.is_finished and (age_s < START_S or run.run_id in living_runs(home()))


def _listing(folder: Path) -> str:
    files = ((path.relative_to(folder).as_posix(), path.lstat()) for path in sorted(folder.rglob("*")))
    return hash_data([(name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in files])[:16]


def _new_partitions(instance: dg.DagsterInstance, capture_ids: list[str]) -> list[dg.AddDynamicPartitionsRequest]:
    """Besides new captures, the built-in partitions, so that a new home has something to materialise."""
    wanted = {captures: [*BUILT_IN, *capture_ids], experiments: list(known_experiments.built_in())}
    requests = []
    for partitions, keys in wanted.items():
        known = set(instance.get_dynamic_partitions(str(partitions.name)))
        if new := [key for key in keys if key not in known]:
            requests.append(partitions.build_add_request(new))
    return requests
