"""Where the one person of a real recording is: model-labelled, as the path that gathers the most moving points."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

CELL_M, STEP_S = 0.2, 0.1
MOVE_COST = 0.15  # of a step to the next cell, in the units of the reward


def labelled(case):
    """The case within its stretch, with a truth found by dynamic programming. The tracker plays no part."""
    case = case.between(*case.stretch)
    rows = np.concatenate([np.c_[np.full(len(cloud.points), cloud.time), cloud.points] for _, cloud in case.clouds])
    ranges = np.min([np.hypot(*(rows[:, 1:3] - radar.position[:2]).T) for radar in case.site.radars], axis=0)
    rows = rows[(np.abs(rows[:, 4]) > 0) & (np.abs(rows[:, 3] - 1) < 1.3) & (ranges > 0.45), :3]
    steps = np.array([STEP_S, CELL_M, CELL_M])
    edges = [
        np.arange(low - step, high + 2 * step, step)
        for low, high, step in zip(rows.min(0), rows.max(0), steps, strict=True)
    ]
    reward = np.sqrt(gaussian_filter(np.histogramdd(rows, edges)[0], (0.5, 0.8, 0.8)))
    moves = np.array([(i, j) for i in (0, -1, 1) for j in (0, -1, 1)])
    best, choices = np.zeros(reward.shape[1:]), []
    for gain in reward:
        options = np.array([np.roll(best, move, (0, 1)) - MOVE_COST * np.hypot(*move) for move in moves])
        choices.append(options.argmax(0))
        best = options.max(0) + gain
    path = [np.unravel_index(best.argmax(), best.shape)]
    for choice in choices[:0:-1]:
        path.append(tuple((path[-1] - moves[choice[path[-1]]]) % best.shape))
    x, y = (gaussian_filter(np.array(path[::-1], float), (2, 0)) * CELL_M + [edges[1][0], edges[2][0]] + CELL_M / 2).T
    return replace(case, truth=pd.DataFrame({"time": edges[0][:-1] + STEP_S / 2, "target": 1, "x": x, "y": y}))
