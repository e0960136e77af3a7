"""One radar's tracker, or a parameter server's."""

import math
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike

from jcas_pipelines.fusion.header import Kind, pack_header
from jcas_pipelines.fusion.node import Cloud, Estimate, Mixture, Observation
from jcas_pipelines.fusion.tracked import state
from jcas_pipelines.fusion.tracked.detecting import clutter as furniture
from jcas_pipelines.fusion.tracked.detecting.doppler import doppler_scale, new_check
from jcas_pipelines.fusion.tracked.detecting.learning import new_sensor
from jcas_pipelines.fusion.tracked.detecting.points import POINT
from jcas_pipelines.fusion.tracked.detecting.summaries import summarise
from jcas_pipelines.fusion.tracked.filtering.bearings import absorb_bearings
from jcas_pipelines.fusion.tracked.filtering.reports import absorb, estimate
from jcas_pipelines.fusion.tracked.managing.lifecycle import advance
from jcas_pipelines.fusion.tracked.messages import MAX_COMPONENTS, SUMMARY, decode, thin
from jcas_pipelines.fusion.tracked.settings import TrackerSettings
from jcas_pipelines.radar.site import Site

MAX_WAITING = 1024
"""Frames and sets of bearings kept for the next ``fuse``; beyond that the oldest go."""


_decode = lru_cache(maxsize=64)(decode)  # the nodes of one process all read the same broadcasts


class TrackedNode:
    """Keeps its own tracks, from the component summaries of its radar and of the radars that it hears.

    Its own summaries are encoded and decoded like the others', so nodes that hear the same messages hold the
    same tracks. ``index`` is the radar's place in the site, or ``None`` for a parameter server, which only fuses.
    """

    def __init__(self, site: Site, index: int | None, period: float, settings: TrackerSettings) -> None:
        self._index, self._settings = index, settings
        self._scene = state.new_scene(site, period, settings)
        self._radars = state.new_radars(site)
        self._tracks = np.zeros(state.MAX_TRACKS, state.TRACK)
        self._sensor, self._furniture = new_sensor(period), furniture.new_map()
        self._check, self._probes = new_check(self._radars["position"][index or 0])
        self._doppler_scale = 1.0
        self._points = np.zeros(0, POINT)
        self._components = np.zeros(state.MAX_TRACKS + state.MAX_CANDIDATES, state.COMPONENT)
        self._about = np.zeros(4, np.uint8)
        self._summaries = np.zeros(MAX_COMPONENTS, SUMMARY)
        self._own: deque[bytes] = deque(maxlen=MAX_WAITING)
        self._bearings: deque[tuple[int, float, np.ndarray, np.ndarray]] = deque(maxlen=MAX_WAITING)
        self._time, self._horizon = -np.inf, settings.max_delay_s + period

    def observe(self, cloud: Cloud) -> Observation:
        """Fit one of this radar's frames. An empty frame matters too: it speaks against ghosts."""
        if self._index is None:
            raise ValueError("a parameter server has no radar to observe with")
        points = np.ascontiguousarray(cloud.points, np.float32)
        if len(points) > len(self._points):
            self._points = np.zeros(2 * len(points), POINT)
        self._check_doppler(float(cloud.time), points)
        fit = summarise(
            self._scene, self._tracks, self._radars, self._index, self._sensor, self._furniture, float(cloud.time),
            points, self._points, self._components, self._about, self._summaries,
        )  # fmt: skip
        header = pack_header(Kind.TRACKED, self._index, cloud.time)
        message = header + self._about.tobytes() + self._summaries[: len(fit)].tobytes()
        self._own.append(message)
        if self._settings.max_message_bytes:
            message = thin(message, self._settings.max_message_bytes)
        mixture = Mixture(fit[:, 0], fit[:, 1:4], fit[:, 4:].reshape(-1, 3, 3))
        return Observation(mixture, message, points=len(points))

    @property
    def doppler_scale(self) -> float:
        """The factor now applied to this radar's Doppler; NaN while that only tells moving from static points."""
        return self._doppler_scale

    def _check_doppler(self, time: float, points: np.ndarray) -> None:
        scale, before = doppler_scale(self._check, self._probes, time, points), self._doppler_scale
        if scale == before or (math.isnan(scale) and math.isnan(before)):
            return
        if before == 1.0:  # what it has learned with wrong Doppler is wrong too
            self._sensor, self._furniture = new_sensor(self._scene["period"][0]), furniture.new_map()
        self._doppler_scale = self._sensor["doppler_scale"] = scale
        self._sensor["fastest"] = 0.0 if math.isnan(scale) else abs(scale) * self._check["fastest"]

    def add_bearings(self, radar: int, time: float, angles: ArrayLike, sigma: ArrayLike) -> None:
        """Give the next ``fuse`` the directions in which a sensor at radar ``radar`` saw something at ``time``.

        ``angles`` are radians from its boresight, positive to its right; ``sigma`` is their standard deviation, one
        for all or one each. They need no labels and some may be false; NaN is skipped. They stay in this node.
        """
        angles, sigmas = np.broadcast_arrays(np.ravel(angles).astype(float), np.ravel(sigma).astype(float))
        known = np.isfinite(angles)
        if not 0 <= radar < len(self._radars):
            raise ValueError(f"the site has no radar {radar}")
        if not (sigmas[known] > 0).all():
            raise ValueError("the standard deviation of a bearing must be positive")
        self._bearings.append((int(radar), float(time), angles[known], sigmas[known]))

    def fuse(self, time: float, messages: Sequence[bytes]) -> Estimate:
        """Take in the frames observed and the messages received, oldest first, and estimate the people at ``time``."""
        time, scene, tracks = float(time), self._scene, self._tracks
        if time < self._time - self._horizon:  # the clock was set back: the tracks lie in the future
            scene["time"], scene["tracks"], self._radars["latest"], self._radars["recent"] = time, 0, -np.inf, np.nan
        self._time = time
        reports = [_decode(bytes(message)) for message in (*self._own, *messages)]
        self._own.clear()
        reports.sort(key=itemgetter(0, 1))
        for then, sender, about, summaries in reports:
            if abs(time - then) <= self._horizon and sender < len(self._radars):
                advance(scene, tracks, min(then, time))
                absorb(scene, tracks, self._radars, then, sender, about, summaries)
        advance(scene, tracks, time)
        while self._bearings:
            radar, then, angles, sigmas = self._bearings.popleft()
            if abs(time - then) <= self._horizon:
                absorb_bearings(scene, tracks, self._radars, radar, then, angles, sigmas)
        rows = estimate(scene, tracks)
        return Estimate(Mixture(rows[:, 10], rows[:, 1:4], rows[:, 11:].reshape(-1, 3, 3)), rows[:, :10])
