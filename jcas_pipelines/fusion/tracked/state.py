"""What a node remembers, as NumPy records that the kernels change in place. Metres, seconds and radians throughout."""

from typing import Any

import numpy as np

from jcas_pipelines.fusion.settings import CleaningSettings
from jcas_pipelines.fusion.tracked.parameters import Parameters
from jcas_pipelines.fusion.tracked.scoring.inputs import FRAME_INPUTS, INPUTS
from jcas_pipelines.radar.site import MAX_RADARS, Site

Record = Any
"""One element of a structured array. An argument named ``p`` is the record of ``parameters.py``."""

MAX_TRACKS = 128  # tentative and lost ones included
MAX_CANDIDATES = 10  # new components in one frame
RECENT_REPORTS = 128  # a repeat of one of a radar's last so many messages is recognised
MAP_CELL, MAP_CELLS = 0.2, 128  # metres, and cells along each axis; a clutter map repeats after that

X, Y, VX, VY, AX, AY = range(6)
RANGE, CROSS, DOPPLER = range(3)  # along the line of sight, across it (anticlockwise), and the speed along it
YAW, DEPTH = 2, 3  # with X and Y: errors of a radar's pose and range
STATIC, MOVING = range(2)
TENTATIVE, CONFIRMED, HELD, LOST, ENDED = range(5)
NONE = -1

SIGHTING = np.dtype(
    [
        ("radar", "i8"),
        ("time", "f8"),
        ("x", "f8"),  # as that radar measured it, without any correction of its pose
        ("y", "f8"),
        ("variance", "f8", 2),  # indexed by RANGE and CROSS
    ],
    align=True,
)

TRACK = np.dtype(
    [
        ("mean", "f8", 6),  # indexed by X ... AY
        ("covariance", "f8", (6, 6)),
        ("z", "f8"),
        ("lag", "f8", 2),  # running mean of the components' offsets from it
        ("agility", "f8"),  # factor on the process noise, raised by surprises
        ("status", "i8"),
        ("score", "f8"),  # log odds that this is a person
        ("credit", "f8"),  # from 0 to 1: how surely, over its whole life; it decides how long it is held
        ("quality", "f8"),  # running mean of the evidence while it walks, from 0 to 1
        ("serial", "i8"),  # counts all tracks that the node has started
        ("birth_time", "f8"),
        ("origin", "f8", 2),  # where it was first found for sure
        ("travel", "f8"),  # the farthest that it has been from there
        ("apart", "?"),  # it has been out of reach of every older track, so it is not part of one
        ("last_component_time", "f8"),
        ("last_measurement_time", "f8"),  # of a component that supports it
        ("last_evidence_time", "f8"),  # of one that speaks for it
        ("last_state", "f8", 4),  # X ... VY after its last measurement
        ("pace", "f8"),  # running mean of its speed at its measurements
        ("rest", "f8"),  # for how long it has been measured at rest
        ("clearest_view", "f8"),  # that any radar has had of it since its last measurement
        ("held_place", "f8", 2),  # where it was last held,
        ("last_held_time", "f8"),  # and when
        ("at_exit", "?"),  # it fell silent where it may have walked out
        ("sighting", SIGHTING),  # the last one, to compare with the next radar's
        ("detection", "f4", MAX_RADARS),  # running share of each radar's frames that measure it
        ("missing", "f4", MAX_RADARS),  # and of those that should have, and do not
        ("absence", "f4", MAX_RADARS),  # the score that each radar's silence has taken while it stood
        ("id", "i8"),  # 0 until it has one
        ("id_time", "f8"),  # when it got that
        ("id_source", "i8"),  # rank of the radar whose id it follows
        ("id_source_time", "f8"),  # when that radar last reported it
        ("dissent", "i8"),  # that radar's consecutive reports with another id
        # What this node's own radar has seen of it. These differ between nodes, and only affect what they send.
        ("own_inputs", "f8", FRAME_INPUTS),  # running means
        ("own_weight", "f8"),  # of those means
        ("own_points", "f8"),  # running mean of its moving points
        ("own_hits", "f8"),  # running share of the frames that have a point on it
    ],
    align=True,
)

RADAR = np.dtype(
    [
        ("position", "f8", 3),
        ("axes", "f8", (3, 3)),  # its right, boresight and up, in the room
        ("half_fov", "f8"),
        ("rank", "i8"),  # between ids of equal age, that of the lower rank stands
        ("reach", "f8"),  # the farthest that it has seen a person
        ("standing", "f8"),  # points a frame on someone who stands quite still, as it last reported
        ("keeps_static", "?"),  # it reports things that do not move
        ("span", "f8"),  # its Doppler repeats at this interval
        ("bias", "f8", 4),  # its points lie this far from the shared tracks, indexed by X, Y, YAW and DEPTH
        ("latest", "f8"),  # time of its newest report
        ("recent", "f8", RECENT_REPORTS),
        ("reports", "i8"),
    ],
    align=True,
)

SCENE = np.dtype(
    [
        ("time", "f8"),  # of the tracks' states
        ("tracks", "i8"),  # how many are in use
        ("people", "i8"),  # how many of those are confirmed or held
        ("started", "i8"),  # how many there have been
        ("highest_id", "i8"),
        ("comparisons", "f8"),  # between radars, since their sums last faded
        ("room", "f8", (2, 2)),  # [X or Y][low or high]
        ("keeps_ids", "?"),  # it hears radars that do not hear each other, so their ids need not agree
        ("drop_static", "?"),  # points with zero Doppler may be furniture
    ],
    align=True,
)

