"""The Industrial Visualizer's ``replay_N.json``: one file, or a folder of them.

The visualizer moves each frame into the room as it draws it, in place, and saves every hundredth frame before drawing
it. So all frames but a file's last have the profile's ``sensorPosition`` applied, which is undone here. Scripts that
save without drawing apply it to none.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.blocks import HEAD_BYTES, numbered_files, read_blocks, read_head
from jcas_pipelines.radar.formats.source import Batch, Options, Source
from jcas_pipelines.radar.frame import rotation
from jcas_pipelines.radar.ti import Profile, parse_profile
from jcas_pipelines.radar.ti.layouts import COMPRESSED_SPHERICAL

MAX_FILE_BYTES = 64 << 20  # a file of 100 frames of 800 points has 25 MB
PARTS = re.compile(r"replay_(\d+)\.json(\.gz)?", re.IGNORECASE)

_FIRST_TIME = re.compile(rb'"timestamp"\s*:\s*(\d+(\.\d+)?)')
_ANGLE_STEP_RAD = COMPRESSED_SPHERICAL.usual["azimuth"]
_ON_STEP = 0.002  # of a step: a point lies this near to one in both angles by chance once in 60,000 times


class ReplaySource(Source):
    """Files are read in the order of their times, since a second run overwrites the first files of a folder."""

    format = "replay"
    in_seconds = False  # Unix ms from the visualizer, and seconds from some scripts
    from_board = True
    has_tracks = True

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self._files = _in_time_order(numbered_files(path, PARTS))
        self._saved_profile = _profile(_load(self._files[0][1]), self._files[0][1])
        self.profile = options.profile or self._saved_profile
        self._drawn = True  # as the frames last showed

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """A folder with such files, or JSON whose list ``data`` has entries with ``frameData``."""
        if path.is_dir():
            return bool(numbered_files(path, PARTS))
        return bool(re.match(rb'(?s)(\xef\xbb\xbf)?\s*\{.*?"data"\s*:\s*\[\s*\{[^{}]*"frameData"', head))

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the files."""
        began, known = None, 0
        for done, (start, file) in enumerate(self._files, 1):
            content = _load(file)
            self._refuse_another_run(_profile(content, file), file)
            # Some versions write all frames so far into every file.
            skipped, began, known = known if start and start == began else 0, start, len(content["data"])
            try:
                yield self._frames(content["data"][skipped:])
            except (ValueError, TypeError, AttributeError, OverflowError, IndexError) as error:
                cause = f"its frames are not as the visualizer saves them ({str(error)[:100]})"
                raise InputError(f"{file}: {cause}. Remove the file, or copy it again.") from error
            progress(f"reading {self.path.name}", done, len(self._files))

    def _frames(self, entries: list[dict[str, Any]]) -> Batch:
        filled = [entry for entry in entries if "frameNum" in (entry.get("frameData") or {})]
        self.losses.frames_dropped += len(entries) - len(filled)
        frames = [entry["frameData"] for entry in filled]
        counts = [int(float(frame.get("numDetectedPoints", MAX_FILE_BYTES))) for frame in frames]
        clouds = [(frame.get("pointCloud") or [])[:count] for frame, count in zip(frames, counts, strict=True)]
        points, sizes = _stacked(clouds, 5), np.array(list(map(len, clouds)), int)
        drawn = self._were_drawn(points, sizes, ends_file=bool(filled) and filled[-1] is entries[-1])
        if self.options.tracks:
            tracks = [frame.get("trackData") or [] for frame in frames]
            points, sizes = _stacked(tracks, 4)[:, [1, 2, 3, 0, 0]], np.array(list(map(len, tracks)), int)
            points[:, 3] = np.nan
        moved = np.repeat(drawn, sizes) & points[:, :3].any(axis=1)
        points[moved, :3] = self._undrawn(points[moved])
        numbers = np.array([frame["frameNum"] for frame in frames], np.float64)
        if not (np.abs(numbers) < 2**53).all():
            raise ValueError("a frameNum is no frame number")
        stamps = np.array([entry.get("timestamp") for entry in filled], np.float64)
        return self._batch(numbers, np.where(np.abs(stamps) < 1e20, stamps, np.nan), sizes, points)

    def _were_drawn(self, points: np.ndarray, sizes: np.ndarray, ends_file: bool) -> np.ndarray:
        """Which frames are in room axes. Tracking firmware sends angles in steps, which turning destroys."""
        frames = np.repeat(np.arange(len(sizes)), sizes)
        own, room = (np.bincount(frames, _on_steps(xyz), len(sizes)) for xyz in (points, self._undrawn(points)))
        drawn = np.empty(len(sizes), bool)
        for index, verdict in enumerate(np.where(np.abs(room - own) > sizes / 2, np.sign(room - own), 0).tolist()):
            if ends_file and index == len(sizes) - 1:
                drawn[index] = verdict > 0
            else:
                drawn[index] = self._drawn = verdict > 0 if verdict else self._drawn
        return drawn

    def _undrawn(self, points: np.ndarray) -> np.ndarray:
        """From the room to the radar's axes. The visualizer adds the height, but no other part of the position."""
        mounting = self._saved_profile.mounting if self._saved_profile else None
        if mounting is None:
            return points[:, :3]
        with np.errstate(all="ignore"):
            xyz = (points[:, :3] - [0, 0, mounting.position[2]]) @ rotation(mounting.yaw_deg, mounting.tilt_deg)
            return xyz.round(9)  # a row of zeros that was drawn is one again

    def _refuse_another_run(self, profile: Profile | None, file: Path) -> None:
        first, this = (each and replace(each, commands=()) for each in (self._saved_profile, profile))
        if first != this:
            raise InputError(
                f"{self.path}: it mixes two runs: {self._files[0][1].name} and {file.name} were recorded with "
                "different profiles or mountings. Give each run's files a folder of their own."
            )


