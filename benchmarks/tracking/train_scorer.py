"""Train the tracker's scorer, and write its weights into the package.

JCAS_TEST_DATA=FOLDER python -m benchmarks.tracking.train_scorer [--simulated-only] [--out FILE]

Its inputs depend on the tracks, and the tracks on its verdicts. So each round runs the tracker with the last round's
scorer on fresh scenes, labels the components by the truth, and trains on all rounds but the first. The scenes are
random rooms from this project's simulator, and varied stretches of the recordings in ``cases.FITTED``.
"""

import argparse
import json
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks.tracking import cases
from benchmarks.tracking.labels import labelled
from benchmarks.tracking.training_scenes import overlaid, random_room, varied
from jcas_pipelines.fusion.tracked.parameters import Parameters
from jcas_pipelines.fusion.tracked.scoring.inputs import INPUT_NAMES
from jcas_pipelines.fusion.tracked.scoring.scorer import HIDDEN, SCORER, WEIGHTS

ROUNDS, ROOMS, STRETCHES = 5, 100, 7  # a round has so many rooms, and so many stretches of each recording
SECONDS = 25.0
NEAR_M, FAR_M = 0.35, 0.55  # a person's only component between these two distances from them gets no label
MEMBERS, STEPS, BATCH, WEIGHT_DECAY = 2, 16_000, 1024, 5e-5


@cache
def recording(name):
    case = cases.load(name)
    return labelled(case) if case.stretch else case


def stretches(name, rng):
    case = recording(name)
    start, end = case.points["time"].min(), case.points["time"].max()
    for _ in range(STRETCHES * (1 if name.startswith("scenes") else 2)):
        one = case.alone(rng.integers(len(case.site.radars)))
        if name.startswith(("people/gait", "people/standing", "waves")) and rng.random() < 0.4:
            yield overlaid(one, rng, 0.6 * SECONDS)
        else:
            first = rng.uniform(start, max(end - SECONDS, start + 0.6 * (end - start)))
            yield (one if rng.random() < 0.6 else case).between(first, first + SECONDS)


def examples(case, scorer):
    """The inputs and the label of each component. A person's strongest component is theirs, and any other is not."""
    network, found, least = case.network(scorer=scorer), [], Parameters().min_points
    for update in network.run(case.clouds):
        for index, cloud in {index: cloud for index, cloud, _ in update.observations}.items():
            components = network.nodes[index].components
            found.append((cloud.time, components[components["count"] >= least]))
    sizes = [len(components) for _, components in found]
    times, frames = (np.repeat(values, sizes) for values in ([time for time, _ in found], np.arange(len(found))))
    components = np.concatenate([components for _, components in found])
    labels, unsure = np.zeros(len(times), bool), np.zeros(len(times), bool)
    for _, path in case.truth.groupby("target") if case.truth is not None else ():
        x, y = (np.interp(times, path["time"], path[axis], np.nan, np.nan) for axis in "xy")
        distance = np.hypot(components["mean_x"] - x, components["mean_y"] - y)
        near = np.flatnonzero(distance < FAR_M)
        near = near[np.argsort(-components["count"][near] * np.exp(-((distance[near] / NEAR_M) ** 2)), kind="stable")]
        best = near[np.unique(frames[near], return_index=True)[1]]
        labels[best[distance[best] < NEAR_M]] = True
        unsure[best] = True
    keep = (labels | ~unsure) & (np.arange(len(times)) * min(case.period / 0.1, 1) % 1 < case.period / 0.1)
    return components["inputs"][keep].astype(np.float32), labels[keep]


def train(inputs, labels, steps):
    """A SCORER record: the mean of several small perceptrons, side by side in one, since a single one varies by seed.

    Young tracks are drawn more often, because that is when the tracker decides.
    """
    torch.manual_seed(0)
    mean, deviation = inputs.mean(0), inputs.std(0) + 0.05
    x, y = torch.tensor((inputs - mean) / deviation), torch.tensor(labels, dtype=torch.float32)
    age = torch.tensor(inputs[:, INPUT_NAMES.index("age")])
    drawn = torch.arange(len(x)).repeat_interleave(1 + 2 * ((age > 0) & (age < 1)))
    hidden = torch.nn.Linear(x.shape[1], HIDDEN)
    output, bias = torch.nn.Parameter(torch.randn(HIDDEN) / 5), torch.nn.Parameter(torch.zeros(MEMBERS))
    optimiser = torch.optim.Adam([*hidden.parameters(), output, bias], weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for rows in drawn[torch.randint(len(drawn), (steps, BATCH))]:
        logits = (hidden(x[rows]).relu() * output).view(BATCH, MEMBERS, -1).sum(2) + bias
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, y[rows, None].expand_as(logits)) * MEMBERS
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    weights = hidden.weight.detach().numpy() / deviation
    offsets = hidden.bias.detach().numpy() - weights @ mean
    return np.array([(weights.T, offsets, output.detach().numpy() / MEMBERS, bias.mean().item())], SCORER)


def write(scorer, path):
    weights = dict(zip(INPUT_NAMES, scorer["hidden"][0], strict=True)) | {
        name: scorer[name][0] for name in SCORER.names[1:]
    }
    lines = (f'"{name}": {json.dumps(np.round(values, 3).tolist())}' for name, values in weights.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(simulated_only, out):
    rng, scorer, rounds = np.random.default_rng(0), np.zeros(1, SCORER), []
    scorer["hidden"][0, 0, 0] = scorer["output"][0, 0] = 1  # to begin with, whatever has several points is a person
    scorer["bias"] = -1
    for number in range(ROUNDS):
        scenes = [random_room(1000 * (number + 1) + room) for room in range(ROOMS)]
        scenes += [] if simulated_only else [each for name in cases.FITTED for each in stretches(name, rng)]
        found = [examples(varied(case, rng), scorer) for case in scenes]
        rounds = (rounds if number > 1 else []) + found
        inputs, labels = (np.concatenate(column) for column in zip(*rounds, strict=True))
        scorer = train(inputs, labels, STEPS if number == ROUNDS - 1 else STEPS // 5)
        print(f"round {number + 1} of {ROUNDS}: {len(labels):,} components, {labels.mean():.0%} people", flush=True)
        write(scorer, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated-only", action="store_true")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    main(**vars(parser.parse_args()))
