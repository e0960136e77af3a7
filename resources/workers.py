"""Many runs side by side, one a core. Each is a ``jcas`` command, so it is a run like any other."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.home import home
from jcas_pipelines.progress import Progress
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.provenance import code_version, hash_data
from jcas_pipelines.store.results import latest, latest_tables, made_from

MAX_WORKERS = 6  # these runs count against the queue's ten, and captures need room too
POLL_S = 0.2


@dataclass
class Task:
    """One command, and once it has run, how it went."""

    arguments: list[str]
    partition: Partition
    table: str  # one of the tables that it stores
    input_hash: str | None = None  # where known: a finished result of this input and this code is not computed again
    settings: Experiment | None = None  # written to a file, which becomes the last argument
    seconds: float = 0.0
    run_id: str | None = None
    error: str | None = None

    @classmethod
    def training(cls, experiment_id: str, experiment: Experiment) -> "Task":
        """Train and judge an experiment."""
        partition, recipe = Partition.of("experiments", experiment_id), experiment.model_dump(mode="json")
        return cls(["train", "--name", experiment_id], partition, "baselines", hash_data(recipe), experiment)

    def already_done(self) -> bool:
        """Whether the store has exactly this result. A user's own code may have been edited, so that never is."""
        tables = latest_tables(home(), self.partition)
        stored = tables.get(self.table)
        if stored is None or any(made_from(home(), self.partition, name, self.input_hash) is None for name in tables):
            return False
        if stored.provenance["code_version"] != code_version() or any(key.endswith("_hash") for key in stored.config):
            return False
        self.run_id = stored.provenance["run_id"]
        return True

    def conclude(self, status: int, log: Path) -> None:
        """Note which run holds the tables, or else what the command said."""
        stored = latest(home(), self.partition, self.table)
        if status == 0 and stored is not None:
            self.run_id = stored.provenance["run_id"]
        else:
            said = log.read_text(encoding="utf-8", errors="replace").rpartition("jcas: ")
            self.error = said[2].strip() if said[1] else f"it ended with status {status}"


def run_all(tasks: Sequence[Task], progress: Progress, workers: int | None = None) -> None:
    """Run the tasks in the order given. One that fails keeps its reason and does not stop the others."""
    workers = workers or min(os.cpu_count() or 1, MAX_WORKERS)
    waiting = [task for task in tasks if not task.already_done()]
    running: list[tuple[Task, subprocess.Popen[bytes], Path, float]] = []
    with TemporaryDirectory() as scratch:
        try:
            while waiting or running:
                while waiting and len(running) < workers:
                    task, log = waiting.pop(0), Path(scratch, f"{len(waiting)}.log")
                    running.append((task, _start(task, log), log, time.monotonic()))
                time.sleep(POLL_S)
                for entry in [entry for entry in running if entry[1].poll() is not None]:
                    running.remove(entry)
                    task, process, log, began = entry
                    task.seconds = time.monotonic() - began
                    task.conclude(process.returncode, log)
                names = ", ".join(task.partition.ids[0] for task, *_ in running)
                progress(f"running {names}", len(tasks) - len(waiting) - len(running), len(tasks))
        finally:
            for _, process, _, _ in running:
                process.terminate()
                process.wait()


def _start(task: Task, log: Path) -> subprocess.Popen[bytes]:

    command = [sys.executable, "-m", "jcas_pipelines", *task.arguments]
    if task.settings is not None:
        command.append(str(log.with_suffix(".yaml")))
        Path(command[-1]).write_text(yaml.safe_dump(task.settings.model_dump(mode="json")), encoding="utf-8")
    environment = os.environ | {"JCAS_HOME": str(home()), "OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    with log.open("wb") as output:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment)
