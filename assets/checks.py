"""The check that each capture's page shows."""

import warnings
from typing import TYPE_CHECKING, Any

import dagster as dg

from assets.outputs import table
from assets.partitions import captures
from jcas_pipelines.report.images import data_uri

if TYPE_CHECKING:
    from jcas_pipelines.fusion.checks import Checked

with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # of checks that have partitions
    SOUND = dg.AssetCheckSpec(
        "capture_is_sound",
        asset="radar_capture",
        partitions_def=captures,
        description="Each radar's rate, units, axes, Doppler, pose and clock are right as the site states them.",
    )


def sound_result(checked: "Checked", capture_id: str) -> dg.AssetCheckResult:
    """It fails with a warning if anything was mended or is in doubt, and then has the picture of ``jcas check``."""
    from jcas_pipelines.fusion.checks import Level, findings_table

    findings = findings_table(checked.findings)[["level", "subject", "message"]]
    metadata: dict[str, Any] = {"capture": capture_id, "findings": table(findings)}
    if checked.concerns:
        from jcas_pipelines.report.check_figure import check_figure

        metadata["plot"] = dg.MetadataValue.md(f"![checks]({data_uri(check_figure(checked))})")
    return dg.AssetCheckResult(
        passed=not checked.concerns,
        severity=dg.AssetCheckSeverity.ERROR if checked.level == Level.STOP else dg.AssetCheckSeverity.WARN,
        description="\n".join([f"{capture_id}: {checked.verdict}", *(f"  {each}" for each in checked.concerns)]),
        metadata=metadata,
    )
