"""The report on everything in a home: the latest night, then the user's own experiments, captures and links."""

from pathlib import Path

import pandas as pd

from jcas_pipelines.report.night import night_sections
from jcas_pipelines.report.page import Section
from jcas_pipelines.report.sections import capture_section, experiment_section, link_section, study_section
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.results import latest, latest_tables

ROWS_SHOWN = 200
_EXPERIMENTS = """
    PIVOT (SELECT experiment, result, metric, value FROM validation_metrics WHERE experiment NOT LIKE 'nightly-%')
    ON metric IN ('bmi_bits', 'p_d', 'p_f', 'rmse_rad', 'gospa_rad') USING first(value) ORDER BY result DESC"""
_CAPTURES = """
    SELECT capture, mode, simulated, tracks, gospa_m, mae_m, unresolved, switches FROM fusion_metrics
    ORDER BY result DESC"""
_LINKS = "SELECT DISTINCT capture, experiment, result FROM joint_sweep ORDER BY result DESC"


def overview(home: Path, experiments: list[str], captures: list[str]) -> list[Section]:
    """The sections. The named experiments and captures are shown in full; by default the newest of each is."""
    sections = []
    for night in query(home, "SELECT night FROM nightly_runs SEMI JOIN claims USING (night) ORDER BY 1 DESC LIMIT 1")[
        "night"
    ]:
        tables = latest_tables(home, Partition.of("nights", night))
        sections += night_sections(home, night, *(tables[n].frame() for n in ("nightly_runs", "robustness", "claims")))
    trained = query(home, _EXPERIMENTS).drop(columns="result")
    if len(trained):
        sections.append(Section("All experiments", "At one snapshot, newest first.", [trained.head(ROWS_SHOWN)]))
    for name in experiments or trained["experiment"].head(1):
        tables = latest_tables(home, Partition.of("experiments", name))
        if {"validation_metrics", "baselines", "snapshot_sweep"} <= tables.keys():
            sections.append(experiment_section(tables))
    fused = query(home, _CAPTURES)
    if len(fused):
        sections.append(Section("All captures", "Newest first.", [fused.head(ROWS_SHOWN)]))
    for name in captures or fused["capture"].head(1):
        tables = latest_tables(home, Partition.of("captures", name))
        sections += [capture_section(tables)] if "fusion_metrics" in tables else []
        if captures and "mode_accuracy" in tables and _same_points(tables["mode_accuracy"], tables["radar_capture"]):
            sections.append(study_section(tables))
    for name, pairs in query(home, _LINKS).groupby("capture"):
        if sweeps := _comparable_sweeps(home, name, list(pairs["experiment"])):
            section = link_section(name, pd.concat([sweep.frame() for sweep in sweeps]))
            section.text += f" Models: {', '.join(sweep.ids[1] for sweep in sweeps)}."
            sections.append(section)
    return sections


def _comparable_sweeps(home: Path, capture: str, experiments: list[str]) -> list[Stored]:
    """The sweeps on the capture and the models as they are now, with the newest one's settings; one for each w_r."""
    points = latest(home, Partition.of("captures", capture), "radar_capture")
    chosen: dict[float, Stored] = {}
    for experiment in experiments:
        sweep = latest(home, Partition.of("links", capture, experiment), "joint_sweep")
        model = latest(home, Partition.of("experiments", experiment), "stage_3")
        if sweep is None or model is None or points is None or not _same_points(sweep, points):
            continue
        newest = next(iter(chosen.values()), sweep)
        alike = all(sweep.config[key] == newest.config[key] for key in ("joint", "fusion"))
        if alike and sweep.config["model_hash"] == model.provenance["content_hash"]:
            chosen.setdefault(sweep.config["experiment"]["training"]["radar_weight"], sweep)
    return list(chosen.values())


def _same_points(derived: Stored, points: Stored) -> bool:
    return derived.provenance["input_hash"] == points.provenance["input_hash"]
