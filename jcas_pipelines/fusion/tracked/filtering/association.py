"""Which of a report's components belongs to which track."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper
from jcas_pipelines.fusion.tracked.filtering.motion import place, position_row, project, velocity_row, wrap
from jcas_pipelines.fusion.tracked.state import CONFIRMED, LOST, Record
from jcas_pipelines.fusion.tracked.wire import Measurement, read

POSE_ERROR = 0.08  # m: radars may disagree by about this much beyond their noise
MAX_DISTANCE = 0.9  # m
GATE = 13.0  # squared standard deviations
NONE = -1


@helper
def misfit(track: Record, seen: Measurement, ahead: float, span: float) -> tuple[float, float, float]:
    """The squared Mahalanobis distances in position and in Doppler, and ln of the position's gate area."""
    ux, uy = seen.ux, seen.uy
    along, along_variance = project(track, position_row(ux, uy, ahead))
    across, across_variance = project(track, position_row(-uy, ux, ahead))
    speed, speed_variance = project(track, velocity_row(ux, uy, ahead))
    along_variance += min(seen.range_variance, 0.01) + POSE_ERROR**2
    across_variance += min(seen.cross_variance, 0.02) + POSE_ERROR**2
    position = (seen.x * ux + seen.y * uy - along) ** 2 / along_variance
    position += (seen.y * ux - seen.x * uy - across) ** 2 / across_variance
    doppler = wrap(seen.doppler - speed, span) ** 2 / (speed_variance + seen.doppler_variance + 0.02)
    return position, doppler, math.log(along_variance * across_variance)


@helper
def _cost(track: Record, seen: Measurement, ahead: float, span: float) -> float:
    """-2 ln of a pairing's likelihood, up to a constant; infinite outside the gate."""
    x, y = place(track, ahead)
    if track.status >= LOST or (x - seen.x) ** 2 + (y - seen.y) ** 2 > MAX_DISTANCE**2:
        return math.inf
    position, doppler, area = misfit(track, seen, ahead, span)
    same_id = seen.id != 0 and seen.id == track.id
    if position + (0.0 if seen.id else min(doppler, 9.0)) > GATE * (1.0 + same_id):
        return math.inf
    return position + min(doppler, 6.0) + area - 3.0 * (track.status == CONFIRMED) - 4.0 * same_id


@helper
def associate(scene: Record, tracks: np.ndarray, summaries: np.ndarray, radar: Record, ahead: float) -> np.ndarray:
    """The track of each component, or NONE. The cheapest pair is taken first."""
    costs, chosen = np.empty((len(summaries), scene.tracks)), np.empty(len(summaries), np.int64)
    for k in range(len(summaries)):
        seen, chosen[k] = read(summaries[k], radar), NONE
        for i in range(scene.tracks):
            costs[k, i] = _cost(tracks[i], seen, ahead, radar.span)
    for _ in range(len(summaries)):
        cheapest, component, track = math.inf, 0, 0
        for k in range(len(summaries)):
            for i in range(scene.tracks):
                if chosen[k] == NONE and costs[k, i] < cheapest:
                    cheapest, component, track = costs[k, i], k, i
        if cheapest == math.inf:
            break
        chosen[component] = track
        for k in range(len(summaries)):
            costs[k, track] = math.inf
    return chosen
