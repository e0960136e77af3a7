"""The records of a JSON file of any size, one at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.formats.blocks import read_blocks

MAX_RECORD_CHARACTERS = 8 << 20
MAX_WRAPPER_CHARACTERS = 1 << 16  # what may stand before the frames in an object that holds them all

_BETWEEN = re.compile(r"[\s,\[\0]*")
_WRAPPER = re.compile(
    r'"(frames|\w+_?frames|data|records|samples|scans|measurements|log)"\s*:\s*\[(?=\s*\{)', re.IGNORECASE
)
_CUT = re.compile(r"[\w.+-]*[\s\0]*\Z")
_FURTHER_LINE = re.compile(r"\n\s*[^\s\0]")
_decode = json.JSONDecoder().raw_decode


class Records:
    """The objects of JSON lines, of a list, or of the list of frames in one enclosing object.

    A last record that a crash cut short is left out, and counted in ``cut_short``.
    """

    def __init__(self, path: Path, progress: Progress = silent) -> None:
        self._path = path
        self._blocks = codecs.iterdecode(read_blocks(path, progress), "utf-8-sig", "replace")
        self._text, self._at, self._line = "", 0, 1
        self.cut_short = 0

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while len(self._text) < MAX_WRAPPER_CHARACTERS and self._read_on():
            pass
        wrapped = self._enter_wrapper()
        while self._next_value():
            if self._text[self._at] == "]":
                if wrapped:
                    return
                self._at += 1
                continue
            try:
                record, end = _decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                if not self._completes(error):
                    return
                continue
            if not isinstance(record, dict):
                raise self._fault(self._at, 'values without names. Write each frame or point as {"x": ..., ...}')
            self._at = end
            yield record

    def _enter_wrapper(self) -> bool:
        """Go to the list of frames, if one object holds it: then no second object follows."""
        if not self._text.lstrip().startswith("{") or self._first_is_followed():
            return False
        for key in _WRAPPER.finditer(self._text, 0, MAX_WRAPPER_CHARACTERS):
            try:
                json.loads(self._text[: key.end()] + "]}")  # which holds only for a key of the outermost object
            except (ValueError, RecursionError):
                continue
            self._at = key.end()
            return True
        return False

    def _first_is_followed(self) -> bool:
        try:
            return bool(self._text[_decode(self._text, self._text.index("{"))[1] :].strip())
        except (ValueError, RecursionError):
            return False

    def _next_value(self) -> bool:
        while (gap := _BETWEEN.match(self._text, self._at)) and gap.end() == len(self._text):
            self._at = gap.end()
            if not self._read_on():
                return False
        self._at = gap.end() if gap else self._at
        return True

    def _completes(self, error: Exception) -> bool:
        """Whether there is more text that may complete a record. One that is wrong before its last line is refused."""
        place = getattr(error, "pos", self._at)
        if not isinstance(error, json.JSONDecodeError) or _FURTHER_LINE.search(self._text, place):
            raise self._fault(place, f"not valid JSON ({getattr(error, 'msg', 'too deep or long')}). Correct the line")
        if len(self._text) - self._at > MAX_RECORD_CHARACTERS:
            limit = MAX_RECORD_CHARACTERS >> 20
            raise self._fault(place, f"not valid JSON, or a record is over {limit} MiB. Write one frame a line")
        if self._read_on():
            return True
        if not (_CUT.match(self._text, place) or error.msg.startswith("Unterminated")):
            raise self._fault(place, f"not valid JSON ({error.msg}). Correct the line")
        self.cut_short = 1
        return False

    def _read_on(self) -> bool:
        block = next(self._blocks, None)
        if block is not None:
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + block, 0
        return block is not None

    def _fault(self, place: int, cause: str) -> InputError:
        line = self._line + self._text.count("\n", 0, place)
        return InputError(f"{self._path}: line {line}: {cause}.")
