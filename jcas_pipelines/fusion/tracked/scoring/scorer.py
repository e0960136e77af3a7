"""A perceptron with one hidden layer, which gives each component's log odds of being a person.

``benchmarks/tracking/train_scorer.py`` writes its weights.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper
from jcas_pipelines.fusion.tracked.filtering.motion import speed
from jcas_pipelines.fusion.tracked.messages import EVIDENCE_STEP
from jcas_pipelines.fusion.tracked.scoring import features
from jcas_pipelines.fusion.tracked.scoring.inputs import FRAME_INPUTS, INPUT_NAMES, INPUTS
from jcas_pipelines.fusion.tracked.state import NONE, Record

WEIGHTS = Path(__file__).with_name("weights.json")
HIDDEN = 64
SCORER = np.dtype(
    [("hidden", "f8", (INPUTS, HIDDEN)), ("hidden_bias", "f8", HIDDEN), ("output", "f8", HIDDEN), ("bias", "f8")]
)


@cache
def trained_scorer() -> np.ndarray:
    """The one SCORER record that comes with the package. The file has the hidden weights by the name of their input."""
    weights = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    hidden = [weights[name] for name in INPUT_NAMES]
    return np.array([(hidden, weights["hidden_bias"], weights["output"], weights["bias"])], SCORER)


@helper
def _log_odds(scorer: Record, inputs: np.ndarray, activations: np.ndarray) -> float:
    total, hidden = scorer.bias, scorer.hidden
    for unit in range(HIDDEN):
        activations[unit] = scorer.hidden_bias[unit]
    for i in range(INPUTS):
        value = inputs[i]
        for unit in range(HIDDEN):
            activations[unit] += hidden[i, unit] * value
    for unit in range(HIDDEN):
        total += scorer.output[unit] * max(activations[unit], 0.0)
    return total


@helper
def _remember(p: Record, component: Record, track: Record, rate: float) -> None:
    """Add a frame's inputs to the track's running means, and give the component those."""
    track.own_weight += rate * (1.0 - track.own_weight)
    for i in range(FRAME_INPUTS):
        track.own_inputs[i] += rate / track.own_weight * (component.inputs[i] - track.own_inputs[i])
        component.inputs[FRAME_INPUTS + i] = track.own_inputs[i]


@helper
def weigh(
    p: Record,
    scorer: Record,
    components: np.ndarray,
    scene: Record,
    tracks: np.ndarray,
    radars: np.ndarray,
    sensor: Record,
    span: float,
) -> None:
    """Set the evidence of a frame's components.

    Points without Doppler may be furniture, so they speak for a person only while their track is on its way somewhere.
    Otherwise the most that they get is 0, which still counts as a measurement.
    """
    rate, activations = min(sensor.interval / p.feature_memory, 1.0), np.empty(HIDDEN)
    for component in components:
        component.strength = component.count - component.furniture
        if component.track != NONE:
            track = tracks[component.track]
            track.own_points += min(2.0 * rate, 1.0) * (component.strength - track.own_points)
            track.own_hits += min(2.0 * rate, 1.0) * ((component.count >= p.min_points) - track.own_hits)
            component.strength = max(component.strength, track.own_points)
    for k in range(len(components)):
        component, inputs = components[k], components[k].inputs
        component.evidence = -p.max_evidence
        if component.count < p.min_points:
            continue
        of_frame = features.of_frame(p, components, k, scene, tracks, sensor, radars[sensor.radar], span)
        for i in range(FRAME_INPUTS):
            inputs[i] = inputs[FRAME_INPUTS + i] = of_frame[i]
        of_track = features.of_track(p, component, tracks, len(radars), sensor)
        for i in range(len(of_track)):
            inputs[2 * FRAME_INPUTS + i] = of_track[i]
        alive = component.moving >= p.min_points
        if component.track != NONE:
            track = tracks[component.track]
            _remember(p, component, track, rate)
            alive |= track.travel > p.min_travel and speed(track) > 0.5 * p.stop_speed
        evidence = clip(_log_odds(scorer, inputs, activations), -p.max_evidence, p.max_evidence)
        component.evidence = evidence if alive else 0.0 if evidence > p.rest_evidence else min(evidence, -EVIDENCE_STEP)
