"""What a report's hits and misses say about whether a track is a person."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length, logistic
from jcas_pipelines.fusion.tracked.filtering.motion import gait, speed
from jcas_pipelines.fusion.tracked.geometry import in_view, unblocked
from jcas_pipelines.fusion.tracked.state import HELD, TENTATIVE, Record, X, Y
from jcas_pipelines.fusion.tracked.wire import Measurement


@helper
def is_guarded(p: Record, scene: Record, track: Record) -> bool:
    """Whether a track is at rest among other people, whose limbs and ghosts pass over it."""
    return track.status != TENTATIVE and track.rest > p.pause_time and scene.people > 1


@helper
def supports(p: Record, scene: Record, track: Record, seen: Measurement) -> bool:
    """Whether a component counts as a measurement of a track. Any does for a tentative one, which may be a ghost."""
    least = p.rest_evidence if is_guarded(p, scene, track) else p.support_evidence
    return track.status == TENTATIVE or seen.evidence > least or seen.evidence == 0.0


@helper
def lingers(p: Record, track: Record, distance: float) -> float:
    """1 for a track that is slow and has not left its spot, falling to 0 for a walker or at this distance."""
    age = track.last_component_time - track.birth_time
    pace = min(track.pace, (track.travel + p.body_radius) / (age + p.period))
    return clip(2.0 - 2.0 * pace / p.spot_speed, 0.0, 1.0) * max(1.0 - track.travel / distance, 0.0)


@helper
def hit(p: Record, scene: Record, track: Record, seen: Measurement, sender: int, time: float, frames: float) -> None:
    """Add a component's evidence to its track. Stray points do not speak against someone who has come to rest."""
    frames = clip((time - track.last_component_time) / p.independent_s, frames, 1.0)  # after a gap it is all news
    walking, seconds, tentative = gait(p, track), frames * p.independent_s, track.status == TENTATIVE
    track.last_component_time = max(track.last_component_time, time)
    if seen.evidence < 0.0:
        track.score += (
            frames * seen.evidence * (1.0 - track.credit * (1.0 - walking if track.pace > p.stop_speed else 1.0))
        )
    elif tentative and seen.id == 0:
        track.score += frames * max(seen.evidence - p.spot_doubt * lingers(p, track, 2.0 * p.min_travel), 0.0)
    else:
        track.score += frames * (seen.evidence + p.trust * (tentative and seen.evidence > 0.0))
    track.score = max(track.score, p.min_score) if tentative else min(track.score, p.max_score)
    sure = logistic(2.0 * seen.evidence - p.max_evidence)
    if track.pace > p.stop_speed:
        track.quality += seconds / p.quality_memory * (sure - track.quality)
    if not supports(p, scene, track, seen):
        return
    track.last_measurement_time = max(track.last_measurement_time, time)
    farther = max(length(track.mean[X] - track.origin[X], track.mean[Y] - track.origin[Y]) - track.travel, 0.0)
    track.travel += farther
    track.detection[sender] += frames * p.detection_rate * (1.0 - track.detection[sender])
    track.missing[sender] *= 1.0 - frames * p.detection_rate
    track.clearest_view = 0.0
    for i in range(4):
        track.last_state[i] = track.mean[i]
    share = seconds / p.pace_time
    track.pace += share * (speed(track) - track.pace)
    if seen.evidence > 0.0:
        elapsed = clip(time - track.last_evidence_time, 0.0, p.independent_s)  # several radars count once
        track.last_evidence_time = max(track.last_evidence_time, time)
        track.rest = track.rest + elapsed if track.pace < p.rest_speed else track.rest * (track.pace < p.stop_speed)
        earned = farther * (track.travel > p.body_radius) / p.credit_distance + elapsed / p.credit_time
        track.credit = min(track.credit + sure * earned, 1.0)


@helper
def forgive(p: Record, track: Record, sender: int) -> None:
    """A radar has points on a track, however faint, so its silence while the track stood does not count."""
    track.score = min(track.score + track.absence[sender], max(track.score, p.max_score))
    track.absence[sender] = 0.0


@helper
def miss(p: Record, scene: Record, tracks: np.ndarray, index: int, radar: Record, sender: int, frames: float) -> None:
    """Count it against a track that a radar has not measured it, as far as that radar should have.

    The probability of detection follows the radar's own record on the track. So the misses of a weak walker say
    little, and a radar whose view is blocked by something unknown cannot outvote one with a clear view.
    """
    track = tracks[index]
    view = in_view(p, radar, track.mean[X], track.mean[Y], track.z)
    if view > 0.0:
        view *= unblocked(p, scene, tracks, index, radar)
    track.clearest_view = max(track.clearest_view, view)
    walking = 1.0 if track.status == TENTATIVE else clip(1.5 * gait(p, track) - 0.5, 0.0, 1.0)
    detection = clip(track.detection[sender], p.min_detection, p.max_detection)
    track.score += frames * p.miss_weight * math.log(1.0 - view * walking * detection)
    loss = -frames * math.log(1.0 - view * (1.0 - walking) * min(1.0 - math.exp(-radar.standing), detection))
    if track.rest > p.pause_time:  # someone was seen to settle here, and one radar may simply have lost sight of them
        loss = clip(p.absence_share * p.max_score - track.absence[sender], 0.0, loss)
    track.absence[sender] += loss
    track.score -= loss
    if track.status != HELD:
        track.detection[sender] *= 1.0 - frames * p.detection_rate * max(walking, 1.0 - view)
        track.missing[sender] += frames * p.detection_rate * (view * gait(p, track) - track.missing[sender])
