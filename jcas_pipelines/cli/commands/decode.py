"""``jcas decode``: a raw recording or a CSV export as plain CSV."""

from pathlib import Path
from typing import Annotated

import typer


def decode(
    file: Annotated[Path, typer.Argument(help="A raw UART recording or a CSV export; either may be gzipped.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: frame,time,x,y,z,doppler,snr.")],
    cfg: Annotated[Path | None, typer.Option(help="The radar's profile, for times and SDK 1 and 2 Doppler.")] = None,
    times: Annotated[Path | None, typer.Option(help="The arrival times that 'jcas record' kept.")] = None,
    layout: Annotated[str | None, typer.Option(help="The firmware's layout, such as sdk3. Default: detect it.")] = None,
    empty_frames: Annotated[bool, typer.Option(help="Write a frame without points as one row of blanks.")] = False,
) -> None:
    """Decode a recording to one row per point. What the input does not give stays empty."""
    from jcas_pipelines.cli.terminal import progress_bar
    from jcas_pipelines.csv_output import write_csv
    from jcas_pipelines.errors import InputError
    from jcas_pipelines.output_guard import recording_output
    from jcas_pipelines.radar.radar_file import EXPORT_COLUMNS, RadarFile
    from jcas_pipelines.radar.ti import read_profile

    inputs = [path for path in (file, cfg, times) if path]
    with recording_output(out, EXPORT_COLUMNS, inputs) as target, progress_bar() as progress:
        recording = RadarFile(file, read_profile(cfg) if cfg else None, layout=layout, times=times, progress=progress)
        frames = len(recording.numbers)
        if not recording.edges[-1] and not (empty_frames and frames):
            what = f"{frames:,} frames but no point cloud" if frames else "no frames"
            raise InputError(f"{file}: {what}. Check that the radar's points were turned on and that it saw something.")
        write_csv(recording.export(empty_frames, progress), target, EXPORT_COLUMNS)

    source, losses = recording.source, recording.source.losses
    print(f"{out}: {frames:,} frames, {recording.edges[-1]:,} points ({source.format})")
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
