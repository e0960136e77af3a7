"""Each radar's pose and clock against the others': who is at fault, and whether that is sure enough to mend."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.checks.geometry import IN_METRES, MIN_WALK_S
from jcas_pipelines.fusion.checks.pairs import (
    ALWAYS,
    MIN_AGREEING_S,
    SURE_SHARE,
    Comparison,
    Fault,
    compare,
    find_fault,
)
from jcas_pipelines.fusion.checks.refit import Move
from jcas_pipelines.fusion.checks.view import RELIABLE_RANGE_M, View
from jcas_pipelines.fusion.checks.walkers import walked_s
from jcas_pipelines.radar.site import Site

NEAREST = 3  # radars that each is compared with however far away the site puts them
SLIGHT_M = 0.6  # up to this gap it does little harm to mend the wrong one of two radars
MIN_OVERLAP = 0.1  # of the shorter recording
LENGTH_UNITS = {"centimetres": 100.0, "millimetres": 1000.0, "inches": 39.37, "feet": 3.281}
CALIBRATE = "or record one person walking and run jcas calibrate"

Pair = tuple[int, int]


class Agreement(NamedTuple):
    """How the radars of a site compare."""

    findings: list[Finding]
    comparisons: dict[Pair, Comparison]
    refitted: bool  # some radars disagree, and a pose or clock was found at which they do not


class _Blame(NamedTuple):
    """A fault as one radar's: its move is this radar's."""

    fault: Fault
    partner: int
    outvoted: bool  # more radars agree with the partner than with it
    turned: bool  # the move only turns it where it stands


def check_agreement(site: Site, views: list[View], spans: np.ndarray) -> Agreement:
    """``spans`` (radars, 2) are the times of each radar's first and last frame, NaN without any."""
    if len(views) < 2 or np.isnan(spans).all():
        return Agreement([], {}, False)
    span, duration = (float(np.nanmin(spans)), float(np.nanmax(spans))), float(np.nanmax(np.ptp(spans, axis=1)))
    comparisons = {(i, j): compare(views[i], views[j], site.room) for i, j in _pairs(site, views)}
    groups, faults = _grouped(views, comparisons, duration)
    if unit := _site_unit(views, faults):
        fact = f"The radars stand {LENGTH_UNITS[unit]:g} times closer together than the site says, so it is in {unit}."
        return Agreement([Finding(None, "units", Level.STOP, f"{fact} {IN_METRES}")], comparisons, True)

    sizes, blamed = np.bincount(groups)[groups], dict[int, _Blame]()
    for pair, fault in faults.items():
        culprit, blame = _blame(pair, fault, views, sizes)
        if culprit not in blamed or _weight(blame) > _weight(blamed[culprit]):
            blamed[culprit] = blame
    disputed = {blame.partner for blame in blamed.values() if sizes[blame.partner] == 1} - blamed.keys()
    findings = [
        _fault_finding(view, views[blamed[index].partner].radar.name, blamed[index], span)
        if index in blamed
        else _standing(index, views, comparisons, groups, spans)
        for index, view in enumerate(views)
        if index not in disputed
    ]
    return Agreement(findings, comparisons, any(blame.fault.move for blame in blamed.values()))


def _pairs(site: Site, views: list[View]) -> list[Pair]:
    """The radars that may share floor. Two that the site says do not hear each other may have a wall between them."""
    origins = np.array([view.origin for view in views])
    apart = np.abs(origins[:, None] - origins)
    near = (apart < 2 * RELIABLE_RANGE_M) | (apart.argsort(axis=1).argsort(axis=1) <= NEAREST)
    heard = [site.heard_by(index) for index in range(len(views))]
    return [
        (i, j)
        for i, j in combinations(range(len(views)), 2)
        if (near[i, j] or near[j, i]) and (j in heard[i] or i in heard[j])
    ]


