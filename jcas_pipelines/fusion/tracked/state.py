"""What a node remembers, as NumPy records that the kernels change in place. Metres, seconds and radians throughout."""

from typing import Any

import numpy as np

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.tracked.settings import TrackerSettings
from jcas_pipelines.radar.site import Site

Record = Any
"""One element of a structured array."""

MAX_TRACKS = 128  # tentative and lost ones included
MAX_CANDIDATES = 10  # new components in one frame
RECENT_REPORTS = 128  # a repeat of one of a radar's last so many messages is recognised

X, Y, VX, VY, AX, AY = range(6)
RANGE, CROSS, DOPPLER = range(3)  # along the line of sight, across it (anticlockwise), and the speed along it
YAW, DEPTH = 2, 3  # with X and Y: errors of a radar's pose and range
TENTATIVE, CONFIRMED, LOST, ENDED = range(4)

TRACK = np.dtype(
    [
        ("mean", "f8", 6),  # indexed by X ... AY
        ("covariance", "f8", (6, 6)),
        ("z", "f8"),
        ("lag", "f8", 2),  # running mean of the components' offsets from it
        ("agility", "f8"),  # factor on the process noise, raised by surprises
        ("status", "i8"),
        ("score", "f8"),  # log odds that this is a person
        ("born", "f8"),
        ("origin", "f8", 2),  # where it was first found for sure
        ("proof", "f8"),  # the evidence that it is not furniture
        ("apart", "?"),  # it has been out of reach of every older track, so it is not part of one
        ("measured", "f8"),  # when a component last updated it
        ("last_place", "f8", 2),  # and where that left it
        ("watched", "f8"),  # when it was last in view of a radar that reported
        ("stirred", "f8"),  # when a component last spoke for it
        ("id", "i8"),  # 0 until it has one
        ("named", "f8"),  # when it got its id
        ("namer", "i8"),  # rank of the radar whose id it follows
        ("namer_heard", "f8"),
        ("dissent", "i8"),  # the namer's consecutive reports with another id
        ("last_radar", "i8"),  # which radar measured it last
        ("shared", "f8"),  # when two different radars last measured it in turn
        ("unseen", "f4", SERVER),  # for each radar, the frames since it last measured this track
        ("blind", "i8"),  # how many radars keep missing it
    ],
    align=True,
)

RADAR = np.dtype(
    [
        ("position", "f8", 3),
        ("right", "f8", 3),  # its x axis in the room
        ("boresight", "f8", 3),
        ("half_fov", "f8"),
        ("rank", "i8"),  # between ids of equal age, that of the lower rank stands
        ("reach", "f8"),  # the farthest that it has seen a person
        ("walking", "f8"),  # points a frame on a near, walking person, as it last reported
        ("standing", "f8"),
        ("span", "f8"),  # its Doppler repeats at this interval
        ("has_doppler", "?"),  # in its last report with a component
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
        ("highest_id", "i8"),
        ("misled", "f8"),  # when a radar last withdrew its Doppler, which had been pulling the tracks aside
        ("room", "f8", (2, 2)),  # [X or Y][low or high]
        ("period", "f8"),
        ("manoeuvre", "f8"),
        ("coast_s", "f8"),
        ("still_s", "f8"),
        ("surface_m", "f8"),
    ],
    align=True,
)

SENSOR = np.dtype(
    [
        ("walking", "f8"),  # points a frame on a near, walking person
        ("standing", "f8"),  # the same for a standing person, as a share of that
        ("stride", "i8"),  # one point in so many is used, and the counts are of those
        ("walkers_seen", "f8"),
        ("standers_seen", "f8"),
        ("spread", "f8", 3),  # variance of a walking person's points, indexed by RANGE, CROSS and DOPPLER
        ("standing_spread", "f8"),  # variance of a standing person's Doppler
        ("jitter", "f8", 3),  # variance of their centroid that more points would not remove
        ("limbs", "f8"),  # stray points around a person, as a share of the person's
        ("clutter", "f8"),  # unexplained moving points a frame
        ("doppler_scale", "f8"),  # factor on its Doppler; NaN when that only tells moving from static points
        ("fastest", "f8"),  # the largest Doppler so far, after that factor
        ("misplacement", "f8", 4),  # how far its points lie from the shared tracks, indexed by X, Y, YAW and DEPTH
        ("correction", "f8", 4),  # the part of that which is taken off them
        ("shared_s", "f8"),  # for how long it has compared
        ("experience", "f8"),  # seconds for which it has seen people
        ("time", "f8"),  # of the last frame
        ("interval", "f8"),  # between frames
        ("furniture_unit", "f8"),  # what one point adds to the furniture map; it grows, so that old points fade
        ("furniture_frames", "f8"),  # the frames in the map, in that unit
    ],
    align=True,
)

COMPONENT = np.dtype(
    [
        ("id", "i8"),  # of the track that seeded it; 0 for a candidate
        ("age", "f8"),  # of that id
        ("shared", "?"),  # other radars measure that track too
        ("x", "f8"),  # the seed
        ("y", "f8"),
        ("vx", "f8"),  # of the track
        ("vy", "f8"),
        ("doppler", "f8"),
        ("range", "f8"),
        ("bearing", "f8"),
        ("ux", "f8"),  # unit vector from the radar to the seed
        ("uy", "f8"),
        ("gait", "f8"),  # 0 standing, 1 walking
        ("visible", "f8"),  # probability that the radar has a clear view of it
        ("expected", "f8"),  # points, given a clear view
        ("doubt", "f8", 3),  # variance of the seed; this and the next five are indexed by RANGE, CROSS and DOPPLER
        ("spread", "f8", 3),  # variance of its points
        ("centre", "f8", 3),  # EM's mean, relative to the seed
        ("precision", "f8", 3),  # EM's inverse variance
        ("offset", "f8", 3),  # its points' mean, relative to the seed
        ("scatter", "f8", 3),  # and their variance
        ("noise", "f8", 3),  # variance of the offset as a measurement of the person
        ("peak", "f8"),  # EM's weight times the Gaussian's normaliser on the floor
        ("count", "f8"),  # of its points
        ("moving", "f8"),  # of those not known to have zero Doppler
        ("z", "f8"),
        ("z_scatter", "f8"),
        ("furniture", "f8"),  # the points that furniture would give it
        ("evidence", "f8"),  # log likelihood ratio of a person against clutter
    ],
    align=True,
)


def new_scene(site: Site, period: float, settings: TrackerSettings) -> np.ndarray:
    """One SCENE record, without tracks."""
    scene = np.zeros(1, SCENE)
    scene["time"], scene["misled"], scene["period"] = -np.inf, -np.inf, period
    scene["room"] = (site.room.x, site.room.y) if site.room else (-np.inf, np.inf)
    for name in ("manoeuvre", "still_s", "surface_m"):
        scene[name] = getattr(settings, name)
    scene["coast_s"] = max(settings.coast_s, 2.5 * period)
    return scene


def new_radars(site: Site) -> np.ndarray:
    """One RADAR record for each radar of the site."""
    radars = np.zeros(len(site.radars), RADAR)
    for record, radar in zip(radars, site.radars, strict=True):
        record["position"], record["half_fov"] = radar.position, np.radians(radar.fov_deg / 2)
        record["right"], record["boresight"], _ = radar.rotation().T
    radars["rank"][_flooding_order(site)] = np.arange(len(radars))
    radars["reach"], radars["latest"], radars["recent"] = 6.0, -np.inf, np.nan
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
