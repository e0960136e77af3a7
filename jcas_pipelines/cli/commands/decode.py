"""``jcas decode``: a radar's file in any format as plain CSV."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jcas_pipelines.errors import InputError

if TYPE_CHECKING:
    from jcas_pipelines.radar.radar_file import RadarFile
    from jcas_pipelines.radar.site import Radar

FILE_HELP = "A raw recording, CSV, JSON, replay files, ROS text or a ROS bag. With --tracks it may be a capture."
FORMAT_HELP = "raw, csv, json, replay, ros-echo, ros-csv or ros-bag. Default: detect it."


def decode(
    file: Annotated[Path, typer.Argument(help=FILE_HELP)],
    out: Annotated[Path, typer.Option(help="The CSV file to write: frame,time,x,y,z,doppler,snr.")],
    cfg: Annotated[Path | None, typer.Option(help="The radar's profile, for times and SDK 1 and 2 Doppler.")] = None,
    times: Annotated[Path | None, typer.Option(help="The arrival times that 'jcas record' kept.")] = None,
    layout: Annotated[str | None, typer.Option(help="The firmware's layout, such as sdk3. Default: detect it.")] = None,
    format: Annotated[str | None, typer.Option(help=FORMAT_HELP)] = None,
    topic: Annotated[str | None, typer.Option(help="Of several radars, this ROS topic, frame_id or name.")] = None,
    empty_frames: Annotated[bool, typer.Option(help="Write a frame without points as one row of blanks.")] = False,
    tracks: Annotated[bool, typer.Option(help="Write TI's on-chip tracks instead: time,track,x,y,z,frame.")] = False,
) -> None:
    """Decode a recording to one row per point. What the input does not give stays empty."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.csv_output import write_csv
    from jcas_pipelines.output_guard import recording_output
    from jcas_pipelines.radar.capture import open_radar_file
    from jcas_pipelines.radar.contents import SITE_FILE, SITE_SUFFIXES, read_contents
    from jcas_pipelines.radar.formats.source import Options
    from jcas_pipelines.radar.on_chip import TRACK_COLUMNS, track_tables
    from jcas_pipelines.radar.radar_file import EXPORT_COLUMNS, RadarFile
    from jcas_pipelines.radar.ti import read_profile

    capture = read_contents(file) if tracks and (file.suffix in SITE_SUFFIXES or (file / SITE_FILE).exists()) else None
    columns = TRACK_COLUMNS if tracks else EXPORT_COLUMNS
    inputs = capture.files if capture else [path for path in (file, cfg, times) if path]
    with recording_output(out, columns, inputs) as target, progress_bar() as progress:
        if capture:
            radar = _chosen(capture.site.radars, topic, file)
            recording = open_radar_file(capture.folder, radar, progress, tracks=True)
        else:
            options = Options(format, read_profile(cfg) if cfg else None, layout, times, topic, tracks=tracks)
            recording = RadarFile(file, options, progress=progress)
        _refuse_nothing(recording, tracks, empty_frames)
        if tracks:
            radar, axes = (radar, "the site's room") if capture else _mounted(recording)
            write_csv(track_tables(recording, radar, progress), target, columns)
        else:
            write_csv(recording.export(empty_frames, progress), target, columns)

    rows = f"track positions in {axes}" if tracks else "points"
    print(f"{out}: {len(recording.numbers):,} frames, {recording.edges[-1]:,} {rows} ({recording.source.format})")
    _print_details(recording)


def _chosen(radars: "tuple[Radar, ...]", name: str | None, capture: Path) -> "Radar":
    found = [radar for radar in radars if name in (None, radar.name)]
    if len(found) != 1:
        names = ", ".join(radar.name for radar in radars)
        raise InputError(f"{capture}: each radar has tracks of its own. Choose one of {names} with --topic.")
    return found[0]


def _mounted(recording: "RadarFile") -> "tuple[Radar, str]":
    """The radar as its profile places it, and the name of those axes."""
    from jcas_pipelines.radar.site import Radar
    from jcas_pipelines.settings import validate

    profile = recording.source.profile
    if profile and profile.mounting:
        return validate(Radar, {"name": "radar", **profile.mounting._asdict()}, recording.path), "the profile's room"
    return Radar(name="radar", position=(0, 0, 0)), "the radar's axes"


def _refuse_nothing(recording: "RadarFile", tracks: bool, empty_frames: bool) -> None:
    path, frames = recording.path, len(recording.numbers)
    if recording.edges[-1] or (empty_frames and frames and not tracks):
        return
    if tracks and frames:
        raise InputError(f"{path}: {frames:,} frames but no tracks. Only firmware with TI's tracker sends them.")
    what = f"{frames:,} frames but no point cloud" if frames else "no frames"
    raise InputError(f"{path}: {what}. Check that the radar's points were turned on and that it saw something.")


def _print_details(recording: "RadarFile") -> None:
    losses = recording.source.losses
    print(
        f"{losses.frames_dropped:,} frames dropped, {losses.bytes_skipped:,} bytes skipped, "
        f"{losses.points_dropped:,} points dropped, {recording.frames_missing:,} frames missing by the counter"
    )
    if recording.stamps.seconds is not None:
        print(f"time: {recording.stamps.note}")
    elif recording.period:
        print(f"time: from the frame counter and the period of {recording.period:g} s, as {recording.stamps.note}")
    else:
        print(f"time: left empty, as {recording.stamps.note}; --cfg gives the frame period")
