"""Where the people are: routes and wandering, turned into smooth paths."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd

from jcas_pipelines.radar.simulator.scenario import PATH_STEP_S, Person, Scenario
from jcas_pipelines.radar.site import Room

TURN_S = 0.9  # starting, stopping and turning take about this long
PERSONAL_SPACE_M = 0.6
WALL_MARGIN_M = 0.8
SHORTEST_SIT_S = 4.0
SEATED_PAUSE_FACTOR = 30  # wanderers pause for 0.5 to 2.5 s, or sit this many times as long
SHIFT_S = 1.5  # how long someone moves when they sit down, shift or get up

Knot = tuple[float, float, float]  # time, x, y


class Paths:
    """Everyone's position and velocity on the floor at any time."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        people = scenario.people
        self._times = np.arange(0, scenario.seconds + TURN_S, PATH_STEP_S)
        self._enter = np.array([person.enter_s for person in people])
        self._leave = np.array([np.inf if person.leave_s is None else person.leave_s for person in people])
        self._positions = np.full((len(self._times), len(people), 2), np.inf)
        window = np.hanning(round(TURN_S / PATH_STEP_S) | 1)
        for index in sorted(range(len(people)), key=lambda index: not people[index].route):  # wanderers give way
            person = people[index]
            knots = self._follow(person) if person.route else self._wander(person, person.area or scenario.room, rng)
            corners = self._sample(list(knots), self._times)
            if person.door and person.leave_s is not None:
                corners = self._walk_out(corners, np.array(person.door), person.leave_s, person.speed_mps)
            for axis, values in enumerate(corners.T):
                padded = np.pad(values, len(window) // 2, "edge")
                self._positions[:, index, axis] = np.convolve(padded, window / window.sum(), "valid")
        self._velocities = np.asarray(np.gradient(self._positions, PATH_STEP_S, axis=0))
        self._seated, self._resting = np.zeros((2, len(self._times), len(people)), bool)
        for index, person in enumerate(people):
            if person.sits:
                self._sit(index, person.shift_every_s, rng)

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions (times, people, 2), velocities of the same shape, and who is present (times, people)."""
        step, part = np.divmod(times / PATH_STEP_S, 1)
        step, part = step.astype(int), part[:, None, None]
        position, velocity = (s[step] * (1 - part) + s[step + 1] * part for s in (self._positions, self._velocities))
        return position, velocity, self._present(times)

    def posture(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Who sits, and who of those does not even shift; both (times, people)."""
        step = (times / PATH_STEP_S).astype(int)
        return self._seated[step], self._resting[step]

    def truth(self, times: np.ndarray) -> pd.DataFrame:
        """``time, target, x, y`` of those present; targets count from 1."""
        position, _, present = self.at(times)
        step, person = np.nonzero(present)
        x, y = position[present].round(4).T
        return pd.DataFrame({"time": times[step], "target": person + 1, "x": x, "y": y})

    def _present(self, times: np.ndarray) -> np.ndarray:
        return (times[:, None] >= self._enter) & (times[:, None] < self._leave)

    @staticmethod
    def _sample(knots: list[Knot], times: np.ndarray) -> np.ndarray:
        when, x, y = np.transpose(knots)
        return np.column_stack([np.interp(times, when, x), np.interp(times, when, y)])

    def _follow(self, person: Person) -> Iterator[Knot]:
        """To the end of the route and back again; a route that ends where it starts is a loop."""
        route, time, here = person.route, person.enter_s, person.door or person.route[0][:2]
        if person.door:
            yield time, *here
        for x, y, *pause in cycle(route if route[-1][:2] == route[0][:2] else route + route[-2:0:-1]):
            time += max(float(np.hypot(x - here[0], y - here[1])) / person.speed_mps, PATH_STEP_S)
            yield time, x, y
            time, here = time + sum(pause), (x, y)
            yield time, x, y
            if time > self._times[-1]:
                return

    def _wander(self, person: Person, area: Room, rng: np.random.Generator) -> Iterator[Knot]:
        """Straight legs to random places, some with a pause, chosen so as not to walk through anyone."""
        low, high = np.transpose([area.x, area.y])
        margin = np.minimum(WALL_MARGIN_M, (high - low) / 4)

        def leg(start: Knot | None) -> list[Knot]:
            time, *here = start or (person.enter_s, *rng.uniform(low + margin, high - margin))
            x, y = rng.uniform(low + margin, high - margin)
            time_there = time + np.hypot(x - here[0], y - here[1]) / (person.speed_mps * rng.uniform(0.75, 1.25))
            pause = rng.uniform(0.5, 2.5) if rng.random() < 0.3 else PATH_STEP_S
            pause *= SEATED_PAUSE_FACTOR if person.sits and pause > PATH_STEP_S else 1
            return [(time, here[0], here[1]), (time_there, x, y), (time_there + pause, x, y)]

        last = (person.enter_s, *person.door) if person.door else None
        if last:
            yield last
        while last is None or last[0] < self._times[-1]:
            best, most_room = [], -1.0
            for _ in range(30):
                knots = leg(last)
                if (room := self._clearance(knots)) > most_room:
                    best, most_room = knots, room
                if room > PERSONAL_SPACE_M:
                    break
            yield from best
            last = best[-1]

    def _walk_out(self, path: np.ndarray, door: np.ndarray, leave_s: float, speed: float) -> np.ndarray:
        """``path`` up to the last moment from which the door is reached in time, and from there straight to it."""
        in_time = np.flatnonzero(self._times + np.linalg.norm(path - door, axis=1) / speed <= leave_s)
        last = in_time.max(initial=0)
        if self._times[last] < leave_s:
            path[last:] = self._sample([(self._times[last], *path[last]), (leave_s, *door)], self._times[last:])
        return path

    def _sit(self, index: int, shift_every_s: float, rng: np.random.Generator) -> None:
        still = np.linalg.norm(self._velocities[:, index], axis=1) < 0.01
        shift = round(SHIFT_S / PATH_STEP_S)
        for start, stop in np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2):
            if (stop - start) * PATH_STEP_S >= SHORTEST_SIT_S:
                self._seated[start:stop, index] = True
                self._resting[start + shift : stop - shift * (stop < len(still)), index] = True
                for moment in start + np.flatnonzero(rng.random(stop - start) < PATH_STEP_S / shift_every_s):
                    self._resting[moment : moment + shift, index] = False

    def _clearance(self, knots: list[Knot]) -> float:
        """How near this leg, and a moment at its end, comes to those whose paths are already fixed."""
        steps = slice(*np.searchsorted(self._times, [knots[0][0], knots[-1][0] + TURN_S]))
        offsets = self._positions[steps] - self._sample(knots, self._times[steps])[:, None]
        return float(np.linalg.norm(offsets, axis=2)[self._present(self._times[steps])].min(initial=np.inf))
