"""A capture as the store holds it, so that nothing downstream needs the folder that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.site import Site
from jcas_pipelines.store.parquet import Stored


def with_progress(
    table: Stored, progress: Progress, what: str, text_as_categories: tuple[str, ...] = ()
) -> Iterator[pd.DataFrame]:
    """A table in pieces, reporting how far the reader has come."""
    done = 0
    for chunk in table.chunks(text_as_categories):
        progress(what, done, len(table))
        yield chunk
        done += len(chunk)


@dataclass
class StoredCapture:
    """Has the attributes of ``Capture``. ``points`` is ``radar_capture`` or ``cleaned_points``."""

    points: Stored
    truth_table: Stored | None = None

    @cached_property
    def site(self) -> Site:
        """The room and its radars."""
        return Site.model_validate(self.points.config["site"])

    @property
    def period(self) -> float:
        """Seconds between updates."""
        return self.points.config["period_s"]

    @cached_property
    def truth(self) -> pd.DataFrame | None:
        """Where people really were. An empty table is an empty room; ``None`` means that it is not known."""
        known = self.truth_table is not None and self.points.config["has_truth"]
        return self.truth_table.frame() if self.truth_table is not None and known else None

    def tables(self, progress: Progress = silent, what: str = "reading points") -> Iterator[pd.DataFrame]:
        """The points in time order, whole frames at a time."""
        names = [radar.name for radar in self.site.radars]
        for chunk in with_progress(self.points, progress, what, ("radar",)):
            yield chunk.assign(radar=chunk["radar"].cat.set_categories(names))
