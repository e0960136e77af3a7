"""The fusion experiments and claims: ``python benchmarks/fusion_studies.py [SEED ...]``; tables for the first seed."""

import sys
import time

import pandas as pd

from jcas_pipelines.fusion.studies.experiments import paper_experiments
from jcas_pipelines.fusion.studies.robustness import robustness
from jcas_pipelines.fusion.studies.verdicts import fusion_claims
from jcas_pipelines.radar.simulator import load_scenario, simulate

if __name__ == "__main__":
    claims = []
    for seed in map(int, sys.argv[1:] or [0]):
        start = time.process_time()
        experiments = paper_experiments(simulate(load_scenario("paper", {"seed": seed})))
        studies = robustness(seed, studies=["density"]) if claims else robustness(seed)
        print(f"seed {seed}: {time.process_time() - start:.0f} s of CPU", flush=True)
        if not claims:
            print(experiments.accuracy.filter(regex="^(?!.*_(low|high)$)").round(3).to_string(index=False))
            print(experiments.divergence.groupby("variant").divergence_nats.median().round(2).to_string())
            for metric in ("gospa_m", "delivered_kbps"):
                print(metric, studies.pivot_table(metric, ["study", "level"], "mode", sort=False).round(3), sep="\n")
        claims += fusion_claims(experiments, studies)
    columns = {"published": "first", "ours": ["min", "median", "max"], "low": "min", "high": "max", "holds": "mean"}
    print(pd.DataFrame(claims).groupby("claim", sort=False).agg(columns).round(3).to_string())
