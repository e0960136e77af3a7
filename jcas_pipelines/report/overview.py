"""The report on everything in a home: the latest night, then the user's own experiments, captures and links."""

from pathlib import Path

from jcas_pipelines.report.night import night_sections
from jcas_pipelines.report.page import Section
from jcas_pipelines.report.sections import capture_section, experiment_section, link_section, study_section
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.results import latest_tables

ROWS_SHOWN = 200
_EXPERIMENTS = """
    PIVOT (SELECT experiment, result, metric, value FROM validation_metrics WHERE experiment NOT LIKE 'nightly-%')
    ON metric IN ('bmi_bits', 'p_d', 'p_f', 'rmse_rad', 'gospa_rad') USING first(value) ORDER BY result DESC"""
_CAPTURES = """
    SELECT capture, mode, simulated, tracks, gospa_m, mae_m, unresolved, switches FROM fusion_metrics
    ORDER BY result DESC"""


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
        sections += [study_section(tables)] if captures and "mode_accuracy" in tables else []
    for name, sweep in query(home, "FROM joint_sweep ORDER BY result").groupby("capture"):
        newest = sweep.groupby("w_r")["result"].transform("max")  # one model for each w_r
        sections.append(link_section(name, sweep[sweep["result"] == newest]))
    return sections
