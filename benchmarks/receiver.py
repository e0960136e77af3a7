"""Train the unfolded receiver, and score it beside maximum likelihood on an ideal array, on the same large sets.

python benchmarks/receiver.py best best-impaired --seeds 0 1 2 [--set KEY=VALUE] [--out FOLDER]
"""

import argparse
import time
from pathlib import Path

import pandas as pd

from jcas_pipelines.autoencoder import resolve_experiment, snapshot_sweep, train
from jcas_pipelines.autoencoder.classical.baselines import likelihood_receiver
from jcas_pipelines.autoencoder.evaluation.trials import score_link, score_sensing
from jcas_pipelines.settings import merge, parse_overrides

RIVALS = {"maximum likelihood": True, "maximum likelihood, unknown noise": False}
METRICS = ["p_f", "p_d", "rmse_rad", "median_error_rad", "gospa_rad"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--out", type=Path, help="keep each model in a folder under this one")
    arguments = parser.parse_args()
    overrides = merge({"evaluation": {"snapshots": [1, 4]}}, parse_overrides(arguments.set))
    for preset in arguments.presets:
        for seed in arguments.seeds:
            experiment, start = resolve_experiment(preset, seed, overrides), time.process_time()
            model = train(experiment)
            seconds = time.process_time() - start
            if arguments.out:
                model.save(arguments.out / f"{preset}-{seed}")
            sent = model.constellation_tensor, model.beam_tensor
            bmi = score_link(experiment, *sent, model.demap_tensor).value.item()
            tables = [snapshot_sweep(model).assign(method="unfolded")]
            for method, known_noise in RIVALS.items():
                rival = likelihood_receiver(experiment, model.beam_tensor, known_noise)
                tables.append(score_sensing(experiment, *sent, rival, 1).assign(method=method))
            table = pd.concat(tables).pivot(index=["method", "snapshots"], columns="metric", values="value")
            print(f"\n{preset}, seed {seed}: trained and calibrated in {seconds:.0f} CPU-seconds; BMI {bmi:.4f}")
            print(table[METRICS].round(4).to_string(), flush=True)


if __name__ == "__main__":
    main()
