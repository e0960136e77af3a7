"""A capture: a folder with ``site.yaml``, one file of points per radar and optionally ``truth.csv``, on one clock."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.csv_output import csv_writer, write_csv
from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.clock import Clock
from jcas_pipelines.radar.contents import SITE_FILE, TRUTH_FILE, read_contents
from jcas_pipelines.radar.formats.columns import LENGTHS
from jcas_pipelines.radar.formats.source import Options
from jcas_pipelines.radar.frame import from_ros_axes, points_table
from jcas_pipelines.radar.parallel import side_by_side
from jcas_pipelines.radar.radar_file import EXPORT_COLUMNS, RadarFile, table_slices
from jcas_pipelines.radar.site import Radar, Site, write_site
from jcas_pipelines.radar.ti import read_profile
from jcas_pipelines.radar.truth import TRUTH_COLUMNS, read_truth

BODY_HEIGHT_M = 1.0  # the middle of the points on somebody who walks
HEIGHTS_M = (0.3, 3.0)  # between which a level radar is mounted
MAX_UPDATES = 50_000_000
MAX_UPDATES_PER_FRAME = 100  # beyond FREE_UPDATES, a capture that is nearly all pause has a wrong time in it
FREE_UPDATES = 1_000_000
MAX_PERIOD_EXCESS = 20  # a stated period this many times the file's own is in another unit
MAX_SEPARATION_S = 600.0  # files further apart than this are not on one clock


class Capture:
    """The recordings of one site, on one clock. Opening it reads and checks every file, once."""

    def __init__(self, path: Path, progress: Progress = silent, site: Site | None = None) -> None:
        self.path = path
        self._contents = contents = read_contents(path, site)
        self.folder, self.site_file, self.files = contents.folder, contents.site_file, contents.files
        self.site, self.assumed, folder = contents.site, contents.assumed, contents.folder
        contents.check_complete()
        self.truth = read_truth(contents.truth) if contents.truth else None
        reads = [partial(self._read, radar) for radar in self.site.radars]
        self._recordings, self._clocks = zip(*side_by_side(reads, "reading", progress), strict=True)
        self.profiles = tuple(recording.source.profile for recording in self._recordings)
        self.site = self.site.with_profiles(self.profiles)
        if contents.height_unknown:
            self._estimate_height()

        timed = [clock for clock in self._clocks if len(clock.times)]
        names = ", ".join(str(radar.file) for radar in self.site.radars)
        if not timed:
            raise InputError(f"{folder}: there are no frames in {names}. Record or export the capture again.")
        periods = [clock.period for clock in sorted(timed, key=lambda clock: -len(clock.times)) if clock.period]
        if not periods:
            raise InputError(
                f"{folder}: the times in {names} show no frame period. Add frame_period_s to {contents.site_name}."
            )
        # The fastest radar sets the pace. Of nearly equal periods a stated one is best, then the longest file's.
        stated = [recording.period for recording in self._recordings if recording.period in periods]
        self.period: float = next(period for period in stated + periods if period < 1.05 * min(periods))
        self._check_spans()

    def tables(self, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """The points of all radars in time order, as points tables of bounded size. It may be called again."""
        recordings, names = self._recordings, [radar.name for radar in self.site.radars]
        times = np.concatenate([clock.times for clock in self._clocks])
        order = np.argsort(times, kind="stable")
        radars = np.repeat(np.arange(len(names), dtype=np.int8), [len(clock.times) for clock in self._clocks])[order]
        numbers = np.concatenate([recording.numbers for recording in recordings])[order]
        sizes = np.concatenate([np.diff(recording.edges) for recording in recordings])[order]
        done = np.zeros(len(names), np.int64)
        for part in table_slices(sizes):
            # Each radar's frames lie together in its spool: read them, then deal them out in time order.
            counts = np.bincount(radars[part], minlength=len(names))
            points = np.concatenate([self._points(i, done[i], done[i] + count) for i, count in enumerate(counts)])
            done += counts
            by_radar = np.argsort(radars[part], kind="stable")
            ends = np.empty(len(by_radar), np.int64)
            ends[by_radar] = np.cumsum(sizes[part][by_radar])
            rows = np.repeat(ends - np.cumsum(sizes[part]), sizes[part]) + np.arange(len(points))
            table = points_table(
                radars[part], numbers[part], times[order[part]], sizes[part], points.take(rows, 0), names
            )
            for radar in self.site.radars:
                for stretch in radar.left_out_s:
                    left_out = (table["radar"] == radar.name) & table["time"].between(*sorted(stretch))
                    table = table[~left_out].reset_index(drop=True)
            if len(table):
                yield table
            progress("frames", part.stop, len(sizes))

    def with_site(self, site: Site, progress: Progress = silent) -> "Capture":
        """The same files, read again with other settings."""
        other = Capture(self.path, progress, site)
        other._contents, other.assumed = self._contents, self._contents.assumed
        if self._contents.height_unknown:
            other._estimate_height()
        return other

    def statistics(self) -> pd.DataFrame:
        """One row per radar: what was read, what was left out, and where the times came from."""
        return pd.DataFrame(
            {
                "radar": radar.name,
                "format": recording.source.format,
                "frames": len(recording.numbers),
                "points": int(recording.edges[-1]),
                "frames_dropped": recording.source.losses.frames_dropped,
                "frames_missing": recording.frames_missing,
                "bytes_skipped": recording.source.losses.bytes_skipped,
                "points_dropped": recording.source.losses.points_dropped,
                "period_s": clock.period or np.nan,
                "clock": clock.note,
            }
            for radar, recording, clock in zip(self.site.radars, self._recordings, self._clocks, strict=True)
        )

    def _read(self, radar: Radar, progress: Progress) -> tuple[RadarFile, Clock]:
        recording = open_radar_file(self.folder, radar, progress)
        path = recording.path
        recording.check_order()
        clock = recording.clock()
        if clock is None:
            raise InputError(
                f"{path}: no usable time ({recording.stamps.note}), and the site gives no frame period. "
                f"Add frame_period_s or cfg to radar {radar.name!r} in {self._contents.site_name}."
            )
        if not recording.framed and recording.edges[-1]:
            raise InputError(f"{path}: nothing tells its frames apart. Add a column 'frame' or 'time'.")
        if radar.frame_period_s and len(clock.times) > 10:
            interval = np.ptp(clock.times) / (len(clock.times) - 1)
            if radar.frame_period_s > MAX_PERIOD_EXCESS * interval:
                cause = (
                    f"it is {radar.frame_period_s:g}, but {radar.file} has a frame every {interval:.2g} s. "
                    "Give the period in seconds, not a rate or milliseconds, or leave it out"
                )
                raise self._contents.fault(radar, "frame_period_s", cause)
        return recording, clock._replace(times=clock.times + radar.clock_offset_s)

    def _points(self, index: int, first: int, last: int) -> np.ndarray:
        radar, points = self.site.radars[index], self._recordings[index].points(first, last)
        if radar.axes == "ros" and not self._recordings[index].source.ros_axes:
            points = from_ros_axes(points)
        if radar.doppler_scale != 1:  # 0 discards it: a Doppler of 0 would say that nothing moves
            points = points * np.array([1, 1, 1, radar.doppler_scale or np.nan, 1], np.float32)
        if np.isnan(points[:, 2]).any():  # a file without heights lies in the radar's plane
            points = points.copy()
            points[:, 2] = np.nan_to_num(points[:, 2])
        return points

    def _estimate_height(self) -> None:
        """The height of a lone radar that no site or profile places, from what moves in front of it."""
        (radar,), (recording,) = self.site.radars, self._recordings
        frames = np.unique(np.linspace(0, len(recording.numbers), 1000, endpoint=False).astype(int))
        points = np.concatenate([self._points(0, frame, min(frame + 1, len(recording.numbers))) for frame in frames])
        moving = points[np.abs(points[:, 3]) > 0]
        heights = (moving if len(moving) else points)[:, :3] @ radar.rotation()[2]
        height = round(float(np.clip(BODY_HEIGHT_M - (np.median(heights) if len(heights) else 0), *HEIGHTS_M)), 1)
        radar = radar.model_copy(update={"position": (0.0, 0.0, height)})
        self.site = self.site.model_copy(update={"radars": (radar,)})
        self.assumed += (f"No position is given, so the radar is at x = y = 0, and by its points {height:g} m high.",)

    def _check_spans(self) -> None:
        """Refuse files that are not on one clock, and times that would make absurdly many updates."""
        radars = [(radar, c.times) for radar, c in zip(self.site.radars, self._clocks, strict=True) if len(c.times)]
        radars.sort(key=lambda pair: pair[1][0])
        start, end = radars[0][1][0], radars[0][1][-1]
        for radar, times in radars:
            if times[0] - end > MAX_SEPARATION_S:
                raise InputError(
                    f"{self.folder}: the radars are not on one clock: {radars[0][0].file} starts at {start:.3f} s and "
                    f"{radar.file} at {times[0]:.3f} s. If they started together, add {times[0] - start:.3f} to the "
                    f"clock_offset_s of radar {radars[0][0].name!r} in {self._contents.site_name}."
                )
            end = max(end, times[-1])
        limit = min(MAX_UPDATES, max(FREE_UPDATES, MAX_UPDATES_PER_FRAME * sum(len(times) for _, times in radars)))
        if (end - start) / self.period > limit:
            radar, times = max(radars, key=lambda pair: np.ptp(pair[1]))
            raise InputError(
                f"{self.folder / str(radar.file)}: its times run from {times[0]:.3f} to {times[-1]:.3f} s, which at a "
                f"period of {self.period:g} s is over the limit of {limit:,} updates. Correct the times or the period, "
                "or split the capture at its pauses."
            )
        if self.truth is not None and len(self.truth):
            first, last = self.truth["time"].iloc[[0, -1]]
            in_milliseconds = last - first > max(MAX_SEPARATION_S, 500 * (end - start))
            if max(first - end, start - last) > MAX_SEPARATION_S or in_milliseconds:
                raise InputError(
                    f"{self.folder / TRUTH_FILE}: its times ({first:.3f} to {last:.3f} s) are not on the radars' clock "
                    f"({start:.3f} to {end:.3f} s). Give them in seconds, and shift them or the radars' clock_offset_s."
                )


def open_capture(path: str | Path, progress: Progress = silent, site: Site | None = None) -> Capture:
    """Read a capture, given its folder, a YAML file in that folder to take as its site, or one radar's recording.

    ``site`` takes the place of what the site file says.
    """
    return Capture(Path(path), progress, site)


def capture_files(path: Path) -> list[Path]:
    """The files of a capture, any site file first, whether or not those that it names exist yet. Reads no points."""
    return read_contents(path).files


def open_radar_file(folder: Path, radar: Radar, progress: Progress = silent, tracks: bool = False) -> RadarFile:
    """The file of a capture's radar, read as the site says."""
    profile, times = read_profile(folder / radar.cfg) if radar.cfg else None, radar.times and folder / radar.times
    options = Options(radar.format, profile, radar.layout, times or None, radar.topic, LENGTHS[radar.units], tracks)
    return RadarFile(folder / str(radar.file), options, radar.frame_period_s, progress)


