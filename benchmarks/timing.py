"""Wall time and peak memory of every command, the jobs and the public functions, on usual and tenfold inputs.

Usage: python benchmarks/timing.py [WORD ...]   (only the cases whose names contain one of the words)

Each case is a process of its own, from start to finish, with the kernels already compiled. Jobs and functions
are timed inside their process, without its start-up. POSIX only, because of the memory reading.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JCAS = [sys.executable, "-m", "jcas_pipelines"]
TIMED = "import sys, time\n{setup}\nbegan = time.perf_counter()\n{call}\nprint('timed', time.perf_counter() - began)"
JOB = """from jcas_pipelines.definitions import defs
from jcas_pipelines.deployment.instance import open_instance
from jcas_pipelines.cli.runner import capture_partition
from pathlib import Path
instance, key = open_instance(), capture_partition(Path('hall{size}')).ids[0]"""
RECORDING = """import numpy as np
from jcas_pipelines.radar.ti import encode_frame
points = np.random.default_rng(0).uniform(0.5, 5, (35, 5))
open('raw{size}.bin', 'wb').writelines(encode_frame('sdk3', number, points) for number in range({size} * 3000))"""
MODEL = """import numpy as np
from jcas_pipelines.autoencoder import load
model, rng = load('model'), np.random.default_rng(0)
z = rng.normal(size=({size} * 100_000, 1, 32)).view(complex)"""


def run(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of one process."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        said = output.read()
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{said}")
    last = said.splitlines()[-1] if said else ""
    return float(last.split()[1]) if last.startswith("timed ") else seconds, usage.ru_maxrss / 1024


def jcas(line: str, *more: str) -> list[str]:
    return [*JCAS, *line.split(), *more]


def python(setup: str, call: str) -> list[str]:
    return [sys.executable, "-c", TIMED.format(setup=setup, call=call)]


def cases(size: int) -> dict[str, list[str]]:
    """Size 1 is 30 s of three radars (6 s for joint), 3,000 raw frames, the quick preset, or 100,000 scenes."""
    hall, seconds = f"hall{size}", 30 * size
    longer = f"--set training.epochs_per_stage={10 * size}"
    fusing = "from jcas_pipelines.fusion.batch import fuse_capture"
    reading = "from jcas_pipelines.radar.capture import open_capture"
    job = "defs.resolve_job_def('fuse_capture').execute_in_process(instance=instance, partition_key=key)"
    return {
        "jcas --help": jcas("--help"),
        "jcas simulate": jcas(f"simulate --seed 7 --seconds {seconds} --out again{size}"),
        "jcas decode": jcas(f"decode raw{size}.bin --out points.csv"),
        "jcas calibrate": jcas(f"calibrate walk{size} --out site{size}.yaml"),
        "jcas fuse --mode federation": jcas(f"fuse {hall} --mode federation --out positions.csv"),
        "jcas fuse": jcas(f"fuse {hall} --out positions.csv"),
        "jcas study": jcas(f"study {hall}"),
        "jcas train": jcas(f"train quick {longer}"),
        "jcas joint": jcas(f"joint {hall} --model model --set seconds={6 * size}"),
        "jcas sql, all points as CSV": jcas("sql", f"from radar_capture where capture = '{hall}'"),
        "jcas report": jcas(f"report --capture {hall}"),
        "jcas export": jcas(f"export export{size}.duckdb"),
        "jcas prune": jcas("prune --yes"),
        "job fuse_capture": python(JOB.format(size=size), job),
        "open_capture()": python(reading, f"sum(map(len, open_capture('{hall}').tables()))"),
        "fuse_capture()": python(fusing, f"fuse_capture('{hall}')"),
        "model.sense()": python(MODEL.format(size=size), "model.sense(z)"),
        "model.demap()": python(MODEL.format(size=size), "model.demap(z[:, 0, 0], z[:, 0, 1])"),
    }


def one_among_many() -> None:
    """Copy one finished result to 1,000 captures, and time a query for one of them."""
    captures = Path("home/store/captures")
    newest = max((captures / "capture=hall1").iterdir())
    for number in range(1000):
        shutil.copytree(newest, captures / f"capture=c{number}" / newest.name, copy_function=os.link)
    query = "select count(*), avg(x) from positions where capture = 'c500'"
    notebook = python("import duckdb", f"duckdb.connect('home/results.duckdb').sql({query!r}).fetchall()")
    print(f"\nOne capture among 1,000: jcas sql {run(jcas('sql', query))[0]:.2f} s, DuckDB {run(notebook)[0]:.2f} s")


def main(words: list[str]) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    for size in (1, 10):
        run(jcas(f"simulate --seconds {30 * size} --out hall{size}"))
        run(jcas(f"simulate walk --seconds {30 * size} --out walk{size}"))
        run([sys.executable, "-c", RECORDING.format(size=size)])
    for mode in ("federation", "tracked"):
        run(jcas(f"fuse hall1 --mode {mode}"))
    if any(map(wanted, ("jcas train", "jcas joint", "model.sense()", "model.demap()"))):
        run(jcas("train quick --out model"))
    print("| Case | Usual | Ten times | Peak memory |\n|---|---|---|---|")
    for name in filter(wanted, cases(1)):
        (usual, _), (large, memory) = (run(cases(size)[name]) for size in (1, 10))
        print(f"| `{name}` | {usual:.2f} s | {large:.2f} s | {memory:.0f} MB |", flush=True)
    if wanted("query"):
        one_among_many()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["JCAS_HOME"] = str(Path(folder, "home"))
        main(sys.argv[1:])
