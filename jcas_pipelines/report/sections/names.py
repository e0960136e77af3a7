"""Captures as users name them, by their folders. The store knows them by ids that are safe in a path."""

from pathlib import Path

from jcas_pipelines.errors import InputError
from jcas_pipelines.store.sources import Sources


def capture_folder(home: Path, capture: str) -> Path | None:
    """The folder or site file that a capture was read from. A built-in one has none."""
    source = Sources(home, "captures").get(capture)
    return home / source.get("folder", source["origin"]) if source else None


def capture_name(home: Path, capture: str) -> str:
    """What its owner calls a capture."""
    folder = capture_folder(home, capture)
    if folder is None:
        return capture
    return f"{folder.parent.name}/{folder.name}" if folder.suffix.lower() in (".yaml", ".yml") else folder.name


def find_captures(home: Path, wanted: str, known: list[str]) -> list[str]:
    """Those of the ``known`` ids that a path means; failing that, all that have this name or id."""
    path = Path(wanted).expanduser()
    path = (path.parent if path.name.lower() == "site.yaml" else path).resolve()
    found = [each for each in known if (folder := capture_folder(home, each)) and folder.resolve() == path]
    if not found and not (path / "site.yaml").exists():
        found = [each for each in known if wanted.rstrip("/") in (each, capture_name(home, each))]
    if not found:
        raise InputError(f"{home} has no results of {wanted!r}. Fuse it first; a report without options lists them.")
    return found
