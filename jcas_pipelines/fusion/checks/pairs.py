"""Whether two radars see the same walkers at the same places and times, and what fits better if they do not.

Ghosts, shadows and crowds all make sound radars miss each other's walkers, so a low share proves nothing. A fault
is another pose or clock that fits far better than the stated one.
"""

import math
from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.checks.refit import SAME_PLACE_M, Move, best_lags, best_pose, coincide, simultaneous
from jcas_pipelines.fusion.checks.sample import GOLDEN
from jcas_pipelines.fusion.checks.view import View, inside
from jcas_pipelines.fusion.checks.walkers import walked_s
from jcas_pipelines.radar.frame import run_starts
from jcas_pipelines.radar.site import Room

ALWAYS = (-math.inf, math.inf)

# Sound pairs of real radars agree 99% of the time; in a simulated crowd of thirty it is 25 to 55%, or never if they
# face each other. The limits below are set so that `benchmarks/checks.py sound` refuses nothing.
SURE_SHARE = 0.7  # over this, nothing can fit far better
AGREEING_SHARE = 0.1  # beyond twice what chance gives
NEVER_SHARE = 0.04  # beyond chance
MIN_AGREEING_S = 1.5  # this and the next two are seconds of walking that each verdict needs
MIN_REFIT_S = 3.5
MIN_NEVER_S = 8.0
SHORT_S = 12.0  # a shorter capture needs less for a refit, in proportion
PART_STRICTNESS = 1.7  # and a part of one this many times more
HOLDS_SHARE = 0.7  # a refit that keeps so much of the agreement outside its stretch holds there too
CROWDED = 0.25  # a walker's share of the points; with less, a radar may see only those who hide the others from it
GHOST_M = 0.8  # an image in a wall is at least this far from its person
REFIT_SHARE = 0.3  # of the time for which both see someone walk; a long time needs less
ANY_POSE_S, ANY_POSE_SHARE = 7.0, 0.6  # at some pose, two strangers can walk alike for 5 s
STRAIGHT = 0.8  # 1 if all headings are along one line, and 0 if they are any
FAR_APART_M = 50.0  # no ghost or companion is so far off
REFIT_LEAD = 2.0  # times as long as the stated pose and clock
UNIQUE_LEAD = 1.3  # times as long as any other move
CLOCK_FAVOUR = 1.1  # a clock offset is one number, and a pose three
HARMLESS_M = 0.4  # a refit that moves the walkers less than this is within what real radars differ by
MARGIN = 40  # slots around a stretch of disagreement, since someone close to a turned radar still agrees
WINDOW = 100  # slots


class Comparison(NamedTuple):
    """Slot by slot, while both radars see someone walk and one of those is where the other should see them too."""

    times: np.ndarray
    intervals: np.ndarray
    hits: np.ndarray  # they have a walker in common
    lucky: np.ndarray  # they would have, with walkers from some other time
    gaps: np.ndarray  # metres between their nearest two walkers
    mutual: np.ndarray  # each sees someone whom the other should see

    @property
    def agreed_s(self) -> float:
        """For how long they have a walker in common."""
        return float(self.intervals[self.hits].sum())

    @property
    def share(self) -> float:
        """That, as a share of the time."""
        return float(self.hits.sum()) / max(len(self.hits), 1)

    @property
    def agrees(self) -> bool:
        """Whether it is clearly more than chance."""
        enough = self.agreed_s >= MIN_AGREEING_S * (1 - self.share / 2)
        return enough and self.share >= min(AGREEING_SHARE + 2 * self.chance, SURE_SHARE)

    @property
    def chance(self) -> float:
        """The share that unrelated radars would have."""
        return float(self.lucky.sum()) / max(len(self.hits), 1)

    def between(self, start: float, end: float) -> "Comparison":
        """The slots of this stretch."""
        return Comparison(*(values[(self.times > start) & (self.times < end)] for values in self))


class Fault(NamedTuple):
    """Two radars disagree."""

    stretch: tuple[float, float]
    move: Move | None  # of the second radar, after which they agree; None if nothing was found
    gap_m: float  # how far that takes its walkers
    unique: bool = True  # no other move fits about as well


def compare(one: View, other: View, room: Room | None) -> Comparison:
    """The walkers of two radars, as the site places them."""
    a, b = simultaneous(one.walkers, other.walkers)
    starts = run_starts(a["time"])
    expected = (view.sees(side["place"]) & inside(room, side["place"]) for view, side in ((other, a), (one, b)))
    matches = coincide(a, b), coincide(a, np.roll(b, int(GOLDEN * len(b))))
    hits, lucky, ours, theirs = (np.logical_or.reduceat(flags, starts) for flags in (*matches, *expected))
    gaps = np.minimum.reduceat(np.abs(a["place"] - b["place"]), starts)
    slots = a[starts]
    counted = hits | ((ours | theirs) & (gaps > SAME_PLACE_M))  # at one place with two velocities, someone only waves
    columns = slots["time"], slots["interval"], hits, lucky, gaps, ours & theirs
    return Comparison(*(values[counted] for values in columns))


