"""What a capture consists of: its site and its files. No points are read here.

One radar's recording needs no site file, and a site with one radar needs no position: the profile may give it.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.formats.detection import parts
from jcas_pipelines.radar.formats.replay import saved_profile
from jcas_pipelines.radar.site import Radar, Site
from jcas_pipelines.radar.ti import read_profile
from jcas_pipelines.settings import read_yaml, validate

SITE_FILE = "site.yaml"
SITE_SUFFIXES = (".yaml", ".yml")
TRUTH_FILE = "truth.csv"


@dataclass
class Contents:
    """A capture before it is read. All its files lie inside ``folder``."""

    folder: Path
    site_file: Path | None
    site: Site = field(init=False)
    files: list[Path] = field(default_factory=list)
    truth: Path | None = None
    assumed: tuple[str, ...] = ()  # sentences for the user, about what the site did not say
    height_unknown: bool = False

    @property
    def site_name(self) -> str:
        """The site file, as a message names it."""
        return self.site_file.name if self.site_file else f"a {SITE_FILE} beside the recording"

    def fault(self, radar: Radar, key: str, cause: str) -> InputError:
        """The error for a field of a radar."""
        return InputError(f"{self.site_file or self.folder}: radar {radar.name!r}: {key}: {cause}.")

    def check_complete(self) -> None:
        """Refuse a site that names a file which is not there."""
        for radar in self.site.radars:
            for key, name in radar.named_files().items():
                if not os.path.lexists(self.folder / name):
                    raise self.fault(radar, key, f"{name!r} is not in the folder. Add it, or correct the name")


def read_contents(path: Path, site: Site | None = None) -> Contents:
    """The contents of a folder, a site file or a recording. ``site`` takes the place of what the site file says."""
    contents = _located(path)
    folder, site_file = contents.folder, contents.site_file
    files = [_inside(folder, site_file)] if site_file else []
    contents.site = site or _completed_site(contents, path)
    for radar in contents.site.radars:
        if radar.file is None:
            ported = radar.data_port or radar.command_port
            remedy = (
                "A capture never opens a port: record this site with 'jcas record'" if ported else "Name its points"
            )
            raise contents.fault(radar, "file", f"missing. {remedy}")
        for key, name in radar.named_files().items():
            label = f"{site_file or path}: radar {radar.name!r}: {key}: {name!r}"
            named = folder / name
            members = parts(_inside(folder, named, label, any_kind=True)) if key == "file" and named.is_dir() else []
            files += [_inside(folder, member, label) for member in members or [named]]
    if site_file or path.is_dir():
        taken = {radar.file for radar in contents.site.radars}
        truths = [file for file in folder.iterdir() if file.name.lower() == TRUTH_FILE and file.name not in taken]
        contents.truth = _inside(folder, max(truths)) if truths else None
    contents.files = list(dict.fromkeys([*files, *([contents.truth] if contents.truth else [])]))
    return contents


def site_at(path: Path, written: Any = None) -> Site:
    """The site alone, of a capture or of a site file whose radars have ports and no files.

    ``written`` takes the place of the site file's content, and is completed like it.
    """
    return _completed_site(_located(path), path, written)


def _located(path: Path) -> Contents:
    site_file = find_site_file(path)
    return Contents(site_file.parent if site_file else path if path.is_dir() else path.parent, site_file)


def find_site_file(path: Path) -> Path | None:
    """The site file that ``path`` is or holds; None if it is a recording that stands alone."""
    site_file = path if path.suffix.lower() in SITE_SUFFIXES and not path.is_dir() else path / SITE_FILE
    if site_file.is_file():
        return site_file
    beside = path.with_name(SITE_FILE) if path.is_file() else None
    if beside and beside.is_file() and os.fsencode(path.name) in beside.read_bytes():
        raise InputError(f"{path}: this is one file of the capture {path.parent}. Name that folder.")
    if path.is_file() or (path.is_dir() and _lone_recording(path)):
        return None
    what = f"there is no {SITE_FILE} in it" if path.is_dir() else "not a folder" if path.exists() else "not found"
    raise InputError(
        f"{path}: {what}. A capture is a folder with {SITE_FILE} and one file per radar, or one radar's recording."
    )


def _lone_recording(folder: Path) -> str | None:
    """The name in a folder of the only thing that is surely a radar's recording, which may be the folder itself."""
    if parts(folder):
        return "."
    found = [path.name for path in folder.iterdir() if (parts(path) if path.is_dir() else path.suffix == ".bag")]
    return found[0] if len(found) == 1 else None


def _completed_site(contents: Contents, path: Path, written: Any = None) -> Site:
    if written is None:
        alone = {"radars": [{"file": path.name} if path.is_file() else {}]}
        written = read_yaml(contents.site_file) if contents.site_file else alone
    if isinstance(written, dict) and "radars" not in written and _lone_recording(contents.folder):
        written["radars"] = [{}]
    radars = written.get("radars") if isinstance(written, dict) else None
    for radar in radars if isinstance(radars, list) else ():
        if isinstance(radar, dict):
            _complete(radar, contents, alone=len(radars or ()) == 1)
            if "position" not in radar and len(radars or ()) == 1 and not written.keys() & {"room", "zones", "lines"}:
                radar["position"], contents.height_unknown = (0, 0, 1), True  # nothing else is placed in the room
    return validate(Site, written, contents.site_file or path)


def _complete(radar: dict[str, Any], contents: Contents, alone: bool) -> None:
    """Add to a radar's fields what its files say. A replay's profile was in use; a ``cfg`` may be a stock one."""
    folder = contents.folder
    if alone:
        radar.setdefault("name", "radar")
        if not radar.keys() & {"file", "command_port", "data_port"} and (name := _lone_recording(folder)):
            radar["file"] = name
    placed = "position" in radar or not alone
    file, cfg = (_present(folder, radar.get(key)) for key in ("file", "cfg"))
    profile = (saved_profile(file) if file else None) or (read_profile(cfg) if cfg and not placed else None)
    mounting = profile.mounting if profile else None
    if profile and profile.fov_deg:
        radar.setdefault("fov_deg", profile.fov_deg)
    if mounting:
        taken = {key: value for key, value in mounting._asdict().items() if key not in radar}
        taken = {key: value for key, value in taken.items() if not placed or (key == "tilt_deg" and value)}
        radar |= taken
        if taken:
            values = ", ".join(f"{key} {value}" for key, value in taken.items())
            contents.assumed += (f"Radar {radar.get('name')!r} has {values}, from its profile's sensorPosition.",)


def _present(folder: Path, name: object) -> Path | None:
    """The file that a field names, if it is there to be read. Other faults are reported later, with the radar."""
    try:
        path = _inside(folder, folder / name, any_kind=True) if isinstance(name, str) else None
        return path if path and (path.is_file() or path.is_dir()) else None
    except (ValueError, OSError):
        return None


def _inside(folder: Path, path: Path, label: str | None = None, any_kind: bool = False) -> Path:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise InputError(f"{label or path} leads outside the capture's folder. Copy the file itself into the folder.")
    if os.path.lexists(path) and not (any_kind or path.is_file()):
        raise InputError(f"{label or path} is not a regular file. Put the file itself in the folder.")
    return path
