"""One radar's tracker, or a parameter server's."""

import math
from collections import deque
from collections.abc import Sequence
from functools import lru_cache, partial
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from jcas_pipelines.fusion.header import Kind, MalformedMessage
from jcas_pipelines.fusion.messages import Message, decode, encode, thin
from jcas_pipelines.fusion.node import POSITION_COLUMNS, Cloud, Estimate, Mixture, Observation
from jcas_pipelines.fusion.settings import CleaningSettings
from jcas_pipelines.fusion.tracked import state
from jcas_pipelines.fusion.tracked.detecting.doppler import doppler_scale, new_check
from jcas_pipelines.fusion.tracked.detecting.learning import new_sensor
from jcas_pipelines.fusion.tracked.detecting.summaries import summarise
from jcas_pipelines.fusion.tracked.filtering.bearings import absorb_bearings
from jcas_pipelines.fusion.tracked.filtering.registration import new_equations
from jcas_pipelines.fusion.tracked.filtering.reports import absorb
from jcas_pipelines.fusion.tracked.managing.estimates import estimate
from jcas_pipelines.fusion.tracked.messages import MAX_COMPONENTS, RADAR_BYTES, SUMMARY, Summaries
from jcas_pipelines.fusion.tracked.parameters import Parameters, parameter_record
from jcas_pipelines.fusion.tracked.scoring.scorer import trained_scorer
from jcas_pipelines.fusion.tracked.settings import TrackerSettings
from jcas_pipelines.radar.site import Site

MAX_WAITING = 1024
"""Frames and sets of bearings kept for the next ``fuse``; beyond that the oldest go."""

_CLEANING, _PARAMETERS = CleaningSettings(), Parameters()


@lru_cache(maxsize=64)  # the nodes of one process all read the same broadcasts
def _decode(message: bytes) -> Message:
    report = decode(message)
    if report.kind is not Kind.TRACKED:
        raise MalformedMessage(f"a {report.kind.name} message is not one of the tracked mode")
    return report


class TrackedNode:
    """Keeps its own tracks, from the component summaries of its radar and of the radars that it hears.

    Its own summaries are encoded and decoded like the others', so nodes that hear the same messages hold the
    same tracks. ``index`` is the radar's place in the site, or ``None`` for a parameter server, which only fuses.
    Other ``parameters`` and another ``scorer`` are for fitting them.
    """

    def __init__(
        self,
        site: Site,
        index: int | None,
        period: float,
        settings: TrackerSettings,
        cleaning: CleaningSettings = _CLEANING,
        parameters: Parameters = _PARAMETERS,
        scorer: np.ndarray | None = None,
    ) -> None:
        self._index, self._settings = index, settings
        self._parameters = parameter_record(parameters, settings, period)
        self._scorer = trained_scorer() if scorer is None else scorer
        self._scene, self._radars = state.new_scene(site, index, cleaning), state.new_radars(site, parameters)
        self._tracks = np.zeros(state.MAX_TRACKS, state.TRACK)
        self._state = self._scene, self._tracks, self._radars
        self._equations = new_equations(len(site.radars))
        radar = site.radars[index or 0]
        self._new_sensor = partial(new_sensor, index or 0, period, radar.doppler_limit_mps or 0.0, parameters)
        self._sensor = self._new_sensor()
        self._check, self._probes = new_check(np.array(radar.position))
        self._doppler_scale = 1.0
        self._components, self._fitted = np.zeros(state.MAX_TRACKS + state.MAX_CANDIDATES, state.COMPONENT), 0
        self._about, self._summaries = np.zeros(RADAR_BYTES, np.uint8), np.zeros(MAX_COMPONENTS, SUMMARY)
        self._own: deque[bytes] = deque(maxlen=MAX_WAITING)
        self._bearings: deque[tuple[int, float, np.ndarray, np.ndarray]] = deque(maxlen=MAX_WAITING)
        self._time, self._horizon = -np.inf, settings.max_delay_s + period

    def observe(self, cloud: Cloud) -> Observation:
        """Fit one of this radar's frames. An empty frame matters too: it speaks against ghosts."""
        if self._index is None:
            raise ValueError("a parameter server has no radar to observe with")
        time, points = float(cloud.time), np.ascontiguousarray(cloud.points, np.float32)
        self._check_doppler(time, points)
        outputs = self._components, self._about, self._summaries
        fit, self._fitted = summarise(
            self._parameters, self._scorer, *self._state, self._sensor, time, points, *outputs
        )
        message = encode(Message(Kind.TRACKED, self._index, time, Summaries(self._about, self._summaries[: len(fit)])))
        self._own.append(message)
        if self._settings.max_message_bytes:
            message = thin(message, self._settings.max_message_bytes)
        return Observation(_mixture(fit), message, points=len(points))

    @property
    def components(self) -> np.ndarray:
        """The last frame's COMPONENT records, sent or not. The next frame overwrites them."""
        return self._components[: self._fitted]

    @property
    def doppler_scale(self) -> float:
        """The factor now applied to this radar's Doppler; NaN while that only tells moving from static points."""
        return self._doppler_scale

    def _check_doppler(self, time: float, points: np.ndarray) -> None:
        scale, before = doppler_scale(self._parameters, self._check, self._probes, time, points), self._doppler_scale
        if scale == before or (math.isnan(scale) and math.isnan(before)):
            return
        if before == 1.0:  # what it has learned with wrong Doppler is wrong too
            self._sensor = self._new_sensor()
        self._doppler_scale = self._sensor["doppler_scale"] = scale
        self._sensor["doppler_limit"] = 0.0 if math.isnan(scale) else abs(scale) * self._check["fastest"]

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
        time = float(time)
        if time < self._time - self._horizon:  # the clock was set back: the tracks lie in the future
            self._scene["time"], self._scene["tracks"] = time, 0
            self._radars["latest"], self._radars["recent"] = -np.inf, np.nan
        self._time = time
        reports = [_decode(bytes(message)) for message in (*self._own, *messages)]
        self._own.clear()
        reports.sort(key=attrgetter("time", "sender"))
        for report in reports:
            if abs(time - report.time) <= self._horizon and report.sender < len(self._radars):
                absorb(self._parameters, *self._state, self._equations, time, report.time, report.sender, *report.body)
        while self._bearings:
            radar, then, angles, sigmas = self._bearings.popleft()
            if abs(time - then) <= self._horizon:
                absorb_bearings(self._parameters, *self._state, radar, then, angles, sigmas)
        records, posterior = estimate(self._parameters, *self._state, time)
        rows, people = np.frombuffer(records).reshape(-1, len(POSITION_COLUMNS)), len(posterior)
        return Estimate(_mixture(posterior), rows[:people], candidates=rows[people:])


def _mixture(gaussians: np.ndarray) -> Mixture:
    return Mixture(gaussians["weight"], gaussians["mean"], gaussians["covariance"])
