"""What a node of the paper's modes carries from one update to the next: the scene, and numbers for its people."""

import math

import numpy as np

from jcas_pipelines.fusion.node import POSITION_COLUMNS, Mixture
from jcas_pipelines.fusion.paper.posterior import PATCH_COLUMNS, apply_prior, find_scene
from jcas_pipelines.fusion.settings import FusionSettings

GATE_M = 0.5  # a position keeps a number if it is within this, plus the way that a person can have walked


class Scene:
    """The reconstructed scene Ŝ of equation 5, which is the next update's prior (equation 10).

    The paper has no identities. A position takes the number of the nearest recent one, closest pairs first.
    """

    def __init__(self, settings: FusionSettings, memory_s: float) -> None:
        self._settings = settings
        self._memory_s = memory_s
        self._time = 0.0
        self._patches = np.empty((0, len(PATCH_COLUMNS)))
        self._last_seen: dict[int, tuple[float, float, float]] = {}  # number: time, x, y
        self._issued = 0

    def posterior(self, likelihood: Mixture, time: float) -> Mixture:
        """Equation 6 at ``time``, with σ(v) = v Δt."""
        step = self._settings.max_speed_mps * min(abs(time - self._time), self._memory_s)
        return Mixture(*apply_prior(*likelihood, self._patches, step, self._settings.birth))

    def update(self, posterior: Mixture, time: float) -> np.ndarray:
        """Replace the scene by that of ``posterior``, and return its MAP positions as ``POSITION_COLUMNS``."""
        self._time, self._patches = time, find_scene(*posterior, self._settings.threshold)
        patches = self._patches.tolist()
        rows = [
            (number, x, y, z, math.nan, math.nan, math.sqrt(xx), math.sqrt(yy), height, True)
            for number, (x, y, z, xx, _, yy, height) in zip(self._numbers(patches, time), patches, strict=True)
        ]
        return np.array(sorted(rows), np.float64).reshape(-1, len(POSITION_COLUMNS))

    def _numbers(self, patches: list[list[float]], time: float) -> list[int]:
        recent = {number: last for number, last in self._last_seen.items() if abs(time - last[0]) <= self._memory_s}
        pairs = [
            (distance, i, number)
            for number, (then, x, y) in recent.items()
            for i, patch in enumerate(patches)
            if (distance := math.hypot(patch[0] - x, patch[1] - y))
            < GATE_M + self._settings.max_speed_mps * abs(time - then)
        ]
        numbers = [0] * len(patches)
        for _, i, number in sorted(pairs):
            if not numbers[i] and number not in numbers:
                numbers[i] = number
        for i, patch in enumerate(patches):
            if not numbers[i]:
                numbers[i] = self._issued = self._issued + 1
            recent[numbers[i]] = (time, patch[0], patch[1])
        self._last_seen = recent
        return numbers
