"""A capture: a folder with ``site.yaml``, one file of points per radar and optionally ``truth.csv``."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.frame import POINT_COLUMNS, TABLE_COLUMNS
from jcas_pipelines.radar.site import Site, read_site, write_site


def capture_files(folder: Path) -> list[Path]:
    """The files that the capture consists of, whether or not they exist yet. Reads only ``site.yaml``."""
    site = read_site(folder / "site.yaml")
    named = [folder / name for radar in site.radars for name in radar.named_files().values()]
    truth = [folder / "truth.csv"] if (folder / "truth.csv").exists() else []
    return [folder / "site.yaml", *named, *truth]


class Capture:
    """The recordings of one site."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.site = read_site(folder / "site.yaml")
        self.files = capture_files(folder)
        self.truth = pd.read_csv(folder / "truth.csv") if (folder / "truth.csv").exists() else None
        parts, periods = [], []
        for index, radar in enumerate(self.site.radars):
            if radar.file is None:
                raise InputError(f"{folder / 'site.yaml'}: radar {radar.name!r}: file: missing. Name its recording.")
            part = pd.read_csv(folder / radar.file).rename(columns=str.lower)
            part = part.rename(columns={"frame #": "frame", "intensity": "snr"})
            if "time" not in part:
                part["time"] = (part["frame"] - part["frame"].min()) * radar.frame_period_s
            part["time"] += radar.clock_offset_s
            periods.append(radar.frame_period_s or round(float(np.median(np.diff(part["time"].unique()))), 3))
            parts.append(part.assign(radar=index)[list(TABLE_COLUMNS)])
        self.period = min(periods)
        table = pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)
        table["radar"] = pd.Categorical.from_codes(table["radar"], [radar.name for radar in self.site.radars])
        self._table = table.astype(dict.fromkeys(POINT_COLUMNS, np.float32))

    def tables(self, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """The points of all radars in time order."""
        yield self._table


def open_capture(folder: str | Path) -> Capture:
    """Open a capture folder."""
    return Capture(Path(folder))


def write_capture(folder: Path, site: Site, tables: Iterable[pd.DataFrame], truth: pd.DataFrame | None = None) -> None:
    """Write a capture."""
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.concat(tables)
    radars = [radar.model_copy(update={"file": f"{radar.name}.csv"}) for radar in site.radars]
    for radar in radars:
        part = table[table["radar"] == radar.name].drop(columns="radar")
        part.assign(time=part["time"] - radar.clock_offset_s).to_csv(folder / f"{radar.name}.csv", index=False)
    if truth is not None:
        truth.to_csv(folder / "truth.csv", index=False)
    write_site(site.model_copy(update={"radars": tuple(radars)}), folder / "site.yaml")