def find_fault(one: View, other: View, stated: Comparison, duration: float) -> Fault | None:
    """What is wrong between two radars, in the stretch in which they agree least or else throughout."""
    for stretch in dict.fromkeys([_worst_stretch(stated), ALWAYS]):
        part, ours, theirs = stated.between(*stretch), one.during(*stretch), other.during(*stretch)
        if (part.share > SURE_SHARE and part.agrees) or not (len(ours.walkers) and len(theirs.walkers)):
            continue
        crowded = min(np.median(view.walkers["prominence"]) for view in (ours, theirs)) < CROWDED
        strictness = 1 if stretch == ALWAYS else PART_STRICTNESS  # a part is picked for being bad
        brevity = 1 if crowded else float(np.clip(duration / SHORT_S, 0.4, 1))
        contradicted = part.intervals[part.mutual & ~part.hits].sum() >= brevity * MIN_REFIT_S / 2 and not crowded
        if fault := _refit(ours, theirs, strictness * brevity * MIN_REFIT_S, stated.chance, contradicted):
            if fault.gap_m < HARMLESS_M:
                continue
            everywhere, there = (_coinciding_s(*pair, fault.move)[0] for pair in ((one, other), (ours, theirs)))
            holds_throughout = everywhere - there >= HOLDS_SHARE * (stated.agreed_s - part.agreed_s)
            return fault if holds_throughout else fault._replace(stretch=_widened(stretch, stated))
        long = part.intervals[part.mutual].sum() >= strictness**2 * MIN_NEVER_S
        if long and part.share < part.chance + NEVER_SHARE and not (crowded or part.agrees):
            return Fault(_widened(stretch, stated), None, float(np.median(part.gaps)))
    return None


def _worst_stretch(stated: Comparison) -> tuple[float, float]:
    """The stretch that falls furthest short of half the best agreement, from one good slot to the next."""
    if not stated.agrees:
        return ALWAYS
    width = min(WINDOW, len(stated.hits) // 3 + 1)
    best = np.convolve(stated.hits, np.ones(width) / width, "valid").max()
    shortfall = np.append(0, np.cumsum(best / 2 - stated.hits))
    last = int((shortfall - np.minimum.accumulate(shortfall)).argmax())
    first = int(shortfall[: last + 1].argmin())
    before, after = (Comparison(*(values[part] for values in stated)) for part in (slice(first), slice(last, None)))
    return (
        before.times[-1] if before.agreed_s >= MIN_REFIT_S else -math.inf,
        after.times[0] if after.agreed_s >= MIN_REFIT_S else math.inf,
    )


def _widened(stretch: tuple[float, float], stated: Comparison) -> tuple[float, float]:
    first, last = np.clip(
        np.searchsorted(stated.times, stretch) + np.array([-MARGIN, MARGIN]), 0, len(stated.times) - 1
    )
    return min(stretch[0], stated.times[first]), max(stretch[1], stated.times[last])


def _refit(one: View, other: View, least_s: float, chance: float, contradicted: bool) -> Fault | None:
    """The move that fits far better. Unless the site is ``contradicted``, the radars may see different people."""
    ours, theirs = one.walkers, other.walkers
    needed = max(least_s, REFIT_LEAD * _coinciding_s(one, other)[0])
    if needed > min(walked_s(ours), walked_s(theirs)):
        return None
    mirror = best_pose(ours, theirs, mirrored=True)
    fits = {
        move: _coinciding_s(one, other, move) for move in (*best_lags(ours, theirs), best_pose(ours, theirs), mirror)
    }
    # Along one straight line a mirror image fits as well as a turn, and a late clock as well as a shift.
    move = max(
        fits, key=lambda move: fits[move][0] / (UNIQUE_LEAD if move.mirrored else 1 if move.lag else CLOCK_FAVOUR)
    )
    agreed, both_walk = fits[move]
    rivals = [rival for rival, fit in fits.items() if UNIQUE_LEAD * fit[0] >= agreed]
    gap = float(np.median(np.abs(move.place(theirs["place"]) - theirs["place"] - move.lag * theirs["velocity"])))
    if agreed < max(needed, min(REFIT_SHARE * both_walk, least_s + AGREEING_SHARE * both_walk) + chance * both_walk):
        return None
    late = move.lag and agreed >= min(ANY_POSE_S, SURE_SHARE * both_walk)
    modest = late or move.only_turns(other.origin) or move.inverse().only_turns(one.origin)
    telling = agreed >= max(ANY_POSE_S, ANY_POSE_SHARE * both_walk) and (gap > FAR_APART_M or _winds(one, other, move))
    if not (modest or contradicted or telling):
        return None
    if mirror in rivals and gap > GHOST_M and _is_reflection(mirror, theirs["place"], (one.origin, other.origin)):
        return None
    return Fault(ALWAYS, move, gap, len(rivals) == 1)


def _winds(one: View, other: View, move: Move) -> bool:
    """Whether the walks that the move lays over each other go several ways. Any two straight ones would fit."""
    a, b = simultaneous(one.walkers, move.apply(other.walkers))
    headings = np.angle(a["velocity"][coincide(a, b)])
    return bool(abs(np.exp(2j * headings).mean()) < STRAIGHT)


def _is_reflection(move: Move, places: np.ndarray, origins: tuple[complex, complex]) -> bool:
    """Whether one radar may only see the walker's image in a wall: a move that undoes itself, and spares neither."""
    twice = np.median(np.abs(move.place(move.place(places)) - places))
    return bool(twice < GHOST_M < np.abs(move.place(np.array(origins)) - origins).min())


def _coinciding_s(one: View, other: View, move: Move | None = None) -> tuple[float, float]:
    """For how long the two have a walker in common after the move, and for how long each has any."""
    a, b = simultaneous(one.walkers, move.apply(other.walkers) if move else other.walkers)
    return walked_s(a[coincide(a, b)]), walked_s(a)
