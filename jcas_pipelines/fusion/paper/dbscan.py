"""DBSCAN in the floor plane, on a grid of cells, with the labels that scikit-learn gives."""

import math

import numpy as np

from jcas_pipelines.compiling import compiled

CELLS_PER_POINT = 16  # cells grow beyond the radius rather than outnumber the points by more than this


@compiled()
def _grid(xy: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    """Sort points into square cells at least ``radius`` wide, with an empty border around them.

    Returns each point's cell, each cell's first slot, each slot's point, x and y, and the cells in a row.
    """
    count = len(xy)
    left = right = xy[0, 0]
    bottom = top = xy[0, 1]
    for i in range(count):
        left, right = min(left, xy[i, 0]), max(right, xy[i, 0])
        bottom, top = min(bottom, xy[i, 1]), max(top, xy[i, 1])
    scale = 1.0 / max(radius * 1.000001, max(right - left, top - bottom) / math.sqrt(CELLS_PER_POINT * count))
    row = int((right - left) * scale) + 3
    first = np.zeros(row * (int((top - bottom) * scale) + 3) + 1, np.int32)
    cells = np.empty(count, np.int32)
    for i in range(count):
        cells[i] = (int((xy[i, 1] - bottom) * scale) + 1) * row + int((xy[i, 0] - left) * scale) + 1
        first[cells[i]] += 1
    total = 0
    for cell in range(len(first)):
        total += first[cell]
        first[cell] = total
    members, x, y = np.empty(count, np.int32), np.empty(count), np.empty(count)
    for i in range(count):
        first[cells[i]] -= 1
        slot = first[cells[i]]
        members[slot], x[slot], y[slot] = i, xy[i, 0], xy[i, 1]
    return cells, first, members, x, y, row


@compiled()
def dbscan(xy: np.ndarray, eps: float, min_samples: int) -> np.ndarray:
    """Cluster labels, int32 (n,) with -1 for noise, of the finite points ``xy``, float64 (n, 2).

    Clusters are numbered by their first core point, and a border point joins the first cluster that reaches it.
    A labelled point leaves its cell, so growing a cluster never looks at it again.
    """
    count = len(xy)
    labels = np.empty(count, np.int32)
    if count == 0:
        return labels
    cells, first, members, x, y, row = _grid(xy, eps)
    limit = eps * eps
    core = np.empty(count, np.int32)
    for i in range(count):
        near, px, py = 0, xy[i, 0], xy[i, 1]
        for middle in (cells[i] + 0, cells[i] - row, cells[i] + row):
            for slot in range(np.uint32(first[middle - 1]), np.uint32(first[middle + 2])):  # unsigned: it vectorises
                near += (x[slot] - px) * (x[slot] - px) + (y[slot] - py) * (y[slot] - py) <= limit
            if near >= min_samples:
                break
        labels[i], core[i] = -1, near >= min_samples

    taken = np.zeros(len(first), np.int32)
    stack = np.empty(count + 1, np.int32)
    cluster = 0
    for seed in range(count):
        if labels[seed] >= 0 or not core[seed]:
            continue
        stack[0], depth = seed, 1
        while depth:
            depth -= 1
            i = stack[depth]
            px, py = xy[i, 0], xy[i, 1]
            for middle in (cells[i] - row, cells[i] + 0, cells[i] + row):
                for cell in range(middle - 1, middle + 2):
                    for place in range(first[cell] + taken[cell], first[cell + 1]):
                        if (x[place] - px) * (x[place] - px) + (y[place] - py) * (y[place] - py) > limit:
                            continue
                        labels[members[place]] = cluster
                        stack[depth] = members[place]
                        depth += core[members[place]]
                        front = first[cell] + taken[cell]
                        members[place], x[place], y[place] = members[front], x[front], y[front]
                        taken[cell] += 1
        cluster += 1
    return labels
