"""Laying one radar's walkers over another's, with any number of people: at another pose, or at another time."""

from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.assignment import pairs_within

SAME_PLACE_M = 0.33  # two real radars put one walker 0.15 m apart
SAME_VELOCITY_MPS = 0.55
SAME_SPOT_M = 0.35  # a refit finds a radar's position to about 0.15 m
MOST_PAIRS = 5000
YAWS = np.exp(1j * np.radians(np.arange(0, 360, 4)))
CELL_M = 0.5
MOST_PROBES = 300  # sightings that are looked for at every time


class Move(NamedTuple):
    """Takes a radar's sighting at place z and time t to ``shift + turn z`` at ``t + lag``."""

    shift: complex = 0j
    turn: complex = 1 + 0j
    lag: float = 0.0
    mirrored: bool = False  # z is conjugated first

    def place(self, places: np.ndarray) -> np.ndarray:
        """Where it takes these places."""
        return self.shift + self.turn * (np.conj(places) if self.mirrored else places)

    def apply(self, walkers: np.ndarray) -> np.ndarray:
        """Moved copies of ``WALKER`` records."""
        moved = walkers.copy()
        moved["place"], moved["velocity"] = self.place(walkers["place"]), self.place(walkers["velocity"]) - self.shift
        moved["time"] += self.lag
        return moved

    def only_turns(self, origin: complex) -> bool:
        """Whether it leaves the clock and the position of a radar at ``origin`` as they are."""
        return not self.lag and bool(abs(self.place(np.array(origin)) - origin) < SAME_SPOT_M)

    def inverse(self) -> "Move":
        """The move that does the same to the other radar instead."""
        turn = self.turn if self.mirrored else self.turn.conjugate()
        return Move(-turn * (self.shift.conjugate() if self.mirrored else self.shift), turn, -self.lag, self.mirrored)


def simultaneous(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of sightings, one of each radar, of about one time; the second is carried to the first's."""
    reach = 0.75 * other["interval"].max(initial=0)
    first, last = (np.searchsorted(other["time"], one["time"] + lag) for lag in (-reach, reach))
    ours, theirs = pairs_within(first, last)
    a, b = one[ours], other[theirs]
    b["place"] += b["velocity"] * (a["time"] - b["time"])
    return a, b


def coincide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Which pairs of sightings are one walker."""
    near = np.abs(a["place"] - b["place"]) < SAME_PLACE_M
    return near & (np.abs(a["velocity"] - b["velocity"]) < SAME_VELOCITY_MPS)


def best_pose(one: np.ndarray, other: np.ndarray, mirrored: bool = False) -> Move:
    """The turn and shift of ``other`` for which most pairs vote, refined by weighted Procrustes steps."""
    a, b = simultaneous(one, Move(mirrored=mirrored).apply(other))
    alike = np.flatnonzero(np.abs(np.abs(a["velocity"]) - np.abs(b["velocity"])) < SAME_VELOCITY_MPS)
    alike = alike[:: 1 + len(alike) // MOST_PAIRS]
    if not len(alike):
        return Move()
    a, b = a[alike], b[alike]
    middle = b["place"].mean()
    yaw, pair = np.nonzero(np.abs(a["velocity"] - YAWS[:, None] * b["velocity"]) < SAME_VELOCITY_MPS + 0.1)
    shifts = a["place"][pair] - YAWS[yaw] * (b["place"][pair] - middle)
    cells = np.round((shifts - shifts[0]) / CELL_M)
    _, cell, votes = np.unique(cells + yaw / len(YAWS), return_inverse=True, return_counts=True)
    voters = cell == votes.argmax()
    turn = YAWS[yaw[voters][0]]
    move = Move(shifts[voters].mean() - turn * middle, turn)
    for width in (0.4, 0.3, 0.25, 0.2, 0.2, 0.2):
        moved = move.apply(b)
        misfit = np.abs((a["place"] - moved["place"]) / width) ** 2
        misfit += np.abs((a["velocity"] - moved["velocity"]) / SAME_VELOCITY_MPS) ** 2
        weights = np.exp(-0.5 * np.minimum(misfit, 60))
        to, source = (np.average(side["place"], weights=weights) for side in (a, b))
        turn = np.exp(1j * np.angle((weights * (a["place"] - to) * (b["place"] - source).conj()).sum()))
        move = Move(complex(to - turn * source), complex(turn))
    return move._replace(mirrored=mirrored)


def best_lags(one: np.ndarray, other: np.ndarray) -> list[Move]:
    """The two delays of ``other``, over a second apart, at which its walkers most often pass where ``one``'s do."""
    probes = one[:: 1 + len(one) // MOST_PROBES]
    near = [np.flatnonzero(coincide(probe, other)) for probe in probes]
    a, b = np.repeat(probes, list(map(len, near))), other[np.concatenate([np.empty(0, int), *near])]
    velocity = (a["velocity"] + b["velocity"]) / 2
    lags = np.sort(a["time"] - b["time"] - ((a["place"] - b["place"]) / velocity).real)
    moves: list[Move] = []
    while len(lags) and len(moves) < 2:
        lag = lags[(np.searchsorted(lags, lags + 0.15) - np.searchsorted(lags, lags - 0.15)).argmax()]
        moves.append(Move(lag=float(np.median(lags[np.abs(lags - lag) < 0.3]))))
        lags = lags[np.abs(lags - lag) > 1]
    return moves
