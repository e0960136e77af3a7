"""Following people across the borders of zones and across lines, one update or a million at a time."""

import collections
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.occupancy.coverage import Coverage
from jcas_pipelines.fusion.occupancy.geometry import depth_in, left_of, passes_between_ends
from jcas_pipelines.radar.site import WHOLE_SITE, Site

# How far beyond a border someone must be to have passed it. The track of a person who stands wanders by about 0.05 m,
# and they sway, so they need CLEAR_M, or BEYOND_M for SETTLE_S. One who is walking really goes where their track goes.
CLEAR_M, BEYOND_M, WALKING_M = 0.25, 0.07, 0.02
SETTLE_S = 3.0
STRIDE_M, STRIDE_S = 0.35, 1.5  # someone who comes this far in this time counts as walking for as long again
GONE_S = 1.0  # a track that is missing for longer has ended
CELL_M = 0.25  # the heat map's, about half a body's width
DIRECTIONS = ("left", "right")


class Visit(NamedTuple):
    """One stay in a zone, from the first update inside to the first one outside."""

    zone: str
    track: int
    start_time: float
    end_time: float


class Crossing(NamedTuple):
    """One passage through a line, to the left or the right of someone who looks from its start to its end."""

    line: str
    track: int
    time: float
    direction: str


@dataclass(slots=True)
class _Border:
    """One person's relation to one border."""

    positive: bool  # the side that counts: inside a zone, or left of a line
    since: float
    passed_at: float | None = None  # while they are on the other side: since when
    through: bool = False  # whether that step went between a line's ends
    beyond_at: float | None = None  # likewise, for more than BEYOND_M on the other side


@dataclass(slots=True)
class _Person:
    time: float
    place: complex
    borders: list[_Border]  # the whole site, the zones and the lines
    mark: tuple[float, complex]  # when and where a stride may have begun
    stride: tuple[float, float] = (-np.inf, -np.inf)  # when the last one began and ended


class Counter:
    """Counts the people of a site. Give it each update with ``update``, or many at once with ``add``.

    A passage is counted once it is certain, and is dated back to the step across the border. So standing on a border
    counts nothing, and the caution does not shorten any visit. ``visits`` and ``crossings`` collect what has ended,
    and a long run may empty them. ``visits`` has each whole track too, as a visit to ``WHOLE_SITE``.
    """

    def __init__(self, site: Site, period: float) -> None:
        self.coverage = Coverage(site)
        self.zones = [WHOLE_SITE, *(zone.name for zone in site.zones)]
        self.visits: list[Visit] = []
        self.crossings: list[Crossing] = []
        self.visits_begun = dict.fromkeys(self.zones, 0)
        self.crossed = {line.name: dict.fromkeys(DIRECTIONS, 0) for line in site.lines}
        self.heat: dict[complex, float] = collections.defaultdict(float)  # seconds in each cell, by its centre x + iy
        self._site, self._period = site, period
        self._gone_s = max(GONE_S, 1.5 * period)
        self._people: dict[int, _Person] = {}
        self._time = -np.inf

    def update(self, time: float, positions: np.ndarray) -> None:
        """Take in one update, even one without people: ``Estimate.positions``, whose rows start track, x, y."""
        self.add(np.full(len(positions), time), positions[:, 0].astype(np.int64), positions[:, 1], positions[:, 2])
        self._advance(time)

    def add(self, times: np.ndarray, tracks: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
        """Take in positions in the order of their times."""
        places = x + 1j * y
        depths = [np.full(len(places), np.inf)]
        depths += [depth_in(zone, places) for zone in self._site.zones]
        depths += [left_of(line, places) for line in self._site.lines]
        rows = zip(times.tolist(), tracks.tolist(), places.tolist(), np.transpose(depths), strict=True)
        for time, track, place, row in rows:
            if time != self._time:
                self._advance(time)
            self._step(track, time, place, row.tolist())
        cells, counts = np.unique((np.floor(x / CELL_M) + 1j * np.floor(y / CELL_M)), return_counts=True)
        for cell, count in zip(((cells + 0.5 + 0.5j) * CELL_M).tolist(), counts.tolist(), strict=True):
            self.heat[cell] += count * self._period

    def head_counts(self, working: tuple[bool, ...]) -> dict[str, int | None]:
        """The people now in ``WHOLE_SITE`` and in each zone; ``None`` where the ``working`` radars cannot tell."""
        present = [person.borders for person in self._people.values() if person.time == self._time]
        return {
            zone: sum(borders[index].positive for borders in present) if cover.known else None
            for index, (zone, cover) in enumerate(zip(self.zones, self.coverage.covers(working), strict=True))
        }

    def finish(self) -> None:
        """End every track, and with it its visits."""
        self._advance(np.inf)

    def _advance(self, time: float) -> None:
        self._time = time
        for track in [track for track, person in self._people.items() if abs(time - person.time) > self._gone_s]:
            person = self._people.pop(track)
            for index, border in enumerate(person.borders):
                if border.beyond_at is not None:  # as at a door, behind which the track ends at once
                    self._pass(track, index, border)
                if border.positive and index < len(self.zones):
                    self.visits.append(Visit(self.zones[index], track, border.since, person.time + self._period))

    def _step(self, track: int, time: float, place: complex, depths: list[float]) -> None:
        person = self._people.get(track)
        if person is None:
            person = self._people[track] = _Person(
                time, place, [_Border(depth > 0, time) for depth in depths], (time, place)
            )
            for zone, border in zip(self.zones, person.borders, strict=False):
                self.visits_begun[zone] += border.positive
        if time - person.mark[0] > STRIDE_S:
            person.mark = time, place
        elif abs(place - person.mark[1]) > STRIDE_M:
            person.mark, person.stride = (time, place), (person.mark[0], time)
        for index, (border, depth) in enumerate(zip(person.borders, depths, strict=True)):
            if (depth > 0) == border.positive:
                border.passed_at = border.beyond_at = None
                continue
            if border.passed_at is None:
                line = index - len(self.zones)
                border.passed_at = time
                border.through = line >= 0 and passes_between_ends(self._site.lines[line], person.place, place)
            if abs(depth) <= BEYOND_M:
                border.beyond_at = None
            elif border.beyond_at is None:
                border.beyond_at = time
            began, ended = person.stride
            walking = began >= border.since and time - ended <= STRIDE_S  # one passage a stride, or arriving flickers
            settled = border.beyond_at is not None and time - border.beyond_at >= SETTLE_S
            if settled or abs(depth) > (WALKING_M if walking else CLEAR_M):
                self._pass(track, index, border)
        person.time, person.place = time, place

    def _pass(self, track: int, index: int, border: _Border) -> None:
        assert border.passed_at is not None
        if border.through:
            line, direction = self._site.lines[index - len(self.zones)].name, DIRECTIONS[border.positive]
            self.crossings.append(Crossing(line, track, border.passed_at, direction))
            self.crossed[line][direction] += 1
        elif index < len(self.zones) and border.positive:
            self.visits.append(Visit(self.zones[index], track, border.since, border.passed_at))
        elif index < len(self.zones):
            self.visits_begun[self.zones[index]] += 1
        border.positive, border.since = not border.positive, border.passed_at
        border.passed_at = border.beyond_at = None
