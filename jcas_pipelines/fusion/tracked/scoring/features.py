"""How the scorer's inputs are worked out."""

import math

import numpy as np

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length, wrap
from jcas_pipelines.fusion.tracked.detecting import clutter
from jcas_pipelines.fusion.tracked.filtering.motion import speed
from jcas_pipelines.fusion.tracked.geometry import falloff, outside, to_edge
from jcas_pipelines.fusion.tracked.scoring.inputs import FrameInputs, TrackInputs
from jcas_pipelines.fusion.tracked.state import CROSS, DOPPLER, MOVING, NONE, RANGE, VX, VY, Record


@helper
def _bell(value: float) -> float:
    return 1.0 / (1.0 + value * value) ** 2


@helper
def _doppler(component: Record) -> float:
    return component.doppler + component.offset[DOPPLER]


@helper
def _image_doppler(component: Record, person: Record, track: Record) -> float:
    """The Doppler of a person's image in a wall halfway between them and the component."""
    nx, ny, vx, vy = component.mean_x - person.mean_x, component.mean_y - person.mean_y, track.mean[VX], track.mean[VY]
    toward = 2.0 * (vx * nx + vy * ny) / (nx * nx + ny * ny + 1e-9)
    return (vx - toward * nx) * component.ux + (vy - toward * ny) * component.uy


@helper
def of_frame(
    p: Record,
    components: np.ndarray,
    index: int,
    scene: Record,
    tracks: np.ndarray,
    sensor: Record,
    radar: Record,
    span: float,
) -> FrameInputs:
    """The inputs of one of a frame's components."""
    own = components[index]
    count, doppler, x, y = own.count, _doppler(own), own.mean_x, own.mean_y
    behind_person = behind_other = shadow = limb = sidelobe = mirror = same_doppler = 0.0
    for i in range(len(components)):
        rival = components[i]
        if i == index or rival.strength < p.min_points:
            continue
        share, behind = rival.strength / (rival.strength + count), own.mean_slant - rival.mean_slant
        alike = _bell(wrap(doppler - _doppler(rival), span) / (2.0 * p.ghost_doppler))
        limb = max(limb, share * min(1.5 * (1.0 - length(x - rival.mean_x, y - rival.mean_y) / p.arm_reach), 1.0))
        sidelobe = max(sidelobe, share * alike * _bell(behind / p.range_cell))
        if behind < -p.range_cell:
            continue
        if behind > p.range_cell:
            turn = length(own.ux - rival.ux, own.uy - rival.uy)
            shadow = max(shadow, share * _bell(turn / (p.body_radius / rival.slant + 0.3 * p.beam_width)))
        if rival.id == 0:
            behind_other = max(behind_other, share)
            continue
        track = tracks[rival.track]
        telling = share * min(speed(track) / p.walking_speed, 1.0)  # at rest, everything has the same Doppler
        image = _bell(wrap(doppler - _image_doppler(own, rival, track), span) / (2.0 * p.ghost_doppler))
        behind_person, mirror = max(behind_person, share), max(mirror, telling * image)
        same_doppler = max(same_doppler, telling * alike)
    tracked, few = own.track != NONE, min(count / 3.0, 1.0)  # the spread of one or two points says little
    recurring = clutter.around(sensor, MOVING, x, y)
    return FrameInputs(
        points=math.log(min(count, p.enough_points)),
        relative_points=clip(math.log(count / (sensor.walking * falloff(p, own.slant))), -4.0, 1.0),
        behind_person=behind_person,
        behind_other=behind_other,
        shadow=shadow,
        limb=limb,
        sidelobe=sidelobe,
        mirror=mirror,
        same_doppler=same_doppler,
        level=own.level,
        height=min(abs(own.z - sensor.height), 1.5),
        height_spread=few * (min(math.sqrt((own.z_scatter + 1e-3) / (sensor.height_variance + 1e-3)), 2.0) - 1.0),
        range_spread=few * (min(math.sqrt(own.scatter[RANGE] / own.spread[RANGE]), 2.0) - 1.0),
        doppler_spread=min(math.sqrt(own.scatter[DOPPLER]), 1.0),
        doppler=min(abs(doppler), 1.5),
        doppler_surprise=tracked * min(abs(own.offset[DOPPLER]), 1.0),
        position_surprise=tracked * min(length(own.offset[RANGE], 0.5 * own.offset[CROSS]) / p.body_radius, 2.0),
        moving=own.moving / count,
        furniture=own.furniture / count,
        recurring=recurring / (recurring + count) * min(sensor.clutter_frames * sensor.interval / p.mature_age, 1.0),
        wall=clip(1.0 + outside(scene, x, y) / p.wall_zone, 0.0, 1.5),
        edge=clip(1.0 - to_edge(radar, x, y, own.z) / p.beyond_view, 0.0, 2.0),
    )


@helper
def of_track(p: Record, component: Record, tracks: np.ndarray, radars: int, sensor: Record) -> TrackInputs:
    """The inputs of the track that seeded a component, among so many radars."""
    no_doppler = 1.0 * (component.weight[DOPPLER] == 0.0 or math.isnan(sensor.doppler_scale))
    if component.track == NONE:
        return TrackInputs(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, no_doppler)
    track, seen, missed = tracks[component.track], 0.0, 0.0
    for radar in range(radars):
        if radar != sensor.radar:
            seen, missed = max(seen, track.detection[radar]), max(missed, track.missing[radar])
    return TrackInputs(
        age=math.sqrt(clip((sensor.time - track.birth_time) / p.mature_age, 0.0, 1.0)),
        travel=min(track.travel, 2.0),
        speed=min(speed(track), 1.5),
        hits=track.own_hits,
        seen_by_others=seen,
        missed_by_others=missed,
        no_doppler=no_doppler,
    )
