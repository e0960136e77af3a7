"""The physics: from people, walls and furniture to one radar's detections.

Every source of points (a person, a multipath image of one, a piece of furniture) is a blob in range, bearing,
height and Doppler. The constants describe real point clouds; ``docs/simulator.md`` lists the statistics.
"""

from typing import NamedTuple

import numpy as np

from jcas_pipelines.radar.simulator.blobs import Blobs, Draws, distance_and_rate, wrap
from jcas_pipelines.radar.simulator.people import Paths
from jcas_pipelines.radar.simulator.scenario import Scenario

POINTS_AT_REFERENCE = 25.5
REFERENCE_RANGE_M = 3.5
RANGE_EXPONENT = 1.48  # 10 points at 6.5 m
SATURATION_RANGE_M = 2.4  # nearer than this a body overfills the beam
EXCESS_VARIANCE = 1.6  # of the count, over its mean; Poisson's own and the fades bring it to about 3
FADE_SIGMAS = 2.0  # a fade is a Gaussian excursion beyond this: 2.3% of the time
COHERENCE_S = 0.1  # faster frames share their fades and their jitter

RANGE_SPREAD_M = 0.079
BODY_WIDTH_M = 0.075
ARMS_WIDTH_M = 0.19
ANGLE_NOISE_PER_BEAM = 0.045
BODY_HEIGHT_M = 1.0
HEIGHT_SPREAD_M = 0.32
JITTER_M = (0.034, 0.046)  # of the whole cloud, in range and across; sampling adds the rest
WALKING_SPREAD_MPS = 0.3
STANDING_SPREAD_MPS = 0.1
STANDING_SHARE = 0.5  # someone standing fills fewer Doppler cells
SHADOW_WIDTH_M = 0.2

SCATTERERS = 2
SCATTERER_DETOUR_M = 0.3  # by way of the floor or the ceiling
GHOST_DUTY = 0.4  # the share of the floor from which a given path reaches the radar
GHOST_PATCH_M = 1.5
GHOST_BLUR = 1.5
FURNITURE_POINTS = 2.5

PERSON, GHOST, FURNITURE, NOISE = range(4)
SNR_DB = np.array([19.0, 16.0, 19.0, 13.0])  # by kind, at the reference range; the kinds overlap widely


class Detections(NamedTuple):
    """Points of several frames of one radar, in no order."""

    frame: np.ndarray  # (n,) index into the times asked for
    points: np.ndarray  # float32 (n, 5): x, y, z in the radar's own axes, Doppler and SNR
    kind: np.ndarray  # (n,) PERSON, GHOST, FURNITURE or NOISE


