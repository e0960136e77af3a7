"""Refining all poses and clock offsets together, and how certain they are."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.calibration.matching import INLIER_M, MIN_AGREEING, Pose
from jcas_pipelines.fusion.calibration.trails import STEP_S, Trail
from jcas_pipelines.fusion.checks.blobs import NEAR_SURFACE_M, behind_surface

RANGE_NOISE_M = 0.03
ANGLE_NOISE = 0.01  # radians
DEPTH_SIGMA_M = 0.01
MAX_DEPTH_M = 0.1
BLOCK_S = 1.5  # errors further apart than this count as independent
ITERATIONS = 10


class Adjustment(NamedTuple):
    """The fit, in the first radar's axes. Arrays have one row per radar."""

    poses: list[Pose]
    sigmas: np.ndarray  # standard errors of x, y, yaw (radians) and lag
    residuals: np.ndarray  # root mean square distance to the other radars' trails where they coincide
    shared_s: np.ndarray  # for how long they coincide with that of any other radar


class _Equations(NamedTuple):
    """Two trails' mismatch at their common times, linearised. Complex rows are whitened: two equations each."""

    columns: np.ndarray  # of the parameters: four of each radar, and the depth
    slopes: np.ndarray
    errors: np.ndarray
    times: np.ndarray
    distances: np.ndarray


def adjust(trails: list[Trail], poses: list[Pose]) -> Adjustment:
    """Robust least squares over every pair of radars, with each radar trusted more in range than across it.

    The depth of the echo is fitted too: ignoring it would draw facing radars together by twice its size. The
    standard errors are a sandwich estimate over blocks of time, since neighbouring errors are not independent.
    """
    state = np.append([(pose.shift.real, pose.shift.imag, pose.yaw, pose.lag) for pose in poses], NEAR_SURFACE_M)
    pairs = list(combinations(range(len(trails)), 2))
    for _ in range(ITERATIONS):
        linear = {pair: found for pair in pairs if (found := _linearise(trails, state, pair))}
        pairs = list(linear)
        normal = 1e-6 * np.eye(len(state))
        pulls = np.zeros(
            (int(max(np.ptp(state[3::4]) + trail.times[-1] for trail in trails) / BLOCK_S) + 2, len(state))
        )
        for columns, slopes, errors, times, _ in linear.values():
            normal[np.ix_(columns, columns)] += (slopes.conj().T @ slopes).real
            block = ((times - state[3::4].min()) / BLOCK_S).astype(int)
            np.add.at(pulls, (block[:, None], columns), (slopes.conj() * errors[:, None]).real)
        # Whitening treats smoothed samples as independent, so the prior is tighter here than our belief.
        normal[-1, -1] += DEPTH_SIGMA_M**-2
        pulls[-1, -1] += (state[-1] - NEAR_SURFACE_M) / DEPTH_SIGMA_M**2
        gradient = pulls.sum(axis=0)
        depth = np.clip(state[-1] - np.linalg.solve(normal[4:, 4:], gradient[4:])[-1], 0, MAX_DEPTH_M)
        gradient += normal[-1] * (depth - state[-1])
        state[4:-1] -= np.linalg.solve(normal[4:-1, 4:-1], gradient[4:-1])
        state[-1] = depth
    sigmas = np.linalg.norm(np.linalg.solve(normal[4:, 4:], pulls[:, 4:].T), axis=1)[:-1]

    residuals, shared = np.full(len(trails), np.inf), np.zeros(len(trails))
    for index in range(len(trails)):
        if own := [(found.times, found.distances) for pair, found in linear.items() if index in pair]:
            times, distances = np.concatenate(own, axis=1)
            residuals[index] = np.sqrt(np.mean(distances[distances < INLIER_M] ** 2))
            shared[index] = len(np.unique(np.round(times[distances < INLIER_M] / STEP_S))) * STEP_S
    poses = [Pose(complex(x, y), yaw, lag) for x, y, yaw, lag in state[:-1].reshape(-1, 4)]
    return Adjustment(poses, np.append(np.zeros(4), sigmas).reshape(-1, 4), residuals, shared)


def _linearise(trails: list[Trail], state: np.ndarray, pair: tuple[int, int]) -> _Equations | None:
    """None for two radars that have no walk in common."""
    times = trails[pair[0]].times + state[4 * pair[0] + 3]
    places, arms, velocities = [], [], []
    for index in pair:
        x, y, yaw, lag = state[4 * index : 4 * index + 4]
        trail, turn = trails[index], np.exp(1j * yaw)
        arms.append(behind_surface(trail.at(times - lag), state[-1]) * turn)
        places.append(complex(x, y) + arms[-1])
        velocities.append((trail.at(times - lag + 0.1) - trail.at(times - lag - 0.1)) * turn / 0.2)
    error, velocity = places[0] - places[1], np.mean(velocities, axis=0)
    good = np.isfinite(error + velocity)
    if not good.any() or (np.abs(error[good]) < INLIER_M).mean() < MIN_AGREEING / 2:
        return None
    error, velocity, slopes = error[good], velocity[good], []
    outward = [arm[good] / np.abs(arm[good]) for arm in arms]
    # A 2 × 2 covariance is `round_part` times the identity, plus `long_part`, whose angle is twice the long axis's.
    round_part, long_part = np.zeros(len(error)), np.zeros(len(error), complex)
    for sign, arm, out in zip((1, -1), arms, outward, strict=True):
        slopes += [sign * slope for slope in (np.ones_like(error), np.full_like(error, 1j), 1j * arm[good], -velocity)]
        excess = (ANGLE_NOISE * np.abs(arm[good])) ** 2 / 2
        round_part, long_part = round_part + RANGE_NOISE_M**2 + excess, long_part - excess * out**2
    rows = np.column_stack([*slopes, outward[0] - outward[1], error]) * np.exp(-0.5j * np.angle(long_part))[:, None]
    long, short = (np.sqrt(round_part + sign * np.abs(long_part))[:, None] for sign in (1, -1))
    rows = rows.real / long + 1j * rows.imag / short
    rows /= 1 + np.abs(rows[:, -1:] / 4) ** 2  # Geman-McClure: a ghost's pull fades with its distance
    columns = np.append([4 * index + np.arange(4) for index in pair], len(state) - 1)
    return _Equations(columns, rows[:, :-1], rows[:, -1], times[good], np.abs(error))
