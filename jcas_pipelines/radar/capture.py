"""A capture: a folder with ``site.yaml``, one file of points per radar and optionally ``truth.csv``."""

import os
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
from jcas_pipelines.radar.frame import points_table
from jcas_pipelines.radar.parallel import side_by_side
from jcas_pipelines.radar.radar_file import EXPORT_COLUMNS, RadarFile, table_slices
from jcas_pipelines.radar.site import Radar, Site, read_site, write_site
from jcas_pipelines.radar.ti import Profile, read_profile
from jcas_pipelines.radar.truth import TRUTH_COLUMNS, read_truth

SITE_FILE = "site.yaml"
SITE_SUFFIXES = (".yaml", ".yml")
TRUTH_FILE = "truth.csv"
MAX_UPDATES = 50_000_000
MAX_UPDATES_PER_FRAME = 100  # beyond FREE_UPDATES, a capture that is nearly all pause has a wrong time in it
FREE_UPDATES = 1_000_000
MAX_PERIOD_EXCESS = 20  # a stated period this many times the file's own is in another unit
MAX_SEPARATION_S = 600.0  # files further apart than this are not on one clock


class Capture:
    """The recordings of one site, on one clock. Opening it reads and checks every file, once."""

    def __init__(self, path: Path, progress: Progress = silent) -> None:
        self.site, self.files = _contents(path)
        self._site_file = site_file = self.files[0]
        self.folder = folder = site_file.parent
        for radar in self.site.radars:
            for field, name in radar.named_files().items():
                if not os.path.lexists(folder / name):
                    cause = f"{name!r} is not in the folder. Add it, or correct the name"
                    raise _fault(site_file, radar, field, cause)
        self.profiles = tuple(read_profile(folder / radar.cfg) if radar.cfg else None for radar in self.site.radars)
        self.site = self.site.with_profiles(self.profiles)
        self.truth = read_truth(truth) if (truth := _truth_file(folder, self.site)) else None
        reads = [partial(self._read, *radar) for radar in zip(self.site.radars, self.profiles, strict=True)]
        self._recordings, self._clocks = zip(*side_by_side(reads, "reading", progress), strict=True)

        timed = [clock for clock in self._clocks if len(clock.times)]
        names = ", ".join(str(radar.file) for radar in self.site.radars)
        if not timed:
            raise InputError(f"{folder}: there are no frames in {names}. Record or export the capture again.")
        periods = [clock.period for clock in sorted(timed, key=lambda clock: -len(clock.times)) if clock.period]
        if not periods:
            raise InputError(
                f"{folder}: the times in {names} show no frame period. Add frame_period_s to {site_file.name}."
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
            yield points_table(
                radars[part], numbers[part], times[order[part]], sizes[part], points.take(rows, 0), names
            )
            progress("frames", part.stop, len(sizes))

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

    def _read(self, radar: Radar, profile: Profile | None, progress: Progress) -> tuple[RadarFile, Clock]:
        path, times = self.folder / str(radar.file), self.folder / radar.times if radar.times else None
        recording = RadarFile(path, profile, radar.frame_period_s, radar.layout, times, progress)
        recording.check_order()
        clock = recording.clock()
        if clock is None:
            raise InputError(
                f"{path}: no usable time ({recording.stamps.note}), and the site gives no frame period. "
                f"Add frame_period_s or cfg to radar {radar.name!r} in {self._site_file.name}."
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
                raise _fault(self._site_file, radar, "frame_period_s", cause)
        return recording, clock._replace(times=clock.times + radar.clock_offset_s)

    def _points(self, index: int, first: int, last: int) -> np.ndarray:
        radar, points = self.site.radars[index], self._recordings[index].points(first, last)
        if radar.axes == "ros":  # X forward and Y to the left
            points = points[:, [1, 0, 2, 3, 4]] * np.array([-1, 1, 1, 1, 1], np.float32)
        if radar.doppler_scale != 1:  # 0 discards it: a Doppler of 0 would say that nothing moves
            points = points * np.array([1, 1, 1, radar.doppler_scale or np.nan, 1], np.float32)
        if np.isnan(points[:, 2]).any():  # a file without heights lies in the radar's plane
            points = points.copy()
            points[:, 2] = np.nan_to_num(points[:, 2])
        return points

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
                    f"clock_offset_s of radar {radars[0][0].name!r} in {self._site_file.name}."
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


def open_capture(path: str | Path, progress: Progress = silent) -> Capture:
    """Read a capture, given its folder, or a YAML file in that folder to take as its site."""
    return Capture(Path(path), progress)


def capture_files(path: Path) -> list[Path]:
    """The files of a capture, its site first, whether or not those that it names exist yet. Reads no points."""
    return _contents(path)[1]


def write_capture(folder: Path, site: Site, tables: Iterable[pd.DataFrame], truth: pd.DataFrame | None = None) -> None:
    """Write points tables as one CSV file per radar, each on its radar's own clock. ``site.yaml`` comes last."""
    names = [radar.name for radar in site.radars]
    taken = {name.lower() for name in names} - {"truth", "con", "prn", "aux", "nul"}
    if len(taken) < len(names) or not all(re.fullmatch(r"(?i)(?!com\d|lpt\d)\w[\w-]*", name, re.A) for name in names):
        names = [f"radar{index + 1}" for index in range(len(names))]  # some name would not do as a file's
    unused = dict.fromkeys(("times", "cfg", "layout", "command_port", "data_port"))
    unused |= {"axes": "ti", "doppler_scale": 1.0}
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


def _contents(path: Path) -> tuple[Site, list[Path]]:
    """The site and the files, all of which lie inside the site file's folder."""
    site_file = path if path.suffix.lower() in SITE_SUFFIXES and not path.is_dir() else path / SITE_FILE
    if not site_file.is_file():
        what = f"there is no {SITE_FILE} in it" if path.is_dir() else "not a folder" if path.exists() else "not found"
        raise InputError(f"{path}: {what}. A capture is a folder with {SITE_FILE} and one file per radar.")
    folder = site_file.parent
    files = [_inside(folder, site_file)]
    site = read_site(site_file)
    for radar in site.radars:
        if radar.file is None:
            ported = radar.data_port or radar.command_port
            remedy = (
                "A capture never opens a port: record this site with 'jcas record'" if ported else "Name its points"
            )
            raise _fault(site_file, radar, "file", f"missing. {remedy}")
        for field, name in radar.named_files().items():
            files.append(_inside(folder, folder / name, f"{site_file}: radar {radar.name!r}: {field}: {name!r}"))
    if truth := _truth_file(folder, site):
        files.append(_inside(folder, truth))
    return site, list(dict.fromkeys(files))


def _truth_file(folder: Path, site: Site) -> Path | None:
    named = {radar.file for radar in site.radars}
    return max(
        (path for path in folder.iterdir() if path.name.lower() == TRUTH_FILE and path.name not in named), default=None
    )


def _inside(folder: Path, path: Path, label: str | None = None) -> Path:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise InputError(f"{label or path} leads outside the capture's folder. Copy the file itself into the folder.")
    if os.path.lexists(path) and not path.is_file():
        raise InputError(f"{label or path} is not a regular file. Put the file itself in the folder.")
    return path


def _fault(site_file: Path, radar: Radar, field: str, cause: str) -> InputError:
    return InputError(f"{site_file}: radar {radar.name!r}: {field}: {cause}.")