def _grouped(
    views: list[View], comparisons: dict[Pair, Comparison], duration: float
) -> tuple[np.ndarray, dict[Pair, Fault]]:
    """Each radar's group of radars that agree, and the faults between groups. Within one, misses are only shadows."""
    groups, faults = np.arange(len(views)), dict[Pair, Fault]()

    def test(i: int, j: int) -> None:
        if groups[i] != groups[j] and (fault := find_fault(views[i], views[j], comparisons[i, j], duration)):
            faults[i, j] = fault

    def join(i: int, j: int) -> None:
        disputed = [fault.stretch for pair, fault in faults.items() if set(groups[[*pair]]) == set(groups[[i, j]])]
        if (i, j) not in faults and all(comparisons[i, j].between(*each).agrees for each in (ALWAYS, *disputed)):
            groups[groups == groups[j]] = groups[i]

    pairs = sorted(comparisons, key=lambda pair: -comparisons[pair].agreed_s)
    doubtful = [pair for pair in pairs if comparisons[pair].share <= SURE_SHARE]
    for pair in pairs:
        if comparisons[pair].share > SURE_SHARE:
            test(*pair)
            join(*pair)
    for step in (test, join):  # a pair that is too weak to show a fault must not hide it from one that can
        for pair in doubtful:
            step(*pair)
    return groups, {(i, j): fault for (i, j), fault in faults.items() if groups[i] != groups[j]}


def _site_unit(views: list[View], faults: dict[Pair, Fault]) -> str | None:
    """The unit by which the distances between radars are too long, in most of the pairs that were refitted."""
    ratios = [
        abs(views[j].origin - views[i].origin) / max(abs(_moved(views[j], fault.move) - views[i].origin), 0.01)
        for (i, j), fault in faults.items()
        if fault.move and not fault.move.lag
    ]
    for unit, factor in LENGTH_UNITS.items():
        if 2 * sum(abs(ratio / factor - 1) < 0.15 for ratio in ratios) > len(ratios):
            return unit
    return None


def _moved(view: View, move: Move) -> complex:
    return complex(move.place(np.array(view.origin)))


def _blame(pair: Pair, fault: Fault, views: list[View], sizes: np.ndarray) -> tuple[int, _Blame]:
    """The radar in the smaller group; of equals the one that has only turned, or else the later in the site."""
    suspects = []
    for culprit, partner, move in ((*pair[::-1], fault.move), (*pair, fault.move and fault.move.inverse())):
        turned = move is not None and move.only_turns(views[culprit].origin)
        blame = _Blame(fault._replace(move=move), partner, bool(sizes[culprit] < sizes[partner]), turned)
        suspects.append((culprit, blame))
    return max(suspects, key=lambda suspect: (suspect[1].outvoted, suspect[1].turned))


def _weight(blame: _Blame) -> tuple[bool, ...]:
    """Which of a radar's faults says most."""
    return blame.outvoted, blame.fault.move is not None, blame.turned, blame.fault.unique


def _fault_finding(view: View, other: str, blame: _Blame, span: tuple[float, float]) -> Finding:
    stretch, move, gap, unique = blame.fault
    known = blame.outvoted or blame.turned
    never = f"It never sees the same walkers as {other!r}, although their views overlap"
    cause, settings = (never, {}) if move is None else _cause(view, move, other)
    either = "" if known else f" Or {other!r} is the one that is wrong."

    def finding(level: Level, fact: str) -> Finding:
        return Finding(view.radar.name, "agreement", level, fact, settings)

    if stretch != ALWAYS:
        first, last = np.clip(stretch, *span)
        when = f"From {first - span[0]:.0f} s to {last - span[0]:.0f} s into the capture"
        # A radar that is knocked does not go back to where it was.
        level = Level.MENDED if known else Level.WARNING if np.isfinite(stretch).all() else Level.STOP
        stretch = math.floor(first), math.ceil(last)
        left_out = {"left_out_s": (*view.radar.left_out_s, stretch)}
        fact = f"{when}, {cause[0].lower()}{cause[1:]}.{either}"
        return Finding(view.radar.name, "agreement", level, fact, left_out, stretch)
    if move is None:
        wall = "If a wall is between them, leave each out of the other's neighbours."
        return finding(
            Level.STOP, f"{cause}. Check position, yaw_deg, tilt_deg and clock_offset_s, {CALIBRATE}. {wall}"
        )
    if not move.mirrored and (blame.turned or gap < SLIGHT_M or (blame.outvoted and unique)):
        return finding(Level.MENDED, f"{cause}.{either}")
    return finding(Level.STOP, f"{cause}.{either} Correct the site file, {CALIBRATE}.")


