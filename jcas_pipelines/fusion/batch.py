"""Fusing a recording: tables in, tables out, in bounded memory."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

import pandas as pd

from jcas_pipelines.fusion.cleaning import clean_frames, clouds
from jcas_pipelines.fusion.network import BeforeFuse, Network
from jcas_pipelines.fusion.node import Cloud
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.sidelink import Sidelink
from jcas_pipelines.fusion.tables import Fused, TableBuilder
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.site import Site

CHUNK_SIZE = 30_000  # frames and updates together
PROGRESS_EVERY = 100  # updates


class Recording(Protocol):
    """A capture on disk, or a simulated one."""

    @property
    def site(self) -> Site: ...

    @property
    def period(self) -> float: ...

    def tables(self, progress: Progress = silent) -> Iterator[pd.DataFrame]: ...


class RecordingWithTruth(Recording, Protocol):
    """One that also says where people really were, if that is known."""

    @property
    def truth(self) -> pd.DataFrame | None: ...


def fuse(
    cleaned: Iterable[pd.DataFrame],
    site: Site,
    period: float,
    settings: FusionSettings,
    sidelink: Sidelink | None = None,
    before_fuse: BeforeFuse | None = None,
    progress: Progress = silent,
) -> Iterator[Fused]:
    """Run the network over cleaned tables, and yield the result in chunks; at least one, even if it is empty.

    Without a ``sidelink``, the link is the one of ``settings.sidelink``.
    """
    return _fuse_clouds(clouds(cleaned, site), site, period, settings, sidelink, before_fuse, progress)


def _fuse_clouds(
    frames: Iterable[tuple[int, Cloud]],
    site: Site,
    period: float,
    settings: FusionSettings,
    sidelink: Sidelink | None,
    before_fuse: BeforeFuse | None,
    progress: Progress = silent,
) -> Iterator[Fused]:
    network = Network(site, period, settings, sidelink, before_fuse)
    names = [radar.name for radar in site.radars]
    builder = TableBuilder(names, network.viewpoint)
    for done, update in enumerate(network.run(frames), start=1):
        if len(builder.times) + len(builder.frames) >= CHUNK_SIZE:
            yield builder.build()
            builder = TableBuilder(names, network.viewpoint)
        builder.add(update)
        if done % PROGRESS_EVERY == 0:
            progress("fusing updates", done, None)
    yield builder.build()


def fuse_capture(
    capture: Recording | Path | str,
    settings: FusionSettings | None = None,
    sidelink: Sidelink | None = None,
    before_fuse: BeforeFuse | None = None,
    progress: Progress = silent,
) -> Fused:
    """Clean and fuse a whole capture, or check the one at a path and do so. Only the result is held in memory."""
    if isinstance(capture, Path | str):
        from jcas_pipelines.fusion.checks import check_capture

        checked = check_capture(capture, progress)
        capture = checked.trusted()
        for finding in checked.concerns:
            warnings.warn(str(finding), stacklevel=2)
    settings = settings or FusionSettings()
    frames = clean_frames(capture.tables(progress), capture.site, settings)
    return Fused.concat(_fuse_clouds(frames, capture.site, capture.period, settings, sidelink, before_fuse))
