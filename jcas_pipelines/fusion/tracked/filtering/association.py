"""Which of a report's components belongs to which track."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import helper, wrap
from jcas_pipelines.fusion.tracked.filtering.motion import place, position_row, project, velocity_row
from jcas_pipelines.fusion.tracked.state import CONFIRMED, LOST, NONE, Record
from jcas_pipelines.fusion.tracked.wire import Measurement, read


@helper
def _cost(p: Record, track: Record, seen: Measurement, ahead: float) -> float:
    """-2 ln of a pairing's likelihood, up to a constant; infinite outside the gate."""
    x, y = place(track, ahead)
    if track.status >= LOST or (x - seen.x) ** 2 + (y - seen.y) ** 2 > p.max_distance**2:
        return math.inf
    ux, uy = seen.ux, seen.uy
    along, along_variance = project(track, position_row(ux, uy, ahead))
    across, across_variance = project(track, position_row(-uy, ux, ahead))
    speed, speed_variance = project(track, velocity_row(ux, uy, ahead))
    along_variance += min(seen.range_variance, p.gate_noise**2) + p.gate_margin**2
    across_variance += min(seen.cross_variance, p.gate_noise**2) + p.gate_margin**2
    position = (seen.x * ux + seen.y * uy - along) ** 2 / along_variance
    position += (seen.y * ux - seen.x * uy - across) ** 2 / across_variance
    doppler = wrap(seen.doppler - speed, seen.span) ** 2 / (speed_variance + seen.doppler_variance + p.gate_doppler**2)
    doppler, same_id = min(doppler, p.max_doppler_cost), seen.id != 0 and seen.id == track.id
    if position + (0.0 if seen.id else doppler) > p.gate * (1.0 + same_id):
        return math.inf
    bonus = p.confirmed_bonus * (track.status == CONFIRMED) + p.same_id_bonus * same_id
    return position + doppler + math.log(along_variance * across_variance) - bonus


@helper
def associate(
    p: Record, scene: Record, tracks: np.ndarray, summaries: np.ndarray, radar: Record, ahead: float
) -> np.ndarray:
    """The track of each component, or NONE. The cheapest pair is taken first."""
    costs, chosen = np.empty((len(summaries), scene.tracks)), np.empty(len(summaries), np.int64)
    for k in range(len(summaries)):
        seen, chosen[k] = read(summaries[k], radar), NONE
        for i in range(scene.tracks):
            costs[k, i] = _cost(p, tracks[i], seen, ahead) - p.same_id_bonus * (seen.id != 0)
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
