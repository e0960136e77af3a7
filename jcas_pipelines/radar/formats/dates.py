"""A file's time column, or its columns, as seconds. Dates without a zone count as UTC."""

import re
import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from jcas_pipelines.radar.formats.columns import DATE_PARTS
from jcas_pipelines.radar.formats.table import BLANKS, NUMBER, Table

TIME_MEANINGS = ("time", *DATE_PARTS)

_DATED = re.compile(r"\d[-/:_T ]\d|\d\.\d+\.\d")
_TIME_OF_DAY = re.compile(r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)(?:[.,:](\d+))?(?:\s*([ap])m)?$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/._]?(\d\d)[-/._]?(\d\d)[ T_-](\d\d)[-_:.]?(\d\d)[-_:.]?(\d\d)(?:[-_:.,](\d+))?$")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<!-)\d\d)\b,?")


class TimeColumn:
    """Reads numbers, dates, times of day, or a date split over columns.

    ``day_first`` is the order that this kind of file is known to use where its dates do not show it.
    """

    def __init__(self, table: Table, day_first: bool | None = None) -> None:
        self._table = table
        self._split = "year" in table.columns
        cells = set(table.sample("time"))
        numbers = (re.match(NUMBER, cell.replace(",", ".").replace("−", "-")) for cell in cells)
        self.texts = ("time",) if self._split or (any(map(_DATED.search, cells)) and not all(numbers)) else ()
        unit = table.columns["time"].unit if "time" in table.columns else ""
        self.in_seconds = bool(self.texts or unit)  # rather than in a unit that has to be inferred
        self._day_first = {"dmy": True, "mdy": False}.get(unit)
        self._usual = day_first

    def seconds(self, block: Mapping[str, np.ndarray]) -> np.ndarray:
        """The time of each row, float64; NaN where there is none."""
        if self._split:
            return _join(block)
        if "time" not in block:
            return np.full(len(next(iter(block.values()))), np.nan)
        if not self.texts:
            return np.where(np.abs(block["time"]) < 1e20, block["time"], np.nan) * self._table.factor("time")
        coded = pc.utf8_trim_whitespace(block["time"]).dictionary_encode()
        return self._parse(coded.dictionary.to_pylist())[coded.indices.to_numpy()]

    def _parse(self, cells: list[str]) -> np.ndarray:
        seconds = np.full(len(cells), np.nan)
        dates = {}
        day_first = self._order([date for cell in cells if (date := _YEAR_LAST.match(cell))])
        for place, cell in enumerate(cells):
            if clock := _TIME_OF_DAY.match(cell):
                hours = int(clock[1] or 0) if not clock[5] else int(clock[1] or 0) % 12 + 12 * (clock[5] in "pP")
                seconds[place] = hours * 3600 + int(clock[2]) * 60 + float(f"{clock[3]}.{clock[4] or 0}")
            elif cell not in BLANKS and cell != "0":
                dates[place] = _year_first(cell, day_first)
        texts = pd.Series(dates, dtype=object)
        parsed = _since_epoch(texts, "ISO8601")
        spelt = texts[parsed.isna() & texts.str.contains(r"\d{4}")]
        parsed[spelt.index] = _since_epoch(spelt, "mixed")
        if parsed.isna().any():
            cell = cells[parsed.isna().idxmax()]
            raise self._table.fault("time", cell, "is not a time. Write seconds, or dates like 2024-01-31 12:00:00.5")
        seconds[list(dates)] = parsed
        return seconds

    def _order(self, dates: list[re.Match[str]]) -> bool:
        """Whether the day comes before the month."""
        if self._day_first is None and dates:
            if any(int(date[3]) > 12 for date in dates):
                self._day_first = False
            elif any(int(date[1]) > 12 or date[2] == "." for date in dates):
                self._day_first = True
            elif self._usual is not None:
                self._day_first = self._usual
            elif unclear := next((date for date in dates if int(date[1]) != int(date[3])), None):
                cause = "may be day first or month first. Add [dmy] or [mdy] to the column's name"
                raise self._table.fault("time", unclear.string, cause)
        return self._day_first is not False


def _year_first(cell: str, day_first: bool) -> str:
    if date := _YEAR_LAST.match(cell):
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        cell = f"{date[4].rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}{cell[date.end() :]}"
    if date := _YEAR_FIRST.match(cell):
        return "{}-{}-{} {}:{}:{}.{}".format(*date.groups("0"))
    return cell


def _since_epoch(texts: pd.Series, form: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):  # about spellings that pandas cannot read, which are refused
        dates = pd.to_datetime(texts, format=form, utc=True, errors="coerce")
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _join(block: Mapping[str, np.ndarray]) -> np.ndarray:
    year, month, day, hour, minute, second = (block[part] for part in DATE_PARTS[:6])
    known = (year >= 0) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    with np.errstate(all="ignore"):
        months = np.where(known, (np.where(year < 100, year + 2000, year) - 1970) * 12 + month - 1, 0)
        days = months.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + day - 1
        seconds = days * 86400 + hour * 3600 + minute * 60 + second + block.get("millisecond", 0) / 1000
    return np.where(known & (np.abs(seconds) < 1e20), seconds, np.nan)