def write_capture(folder: Path, site: Site, tables: Iterable[pd.DataFrame], truth: pd.DataFrame | None = None) -> None:
    """Write points tables as one CSV file per radar, each on its radar's own clock. ``site.yaml`` comes last."""
    names = [radar.name for radar in site.radars]
    taken = {name.lower() for name in names} - {"truth", "con", "prn", "aux", "nul"}
    if len(taken) < len(names) or not all(re.fullmatch(r"(?i)(?!com\d|lpt\d)\w[\w-]*", name, re.A) for name in names):
        names = [f"radar{index + 1}" for index in range(len(names))]  # some name would not do as a file's
    unused = dict.fromkeys(("format", "topic", "times", "cfg", "layout", "command_port", "data_port"))
    unused |= {"axes": "ti", "units": "m", "doppler_scale": 1.0}
    radars = [
        r.model_copy(update={"file": f"{name}.csv", **unused}) for r, name in zip(site.radars, names, strict=True)
    ]
    with ExitStack() as stack:
        writers = [stack.enter_context(csv_writer(folder / f"{name}.csv", EXPORT_COLUMNS)) for name in names]
        for table in tables:
            for radar, append in zip(radars, writers, strict=True):
                rows = table[table["radar"] == radar.name]
                append(rows.assign(time=(rows["time"] - radar.clock_offset_s).round(9)))
    if truth is not None:
        write_csv([truth], folder / TRUTH_FILE, TRUTH_COLUMNS)
    write_site(site.model_copy(update={"radars": tuple(radars)}), folder / SITE_FILE)
