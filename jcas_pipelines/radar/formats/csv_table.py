"""A CSV file of any size, read in blocks: where its header is, its separator, and its cells as numbers or text."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.formats.blocks import read_blocks, read_head
from jcas_pipelines.radar.formats.columns import Column, match_columns, plain
from jcas_pipelines.radar.formats.table import BLANKS, SAMPLE_ROWS, Table

HEAD_BYTES = 1 << 17  # the longest cell that the csv module reads
MAX_TITLE_LINES = 50
MAX_COLUMNS = 1000
MAX_ROW_BYTES = 8 << 20

_LABELLED = re.compile(r"""['"]\s*:|\b[xy] ?[:=] ?-?\d""")  # a printed value, not a column's name
_NO_CONTENT = re.compile(r"""[\s,;|"'\x00\x1a]*$|```|#\s""")


class CsvTable(Table):
    """Reads the first set of meanings in ``needs`` that the file's header has, and those of ``wants`` that it has."""

    def __init__(self, path: Path, needs: Sequence[Collection[str]], wants: Collection[str] = ()) -> None:
        self.path = path
        self._block = b""
        head = read_head(path, HEAD_BYTES)
        lines = head.splitlines(keepends=True)[: MAX_TITLE_LINES + SAMPLE_ROWS]
        texts = [line.decode(errors="replace").removeprefix("\ufeff") for line in lines]
        header, self.separator, names = self._find_header(texts[:MAX_TITLE_LINES], needs)
        filled = [line for line in range(header + 1, len(texts)) if not _NO_CONTENT.match(texts[line])]
        rows = self._split(texts[line] for line in filled)
        whole = rows if len(head) < HEAD_BYTES else rows[:-1]
        self.width = self._width(names, whole[0] if whole else names)
        if self.width < len(names) and len(list(filter(None, names))) == self.width:
            names = list(filter(None, names))  # blank names with no column under them

        offers = match_columns(names[: self.width])
        needed = next((need for need in needs if set(need) <= set(offers)), None)
        if needed is None:
            raise InputError(f"{path}: the rows have fewer cells than the header has names. Export the file again.")
        self._choose(offers, (*needed, *wants))
        self.decimal_comma = self.separator != ","
        self._names = names
        if whole and self._take_units(whole[0]):
            header, rows = filled[0], rows[1:]
        self._rows = rows
        self._offset = sum(map(len, lines[: header + 1]))  # of the block in the file

    def blocks(
        self, texts: Collection[str] = (), progress: Progress = silent, whole_lines: bool = False
    ) -> Iterator[dict[str, np.ndarray]]:
        """The columns by meaning: float64 with NaN for a blank, or Arrow strings for those in ``texts``.

        A table is read once. ``whole_lines`` leaves out a last line that has no line end.
        """
        rest = b""
        for block in read_blocks(self.path, progress, self._offset):
            block = rest + block
            cut = _last_row_end(block)
            self._block, rest = block[:cut], block[cut:]
            if len(rest) > MAX_ROW_BYTES:
                raise InputError(
                    f"{self.path}: a row is over the limit of {MAX_ROW_BYTES >> 20} MiB. Look for an unclosed quote."
                )
            if cut:
                yield self._parse(texts)
                self._offset += cut
        self._block = rest
        if rest and not whole_lines:
            yield self._parse(texts, cut_short=True)

    def _place_of(self, cell: str) -> str:
        found = re.search(rb"(?<![\w.])" + re.escape(cell[:200].encode()), self._block)
        return f"line {self._line_at(self._offset + found.start())}: " if found else ""

    def _line_at(self, offset: int) -> int:
        ends, previous = 0, b""
        for block in read_blocks(self.path):
            part, offset = previous + block[:offset], offset - len(block)
            ends += part.count(b"\n") + part.count(b"\r") - part.count(b"\r\n") - len(previous)
            previous = b"\r" if part.endswith(b"\r") else b""
            if offset <= 0:
                break
        return ends + 1

    def _split(self, lines: Iterator[str]) -> list[list[str]]:
        return list(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))

    def _find_header(self, lines: Sequence[str], needs: Sequence[Collection[str]]) -> tuple[int, str, list[str]]:
        for separator in ",;\t| ":
            for number, line in enumerate(lines):
                cells = next(csv.reader([line.strip(" \r\n")], delimiter=separator, skipinitialspace=True), [])
                named = len(cells) <= MAX_COLUMNS and "\0" not in line and not _LABELLED.search(line)
                meanings = match_columns(cells) if named else {}
                if any(set(need) <= set(meanings) for need in needs):
                    return number, separator, [cell.strip() for cell in cells]
        first = next((line.strip() for line in lines if line.strip()), None)
        if first is None:
            raise InputError(f"{self.path}: the file is empty. Export or copy it again.")
        least = min(needs, key=len)
        raise InputError(
            f"{self.path}: no header with the columns {', '.join(least)}; the file starts {first[:60]!r}. "
            "Save it as UTF-8 CSV with a row of column names."
        )

    def _width(self, names: list[str], first: list[str]) -> int:
        """The number of cells in a row. Empty ones at the end may be in the header alone, or in the rows alone."""
        if len(first) < len(list(filter(None, names))) or any(cell.strip() for cell in first[len(names) :]):
            return len(names)
        return len(first)

    def _take_units(self, row: list[str]) -> bool:
        """Use the row under the header if it holds units, and say whether it did."""
        cells = {meaning: row[column.place] for meaning, column in self.columns.items() if column.place < len(row)}
        data = any(re.search(r"\d|\[\]", cell) for meaning, cell in cells.items() if meaning != "snr")
        if data or all(cell.strip() in BLANKS for cell in cells.values()):
            return False
        for meaning, cell in cells.items():
            place, name, unit = self.columns[meaning]
            self.columns[meaning] = Column(place, name, unit if cell.strip() == name else plain(cell) or unit)
        return True

    def _parse(self, texts: Collection[str], cut_short: bool = False) -> dict[str, np.ndarray]:
        try:
            cells = self._arrow(texts, cut_short)
            return {
                name: cells[name] if name in texts else cells[name].to_numpy(zero_copy_only=False) for name in cells
            }
        except pa.ArrowInvalid:
            pass  # some number is not written as programs write it
        try:
            cells = self._arrow(self.columns, cut_short)
        except pa.ArrowInvalid as error:
            raise InputError(f"{self.path}: {str(error)[:200]}. Save the file as UTF-8 CSV.") from error
        meaning, column = next(iter(self.columns.items()))
        data = pc.not_equal(pc.utf8_trim(cells[meaning], " \ufeff"), self._names[column.place] or "\0")  # joined logs
        cells = {name: values.filter(data) for name, values in cells.items()}
        return {name: values if name in texts else self.numbers(values, name) for name, values in cells.items()}

    def _arrow(self, texts: Collection[str], cut_short: bool) -> dict[str, pa.Array]:
        ragged = []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            if _NO_CONTENT.match(row.text) or (cut_short and row.actual_columns < self.width):
                return "skip"
            ragged.append(row)
            return "error"

        types = {str(c.place): pa.string() if name in texts else pa.float64() for name, c in self.columns.items()}
        names = [str(place) for place in range(self.width)]
        # Arrow decodes a row before it hands it to ``skip``.
        block = self._block if self._block.isascii() else self._block.decode(errors="replace").encode()
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=b'"' in block, invalid_row_handler=skip
                ),
                pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
            )
        except pa.ArrowInvalid:
            if not ragged:
                raise
            cause = f"has {ragged[0].actual_columns} cells, not {self.width}. Correct or remove the row"
            raise self.fault(None, ragged[0].text, cause) from None
        return {name: table[str(column.place)].combine_chunks() for name, column in self.columns.items()}


def _last_row_end(block: bytes) -> int:
    """The place after the last line end that is not inside quotes; 0 if there is none."""
    cut = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
    if b'"' not in block or block.count(b'"', 0, cut) % 2 == 0:
        return cut
    codes = np.frombuffer(block, np.uint8)
    quoted = np.logical_xor.accumulate(codes == ord('"'))
    ends = np.flatnonzero(((codes == ord("\n")) | (codes == ord("\r"))) & ~quoted)
    return int(ends[-1]) + 1 if len(ends) else 0
