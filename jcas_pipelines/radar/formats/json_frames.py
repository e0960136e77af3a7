"""JSON and JSON lines of frames or points, whose keys are matched like a CSV file's columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.formats.columns import Column, match_columns
from jcas_pipelines.radar.formats.dates import TIME_MEANINGS
from jcas_pipelines.radar.formats.json_values import Records
from jcas_pipelines.radar.formats.points import BESIDE_POSITIONS, POSITIONS, TableSource
from jcas_pipelines.radar.formats.source import BATCH_POINTS, Batch
from jcas_pipelines.radar.formats.table import SAMPLE_ROWS, Table

MAX_DEPTH = 4  # of objects within objects
MAX_KEYS = 1000
MAX_RECORDS_WITHOUT_POINTS = 100_000  # at the start of a file

_OF_A_FRAME = ("frame", *TIME_MEANINGS, "radar", "kind")
_TRACKS = re.compile(r"track|target|cluster|centroid|person|people", re.IGNORECASE)
_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[{\]])')

Keys = tuple[str, ...]  # the way down to a value


class JsonSource(TableSource):
    """A record is a frame, with its points as a list of objects or as one list for each quantity; or it is a point."""

    format = "json"
    _table: "JsonTable"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """It opens like an object, or a list of them."""
        return bool(_START.match(head))

    def _open(self) -> Table:
        return JsonTable(self.path)

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file."""
        yield from super().batches(progress)
        self.losses.frames_dropped += self._table.cut_short


class JsonTable(Table):
    """One row a point, with its frame's values repeated. A frame without points is one blank row."""

    _cloud: Keys | None  # where in a record its points are; None if the record is itself a point
    _measured: list[str]  # the keys of a point that are read

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_short = 0
        self._first = 1  # record of the block that was read last
        records = self._find_points()
        self._own = _keys(point for record in records for point in self._points(record))
        self._shared = _keys(records) if self._cloud is not None else []
        offers = match_columns([keys[-1] for keys in self._own])
        for meaning, columns in match_columns([keys[-1] for keys in self._shared]).items():
            if meaning in _OF_A_FRAME:  # of two with one name, the outer one
                column = min(columns, key=lambda column: len(self._shared[column.place]))
                offers[meaning] = [column._replace(place=len(self._own) + column.place)]
        if self._cloud is not None and "frame" not in offers:
            offers["frame"] = [Column(len(self._own) + len(self._shared), "record")]
        self._choose(offers, (*next(form for form in POSITIONS if set(form) <= set(offers)), *BESIDE_POSITIONS))
        cells = self._cells(records, range(len(self._own) + len(self._shared) + 1))
        self._rows = [list(map(_text, row)) for row in islice(zip(*cells.values(), strict=True), SAMPLE_ROWS)]

    def blocks(self, texts: Collection[str] = (), progress: Progress = silent) -> Iterator[dict[str, np.ndarray]]:
        """The columns by meaning: float64 with NaN for a blank, or Arrow strings for those in ``texts``."""
        records, part, rows = Records(self.path, progress), [], 0
        for record in records:
            part.append(record)
            rows += 1 + self._size(record)
            if rows >= BATCH_POINTS:
                yield self._block(part, texts)
                part, rows, self._first = [], 0, self._first + len(part)
        yield self._block(part, texts)
        self.cut_short = records.cut_short

    def _block(self, records: list[dict[str, Any]], texts: Collection[str]) -> dict[str, np.ndarray]:
        cells = self._cells(records, [column.place for column in self.columns.values()])
        block = {}
        for meaning, column in self.columns.items():
            values = cells[column.place]
            if meaning not in texts and set(map(type, values)) <= {float, int, type(None)}:
                try:
                    block[meaning] = np.array(values, np.float64)
                    continue
                except OverflowError:
                    pass
            written = pa.array(list(map(_text, values)), pa.string())
            block[meaning] = written if meaning in texts else self.numbers(written, meaning)
        return block

    def _cells(self, records: list[dict[str, Any]], places: Sequence[int]) -> dict[int, list[Any]]:
        """The values of these columns: the points' keys come first, then their frames', then the record's number."""
        frames = [self._points(record) or [{}] for record in records]
        points, sizes = list(chain.from_iterable(frames)), list(map(len, frames))
        cells = {}
        for place in places:
            if place < len(self._own):
                cells[place] = _values(points, self._own[place])
                continue
            keys = self._shared[place - len(self._own) :][:1]
            values = _values(records, keys[0]) if keys else range(self._first - 1, self._first + len(records))
            cells[place] = list(chain.from_iterable(map(repeat, values, sizes)))
        return cells

    def _points(self, record: dict[str, Any]) -> list[dict[str, Any]]:
        if self._cloud is None:
            return [record]
        cloud = _at(record, self._cloud)
        if isinstance(cloud, dict):
            lists = _lists(cloud)
            size = len(lists.get(self._measured[0], ()))
            for name in self._measured:
                if len(lists.get(name, ())) not in (0, size):
                    cause = f"has {len(lists[name])} values for {size} points. Correct or remove the frame"
                    raise self.fault(None, name, cause)
            lists = {name: values for name, values in lists.items() if len(values) == size}
            return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        if cloud and not (isinstance(cloud, list) and set(map(type, cloud)) == {dict}):
            raise self.fault(None, _text(cloud), "is not a list of points, as in the first frames. Correct it")
        return cloud or []

    def _size(self, record: dict[str, Any]) -> int:
        cloud = None if self._cloud is None else _at(record, self._cloud)
        cloud = cloud.get(self._measured[0]) if isinstance(cloud, dict) else cloud
        return len(cloud) if isinstance(cloud, list) else 0

    def _find_points(self) -> list[dict[str, Any]]:
        """The first records with points. This sets ``_cloud`` and ``_measured``."""
        records = iter(Records(self.path))
        seen: dict[str, None] = {}
        for first in islice(records, MAX_RECORDS_WITHOUT_POINTS):
            sample = [first]
            clouds = dict(_clouds(first, ()))
            points = [keys for keys in clouds if not any(map(_TRACKS.search, keys))]
            if len(points) > 1:
                both = " and ".join(repr(".".join(keys)) for keys in points[:2])
                raise InputError(f"{self.path}: {both} could both be the points. Keep one of them.")
            if points or (not _lists(first) and _measured([keys[-1] for keys in _keys(sample)])):
                self._cloud, self._measured = (points[0], clouds[points[0]]) if points else (None, [])
                rows = self._size(first)
                while rows < SAMPLE_ROWS and (record := next(records, None)) is not None:
                    sample.append(record)
                    rows += 1 + self._size(record)
                return sample
            seen |= dict.fromkeys(islice(first, max(0, 12 - len(seen))))
        raise InputError(
            f"{self.path}: this is JSON, but it has no points with the keys x and y (its keys are "
            f"{', '.join(seen)[:200] or 'none'}). Tracks, and lists of numbers without names, are not read. Write "
            'frames like {"time": 0.1, "points": [{"x": 0.2, "y": 1.5, "z": 0.1, "doppler": 0.3}]}.'
        )

    def _place_of(self, cell: str) -> str:
        return ""


