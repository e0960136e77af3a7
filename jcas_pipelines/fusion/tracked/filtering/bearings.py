"""Angle-only measurements: unlabelled, noisy, and some of them false."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import kernel, wrap
from jcas_pipelines.fusion.tracked.filtering.motion import correct, place, position_row, project
from jcas_pipelines.fusion.tracked.state import CONFIRMED


@kernel
def absorb_bearings(
    parameters: np.ndarray,
    scenes: np.ndarray,
    tracks: np.ndarray,
    radars: np.ndarray,
    index: int,
    time: float,
    angles: np.ndarray,
    sigmas: np.ndarray,
) -> None:
    """Update the confirmed tracks by probabilistic data association. Bearings neither start nor sustain a track.

    With L[i, k] the likelihood of bearing k under track i, it is that track's with the probability
    β = L[i, k] / (Σ_k L[i, k] + Σ_i L[i, k] − L[i, k] + false_bearings), Fitzgerald's approximation of the joint one.
    """
    p, scene, radar = parameters[0], scenes[0], radars[index]
    ahead, boresight = time - scene.time, math.atan2(radar.axes[0, 0], -radar.axes[0, 1])
    likelihoods, of_bearing = np.zeros((scene.tracks, len(angles))), np.zeros(len(angles))
    for weighed in range(2):  # first the likelihoods, then the updates
        for i in range(scene.tracks):
            x, y = place(tracks[i], ahead)
            dx, dy = x - radar.position[0], y - radar.position[1]
            squared = dx * dx + dy * dy
            if tracks[i].status != CONFIRMED or squared < p.min_range**2:
                continue
            row = position_row(dy / squared, -dx / squared, ahead)  # the angle's gradient
            variance = project(tracks[i], row)[1]
            of_track = pull = shrink = 0.0
            for k in range(len(angles)):
                of_track += likelihoods[i, k]
            for k in range(len(angles)):
                innovation = wrap(angles[k] - boresight + math.atan2(dy, dx), 2.0 * math.pi)
                total = variance + sigmas[k] ** 2
                if weighed:
                    beta = likelihoods[i, k] / (of_track + of_bearing[k] - likelihoods[i, k] + p.false_bearings)
                    pull += beta * innovation / total
                    shrink += beta * (1.0 - innovation**2 / total) / total
                else:
                    likelihoods[i, k] = math.exp(-0.5 * innovation**2 / total) / math.sqrt(2.0 * math.pi * total)
                    of_bearing[k] += likelihoods[i, k]
            correct(tracks[i], row, pull, shrink + pull * pull)