class RadarModel:
    """One radar in a scenario's room."""

    def __init__(
        self, scenario: Scenario, index: int, paths: Paths, furniture: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._radar, self._sensor, self._echoes = scenario.radars[index], scenario.sensor_of(index), scenario.echoes
        self._paths, self._room = paths, scenario.room
        self._origin = np.array(self._radar.position[:2])
        self._facing = np.radians(self._radar.yaw_deg + 90)
        self._half_fov = np.radians(self._radar.fov_deg / 2)
        self._frames_per_fade = max(1, round(COHERENCE_S / scenario.period_s))
        self._widths = np.array([ARMS_WIDTH_M if person.arms else BODY_WIDTH_M for person in scenario.people])
        self._furniture = furniture
        low, high = np.transpose([self._room.x, self._room.y])
        self._scatterers = np.clip(self._origin + rng.uniform(-5, 5, (SCATTERERS, 2)), low, high)
        direction = rng.uniform(0, 2 * np.pi, SCATTERERS + 4)
        self._ghost_waves = np.array([np.cos(direction), np.sin(direction)]) * np.pi / GHOST_PATCH_M
        self._ghost_phases = rng.uniform(0, 2 * np.pi, SCATTERERS + 4)

    def detect(self, times: np.ndarray, rng: np.random.Generator) -> Detections:
        """The points of consecutive frames taken at these true times."""
        position, velocity, present = self._paths.at(times)
        near = (present & (self._polar(position, velocity)[0] < self._sensor.max_range_m + 1)).any(axis=0)
        position, velocity = position[:, near], velocity[:, near]
        bodies = self._bodies(position, velocity, present[:, near], self._widths[near], rng)
        parts = (
            self._merge(self._draw(bodies, rng), bodies, rng),
            self._draw(self._ghosts(bodies, position, velocity), rng),
            self._draw(self._still(len(times)), rng),
            self._false_alarms(len(times), rng),
        )
        kind = np.repeat([PERSON, GHOST, FURNITURE, NOISE], [len(part.frame) for part in parts])
        return self._measure(Draws(*map(np.concatenate, zip(*parts, strict=True))), kind, rng)

    def _polar(self, position: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Range, bearing and range rate."""
        distance, rate = distance_and_rate(position - self._origin, velocity)
        return distance, np.arctan2(position[..., 1] - self._origin[1], position[..., 0] - self._origin[0]), rate

    def _bodies(
        self,
        position: np.ndarray,
        velocity: np.ndarray,
        present: np.ndarray,
        widths: np.ndarray,
        rng: np.random.Generator,
    ) -> Blobs:
        distance, bearing, rate = self._polar(position, velocity)
        walking = np.minimum(np.linalg.norm(velocity, axis=2) / 0.5, 1)
        count = POINTS_AT_REFERENCE * (REFERENCE_RANGE_M / np.maximum(distance, SATURATION_RANGE_M)) ** RANGE_EXPONENT
        glint, fade, along, across = self._flicker((4, *distance.shape), rng)
        log_variance = np.log1p(EXCESS_VARIANCE / count)
        count *= np.exp(np.sqrt(log_variance) * glint - log_variance / 2) * np.where(fade > FADE_SIGMAS, 0.03, 1)
        count *= self._sensor.density * present * (STANDING_SHARE + (1 - STANDING_SHARE) * walking)

        apart = bearing[:, :, None] - bearing[:, None]  # (frames, shadowed, shadowing)
        in_front = present[:, None] & (distance[:, None] < distance[:, :, None] - 0.2) & (np.cos(apart) > 0)
        shadow = np.exp(-0.5 * (distance[:, None] * np.sin(apart) / SHADOW_WIDTH_M) ** 2)
        count *= (1 - self._echoes.occlusion * shadow * in_front).prod(axis=2)
        return Blobs(
            points=count,
            range=distance - self._echoes.bias_m + JITTER_M[0] * along,
            bearing=bearing + JITTER_M[1] * across / distance,
            doppler=rate,
            depth=RANGE_SPREAD_M,
            width=widths,
            doppler_spread=STANDING_SPREAD_MPS + (WALKING_SPREAD_MPS - STANDING_SPREAD_MPS) * walking,
        )

    def _flicker(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Standard normal values (kinds, frames, people) that stay correlated for the coherence time."""
        knot, part = np.divmod(np.arange(shape[1]), self._frames_per_fade)
        knots = rng.standard_normal((shape[0], knot[-1] + 2, shape[2]))
        turn = (np.pi / 2 * part / self._frames_per_fade)[:, None]
        return knots[:, knot] * np.cos(turn) + knots[:, knot + 1] * np.sin(turn)

    def _ghosts(self, bodies: Blobs, position: np.ndarray, velocity: np.ndarray) -> Blobs:
        """Multipath: each person mirrored in each wall, and behind themselves by way of a scatterer."""
        images = []
        for axis, walls in enumerate((self._room.x, self._room.y)):
            flip = np.where(np.arange(2) == axis, -1, 1)
            images += [self._polar(position * flip + (1 - flip) * wall, velocity * flip) for wall in walls]
        for scatterer in self._scatterers:
            onward, onward_rate = distance_and_rate(position - scatterer, velocity)
            path = bodies.range + onward + np.linalg.norm(scatterer - self._origin)
            images.append((path / 2 + SCATTERER_DETOUR_M, bodies.bearing, (bodies.doppler + onward_rate) / 2))
        distance, bearing, rate = (np.stack(values, axis=2) for values in zip(*images, strict=True))
        seen = (np.abs(wrap(bearing - self._facing)) < self._half_fov) & (distance < self._sensor.max_range_m)
        lit = np.cos(position @ self._ghost_waves + self._ghost_phases) > np.cos(np.pi * GHOST_DUTY)
        share = seen * lit / (GHOST_DUTY * np.maximum(seen.sum(axis=2, keepdims=True), 1))
        count = self._echoes.multipath * bodies.points[..., None] * share
        spread = np.broadcast_to(np.asarray(bodies.doppler_spread)[..., None], count.shape)
        count, distance, bearing, rate, spread = (
            values.reshape(len(position), -1) for values in (count, distance, bearing, rate, spread)
        )
        return Blobs(count, distance, bearing, rate, GHOST_BLUR * RANGE_SPREAD_M, GHOST_BLUR * BODY_WIDTH_M, spread)

    def _still(self, frames: int) -> Blobs:
        distance, bearing, rate = self._polar(self._furniture, np.zeros(2))
        count = FURNITURE_POINTS * self._sensor.density * np.minimum(REFERENCE_RANGE_M / distance, 1)
        return Blobs(np.tile(count, (frames, 1)), distance, bearing, rate, 0.04, 0.05, 0.0)

    def _false_alarms(self, frames: int, rng: np.random.Generator) -> Draws:
        sensor = self._sensor
        frame = np.repeat(np.arange(frames), rng.poisson(self._echoes.noise_points * sensor.density, frames))
        bearing, doppler = rng.uniform(-1, 1, (2, len(frame))) * [[self._half_fov], [sensor.doppler_limit_mps]]
        return Draws(
            frame, frame * 0, rng.uniform(0.3, sensor.max_range_m, len(frame)), self._facing + bearing, doppler
        )

    def _draw(self, blobs: Blobs, rng: np.random.Generator) -> Draws:
        shape = blobs.points.shape
        cell = np.repeat(np.arange(blobs.points.size), rng.poisson(blobs.points).ravel())
        distance, bearing, doppler, depth, width, spread = (np.broadcast_to(f, shape).ravel()[cell] for f in blobs[1:])
        noise = rng.standard_normal((3, len(cell)))
        angle = np.hypot(width / np.maximum(distance, 0.3), ANGLE_NOISE_PER_BEAM * np.radians(self._sensor.beam_deg))
        frame, source = np.divmod(cell, max(shape[1], 1))
        return Draws(
            frame, source, distance + depth * noise[0], bearing + angle * noise[1], doppler + spread * noise[2]
        )

    def _merge(self, draws: Draws, bodies: Blobs, rng: np.random.Generator) -> Draws:
        """Where a second person in the beam fills the same range-Doppler cell, the two give one point, between them."""
        if not self._echoes.merging or bodies.points.shape[1] < 2:
            return draws
        frame, rows = draws.frame, np.arange(len(draws.frame))
        apart = wrap(bodies.bearing[frame] - bodies.bearing[frame, draws.source, None])
        in_range = (draws.range[:, None] - bodies.range[frame]) / np.hypot(RANGE_SPREAD_M, self._sensor.range_bin_m / 2)
        in_doppler = wrap(draws.doppler[:, None] - bodies.doppler[frame], self._sensor.doppler_limit_mps)
        shared = np.exp(-0.5 * (in_range**2 + (in_doppler / np.asarray(bodies.doppler_spread)[frame]) ** 2))
        shared *= (np.abs(apart) < np.radians(self._sensor.beam_deg)) & (bodies.points[frame] > 0)
        shared[rows, draws.source] = 0
        other = shared.argmax(axis=1)
        own_power, other_power = (
            bodies.points[frame, who] * rng.exponential(size=len(rows)) for who in (draws.source, other)
        )
        pull = other_power / (own_power + other_power)
        merged = rng.random(len(rows)) < shared[rows, other]
        draws = draws._replace(bearing=draws.bearing + merged * pull * apart[rows, other])
        return Draws(*(values[~merged | (pull < 0.5)] for values in draws))  # the stronger echo keeps the cell

    def _measure(self, draws: Draws, kind: np.ndarray, rng: np.random.Generator) -> Detections:
        """Into the radar's own axes, through its range bins, Doppler bins and field of view."""
        sensor, size = self._sensor, len(kind)
        height = rng.normal(np.where(kind == FURNITURE, 0.7, BODY_HEIGHT_M), HEIGHT_SPREAD_M) - self._radar.position[2]
        offset = np.column_stack([draws.range * np.cos(draws.bearing), draws.range * np.sin(draws.bearing), height])
        own, slant = offset @ self._radar.rotation(), np.hypot(draws.range, height)
        binned = np.maximum(np.round(slant / sensor.range_bin_m), 1) * sensor.range_bin_m
        doppler = wrap(draws.doppler, sensor.doppler_limit_mps)
        doppler = np.round(doppler / sensor.doppler_step_mps) * sensor.doppler_step_mps + 0.0  # never -0.0
        snr = SNR_DB[kind] - 10 * np.log10(binned / REFERENCE_RANGE_M) + rng.normal(0, 3, size)
        reported = doppler if sensor.reports_doppler else np.full(size, np.nan)
        points = np.column_stack([(own * (binned / slant)[:, None]).round(3), reported, snr.round(1)])
        seen = (np.abs(np.arctan2(own[:, 0], own[:, 1])) <= self._half_fov) & (binned <= sensor.max_range_m)
        seen &= draws.range > 0.1
        return Detections(draws.frame[seen], points[seen].astype(np.float32), kind[seen])
