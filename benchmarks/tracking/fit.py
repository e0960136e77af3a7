"""Fit the tracker's parameters whose origin is ``fitted``, and print their values.

JCAS_TEST_DATA=FOLDER python -m benchmarks.tracking.fit accuracy|existence|sigma [--runs N]

CMA-ES searches their logarithms, from today's values and with a pull toward them. It sees the recordings in
``cases.FITTED`` and rooms from this project's simulator. Train the scorer again afterwards.
"""

import argparse
from dataclasses import fields

import cma
import numpy as np

from benchmarks.tracking import cases, measures
from benchmarks.tracking.training_scenes import random_room
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.tracked.parameters import Parameters

SIGMA = ("range_bias", "cross_bias", "shared_bias", "sigma_factor")
EXISTENCE = (
    "support_evidence", "rest_evidence", "spot_doubt", "max_score", "miss_weight", "detection_rate", "min_detection",
    "held_error", "waking_speed", "coast_damping",
)  # fmt: skip
FITTED = [each.name for each in fields(Parameters) if each.metadata["origin"] == "fitted"]
GROUPS = {"accuracy": [n for n in FITTED if n not in SIGMA + EXISTENCE], "existence": EXISTENCE, "sigma": SIGMA}
PULL = 0.002  # on the loss, for each parameter that changes by a factor of e


def scenes(group):
    """Cases with a truth, and real ones."""
    named = [cases.load(name) for name in cases.FITTED if name not in ("scenes/empty", "scenes/dense")]
    waves = [case.between(0, 40 if group == "accuracy" else 120) for case in named if case.name.startswith("waves")]
    truths = waves + [case.alone(0) for case in waves]
    if group != "sigma":
        truths += [case.between(0, 20) for case in named if case.name.startswith("scenes")]
        rooms = (random_room(seed) for seed in range(4 if group == "accuracy" else 24))
        truths += [room for room in rooms if room.truth["target"].nunique() > 1 or group == "existence"]
    real = [case for case in named if case.stretch]
    if group == "sigma":  # two real radars, whose own tracks should agree
        return truths, [real[0].between(real[0].stretch[0], real[0].stretch[0] + 60)]
    return truths, [case.between(case.stretch[0] - 3, case.stretch[1]) for case in real if group == "existence"]


def loss(group, truths, real, parameters):
    """Mean ln of the error of a position; or of GOSPA, plus wrong real head counts; or a negative log likelihood."""
    total = 0.0
    for case in truths:
        positions = case.run(parameters)
        if case.truth.empty:
            total += (np.log1p(len(positions)) / 4) / len(truths)
            continue
        result = score(positions, case.truth, case.period)
        if group == "sigma":
            squared, area = measures.standardised(positions, result, case.period)
            total += np.mean(squared / 2 + np.log(area)) / len(truths)
        else:
            total += np.log(result.mae_m if group == "accuracy" else result.gospa_m) / len(truths)
    if group == "sigma":
        squared, area = measures.disagreement(real[0], parameters)
        return total + np.mean(np.minimum(squared, 20) / 2 + np.log(area)) / 2
    for case in real:
        share, ids = measures.one_track(case.run(parameters), case)
        total += (5 * (1 - share) + 0.05 * (ids - 1)) / len(real)
    return total


def main(group, runs):
    names, (truths, real) = GROUPS[group], scenes(group)
    start = np.array([getattr(Parameters(), name) for name in names])

    def cost(logs):
        parameters = Parameters(**dict(zip(names, start * np.exp(logs), strict=True)))
        return loss(group, truths, real, parameters) + PULL * logs @ logs

    search = cma.CMAEvolutionStrategy(np.zeros(len(names)), 0.25, {"seed": 1, "verbose": -9, "bounds": [-1.5, 1.5]})
    print(f"today: {cost(search.mean):.4f}")
    while search.countevals < runs:
        trials = search.ask()
        search.tell(trials, costs := [cost(trial) for trial in trials])
        print(f"{search.countevals} of {runs} runs: median {np.median(costs):.4f}", flush=True)
    logs = search.result.xfavorite
    print(f"fitted: {cost(logs):.4f}", *(f"{n}={v:.3g}" for n, v in zip(names, start * np.exp(logs), strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("--runs", type=int, default=400)
    main(**vars(parser.parse_args()))
