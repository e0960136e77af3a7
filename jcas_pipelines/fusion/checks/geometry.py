"""What one radar shows by itself: the units and axes of its points, and whether they fall in the room."""

from typing import Any

import numpy as np

from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.checks.view import View, inside
from jcas_pipelines.fusion.checks.walkers import walked_s
from jcas_pipelines.radar.site import Radar, Site

MAX_HEIGHT_M = 20.0  # 0.3 m is 30 cm, and nobody tracks people from higher up
MAX_ROOM_M = 200.0
MIN_POINTS = 30
FAR_M = 80.0  # a quarter of the points are never further; in centimetres, someone at 1 m is
NEAR_M = 0.1
USUAL_RANGE_M = 3.0
PER_METRE = {"m": 1, "cm": 100, "mm": 1000}
ASIDE_M = 0.05
NEVER = 0.005  # a share of the points
SOME_BEHIND = 0.02  # no radar reports any behind it
MANY_BEHIND = 0.2
MIN_WALK_S = 5.0
WALL_M = 0.4
HEIGHTS_M = (-1.0, 2.8)  # of a walker's cloud, with room for a site that puts the radar at height 0
IN_METRES = "Give the positions, the room, zones and lines in metres."


def check_site(site: Site) -> list[Finding]:
    """What is plainly not in metres, before any point is read."""
    remedy = f"so the site is probably in centimetres or millimetres. {IN_METRES}"
    highest = max(site.radars, key=lambda radar: radar.position[2])
    if highest.position[2] > MAX_HEIGHT_M:
        message = f"Radar {highest.name!r} is {highest.position[2]:g} m high, {remedy}"
        return [Finding(None, "units", Level.STOP, message)]
    if site.room and (width := min(np.ptp(site.room.x), np.ptp(site.room.y))) >= MAX_ROOM_M:
        return [Finding(None, "units", Level.WARNING, f"The room is {width:g} m wide, {remedy}")]
    return []


def check_units(radar: Radar, points: np.ndarray) -> Finding:
    """From how far away the radar's points, moving or not, seem to be."""
    if len(points) < MIN_POINTS:
        return Finding(radar.name, "units", Level.NOTE, "It has too few points to show their units and axes.")
    middle, far = np.quantile(np.linalg.norm(points["xyz"], axis=1), [0.5, 0.75])
    in_file = far * PER_METRE[radar.units]
    meant = min(PER_METRE, key=lambda unit: abs(np.log(max(in_file, 1e-9) / PER_METRE[unit] / USUAL_RANGE_M)))
    if meant != radar.units and not NEAR_M < far < FAR_M:
        message = f"Its points would be {middle:.3g} m away, so they are not in {radar.units}."
        return Finding(radar.name, "units", Level.MENDED, message, {"units": meant})
    return Finding(radar.name, "units", Level.OK, f"Half of its points are within {middle:.1f} m.")


def check_axes(radar: Radar, points: np.ndarray) -> Finding:
    """A radar sees only what is ahead of it, so the axis that is never negative is its boresight."""

    def finding(level: Level, message: str, **settings: Any) -> Finding:
        return Finding(radar.name, "axes", level, message, settings)

    x, y, _ = points["xyz"].T
    behind = np.mean(y < -ASIDE_M)
    out_of_view = np.mean(np.abs(np.degrees(np.arctan2(x, y))) > radar.fov_deg / 2 + 5)
    other, its_boresight = ("ros", x) if radar.axes == "ti" else ("ti", -x)
    if radar.fov_deg > 180:
        return finding(Level.NOTE, "Its axes are not checked, since its fov_deg lets it see behind itself.")
    if np.mean(its_boresight < -ASIDE_M) < NEVER and (behind > SOME_BEHIND or out_of_view > 0.8):
        axis = "x, as in ROS" if other == "ros" else "y, as in TI's axes"
        return finding(Level.MENDED, f"Its points lie ahead along {axis}.", axes=other)
    if behind > MANY_BEHIND:
        return finding(
            Level.STOP,
            f"{behind:.0%} of its points lie behind it. Export them in the radar's own axes: x right, y ahead and z "
            "up. If they are in the room's axes already, give it fov_deg: 360, and no yaw or tilt.",
        )
    return finding(Level.OK, "Its points lie ahead of it.")


def check_view(view: View, site: Site) -> Finding:
    """Whether its walkers are in the room, and at a person's height."""
    radar, walkers = view.radar, view.walkers
    seen, within = walked_s(walkers), walked_s(walkers[inside(site.room, walkers["place"], WALL_M)])
    boresight = radar.position + np.outer(np.arange(0.5, 50, 0.25), view.rotation[:, 1])
    faces = inside(site.room, boresight[:, 0] + 1j * boresight[:, 1]).any()
    remedy = "Check its position and yaw_deg (0 faces +y, and 90 faces -x), and the room."
    height = float(np.median(walkers["height"])) if seen >= MIN_WALK_S else 1.0
    if not faces and within <= 0.1 * seen:
        level = Level.STOP if seen >= MIN_WALK_S else Level.WARNING
        message = f"It faces out of the room, so its points are of no use. {remedy}"
    elif seen >= MIN_WALK_S and within < 0.5 * seen:
        level = Level.WARNING
        message = f"For {1 - within / seen:.0%} of the time its walkers are outside the room, and not tracked. {remedy}"
    elif not HEIGHTS_M[0] < height < HEIGHTS_M[1]:
        level = Level.WARNING
        message = f"It puts walkers at a height of {height:.1f} m. Check its height and tilt_deg (positive is down)."
    else:
        level, message = Level.OK, f"It sees people walk in the room for {within:.0f} s."
    return Finding(radar.name, "view", level, message)
