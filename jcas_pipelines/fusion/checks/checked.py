"""Checking a whole capture, and mending it where that is safe. Every mend is a setting of the site."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.checks.delivery import check_damage
from jcas_pipelines.fusion.checks.examination import Examination, examine
from jcas_pipelines.fusion.checks.findings import Finding, Level, mended_site, refuse, unmended
from jcas_pipelines.fusion.checks.sample import take_sample, whole_s
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.capture import Capture, open_capture

if TYPE_CHECKING:
    from jcas_pipelines.radar.simulator import SimulatedCapture

MAX_MENDS = 6  # rounds: units, axes, pose and each knock show only once the one before is mended
VERDICTS = dict.fromkeys((Level.OK, Level.NOTE), "The capture passes.") | {
    Level.WARNING: "The capture can be fused, but not everything in it is confirmed.",
    Level.MENDED: "The capture is wrong as it stands, and is mended when it is fused.",
    Level.STOP: "The capture cannot be trusted, and is not fused.",
}


class Checked(NamedTuple):
    """What ``check_capture`` found."""

    capture: "Capture | SimulatedCapture"  # with the mended site
    findings: list[Finding]
    examination: Examination  # before any mend but those of units and axes, without which nothing can be drawn

    @property
    def level(self) -> Level:
        """That of the worst finding."""
        return max(finding.level for finding in self.findings)

    @property
    def verdict(self) -> str:
        """The findings in one sentence."""
        return VERDICTS[self.level]

    @property
    def concerns(self) -> list[Finding]:
        """The findings that whoever uses the tracks must be told, the worst first."""
        return sorted((each for each in self.findings if each.level >= Level.WARNING), key=lambda each: -each.level)

    def trusted(self) -> "Capture | SimulatedCapture":
        """The mended capture, or an ``InputError`` with each cause and its remedy."""
        refuse(self.findings, self.capture.path if isinstance(self.capture, Capture) else "the simulated capture")
        return self.capture


def check_capture(
    capture: "Capture | SimulatedCapture | Path | str", progress: Progress = silent, poses: bool = True
) -> Checked:
    """Check a capture, or the capture at a path, over its whole length. What is mended is checked again.

    Without ``poses``, only the units and axes are checked.
    """
    if isinstance(capture, Path | str):
        capture = open_capture(capture, progress)
    first = found = _examine(capture, progress, poses)
    mended: list[Finding] = []
    for _ in range(MAX_MENDS):
        mends = [finding for finding in found.findings if finding.level == Level.MENDED]
        if not (mends and isinstance(capture, Capture) and capture.site.checks == "enforce"):
            break
        capture = capture.with_site(mended_site(capture.site, mends), progress)
        mended += mends
        found = _examine(capture, progress, poses)
        if any(mend.subject in ("units", "axes") for mend in mends):
            first = found
    superseded = {(mend.radar, mend.subject) for mend in mended}
    rest = [each for each in found.findings if each.level > Level.OK or (each.radar, each.subject) not in superseded]
    assumed = [Finding(None, "site", Level.NOTE, sentence) for sentence in capture.assumed]
    return Checked(capture, assumed + mended + unmended(rest, capture.site) + check_damage(capture.statistics()), first)


def _examine(capture: "Capture | SimulatedCapture", progress: Progress, poses: bool) -> Examination:
    site, count = capture.site, len(capture.site.radars)
    tables = capture.tables(lambda _, done, total: progress("checking", done, total))
    found = examine(site, take_sample(tables, count), poses)
    doubted = any(each.level >= Level.WARNING and not each.stretch for each in found.agreement.findings)
    times = np.concatenate([view.walkers["time"] for view in found.views])
    if (
        doubted and len(times) and not found.agreement.refitted and not found.sample.whole
    ):  # snippets hide a clock offset
        middle = float(np.median(times))
        unbroken = _between(capture.tables(), middle - whole_s(count) / 2, middle + whole_s(count) / 2)
        closer = examine(site, take_sample(unbroken, count)).agreement
        if closer.refitted:
            rest = [finding for finding in found.findings if finding not in found.agreement.findings]
            return found._replace(findings=rest + closer.findings)
    return found


def _between(tables: Iterable[pd.DataFrame], start: float, end: float) -> Iterator[pd.DataFrame]:
    for table in tables:
        if table["time"].iloc[0] > end:
            return
        yield table[table["time"].between(start, end)]
