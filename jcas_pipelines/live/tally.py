"""Head counts, visits, crossings and the heat map as they happen, by the logic that fills a recording's tables."""

import math
from collections.abc import Sequence

import numpy as np

from jcas_pipelines.fusion.occupancy.counting import CELL_M, Counter
from jcas_pipelines.fusion.occupancy.coverage import heard_radars, silence_s
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.site import WHOLE_SITE, Site
from jcas_pipelines.report.web.room import Json, zone_counts


class Tally:
    """One thread calls ``hear`` and ``update``; any may ask for the ``heat_map``."""

    def __init__(self, site: Site, period: float, settings: FusionSettings) -> None:
        self._site = site
        self._counter = Counter(site, period)
        self._heard = heard_radars(site, settings)
        self._silences = [silence_s(radar, period) for radar in site.radars]
        self._frame_times = [-math.inf for _ in site.radars]
        self._stays = {zone.name: (0, 0.0) for zone in site.zones}  # ended visits, and their seconds together

    def hear(self, radar: int, time: float) -> None:
        """Note that a radar gave a frame."""
        self._frame_times[radar] = time

    def silent(self, time: float) -> Sequence[bool]:
        """Whether each radar has stopped giving frames."""
        return [time - last > silence for last, silence in zip(self._frame_times, self._silences, strict=True)]

    def update(self, time: float, positions: np.ndarray) -> Json:
        """Take in one update. Returns the counts now, with the visits that it ended and the crossings that it found."""
        counter, silent = self._counter, self.silent(time)
        counter.update(time, positions)
        people = counter.head_counts(tuple(radar in self._heard and not quiet for radar, quiet in enumerate(silent)))
        visits, crossings = [visit for visit in counter.visits if visit.zone != WHOLE_SITE], counter.crossings
        counter.visits, counter.crossings = [], []
        for visit in visits:
            ended, seconds = self._stays[visit.zone]
            self._stays[visit.zone] = (ended + 1, seconds + visit.end_time - visit.start_time)
        return {
            "people": people[WHOLE_SITE],
            "silent": [self._site.radars[radar].name for radar in self._heard if silent[radar]],
            "zones": {
                zone: zone_counts(people[zone], counter.visits_begun[zone], *stays)
                for zone, stays in self._stays.items()
            },
            "lines": {line: dict(counts) for line, counts in counter.crossed.items()},
            "visits": [visit._asdict() | {"dwell_s": round(visit.end_time - visit.start_time, 6)} for visit in visits],
            "crossings": [crossing._asdict() for crossing in crossings],
        }

    def heat_map(self) -> Json:
        """The seconds that people have spent in each square of the floor, as rows of x, y and seconds."""
        cells = [[cell.real, cell.imag, round(seconds, 2)] for cell, seconds in self._counter.heat.copy().items()]
        return {"cell_m": CELL_M, "cells": cells}
