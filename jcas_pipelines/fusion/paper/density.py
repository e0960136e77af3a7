"""How dense one radar's clouds are, judged from its frames so far, and the DBSCAN scale that follows from it."""

import math

import numpy as np

from jcas_pipelines.compiling import compiled

PERSON_RADIUS_M = 0.3
MEMORY_S = 0.5  # of the mean number of points on a person
OCCUPIED_FOR_S = 2.0  # after the last sign of anybody

_CENTRES = 48  # points around which to count
_SCATTER_SHARE = 1 / 60  # of scattered noise that falls on one person's area
_ORDINARY = math.log(20)  # the surprise, in nats, that a frame must exceed to add to the evidence
_CONVINCING = math.log(100)


@compiled()
def _peak_count(xy: np.ndarray, moving: np.ndarray) -> tuple[int, int]:
    """The most moving points within a person's radius of one of an even sample of them, and how many there are."""
    x, y, count = np.empty(len(xy), np.float32), np.empty(len(xy), np.float32), 0
    for i in range(len(xy)):
        x[count], y[count] = xy[i, 0], xy[i, 1]
        count += moving[i]
    peak, limit = 0, np.float32(PERSON_RADIUS_M**2)
    for centre in range(0, count, count // _CENTRES + 1):
        near, px, py = 0, x[centre], y[centre]
        for i in range(count):
            near += (x[i] - px) * (x[i] - px) + (y[i] - py) * (y[i] - py) <= limit
        peak = max(peak, near)
    return peak, count


class Density:
    """Follows the number of points on the best-seen person, and whether there is more than scattered noise.

    The second matters because a posterior scaled to a peak of 1 turns any chance cluster in an empty room into
    a person. It is a CUSUM test on how unlikely each frame's densest spot would be if its points were scattered.
    """

    def __init__(self) -> None:
        self.points_per_person = 0.0
        self._time = -math.inf
        self._weight = 0.0
        self._evidence = 0.0
        self._quiet_s = math.inf

    def add(self, time: float, xy: np.ndarray, moving: np.ndarray) -> None:
        """Take in the next frame's floor positions, float64 (n, 2), of which only the ``moving`` ones count."""
        peak, count = _peak_count(xy, moving)
        elapsed = MEMORY_S if math.isnan(time - self._time) else abs(time - self._time)
        self._time = time
        self._weight = 1 + self._weight * math.exp(-elapsed / MEMORY_S)
        self.points_per_person += (peak - self.points_per_person) / self._weight
        self._evidence = max(0.0, self._evidence + _surprise(peak, count) - _ORDINARY)
        self._quiet_s += elapsed
        if self._evidence > _CONVINCING:
            self._evidence = self._quiet_s = 0.0

    @property
    def occupied(self) -> bool:
        """Whether recent frames held more than scattered noise."""
        return self._quiet_s <= OCCUPIED_FOR_S

    @property
    def eps(self) -> float:
        """DBSCAN's radius in metres: 0.28 at 4 points a person, 0.15 at 25, and 0.08 at 200."""
        return min(max(0.45 * max(self.points_per_person, 1.0) ** (-1 / 3), 0.04), 0.35)

    @property
    def min_samples(self) -> int:
        """DBSCAN's count: 3 up to about 45 points a person, and 7 at 200."""
        return max(3, round(0.5 * math.sqrt(self.points_per_person)))


def _surprise(peak: int, count: int) -> float:
    """-ln of the union bound on the chance that ``peak`` of ``count`` scattered points lie around one of them."""
    if peak < 2:
        return 0.0
    choices = math.lgamma(count + 1) - math.lgamma(peak) - math.lgamma(count - peak + 1)
    return max(0.0, -choices - (peak - 1) * math.log(_SCATTER_SHARE))
