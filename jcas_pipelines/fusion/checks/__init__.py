"""Whether a capture can be trusted: its rates, units, axes, Doppler, poses and clocks, over its whole length."""

from jcas_pipelines.fusion.checks.checked import Checked, check_capture
from jcas_pipelines.fusion.checks.findings import Finding, Level, findings_table

__all__ = ["Checked", "Finding", "Level", "check_capture", "findings_table"]