SENSOR = np.dtype(
    [
        ("radar", "i8"),  # its index in the site
        ("time", "f8"),  # of the last frame
        ("interval", "f8"),  # between frames
        ("stride", "i8"),  # one point in so many is used, and the counts are of those
        ("experience", "f8"),  # seconds for which it has seen people
        ("walking", "f8"),  # points a frame on a near, walking person
        ("walkers_seen", "f8"),
        ("standing", "f8"),  # running share of the frames with a point on someone who stands
        ("standers_seen", "f8"),  # in seconds
        ("spread", "f8", 3),  # variance of a walking person's points, indexed by RANGE, CROSS and DOPPLER
        ("standing_spread", "f8"),  # variance of a standing person's Doppler
        ("jitter", "f8", 3),  # variance of their centroid that more points would not remove
        ("lead", "f8"),  # running mean of the components' own
        ("points_seen", "f8"),  # behind the next four
        ("height", "f8"),  # mean and variance of the height of people's points,
        ("height_variance", "f8"),
        ("level", "f8"),  # and of the logarithm of their SNR
        ("level_variance", "f8"),
        ("doppler_scale", "f8"),  # factor on its Doppler; NaN when that only tells moving from static points
        ("doppler_limit", "f8"),  # its profile's, or the largest Doppler so far, after that factor
        ("has_moved", "?"),  # some Doppler has not been zero
        ("clutter", "f4", (2, MAP_CELLS, MAP_CELLS)),  # [STATIC or MOVING]: points that belong to nobody
        ("clutter_unit", "f8"),  # what one point adds; it grows, so that old points fade
        ("clutter_frames", "f8"),  # the frames in the maps, in that unit
        ("furniture", "f8"),  # running mean of a frame's points on lasting furniture
    ],
    align=True,
)

COMPONENT = np.dtype(
    [
        ("track", "i8"),  # the index of the track that seeded it, or NONE
        ("id", "i8"),  # of that track, if it is confirmed or held; else 0
        ("age", "f8"),  # of that id
        ("x", "f8"),  # the seed
        ("y", "f8"),
        ("doppler", "f8"),
        ("range", "f8"),  # on the floor
        ("slant", "f8"),  # and through the air
        ("ux", "f8"),  # unit vector from the radar to the seed
        ("uy", "f8"),
        ("settled", "?"),  # its track is known to be where it is: it is not held, or was seen to come to rest
        ("gait", "f8"),  # 0 standing, 1 walking
        ("visible", "f8"),  # probability that the radar has a clear view of it
        ("expected", "f8"),  # points, given a clear view
        ("seed_variance", "f8", 3),  # this and the next seven are indexed by RANGE, CROSS and DOPPLER
        ("spread", "f8", 3),  # variance of a person's points
        ("centre", "f8", 3),  # EM's mean, relative to the seed
        ("precision", "f8", 3),  # EM's inverse variance
        ("weight", "f8", 3),  # the sum of its points' weights
        ("offset", "f8", 3),  # their weighted mean, relative to the seed
        ("scatter", "f8", 3),  # their variance about EM's mean
        ("noise", "f8", 3),  # variance of the offset as a measurement of the person
        ("lead", "f8"),  # how much nearer the weighted mean is than the plain one
        ("peak", "f8"),  # EM's weight times the Gaussian's normaliser on the floor
        ("count", "f8"),  # of its points
        ("moving", "f8"),  # of those with a Doppler other than zero
        ("furniture", "f8"),  # of those that the static map explains
        ("z", "f8"),
        ("z_scatter", "f8"),
        ("level", "f8"),  # its points' mean SNR, in standard deviations from the usual
        ("mean_x", "f8"),  # the centroid, and its distance through the air
        ("mean_y", "f8"),
        ("mean_slant", "f8"),
        ("strength", "f8"),  # its moving points, or their running mean if that is more: what its ghosts scale with
        ("inputs", "f8", INPUTS),  # of the scorer
        ("evidence", "f8"),  # log odds of a person against a ghost, a machine or noise
    ],
    align=True,
)


def new_scene(site: Site, index: int | None, cleaning: CleaningSettings) -> np.ndarray:
    """One SCENE record, without tracks. A margin above the usual one moves the walls out by the difference."""
    scene = np.zeros(1, SCENE)
    scene["time"], scene["drop_static"] = -np.inf, cleaning.drop_static
    scene["keeps_ids"] = index is None and any(radar.neighbours is not None for radar in site.radars)
    wider = max(cleaning.room_margin_m - CleaningSettings().room_margin_m, 0.0)
    scene["room"] = np.add((site.room.x, site.room.y), (-wider, wider)) if site.room else (-np.inf, np.inf)
    return scene


def new_radars(site: Site, parameters: Parameters) -> np.ndarray:
    """One RADAR record for each radar of the site."""
    radars = np.zeros(len(site.radars), RADAR)
    for record, radar in zip(radars, site.radars, strict=True):
        record["position"], record["axes"] = radar.position, radar.rotation().T
        record["half_fov"] = np.radians(radar.fov_deg / 2)
    radars["rank"][_flooding_order(site)] = np.arange(len(radars))
    radars["reach"], radars["latest"], radars["recent"] = parameters.first_reach, -np.inf, np.nan
    return radars


def _flooding_order(site: Site) -> list[int]:
    """The radars in the order in which news from the first reaches them, so that each hears an earlier one."""
    heard = [set(site.heard_by(index)) for index in range(len(site.radars))]
    order: list[int] = []
    waiting = list(range(len(heard)))
    while waiting:
        reached = [index for index in waiting if not heard[index].isdisjoint(order)] or waiting[:1]
        order += reached
        waiting = [index for index in waiting if index not in reached]
    return order
