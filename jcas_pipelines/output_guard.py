"""The one guard of every file or folder that a user names as an output. Commands call it before they start work.

An output may replace only what the same kind of command wrote: never an input, a capture's file, or anything that is
not recognisably such an output. Its name must not promise another format.
"""

import filecmp
import gzip
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic
from jcas_pipelines.home import home
from jcas_pipelines.settings import read_yaml

_YAML = (".yaml", ".yml")
_NAMING_FILES = ("file", "times", "cfg")
_READ_WITH_A_SITE = ("truth.csv", "scenario.yaml")
_FILE_SUFFIX = re.compile(r"\.(csv|gz|zip|tar|json|ya?ml|html?|pdf|png|npz|npy|mat|h5|pth?|pkl|onnx|safetensors)", re.I)


class Kind(NamedTuple):
    """A kind of output file."""

    name: str  # for messages
    suffixes: tuple[str, ...]  # the usual one first; "" allows a name without any
    is_earlier_output: Callable[[Path], bool]


def csv_with(columns: Sequence[str], exactly: bool = False) -> Kind:
    """A CSV file with these columns. Unless ``exactly``, the last few may be missing, as in older outputs."""

    def has_header(path: Path) -> bool:
        with suppress(OSError, EOFError), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            found = file.readline(65_536).decode(errors="replace").removesuffix("\n").split(",")
            shorter = not exactly and 2 * len(found) > len(columns)
            return found == list(columns[: len(found)] if shorter else columns)
        return False

    return Kind("CSV", (".csv", ".csv.gz", ".gz", ".txt", ""), has_header)


def site_known_by(is_earlier_output: Callable[[Path], bool]) -> Kind:
    """A site file."""
    return Kind("YAML", _YAML, is_earlier_output)


PAGE = Kind("HTML", (".html", ".htm", ""), lambda path: b" by jcas-pipelines " in path.read_bytes())
DATABASE = Kind("DuckDB", (".duckdb", ".db", ".ddb", ""), lambda path: False)  # it may hold results pruned since


def check_output(out: Path | None, kind: Kind, inputs: Iterable[Path] = ()) -> None:
    """Refuse ``out`` unless it is a new file or the earlier output of such a command. ``None`` passes."""
    if out is None:
        return
    _check_file(out, kind, inputs)
    if site := _site_reading(out):
        raise InputError(f"{out}: this name belongs to the capture of {site}. Choose another name.")


@contextmanager
def recording_output(out: Path, columns: Sequence[str], inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """The path to write a CSV recording to. It may fill a gap in a capture, or repeat its file byte for byte."""
    _check_file(out, csv_with(columns, exactly=True), inputs)
    site = _site_reading(out)
    refusal = InputError(f"{out}: this name belongs to the capture of {site}. Choose another name.")
    if site and out.name.lower() in _READ_WITH_A_SITE:
        raise refusal
    if not (site and out.exists()):
        yield out
        return
    with atomic(out, keep_suffix=True) as again:
        yield again
        if not filecmp.cmp(again, out, shallow=False):
            raise refusal


def check_folder(out: Path) -> None:
    """Refuse an output folder that is a file, is named like one, or lies in the store."""
    _check_place(out)
    if not out.is_dir() and (out.exists() or _FILE_SUFFIX.fullmatch(out.suffix)):
        raise InputError(f"{out}: this names a file, and the command writes a folder. Choose another name.")


def default_page(name: str) -> Path:
    """Where a page goes that the user has not named: with the home's reports, or here if those cannot be written."""
    reports = home() / "reports"
    nearest = next(folder for folder in (reports, *reports.parents) if folder.exists())
    page = (reports if os.access(nearest, os.W_OK) else Path()) / f"{name}.html"
    check_output(page, PAGE)
    return page


def _check_file(out: Path, kind: Kind, inputs: Iterable[Path]) -> None:
    _check_place(out)
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out}: this is an input of the command, and would be overwritten. Choose another name.")
    if out.exists() and not out.is_file():
        raise InputError(f"{out}: this is a folder or a device. Name a file.")
    suffix = "".join(out.suffixes[-2:]).lower() if out.suffix.lower() == ".gz" else out.suffix.lower()
    if suffix not in kind.suffixes:
        raise InputError(f"{out}: the command writes {kind.name}. Give it a name that ends in {kind.suffixes[0]}.")
    if out.exists() and out.stat().st_size and not kind.is_earlier_output(out):
        raise InputError(f"{out} exists, and would be overwritten. Choose another name, or remove it first.")


def _check_place(out: Path) -> None:
    if any(out.resolve().is_relative_to(home() / name) for name in ("store", "dagster", "resume", "results.duckdb")):
        raise InputError(f"{out}: this is where results and runs are kept. Choose another place.")


def _site_reading(out: Path) -> Path | None:
    """A site file that reads ``out``, whether or not that exists yet. A site names files in and below its folder."""
    target = out.resolve()
    for folder in target.parents:
        for site, names in _sites_in(folder):
            names += _READ_WITH_A_SITE
            if target.relative_to(folder).as_posix().lower() in (Path(name).as_posix().lower() for name in names):
                return site
    return None


def _sites_in(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each site file with the files that it names. It is read loosely, so that one with a mistake still protects."""
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() in _YAML and path.is_file():
                with suppress(InputError, KeyError, TypeError):
                    radars = read_yaml(path)["radars"]
                    yield (
                        path,
                        [str(radar[key]) for radar in radars for key in _NAMING_FILES if key in radar],
                    )
