"""Radar poses and clock offsets from one person walking, and a check that a site's radars agree."""

from jcas_pipelines.fusion.calibration.check import Agreement, agreement
from jcas_pipelines.fusion.calibration.output import write_calibration
from jcas_pipelines.fusion.calibration.survey import Calibration, calibrate
from jcas_pipelines.fusion.calibration.walk import open_walk

__all__ = ["Agreement", "Calibration", "agreement", "calibrate", "open_walk", "write_calibration"]