def _cause(view: View, move: Move, other: str) -> tuple[str, dict[str, Any]]:
    """What is wrong with a radar that needs this move, and the settings that make the move."""
    radar, place = view.radar, _moved(view, move)
    if move.lag:
        cause = f"Its clock is {abs(move.lag):.2f} s {'behind' if move.lag > 0 else 'ahead of'} that of {other!r}"
        return cause, {"clock_offset_s": round(radar.clock_offset_s + move.lag, 3)}
    ahead = view.origin + 1j * np.exp(1j * np.radians(radar.yaw_deg))
    yaw = float(np.degrees(np.angle((move.place(ahead) - place) / 1j)))
    settings: dict[str, Any] = {"position": (round(place.real, 2), round(place.imag, 2), radar.position[2])}
    settings["yaw_deg"] = round(yaw, 1)
    if move.mirrored:
        cause = f"Against {other!r} it has left and right swapped, as if it hung upside down"
        return cause, settings | {"roll_deg": (radar.roll_deg + 360) % 360 - 180}
    turn, shift = abs(np.degrees(np.angle(move.turn))), abs(place - view.origin)
    errors = [f"its yaw is off by {turn:.0f}°"] * bool(turn >= 2 or move.only_turns(view.origin))
    errors += [f"its position is off by {shift:.1f} m"] * (not move.only_turns(view.origin))
    return f"Against {other!r} {' and '.join(errors)}", settings


def _standing(
    index: int, views: list[View], comparisons: dict[Pair, Comparison], groups: np.ndarray, spans: np.ndarray
) -> Finding:
    """The finding of a radar that is not at fault: it agrees, or it could not be compared."""

    def finding(level: Level, message: str) -> Finding:
        return Finding(views[index].radar.name, "agreement", level, message)

    sizes = np.bincount(groups)
    agreeing = [each for pair, each in comparisons.items() if index in pair and each.agrees]
    if sizes[groups[index]] > 1 and groups[index] == sizes.argmax():
        gap = np.median(np.concatenate([each.gaps[each.hits] for each in agreeing]))
        seconds = max(each.agreed_s for each in agreeing)
        return finding(Level.OK, f"It agrees with the others within {gap:.2f} m, over {seconds:.0f} s of walking.")
    walked = np.array([walked_s(view.walkers) for view in views])
    others = np.delete(spans, index, axis=0)
    others = others[np.isfinite(others[:, 0])]
    overlaps = np.minimum(others[:, 1], spans[index, 1]) - np.maximum(others[:, 0], spans[index, 0])
    if len(others) and (overlaps < MIN_OVERLAP * np.minimum(np.ptp(others, axis=1), np.ptp(spans[index]))).all():
        offset = views[index].radar.clock_offset_s + others[:, 0].min() - spans[index, 0]
        remedy = f"If they began together, give it clock_offset_s: {offset:.2f}, {CALIBRATE}."
        level = Level.STOP if min(walked[index], np.delete(walked, index).max()) >= MIN_AGREEING_S else Level.WARNING
        return finding(level, f"By its clock it did not record at the same time as the others. {remedy}")
    if walked.max() < MIN_WALK_S:
        return finding(Level.NOTE, "Its pose and clock are not checked, since hardly anyone walks.")
    if walked[index] < MIN_WALK_S:
        message = "It sees hardly anyone walk, though others do, so its pose and clock are not checked."
        return finding(Level.WARNING, f"{message} Check that its view is free, and its CFAR thresholds.")
    return finding(
        Level.WARNING,
        "Its pose and clock are not confirmed, since too few of its walkers are also seen by the rest of the site. "
        "If their views do overlap, record one person walking there and run jcas calibrate.",
    )
