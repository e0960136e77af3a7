"""Training beside the yardstick, plain_step.py, on this machine.

    python benchmarks/train_step.py           # milliseconds per step
    python benchmarks/train_step.py --whole   # `jcas train paper`, start to finish, against 9,000 yardstick steps
    python benchmarks/train_step.py --first   # the training time until the published figures are first reached

With OMP_NUM_THREADS=1 both sides use one core, and all times are CPU times. Otherwise they are wall times.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from jcas_pipelines.autoencoder import resolve_experiment
from jcas_pipelines.autoencoder.channels.channel import channel_of
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.receivers.paper import PaperReceiver
from jcas_pipelines.autoencoder.runtime import workers
from jcas_pipelines.autoencoder.training.step import Trainer

PAPER_STEPS = 9_000
CHECKED_EVERY_EPOCHS = 2
CHECKED_SCENES = 30_000


def clock() -> float:
    """Seconds. CPU time includes that of finished child processes."""
    return sum(os.times()[:4]) if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter()


def yardstick_ms() -> float:
    """The yardstick's median step, in a process of its own so that neither side changes the other's allocator."""
    return float(subprocess.check_output([sys.executable, Path(__file__).with_name("plain_step.py")]))


def epochs(preset: str, **training: int) -> Iterator[tuple[Trainer, float]]:
    """Train, and after each epoch give the seconds that it took."""
    experiment = resolve_experiment(preset, overrides={"training": training})
    with workers(experiment.training.threads) as pool:
        trainer = Trainer(channel_of(experiment), PaperReceiver)
        for _ in range(3 * experiment.training.epochs_per_stage):
            start = clock()
            for _ in range(experiment.steps_per_epoch):
                trainer.advance(pool)
            yield trainer, clock() - start


def compare_steps() -> None:
    """The median of three whole epochs in each stage."""
    each = [1e3 * seconds / run.experiment.steps_per_epoch for run, seconds in epochs("paper", epochs_per_stage=3)]
    stages, yardstick = [statistics.median(each[start : start + 3]) for start in (0, 3, 6)], yardstick_ms()
    print(
        f"yardstick {yardstick:.1f} ms; stages {', '.join(f'{ms:.1f}' for ms in stages)} ms; "
        f"mean {statistics.mean(stages) / yardstick:.0%} of the yardstick"
    )


def compare_whole() -> None:
    """The command, with the yardstick measured before and after it. The faster of the two counts."""
    before = yardstick_ms()
    with tempfile.TemporaryDirectory() as home:
        start = clock()
        command = [sys.executable, "-m", "jcas_pipelines", "train", "paper"]
        subprocess.run(command, env=os.environ | {"JCAS_HOME": home}, check=True)
        seconds = clock() - start
    allowed = PAPER_STEPS * min(before, yardstick_ms()) / 1e3
    print(
        f"jcas train paper: {seconds:.0f} s, {seconds / allowed:.0%} of {PAPER_STEPS} yardstick steps ({allowed:.0f} s)"
    )


def first_reached() -> None:
    """BMI 2.88, as the authors' checkpoint has, with P_d 0.8 and RMSE 0.045. The checks are not timed."""
    for preset in ("paper", "quick"):
        total = 0.0
        for epoch, (trainer, seconds) in enumerate(epochs(preset), 1):
            total += seconds
            if epoch % CHECKED_EVERY_EPOCHS or trainer.step <= trainer.experiment.steps_per_stage:
                continue
            model = trainer.checkpoint().model()
            bench = Bench(model.channel, model.signal, scenes=CHECKED_SCENES)
            tables = bench.sensing(model.sense_tensor), bench.link(model.receiver.receive)
            sensing, link = (table.set_index("metric").value for table in tables)
            if link.bmi_bits >= 2.88 and sensing.p_d >= 0.8 and sensing.rmse_rad <= 0.045:
                print(f"{preset}: after {trainer.step} steps and {total:.1f} s", flush=True)
                break
        else:
            print(f"{preset}: never, in {total:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--whole", action="store_const", const=compare_whole, dest="job", default=compare_steps)
    parser.add_argument("--first", action="store_const", const=first_reached, dest="job")
    parser.parse_args().job()
