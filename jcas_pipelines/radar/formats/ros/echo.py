"""The text of ``rostopic echo`` and ``ros2 topic echo``, and the CSV of ``rostopic echo -p``."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.blocks import read_blocks, read_head
from jcas_pipelines.radar.formats.columns import plain
from jcas_pipelines.radar.formats.points import CsvSource
from jcas_pipelines.radar.formats.ros.messages import SCAN_FIELDS, Cloud, RosSource
from jcas_pipelines.radar.formats.source import Batch, Options
from jcas_pipelines.radar.formats.table import NUMBER

MAX_MESSAGE_BYTES = 8 << 20

_END = b"---"
_SCAN = re.compile(rb"(?<![^\r\n])\s{0,8}point_id: *\d")
_CLOUD = re.compile(rb"(?<![^\r\n])\s{0,8}point_step: *\d")
_KEYS = ("secs", "sec", "nsecs", "nanosec", "point_id", *SCAN_FIELDS, "frame_id", "---")
_FIELD = re.compile(rb"name: *['\"]?(\w+)\W+offset: *(\d+)\s+datatype: *(\d+)")
_VALUE = re.compile(rb"(\w+): *['\"]?([\w/]+)")
_DATA = re.compile(rb"data:([-\s\d,\[]*)")
_NOT_DIGITS = bytes.maketrans(b"-,[", b"   ")


class EchoSource(RosSource):
    """Messages as YAML, each ended by ``---``. Other lines, such as warnings, are passed over."""

    format = "ros-echo"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """It has a line with a key of either message."""
        return bool(_SCAN.search(head) or _CLOUD.search(head))

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the file."""
        read = self._read_clouds if _CLOUD.search(read_head(self.path)) else self._read_scans
        rest = b""
        for block in read_blocks(self.path, progress):
            messages, end, rest = (rest + block).rpartition(_END)
            if len(rest) > MAX_MESSAGE_BYTES:
                limit = MAX_MESSAGE_BYTES >> 20
                raise InputError(f"{self.path}: a message is over {limit} MiB. Keep the lines '---' between them.")
            if end:
                yield read(messages)
        if re.search(rb"(intensity|is_dense): *\S+\s", rest):
            yield read(rest)
        elif re.search(rb"\w: ", rest):  # Ctrl-C cut it short
            self.losses.points_dropped += 1

    def _read_scans(self, text: bytes) -> Batch:
        """Arrow splits the lines into keys and values, many times faster than a YAML parser would."""
        text = b"---:\n" + text.decode("ascii", "ignore").encode().replace(_END, b"---:") + b"\n"
        lines = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=["key", "value"]),
            pyarrow.csv.ParseOptions(delimiter=":", quote_char=False, invalid_row_handler=lambda _: "skip"),
            pyarrow.csv.ConvertOptions(column_types={"key": pa.string(), "value": pa.string()}),
        )
        keys = pc.index_in(pc.ascii_trim_whitespace(lines["key"]), pa.array(_KEYS)).fill_null(-1).to_numpy()
        message = np.cumsum(keys == _KEYS.index("---")) - 1
        values = lines["value"].combine_chunks()

        def column(*names: str) -> pa.Array:
            rows = np.flatnonzero(np.isin(keys, [_KEYS.index(name) for name in names]))
            if (np.diff(message[rows]) == 0).any():
                raise InputError(f"{self.path}: one message has {names[0]!r} twice. Keep the lines '---' between them.")
            places = np.full(message[-1] + 1, -1)
            places[message[rows]] = rows
            return pc.ascii_trim_whitespace(values.take(pa.array(places, mask=places < 0)))

        index = self._numbers(column("point_id"), "point_id")
        stamps = self._numbers(column("secs", "sec"), "secs")
        stamps = stamps + self._numbers(column("nsecs", "nanosec"), "nsecs") / 1e9
        points = np.array([self._numbers(column(name), name) for name in SCAN_FIELDS]).T
        kept = np.isfinite(index) & self._wanted_rows(column("frame_id"))
        self.losses.points_dropped += int(np.count_nonzero(~np.isfinite(index) & np.isfinite(points[:, 0])))
        return self._scans(index[kept], np.where((stamps > 0) & (stamps < 1e20), stamps, np.nan)[kept], points[kept])

    def _numbers(self, cells: pa.Array, key: str) -> np.ndarray:
        try:
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            cells = pc.replace_substring_regex(cells, r"^(-?)\.(nan|inf)$", r"\1\2")  # as YAML spells them
            wrong = cells.filter(pc.invert(pc.match_substring_regex(cells, NUMBER)))
            if len(wrong):
                cause = f"'{key}: {wrong[0].as_py()[:60]}' is not a number. Correct or remove that message"
                raise InputError(f"{self.path}: {cause}.") from None
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)

    def _read_clouds(self, text: bytes) -> Batch:
        clouds = []
        for message in text.split(_END):
            start, found, _ = message.partition(b"data:")
            values = {key.decode(): value.decode() for key, value in _VALUE.findall(start)}
            if not (found and "height" in values and "width" in values):
                self.losses.frames_dropped += bool(found or "height" in values)
            elif self._is_wanted(values.get("frame_id", "")):
                clouds.append(self._cloud(message, start, values))
        return self._clouds(clouds)

    def _cloud(self, message: bytes, start: bytes, values: dict[str, str]) -> Cloud:
        data = _DATA.match(message, len(start))
        try:
            return Cloud(
                int(values.get("secs", values.get("sec", 0)))
                + int(values.get("nsecs", values.get("nanosec", 0))) / 1e9,
                tuple((name.decode(), int(offset), int(kind)) for name, offset, kind in _FIELD.findall(start)),
                values.get("is_bigendian", "").lower() == "true",
                int(values.get("point_step", 0)),
                min(int(values["height"]) * int(values["width"]), MAX_MESSAGE_BYTES),
                bytes(map(int, data[1].translate(_NOT_DIGITS).split())) if data else b"",
            )
        except (ValueError, OverflowError) as error:
            raise InputError(f"{self.path}: a PointCloud2 is damaged ({error}). Remove that message.") from error


class RosCsvSource(CsvSource):
    """RadarScan as CSV, from ``rostopic echo -p`` or bagpy, also with its columns renamed or thinned out."""

    format = "ros-csv"

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        table = self._table
        names = {meaning: plain(column.name) for meaning, column in table.columns.items()}
        # Nothing lies behind a radar, so the axis that is never negative points forward.
        behind = [any(re.match(r"-0*\.?0?[1-9]", cell) for cell in table.sample(axis)) for axis in "xy"]
        like_the_driver = "radar" in names or (names.get("doppler"), names.get("snr")) == SCAN_FIELDS[3:]
        by_content = behind[1] if behind[0] != behind[1] else like_the_driver
        self.ros_axes = bool(options.format) or names.get("x") == "fieldx" or ("point" in names and by_content)
        self.format = "ros-csv" if self.ros_axes else "csv"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """Its header has the message's ``point_id``, or the prefix that ``rostopic`` gives to fields."""
        return CsvSource.recognises(path, head) and bool(re.search(rb"(?i)point[_ -]?id|field[._ ]x\b", head[:4096]))
