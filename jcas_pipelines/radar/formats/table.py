"""Named columns, read in blocks: what CSV and JSON files have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.formats.columns import MEANINGS, Column

SAMPLE_ROWS = 200

BLANKS = ("", "nan", "NaN", "NAN", "-nan", "n/a", "N/A", "NA", "#N/A", "null", "NULL", "None")
NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"


class Table(ABC):
    """The columns of a file, by meaning."""

    path: Path
    offered: set[str]  # every meaning that the file has
    columns: dict[str, Column]  # those that are read
    decimal_comma = False
    _rows: list[list[str]]  # the first ones

    @abstractmethod
    def blocks(self, texts: Collection[str] = (), progress: Progress = silent) -> Iterator[dict[str, np.ndarray]]:
        """The columns by meaning: float64 with NaN for a blank, or Arrow strings for those in ``texts``."""

    @abstractmethod
    def _place_of(self, cell: str) -> str:
        """Where a cell of the block that was read last stands, as the start of a message."""

    def sample(self, meaning: str) -> list[str]:
        """The cells of the first rows that are not blank."""
        if meaning not in self.columns:
            return []
        place = self.columns[meaning].place
        cells = [row[place].strip() for row in self._rows if place < len(row)]
        return [cell for cell in cells if cell not in BLANKS]

    def factor(self, meaning: str) -> float:
        """From the column's unit to ours."""
        column, units = self.columns[meaning], MEANINGS[meaning].units
        if column.unit and units and column.unit not in units:
            raise InputError(
                f"{self.path}: column {column.name!r}: the unit {column.unit!r} is not known. "
                f"Write one of {', '.join(islice(units, 12))}."
            )
        return units.get(column.unit, 1.0)

    def numbers(self, cells: pa.Array, meaning: str) -> np.ndarray:
        """Text as float64."""
        written = cells = pc.utf8_trim(cells, ' \t\xa0"')
        cells = pc.replace_substring(cells, "−", "-")
        if self.decimal_comma:
            cells = pc.replace_substring(cells, ",", ".")
        cells = pc.if_else(pc.is_in(cells, pa.array(BLANKS)), None, cells)
        try:
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            wrong = written.filter(pc.invert(pc.match_substring_regex(cells, NUMBER)))
            raise self.fault(meaning, (wrong or written)[0].as_py(), "is not a number. Correct or empty it") from None

    def fault(self, meaning: str | None, cell: str, cause: str) -> InputError:
        """The error for a cell, or with no ``meaning`` a row, of the block that was read last."""
        column = f"column {self.columns[meaning].name!r}: " if meaning else ""
        return InputError(f"{self.path}: {self._place_of(cell)}{column}{cell[:60]!r} {cause}.")

    def _choose(self, offers: Mapping[str, Sequence[Column]], meanings: Sequence[str]) -> None:
        """Read those of ``meanings`` that are on offer."""
        self.offered = set(offers)
        self.columns = {meaning: offers[meaning][0] for meaning in meanings if meaning in offers}
        for meaning in self.columns:
            if len(offers[meaning]) > 1:
                both = " and ".join(repr(column.name) for column in offers[meaning][:2])
                raise InputError(f"{self.path}: the columns {both} could both be {meaning}. Rename one of them.")
