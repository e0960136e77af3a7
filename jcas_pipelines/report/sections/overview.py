"""The report on everything in a home: the latest night, then the user's own experiments, captures and links."""

from pathlib import Path

import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.report.page import Section, captioned
from jcas_pipelines.report.sections.capture import capture_section
from jcas_pipelines.report.sections.experiment import experiment_section
from jcas_pipelines.report.sections.link import link_section
from jcas_pipelines.report.sections.names import capture_name, find_captures
from jcas_pipelines.report.sections.night import night_sections
from jcas_pipelines.report.sections.study import study_section
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.results import finished_results, latest, latest_tables

_EXPERIMENTS = """
    PIVOT (SELECT experiment, result, metric, value FROM validation_metrics WHERE experiment NOT LIKE 'nightly-%')
    ON metric IN ('bmi_bits', 'p_d', 'p_f', 'rmse_rad') USING first(value) ORDER BY result DESC"""
_CAPTURES = """
    SELECT capture, mode, simulated, tracks, gospa_m, mae_m, switches FROM fusion_metrics
    ORDER BY result DESC"""
_NIGHT = "SELECT night FROM nightly_runs SEMI JOIN claims USING (night) ORDER BY 1 DESC LIMIT 1"
_LINKS = "SELECT DISTINCT capture, experiment, result FROM joint_sweep ORDER BY result DESC"


def overview(home: Path, experiments: list[str], captures: list[str]) -> list[Section]:
    """The sections. The named experiments and captures are shown in full; by default the newest of each is.

    A capture is named by its path, its folder's name or its id. All that share a name are shown.
    """
    fused, trained = query(home, _CAPTURES), query(home, _EXPERIMENTS)
    named = [each for wanted in captures for each in find_captures(home, wanted, list(fused["capture"]))]
    sections = []
    for name in experiments or trained["experiment"].head(1):
        if not finished_results(home, partition := Partition.of("experiments", name)):
            raise InputError(f"{home} has no results of {name!r}. A report without options lists the experiments.")
        if {"validation_metrics", "baselines", "snapshot_sweep"} <= (tables := latest_tables(home, partition)).keys():
            sections.append(experiment_section(tables))
        else:
            sections.append(Section(f"Experiment {name}", "It has not been validated, or not beside the baselines."))
    for capture in dict.fromkeys(named or fused["capture"].head(1)):
        tables = latest_tables(home, Partition.of("captures", capture))
        sections.append(capture_section(home, tables))
        if named and "mode_accuracy" in tables and _same_points(tables["mode_accuracy"], tables["radar_capture"]):
            sections.append(study_section(tables))
    for capture, pairs in query(home, _LINKS).groupby("capture"):
        if (not named or capture in named) and (sweeps := _comparable_sweeps(home, capture, list(pairs["experiment"]))):
            section = link_section(capture_name(home, capture), pd.concat([sweep.frame() for sweep in sweeps]))
            section.text += f" Models: {', '.join(sweep.ids[1] for sweep in sweeps)}."
            sections.append(section)
    night = _latest_night(home)
    return [*(sections + night if experiments or captures else night + sections), *_lists(home, fused, trained)]


def _latest_night(home: Path) -> list[Section]:
    for night in query(home, _NIGHT)["night"]:
        tables = latest_tables(home, Partition.of("nights", night))
        return night_sections(home, night, *(tables[n].frame() for n in ("nightly_runs", "robustness", "claims")))
    return []


def _lists(home: Path, fused: pd.DataFrame, trained: pd.DataFrame) -> list[Section]:
    experiments = captioned(
        trained.drop(columns="result"),
        "Newest first, at one snapshot. jcas report --experiment ID shows one in full.",
    )
    captures = captioned(
        fused.assign(name=[capture_name(home, capture) for capture in fused["capture"]]),
        "Newest first. Only captures with a truth have scores. jcas report --capture FOLDER shows one in full.",
        name="Capture",
        capture="Id",
        mode="Mode",
        simulated="Simulated",
        tracks="Tracks",
        gospa_m="GOSPA (m)",
        mae_m="Position error (m)",
        switches="Switches",
    )
    lists = {"All experiments": experiments, "All captures": captures}
    return [Section(title, tables=[rows]) for title, rows in lists.items() if len(rows)]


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
