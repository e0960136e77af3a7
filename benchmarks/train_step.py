"""Training beside the yardstick, plain_step.py, on this machine.

    python benchmarks/train_step.py           # milliseconds per step, on one thread and on all
    python benchmarks/train_step.py --whole   # `jcas train paper`, start to finish, against 9,000 yardstick steps

Each measurement is a process of its own, so that neither side changes the other's threads or allocator.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PAPER_STEPS = 9_000


def own_steps() -> None:
    """Print the milliseconds per step of each stage at the paper's sizes: the median of three whole epochs."""
    from jcas_pipelines.autoencoder import resolve_experiment
    from jcas_pipelines.autoencoder.channels.channel import channel_of
    from jcas_pipelines.autoencoder.receivers.paper import PaperReceiver
    from jcas_pipelines.autoencoder.runtime import workers
    from jcas_pipelines.autoencoder.training.step import Trainer

    experiment = resolve_experiment("paper", overrides={"training": {"epochs_per_stage": 3}})
    with workers(experiment.training.threads) as pool:
        trainer = Trainer(channel_of(experiment), PaperReceiver)
        for _ in range(3):
            seconds = []
            for _ in range(3):
                start = time.perf_counter()
                for _ in range(experiment.steps_per_epoch):
                    trainer.advance(pool)
                seconds.append(time.perf_counter() - start)
            print(1e3 * statistics.median(seconds) / experiment.steps_per_epoch)


def run(*arguments: object, **environment: str) -> list[str]:
    """The words that a Python process prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, check=True, text=True
    ).stdout.split()


def yardstick_ms(**environment: str) -> float:
    """The yardstick's median step."""
    return float(run(Path(__file__).with_name("plain_step.py"), **environment)[0])


def compare_steps() -> None:
    """Both sides on one thread, then with every core."""
    for label, environment in (("one thread", {"OMP_NUM_THREADS": "1"}), ("all cores", {})):
        yardstick, stages = yardstick_ms(**environment), [float(ms) for ms in run(__file__, "--own", **environment)]
        print(
            f"{label}: yardstick {yardstick:.1f} ms; stages {', '.join(f'{ms:.1f}' for ms in stages)} ms; "
            f"mean {statistics.mean(stages) / yardstick:.0%} of the yardstick"
        )


def compare_whole() -> None:
    """The command, with the yardstick measured before and after it. The faster of the two counts."""
    before = yardstick_ms()
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        command = [sys.executable, "-m", "jcas_pipelines", "train", "paper"]
        subprocess.run(command, env=os.environ | {"JCAS_HOME": home}, check=True)
        seconds = time.perf_counter() - start
    allowed = PAPER_STEPS * min(before, yardstick_ms()) / 1e3
    print(
        f"jcas train paper: {seconds:.0f} s, {seconds / allowed:.0%} of {PAPER_STEPS} yardstick steps ({allowed:.0f} s)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--whole", action="store_const", const=compare_whole, dest="job", default=compare_steps)
    parser.add_argument("--own", action="store_const", const=own_steps, dest="job", help=argparse.SUPPRESS)
    parser.parse_args().job()
