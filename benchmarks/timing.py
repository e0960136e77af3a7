"""Wall time and peak memory of every command, the jobs and the public functions, on usual and tenfold inputs.

Usage: python benchmarks/timing.py [WORD ...]   (only the cases whose names contain one of the words)

"hours" adds one fusion of eight hours, which needs 5 GB of disk. With --cpu the times are CPU times, which a busy
machine distorts less.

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
TIMED = "import sys, time\n{setup}\nbegan = time.{clock}()\n{call}\nprint('timed', time.{clock}() - began)"
CPU = "--cpu" in sys.argv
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
OFDM = """import numpy as np
from jcas_pipelines.autoencoder import load
model, rng = load('ofdm'), np.random.default_rng(0)
y, x = rng.normal(size=({size} * 100, 64, 512)).view(complex), np.ones(({size} * 100, 256), complex)"""


def run(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of one process."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if CPU else time.perf_counter() - began
        output.seek(0)
        said = output.read()
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{said}")
    last = said.splitlines()[-1] if said else ""
    return float(last.split()[1]) if last.startswith("timed ") else seconds, usage.ru_maxrss / 1024


def jcas(line: str, *more: str) -> list[str]:
    return [*JCAS, *line.split(), *more]


def python(setup: str, call: str) -> list[str]:
    return [sys.executable, "-c", TIMED.format(setup=setup, call=call, clock="process_time" if CPU else "perf_counter")]


def cases(size: int) -> dict[str, list[str]]:
    """Size 1 is 30 s of three radars (6 s for joint), 3,000 raw frames, the quick preset, or 100,000 scenes (100 for
    OFDM, and 2,000 at each point of an evaluation)."""
    hall, seconds = f"hall{size}", 30 * size
    longer = f"--set training.epochs_per_stage={10 * size}"
    fusing = "from jcas_pipelines.fusion.batch import fuse_capture"
    analysing = "from jcas_pipelines.fusion.analysis import analyse_capture"
    reading = "from jcas_pipelines.radar.capture import open_capture"
    job = "defs.resolve_job_def('fuse_capture').execute_in_process(instance=instance, partition_key=key)"
    return {
        "jcas --help": jcas("--help"),
        "jcas simulate": jcas(f"simulate --seed 7 --seconds {seconds} --out again{size}"),
        "jcas decode": jcas(f"decode raw{size}.bin --out points.csv"),
        "jcas calibrate": jcas(f"calibrate walk{size} --out site{size}.yaml"),
        "jcas check": jcas(f"check {hall}"),
        "jcas fuse --mode federation": jcas(f"fuse {hall} --mode federation --out positions.csv"),
        "jcas fuse": jcas(f"fuse {hall} --hindsight --out paths{size}.csv"),
        "jcas score": jcas(f"score paths{size}.csv {hall}/truth.csv"),
        "jcas study": jcas(f"study {hall}"),
        "jcas train": jcas(f"train quick {longer}"),
        "jcas evaluate": jcas(f"evaluate model --scenes {2000 * size}"),
        "jcas joint": jcas(f"joint {hall} --model model --set seconds={6 * size}"),
        "jcas sql, all points as CSV": jcas("sql", f"from radar_capture where capture = '{hall}'"),
        "jcas report": jcas(f"report --capture {hall}"),
        "jcas export": jcas(f"export export{size}.duckdb"),
        "jcas verify": jcas("verify"),
        "jcas prune": jcas("prune --yes"),
        "job fuse_capture": python(JOB.format(size=size), job),
        "open_capture()": python(reading, f"sum(map(len, open_capture('{hall}').tables()))"),
        "fuse_capture()": python(fusing, f"fuse_capture('{hall}')"),
        "analyse_capture()": python(analysing, f"analyse_capture('{hall}')"),
        "model.locate()": python(OFDM.format(size=size), "model.locate(y, x)"),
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


def eight_hours() -> None:
    run(jcas("simulate --seconds 28800 --out day"))
    seconds, memory = run(jcas("fuse day"))
    stored = sum(path.stat().st_size for path in Path("home/store/captures/capture=day").rglob("*.parquet"))
    print(f"\nEight hours of three radars: {seconds:.0f} s, {memory:.0f} MB of memory, {stored / 1e9:.2f} GB stored")


def main(words: list[str]) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    for size in (1, 10):
        run(jcas(f"simulate --seconds {30 * size} --out hall{size}"))
        run(jcas(f"simulate walk --seconds {30 * size} --out walk{size}"))
        run([sys.executable, "-c", RECORDING.format(size=size)])
        run(jcas(f"fuse hall{size} --out paths{size}.csv"))
    run(jcas("fuse hall1 --mode federation"))
    if any(map(wanted, ("jcas train", "jcas evaluate", "jcas joint", "model.sense()", "model.demap()"))):
        run(jcas("train quick --out model"))
    if wanted("model.locate()"):
        run(jcas("train ofdm --out ofdm --set evaluation.scenes=1000 --set evaluation.baseline_scenes=100"))
    print("| Case | Usual | Ten times | Peak memory |\n|---|---|---|---|")
    for name in filter(wanted, cases(1)):
        (usual, _), (large, memory) = (run(cases(size)[name]) for size in (1, 10))
        print(f"| `{name}` | {usual:.2f} s | {large:.2f} s | {memory:.0f} MB |", flush=True)
    if wanted("query"):
        one_among_many()
    if "hours" in words:
        eight_hours()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["JCAS_HOME"] = str(Path(folder, "home"))
        main([word for word in sys.argv[1:] if word != "--cpu"])
