"""From a capture of one person walking to a calibrated site."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.calibration.adjustment import adjust
from jcas_pipelines.fusion.calibration.matching import INLIER_M, MIN_SHARED_S, Match, NoMatch, Pose, match, walked
from jcas_pipelines.fusion.calibration.trails import STEP_S, Trail, find_trails
from jcas_pipelines.fusion.checks.blobs import behind_surface
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.site import Site

CROWDED = 0.45
MAX_TELLING = 0.2

MAX_SIGMAS = {"sigma_position_m": 0.12, "sigma_yaw_deg": 1.5, "sigma_clock_s": 0.05}
"""A fit with a larger standard error is refused."""


class Calibration(NamedTuple):
    """The site with fitted poses and clock offsets, and how well they fit."""

    site: Site
    radars: pd.DataFrame
    """``radar, x_m, y_m, yaw_deg, clock_offset_s, residual_m, shared_s`` and the standard errors of ``MAX_SIGMAS``."""

    def report(self) -> str:
        """The fit as a plain table."""
        return self.radars.to_string(index=False, float_format="{:.3f}".format)


def calibrate(
    tables: Iterable[pd.DataFrame],
    site: Site,
    max_offset_s: float | None = None,
    source: str = "the capture",
    progress: Progress = silent,
) -> Calibration:
    """Find x, y, yaw and clock offset of every radar but the first, whatever ``site`` says of them.

    ``tables`` are a capture's points while one person walks. Height, tilt and roll stay as they are. Any clock offset
    is searched unless ``max_offset_s`` bounds it. A walk that cannot fix a pose is an ``InputError`` naming ``source``.
    """
    if len(site.radars) < 2:
        raise InputError(f"{source}: there is one radar, and the first stays as it is. Record with at least two.")
    trails = find_trails(tables, site)
    for radar, trail in zip(site.radars, trails, strict=True):
        if not walked(trail):
            raise InputError(
                f"{source}: radar {radar.name!r} saw nobody walk about for {MIN_SHARED_S:g} s, so the poses cannot be "
                "found. Record one person who walks a few metres each way, in every radar's view."
            )
    fit = adjust(trails, _chain(trails, site, max_offset_s, source, progress))
    if _several_people(trails, fit.poses):
        raise InputError(f"{source}: the radars see more than one person move. Record one person alone.")

    first = site.radars[0]
    room = Pose(complex(*first.position[:2]), np.radians(first.yaw_deg), trails[0].start + first.clock_offset_s)
    radars = [first]
    for radar, trail, pose in zip(site.radars[1:], trails[1:], map(room.after, fit.poses[1:]), strict=True):
        fitted = {
            "position": (round(float(pose.shift.real), 3), round(float(pose.shift.imag), 3), radar.position[2]),
            "yaw_deg": round(float(np.degrees(pose.yaw) + 180) % 360 - 180, 2),
            "clock_offset_s": round(float(pose.lag - trail.start), 4),
        }
        radars.append(radar.model_copy(update=fitted))
    table = pd.DataFrame(
        [(radar.name, *radar.position[:2], radar.yaw_deg, radar.clock_offset_s) for radar in radars],
        columns=["radar", "x_m", "y_m", "yaw_deg", "clock_offset_s"],
    ).assign(
        residual_m=fit.residuals,
        shared_s=fit.shared_s,
        sigma_position_m=np.hypot(*fit.sigmas[:, :2].T),
        sigma_yaw_deg=np.degrees(fit.sigmas[:, 2]),
        sigma_clock_s=fit.sigmas[:, 3],
    )
    for row in table[1:].itertuples():
        if row.shared_s < MIN_SHARED_S or any(getattr(row, name) > limit for name, limit in MAX_SIGMAS.items()):
            raise InputError(
                f"{source}: {row.shared_s:.0f} s of shared walk fix radar {row.radar!r} only to "
                f"{row.sigma_position_m:.2f} m, {row.sigma_yaw_deg:.1f} degrees and {row.sigma_clock_s * 1000:.0f} ms. "
                "Walk for longer, and over more of the floor that it shares with the others."
            )
    return Calibration(site.model_copy(update={"radars": tuple(radars)}), table)


def _several_people(trails: list[Trail], poses: list[Pose]) -> bool:
    """Strong ghosts crowd the frames too. Only a second person makes two radars' trails part, or their rivals meet."""
    for (one, pose), (other, other_pose) in combinations(zip(trails, poses, strict=True), 2):
        times = one.times + pose.lag - other_pose.lag
        walker, rival = (
            np.abs(pose.apply(behind_surface(ours)) - other_pose.apply(behind_surface(theirs.at(times))))
            for ours, theirs in ((one.places, other), (one.rivals, other._replace(places=other.rivals)))
        )
        together = np.isfinite(walker).sum()
        telling = ((walker > INLIER_M) | (rival < INLIER_M)).sum()
        crowded = (one.crowding + other.crowding) / 2 > CROWDED
        if crowded and together * STEP_S >= MIN_SHARED_S and telling > MAX_TELLING * together:
            return True
    return False


def _chain(trails: list[Trail], site: Site, max_offset_s: float | None, source: str, progress: Progress) -> list[Pose]:
    """Place the radars one by one, best match first, so that a radar need share no view with the first."""
    poses, newest = {0: Pose()}, 0
    links: list[tuple[Match, int, int]] = []
    refusals: dict[int, str] = {}
    while loose := [index for index in range(len(trails)) if index not in poses]:
        for index in loose:
            try:
                links.append((match(trails[newest], trails[index], max_offset_s), newest, index))
            except NoMatch as refusal:
                names = site.radars[index].name, site.radars[newest].name
                refusals.setdefault(index, f"radar {names[0]!r} cannot be placed from {names[1]!r}: {refusal}")
        links = [link for link in links if link[2] in loose]
        if not links:
            raise InputError(f"{source}: {refusals[loose[0]]}.")
        found, known, newest = max(links, key=lambda link: link[0].shared_s / link[0].misfit)
        poses[newest] = poses[known].after(found.pose)
        progress("placing radars", len(poses), len(trails))
    return [poses[index] for index in range(len(trails))]
