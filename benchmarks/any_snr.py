"""One model trained over 0 to 30 dB beside models trained at each level, all on the same fresh scenes.

python benchmarks/any_snr.py [--seed N]
"""

import argparse

import pandas as pd

from jcas_pipelines.autoencoder import evaluate, resolve_experiment, train

LEVELS_DB = (0, 10, 20, 30)
SMALLER = {"evaluation": {"scenes": 100_000, "snapshots": [1]}}
SCENES = 30_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    wide = train(resolve_experiment("best-any-snr", seed, SMALLER))
    for level in LEVELS_DB:
        own, rows = train(resolve_experiment("best", seed, SMALLER | {"radar_snr_db": level})), {}
        for name, model in (("0 to 30 dB", wide), (f"{level} dB", own)):
            curves = evaluate(model, along={"radar_snr_db": [level]}, scenes=SCENES, baselines=False).curves
            rows[f"trained at {name}"] = curves[curves.setting != ""].set_index("metric").value
        print(f"\nAt {level} dB\n{pd.DataFrame(rows).T[['p_d', 'p_f', 'bmi_bits']].round(4)}", flush=True)


if __name__ == "__main__":
    main()
