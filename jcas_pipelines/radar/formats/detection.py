"""Which reader a file or a folder gets."""

from pathlib import Path

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.formats import raw, replay
from jcas_pipelines.radar.formats.blocks import numbered_files, read_head
from jcas_pipelines.radar.formats.foreign import named_refusal
from jcas_pipelines.radar.formats.json_frames import JsonSource
from jcas_pipelines.radar.formats.points import CsvSource
from jcas_pipelines.radar.formats.ros import bag
from jcas_pipelines.radar.formats.ros.echo import EchoSource, RosCsvSource
from jcas_pipelines.radar.formats.source import Options, Source

_READERS: tuple[type[Source], ...] = (
    bag.BagSource,
    replay.ReplaySource,
    raw.RawSource,
    JsonSource,
    EchoSource,
    RosCsvSource,
    CsvSource,
)
FORMATS = {reader.format: reader for reader in _READERS}
"""By name. The first that recognises a file reads it."""


def open_source(path: Path, options: Options) -> Source:
    """The reader of a file or folder. What no reader takes is refused by its real name, if that is known."""
    if options.format and options.format not in FORMATS:
        raise InputError(f"there is no format {options.format!r}. Choose from {', '.join(FORMATS)}.")
    if path.is_dir() and not parts(path):
        raise InputError(
            f"{path}: this folder is neither a ROS 2 bag nor does it hold replay_N.json or pHistBytes_N.bin. "
            "Name the radar's file."
        )
    head = b"" if path.is_dir() else read_head(path)
    reader = FORMATS.get(options.format or "") or _detect(path, head, options)
    if (options.layout or options.times) and reader is not raw.RawSource:
        raise InputError(f"{path}: 'layout' and 'times' are for raw recordings, not {reader.format}. Remove them.")
    if options.tracks and not reader.has_tracks:
        raise InputError(f"{path}: only raw recordings and replay files hold TI's tracks. Leave out --tracks.")
    try:
        return reader(path, options)
    except InputError as error:
        raise (reader is not replay.ReplaySource and named_refusal(path, head)) or error from None


def parts(folder: Path) -> list[Path]:
    """The files that make a folder one recording; none if it is no such folder."""
    if bag.BagSource.recognises(folder, b""):
        return sorted(path for path in folder.iterdir() if bag.PARTS.fullmatch(path.name))
    return numbered_files(folder, replay.PARTS) or numbered_files(folder, raw.PARTS)


def _detect(path: Path, head: bytes, options: Options) -> type[Source]:
    """What is neither recognised nor of a known foreign kind may be a raw recording whose first frame comes late."""
    found = next((reader for reader in FORMATS.values() if reader.recognises(path, head)), None)
    if found is None and (refusal := named_refusal(path, head)):
        raise refusal
    said_to_be_raw = (options.layout or options.times) and found is CsvSource and ".csv" not in path.suffixes
    return raw.RawSource if found is None or said_to_be_raw else found
