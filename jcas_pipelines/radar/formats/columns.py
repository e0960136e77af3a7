"""What a column means, and its unit, from its name."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

LENGTHS = {"m": 1.0, "meter": 1.0, "meters": 1.0, "metre": 1.0, "metres": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001}
LENGTHS |= {"ft": 0.3048, "feet": 0.3048, "in": 0.0254, "inch": 0.0254}
SPEEDS = {f"{length}{per}": LENGTHS[length] for length in ("m", "cm", "mm", "ft") for per in ("s", "ps", "s1", "sec")}
SPEEDS |= {"kmh": 1 / 3.6, "kph": 1 / 3.6, "kmph": 1 / 3.6, "mph": 0.44704}
ANGLES = dict.fromkeys(("rad", "radians"), 1.0) | dict.fromkeys(("deg", "degree", "degrees", "°"), math.pi / 180)
TIMES = dict.fromkeys(("s", "sec", "secs", "seconds", "utc", "dmy", "mdy"), 1.0) | {"min": 60.0, "ns": 1e-9}
TIMES |= dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3) | dict.fromkeys(("us", "µs", "μs", "usec"), 1e-6)
LEVELS = {"db": 1.0, "01db": 0.1, "linear": 1.0, "au": 1.0}


class Meaning(NamedTuple):
    """The names that a quantity goes by, best first, and the factor from each of its units to ours."""

    names: Sequence[str]
    units: Mapping[str, float] = {}


def _named(names: str, units: Mapping[str, float] | None = None) -> Meaning:
    return Meaning(names.split(), units or {})


MEANINGS = {
    "frame": _named(
        "frame framenumber framenum frameno framenr frameid frameindex frameidx framecount framecounter frames numframe"
    ),
    "time": _named(
        "time timestamp abstime unixtime epochtime hosttime systemtime datetime frametime stamp ts t epoch unix "
        "elapsed elapsedtime reltime seconds date",
        TIMES,
    ),
    **{axis: _named(f"{axis} point{axis} {axis}coord pos{axis} {axis}pos position{axis}", LENGTHS) for axis in "xyz"},
    "range": _named("range distance r", LENGTHS),
    "azimuth": _named("azimuth azim azi az", ANGLES),
    "elevation": _named("elevation elev ele el", ANGLES),
    "doppler": _named("doppler dopplervelocity radialvelocity velocity vel vr v speed dop", SPEEDS),
    "snr": _named("snr intensity", LEVELS),
    "noise": _named("noise", LEVELS),
    "target": _named("target targetid person personid subject track trackid id name"),
    "point": _named("pointid pointidx pointindex pointnum pointno detobj"),
    "track": _named("tid trackid track tracknum targetid"),
    "vector": _named("velx vx xvel velocityx accx", SPEEDS),  # which only a tracker knows
    "kind": _named("type tlv tlvtype kind datatype msgtype recordtype rowtype"),
    "radar": _named("radar radarid radarname sensor sensorid"),
    "offset": _named("offset"),
}

DATE_PARTS = ("year", "month", "day", "hour", "minute", "second", "millisecond")
_DATE_NAMES = (
    "y yy yyyy year",
    "m mm mo mon month",
    "d dd day",
    "h hh hr hour",
    "m mm mi min minute",
    "s ss sec second",
)
_EXPORT_NAMES = ("frame", "obj", "x", "y", "z", "doppler", "intensity")
_ROS_PREFIX = re.compile(r"^(field[._ ]|\.)?(header[._ ])?", re.IGNORECASE)
_BRACKETS = re.compile(r"[\[({]([^\])}]*)[\])}]\s*$")


class Column(NamedTuple):
    """A column of a file."""

    place: int
    name: str  # as written
    unit: str = ""  # as a key of its meaning's units; empty when the file states none


def plain(text: str) -> str:
    """Lower case, letters and digits only."""
    return re.sub(r"[^\w°]|_", "", text.lower())


def match_columns(cells: Sequence[str]) -> dict[str, list[Column]]:
    """The columns that a header offers for each meaning. More than one means that their names are equally good."""
    # A spreadsheet or pandas writes a blank name as "Unnamed: 3", and a repeated one as "m.1".
    cells = [re.sub(r"^Unnamed: \d+$|(?<=[a-z])\.1$", "", cell.strip()) for cell in cells]
    written, cells = cells, [_ROS_PREFIX.sub("", cell) for cell in cells]
    words = [plain(cell) for cell in cells]
    if (start := _find(words, _EXPORT_NAMES)) is not None:
        for place, name in enumerate(_EXPORT_NAMES, start):
            cells[place] = cells[place] or name
    found = _date_columns(cells, words)
    taken = {columns[0].place for columns in found.values()}
    readings = [(place, *reading) for place, cell in enumerate(cells) if place not in taken for reading in _read(cell)]
    for meaning, (names, units) in MEANINGS.items():
        offers = [
            (names.index(name), Column(place, written[place] or cells[place], unit))
            for place, name, unit, certain in readings
            if name in names and (certain or unit in units)
        ]
        if offers:
            best = min(rank for rank, _ in offers)
            found[meaning] = [column for rank, column in offers if rank == best]
    return found


def _read(cell: str) -> list[tuple[str, str, bool]]:
    """The ways to read a name as (quantity, unit, whether that is surely its unit)."""
    if brackets := _BRACKETS.search(cell):
        unit = re.sub("^(unix|epoch|posix)(time)?", "", plain(brackets[1]))
        return [(plain(cell[: brackets.start()]), unit, True)]
    parts = re.split(r"[\s_/-]+|(?<=[a-z])(?=[A-Z])", cell[:100])
    suffixed = [(plain("".join(parts[:cut])), plain("".join(parts[cut:])), False) for cut in range(1, len(parts))]
    return [(plain(cell), "", True), *suffixed]


def _date_columns(cells: Sequence[str], words: Sequence[str]) -> dict[str, list[Column]]:
    """A date and time split over columns, which only their order tells from a coordinate and from each other."""
    everywhere = list(range(len(words)))
    for places in (everywhere, [place for place in everywhere if words[place]]):
        if (start := _find([words[place] for place in places], _DATE_NAMES)) is not None:
            run = places[start : start + 6]
            run += [place for place in places[start + 6 : start + 7] if words[place] in ("ms", "msec", "millisecond")]
            return {part: [Column(place, cells[place] or part)] for part, place in zip(DATE_PARTS, run, strict=False)}
    return {}


def _find(words: Sequence[str], pattern: Sequence[str]) -> int | None:
    """Where a run of columns has the names of ``pattern``; up to two of them may be blank."""
    choices = [names.split() for names in pattern]
    for start in range(len(words) - len(pattern) + 1):
        run = list(words[start : start + len(pattern)])
        if run.count("") <= 2 and all(not word or word in names for word, names in zip(run, choices, strict=True)):
            return start
    return None