def _measured(names: Sequence[str]) -> list[str]:
    """Those of the names that a point is read from, its first coordinate first; none unless they give a position."""
    offers = match_columns(names[:MAX_KEYS])
    form = next((form for form in POSITIONS if set(form) <= set(offers)), None)
    return [names[offers[name][0].place] for name in (*form, "doppler", "snr") if name in offers] if form else []


def _clouds(value: dict[str, Any], keys: Keys) -> Iterator[tuple[Keys, list[str]]]:
    """Each place in a record that holds positions, with the names of what is measured."""
    if names := _measured([name for name, values in _lists(value).items() if values]):
        yield keys, names
    for key, inner in islice(value.items(), MAX_KEYS):
        if isinstance(inner, dict) and len(keys) < MAX_DEPTH:
            yield from _clouds(inner, (*keys, key))
        elif isinstance(inner, list) and (names := _measured([path[-1] for path in _keys(inner[:1])])):
            yield (*keys, key), names


def _lists(value: dict[str, Any]) -> dict[str, list[Any]]:
    return {name: values for name, values in value.items() if isinstance(values, list)}


def _keys(objects: Any) -> list[Keys]:
    """The ways to every plain value in any of the objects."""

    def leaves(value: Any, keys: Keys) -> Iterator[Keys]:
        for key, inner in value.items() if isinstance(value, dict) and len(keys) < MAX_DEPTH else ():
            if isinstance(inner, dict):
                yield from leaves(inner, (*keys, key))
            elif not isinstance(inner, list):
                yield (*keys, key)

    return list(dict.fromkeys(keys for value in objects for keys in leaves(value, ())))[:MAX_KEYS]


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _values(objects: list[dict[str, Any]], keys: Keys) -> list[Any]:
    if len(keys) == 1:
        return list(map(dict.get, objects, repeat(keys[0])))
    return [_at(value, keys) for value in objects]


def _text(value: Any) -> str:
    return "" if value is None else str(value)[:200].encode(errors="replace").decode()
