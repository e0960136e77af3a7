"""The physics: from people, walls and furniture to one radar's detections.

Every source of points (a person, a multipath image of one, a piece of furniture) is a blob in range, bearing,
height and Doppler. The constants describe real point clouds; ``tests/radar/test_simulator.py`` measures them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jcas_pipelines.radar.simulator import detector, gait, reflections
from jcas_pipelines.radar.simulator.blobs import (
    BODY_HEIGHT_M,
    HEIGHT_SPREAD_M,
    REFERENCE_RANGE_M,
    Blobs,
    Draws,
    distance_and_rate,
    wrap,
)
from jcas_pipelines.radar.simulator.people import Paths
from jcas_pipelines.radar.simulator.scenario import Reflector, Scenario

POINTS_AT_REFERENCE = 25.5
RANGE_EXPONENT = 1.48  # 10 points at 6.5 m
SATURATION_RANGE_M = 2.4  # nearer than this a body overfills the beam
EXCESS_VARIANCE = 1.6  # of the count, over its mean; Poisson's own and the fades bring it to about 3
FADE_SIGMAS = 2.0  # a fade is a Gaussian excursion beyond this: 2.3% of the time
COHERENCE_S = 0.1  # faster frames share their fades and their jitter

RANGE_SPREAD_M = 0.079
BODY_WIDTH_M = 0.075
ARMS_WIDTH_M = 0.19
ANGLE_NOISE_PER_BEAM = 0.045
JITTER_M = (0.034, 0.046)  # of the whole cloud, in range and across; sampling adds the rest
WALKING_SPREAD_MPS = 0.3
STANDING_SPREAD_MPS = 0.1
STANDING_SHARE = 0.5  # someone standing fills fewer Doppler cells
SHADOW_WIDTH_M = 0.2
HEAD_HEIGHT_M = 1.75
TOP_VIEW_M = 0.4  # from straight above the head and shoulders reflect, which are this much higher than the centre
SHOULDERS_M = 0.1  # and wider by this

SEATED_HEIGHT_M = 0.85
SHIFTING_SPREAD_MPS = 0.15
RESTING_SPREAD_MPS = 0.005  # breathing

SCATTERERS = 2
SCATTERER_DETOUR_M = 0.3  # by way of the floor or the ceiling
GHOST_DUTY = 0.4  # the share of the floor from which a given path reaches the radar
GHOST_PATCH_M = 1.5
GHOST_SIZE_M = (1.5 * RANGE_SPREAD_M, 1.5 * BODY_WIDTH_M)
FURNITURE_POINTS = 2.5
FURNITURE_HEIGHT_M = 0.7

PERSON, GHOST, FURNITURE, NOISE, REFLECTOR = range(5)
SNR_DB = np.array([19.0, 16.0, 19.0, 13.0, 19.0])  # by kind, at the reference range; the kinds overlap widely


class Detections(NamedTuple):
    """Points of several frames of one radar, in no order."""

    frame: np.ndarray  # (n,) index into the times asked for
    points: np.ndarray  # float32 (n, 5): x, y, z in the radar's own axes, Doppler and SNR
    kind: np.ndarray  # (n,) PERSON, GHOST, FURNITURE, NOISE or REFLECTOR


class RadarModel:
    """One radar in a scenario's room."""

    def __init__(
        self, scenario: Scenario, index: int, paths: Paths, furniture: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._radar, self._sensor, self._echoes = scenario.radars[index], scenario.sensor_of(index), scenario.echoes
        self._paths, self._room = paths, scenario.room
        self._reflectors, self._mirrors = scenario.reflectors, scenario.mirrors
        self._origin, self._height = np.array(self._radar.position[:2]), self._radar.position[2]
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
        if self._echoes.gait:
            bodies = bodies._replace(swing=gait.swing(times, np.flatnonzero(near)))
        bodies = _seat(bodies, *(flags[:, near] for flags in self._paths.posture(times)))
        parts = [
            (PERSON, self._merge(self._draw(bodies, rng), bodies, rng)),
            (GHOST, self._draw(self._ghosts(bodies, position, velocity), rng)),
            (FURNITURE, self._draw(self._still(len(times)), rng)),
            (NOISE, self._false_alarms(len(times), rng)),
            *((GHOST, self._draw(blobs, rng)) for blobs in self._reflections(bodies, position, velocity)),
            *((REFLECTOR, self._draw(self._spinning(reflector, times), rng)) for reflector in self._reflectors),
        ]
        if self._sensor.groups_peaks:
            parts = [(kind, detector.group_peaks(part)) for kind, part in parts]
        kinds, draws = zip(*parts, strict=True)
        kind = np.repeat(kinds, [len(part.frame) for part in draws])
        echoes = Draws(*map(np.concatenate, zip(*draws, strict=True)))
        snr = SNR_DB[kind]
        points, seen = detector.measure(echoes, snr, self._radar, self._sensor, self._echoes.in_3d, rng)
        return Detections(echoes.frame[seen], points[seen], kind[seen])

    def _polar(self, position: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Range, bearing and range rate."""
        distance, rate = distance_and_rate(position - self._origin, velocity)
        bearing = np.arctan2(position[..., 1] - self._origin[1], position[..., 0] - self._origin[0])
        return distance, bearing, rate * self._level(distance)

    def _level(self, distance: np.ndarray) -> np.ndarray:
        """The cosine of the angle at which the radar looks down on someone this far along the floor."""
        return distance / np.hypot(distance, self._height - BODY_HEIGHT_M) if self._echoes.in_3d else np.ones(1)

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
        level = self._level(distance)
        slant = np.maximum(distance / level, SATURATION_RANGE_M)
        count = POINTS_AT_REFERENCE * (REFERENCE_RANGE_M / slant) ** RANGE_EXPONENT
        glint, fade, along, across = self._flicker((4, *distance.shape), rng)
        log_variance = np.log1p(EXCESS_VARIANCE / count)
        count *= np.exp(np.sqrt(log_variance) * glint - log_variance / 2) * np.where(fade > FADE_SIGMAS, 0.03, 1)
        share = gait.share(rate) if self._echoes.gait else STANDING_SHARE + (1 - STANDING_SHARE) * walking
        count *= self._sensor.density * present * share
        widest = gait.SPREAD_MPS if self._echoes.gait else WALKING_SPREAD_MPS

        apart = bearing[:, :, None] - bearing[:, None]  # (frames, shadowed, shadowing)
        in_front = present[:, None] & (distance[:, None] < distance[:, :, None] - 0.2) & (np.cos(apart) > 0)
        if self._echoes.in_3d:  # a high radar looks over the heads
            sight = self._height - (self._height - BODY_HEIGHT_M) * distance[:, None] / distance[:, :, None]
            in_front &= sight < HEAD_HEIGHT_M
        shadow = np.exp(-0.5 * (distance[:, None] * np.sin(apart) / SHADOW_WIDTH_M) ** 2)
        count *= (1 - self._echoes.occlusion * shadow * in_front).prod(axis=2)
        return Blobs(
            points=count,
            range=distance - self._echoes.bias_m * level + JITTER_M[0] * along,
            bearing=bearing + JITTER_M[1] * across / distance,
            doppler=rate,
            depth=RANGE_SPREAD_M,
            width=widths,
            doppler_spread=STANDING_SPREAD_MPS + (widest - STANDING_SPREAD_MPS) * walking,
            height=BODY_HEIGHT_M + TOP_VIEW_M * (1 - level),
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
        count, distance, bearing, rate, spread, swing = (
            np.broadcast_to(values, count.shape).reshape(len(position), -1)
            for values in (count, distance, bearing, rate, *np.atleast_3d(bodies.doppler_spread, bodies.swing))
        )
        return Blobs(count, distance, bearing, rate, *GHOST_SIZE_M, spread, swing=swing)

    def _reflections(self, bodies: Blobs, position: np.ndarray, velocity: np.ndarray) -> Iterator[Blobs]:
        """Echoes by way of a wall on one leg only, of the floor, and of the mirrors."""
        source = bodies._replace(depth=GHOST_SIZE_M[0], width=GHOST_SIZE_M[1])
        surfaces = [(np.array(mirror.ends), mirror.strength, mirror.strength / 2) for mirror in self._mirrors]
        if self._echoes.wall_bounce:
            surfaces += [(ends, 0, self._echoes.wall_bounce) for ends in reflections.walls(self._room)]
        for ends, both_legs, one_leg in surfaces:
            *mirrored, reaches = reflections.mirrored(position, velocity, ends, self._origin)
            distance, bearing, rate = self._polar(*mirrored)
            image = source._replace(points=source.points * reaches, range=distance, bearing=bearing, doppler=rate)
            yield image._replace(points=image.points * both_legs)
            yield from reflections.one_leg(source, image, one_leg)
        if self._echoes.floor_bounce:
            yield reflections.off_the_floor(source, self._height, self._echoes.floor_bounce)

    def _spinning(self, reflector: Reflector, times: np.ndarray) -> Blobs:
        distance, bearing, rate = self._polar(np.array([reflector.position[:2]]), np.zeros(2))
        on = (times[:, None] >= reflector.on_s) & (times[:, None] < reflector.off_s)
        count = on * reflector.points * self._sensor.density * np.minimum(REFERENCE_RANGE_M / distance, 1)
        spread, height = reflector.doppler_spread_mps, reflector.position[2]
        return Blobs(count, distance, bearing, rate, 0.05, 0.08, spread, height, height_spread=0.15)

    def _still(self, frames: int) -> Blobs:
        distance, bearing, rate = self._polar(self._furniture, np.zeros(2))
        count = FURNITURE_POINTS * self._sensor.density * np.minimum(REFERENCE_RANGE_M / distance, 1)
        return Blobs(np.tile(count, (frames, 1)), distance, bearing, rate, 0.04, 0.05, 0.0, FURNITURE_HEIGHT_M)

    def _false_alarms(self, frames: int, rng: np.random.Generator) -> Draws:
        sensor = self._sensor
        frame = np.repeat(np.arange(frames), rng.poisson(self._echoes.noise_points * sensor.density, frames))
        bearing, doppler = rng.uniform(-1, 1, (2, len(frame))) * [[self._half_fov], [sensor.doppler_limit_mps]]
        distance = rng.uniform(0.3, sensor.max_range_m, len(frame))
        height = np.outer([BODY_HEIGHT_M, HEIGHT_SPREAD_M], np.ones(len(frame)))
        return Draws(frame, frame * 0, distance, self._facing + bearing, doppler, *height)

    def _draw(self, blobs: Blobs, rng: np.random.Generator) -> Draws:
        shape = blobs.points.shape
        cell = np.repeat(np.arange(blobs.points.size), rng.poisson(blobs.points).ravel())
        distance, bearing, doppler, depth, width, spread, height, height_spread, swing = (
            np.broadcast_to(field, shape).ravel()[cell] for field in blobs[1:]
        )
        noise = rng.standard_normal((3, len(cell)))
        angle_noise = ANGLE_NOISE_PER_BEAM * np.radians(self._sensor.beam_deg)
        if self._echoes.in_3d:  # under a radar a bearing means little, and the angle noise blurs both floor axes
            level = self._level(np.abs(distance))
            width = np.hypot(width + SHOULDERS_M * (1 - level), angle_noise * np.hypot(distance, self._height - height))
            along, across = distance + (depth * level + width * (1 - level)) * noise[0], width * noise[1]
            distance, bearing = np.hypot(along, across), bearing + np.arctan2(across, along)
        else:
            bearing = bearing + np.hypot(width / np.maximum(distance, 0.3), angle_noise) * noise[1]
            distance = distance + depth * noise[0]
        frame, source = np.divmod(cell, max(shape[1], 1))
        draws = Draws(frame, source, distance, bearing, doppler, height, height_spread)
        if swing.any():
            draws = gait.on_limbs(draws, swing, rng)
        return draws._replace(doppler=draws.doppler + spread * noise[2])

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
        return draws.only(~merged | (pull < 0.5))  # the stronger echo keeps the cell


def _seat(bodies: Blobs, seated: np.ndarray, resting: np.ndarray) -> Blobs:
    """Someone seated is lower, and has next to no Doppler unless they shift."""
    return bodies._replace(
        height=bodies.height - seated * (BODY_HEIGHT_M - SEATED_HEIGHT_M),
        doppler_spread=np.select([resting, seated], [RESTING_SPREAD_MPS, SHIFTING_SPREAD_MPS], bodies.doppler_spread),
    )