def saved_profile(path: Path) -> Profile | None:
    """The profile in a replay file or folder; None for any other."""
    is_replay = ReplaySource.recognises(path, b"" if path.is_dir() else read_head(path))
    return ReplaySource(path, Options()).profile if is_replay else None


def _in_time_order(files: list[Path]) -> list[tuple[float, Path]]:
    """Each file with its first time, or that of the file before."""
    timed, start = [], 0.0
    for file in files:
        found = _FIRST_TIME.search(read_head(file, HEAD_BYTES)) or _FIRST_TIME.search(read_head(file, 1 << 20))
        start = float(found[1]) if found else np.nextafter(start, np.inf)
        timed.append((start, file))
    return sorted(timed, key=lambda pair: pair[0])


def _load(file: Path) -> dict[str, Any]:
    text = bytearray()
    for block in read_blocks(file):
        text += block
        if len(text) > MAX_FILE_BYTES:
            raise InputError(f"{file}: over the limit of {MAX_FILE_BYTES >> 20} MiB for one replay file. Split it.")
    try:
        content = json.loads(text.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON ({error}). If it was cut short, remove it.") from error
    if not (isinstance(content, dict) and isinstance(content.get("data"), list)):
        raise InputError(f"{file}: not a replay of the Industrial Visualizer: it has no list 'data'. Remove it.")
    return content


def _profile(content: dict[str, Any], file: Path) -> Profile | None:
    lines = content.get("cfg")
    return parse_profile("\n".join(map(str, lines)) if isinstance(lines, list) else str(lines), file) if lines else None


def _stacked(frames: list[list[list[float]]], width: int) -> np.ndarray:
    rows = [row for frame in frames for row in frame]
    return np.array(rows, np.float64)[:, range(width)] if rows else np.empty((0, width))


def _on_steps(points: np.ndarray) -> np.ndarray:
    x, y, z = points.T[:3]
    with np.errstate(all="ignore"):
        steps = np.array([np.arctan2(x, y), np.arctan2(z, np.hypot(x, y))]) / _ANGLE_STEP_RAD
        return (np.abs(steps - np.rint(steps)) < _ON_STEP).all(axis=0) & (y > 0)
