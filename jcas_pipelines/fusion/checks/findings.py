"""What a check says, and what follows from it."""

import json
import math
from collections.abc import Iterable, Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.site import Site
from jcas_pipelines.tables import TABLES


class Level(IntEnum):
    """How much a finding matters, in rising order."""

    OK = 0
    NOTE = 1  # worth knowing, and no harm to the tracks
    WARNING = 2  # the tracks may be poorer than they could be, or something could not be checked
    MENDED = 3  # the tracks would have been wrong, and the cause is corrected or left out
    STOP = 4  # the tracks would be wrong


class Finding(NamedTuple):
    """One fact about one radar, or about the whole site if ``radar`` is None."""

    radar: str | None
    subject: str
    level: Level
    fact: str  # whole sentences
    settings: Mapping[str, Any] = {}  # the radar's settings that would put it right
    stretch: tuple[float, float] | None = None  # if it is wrong only between these times

    @property
    def message(self) -> str:
        """The fact, and what was done or is to be done about it."""
        listed = ", ".join(f"{key}: {json.dumps(value)}" for key, value in self.settings.items()).replace('"', "")
        if self.level == Level.MENDED:
            done = "Those frames are left out, as by" if self.stretch else "It is read with"
            return f"{self.fact} {done} {listed}, which you can put in the site file."
        return self.fact + f" It would fit with {listed}." * bool(listed)

    def __str__(self) -> str:
        return self.message if self.radar is None else f"Radar {self.radar!r}: {self.message}"


def mended_site(site: Site, mends: Iterable[Finding]) -> Site:
    """The site with the settings of these mends."""
    radars = {radar.name: radar for radar in site.radars}
    for mend in mends:
        if mend.radar is not None:
            radars[mend.radar] = radars[mend.radar].model_copy(update=mend.settings)
    return site.model_copy(update={"radars": tuple(radars.values())})


def unmended(findings: Iterable[Finding], site: Site) -> list[Finding]:
    """What has not been mended stops a run, unless the site asks for reports only."""
    level = Level.WARNING if site.checks == "report" else Level.STOP
    return [finding._replace(level=level) if finding.level >= Level.MENDED else finding for finding in findings]


def refuse(findings: Iterable[Finding], source: str | Path) -> None:
    """Raise an ``InputError`` if any finding stops a run."""
    if stops := [str(finding) for finding in findings if finding.level == Level.STOP]:
        raise InputError(
            f"{source}: the tracks would be wrong. {' '.join(stops[:3])} `jcas check` gives every finding with a "
            "picture, and 'checks: report' in the site file goes on regardless."
        )


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """The rows of ``capture_findings``."""
    rows = [
        (each.radar, each.subject, each.level.name.lower(), str(each), *(each.stretch or (math.nan, math.nan)))
        for each in findings
    ]
    return pd.DataFrame(rows, columns=TABLES["capture_findings"].names)
