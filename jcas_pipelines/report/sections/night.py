"""One night of the reproduction: the results of the runs that it started, and its sections of the report."""

from pathlib import Path

import pandas as pd

from jcas_pipelines.report.page import Number, Section, Tables
from jcas_pipelines.report.sections.claims import REGRESSED, claim_sections
from jcas_pipelines.report.sections.experiment import experiment_section
from jcas_pipelines.report.sections.models import joined
from jcas_pipelines.report.sections.study import study_section
from jcas_pipelines.store.catalogue import query
from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.results import computed_by

TITLE = "Learned JCAS and radar fusion: reproduction report"
ABOUT = (
    "Two papers, retrained and re-evaluated with a fresh seed: Muth and Schmalen (arXiv 2301.09439) on a learned joint "
    "communication and sensing link, and Savazzi et al. (arXiv 2405.01995) on fusing the point clouds of several "
    "radars. Everything here is simulated. The second paper's recordings are not public, so its claims are tested on "
    "this project's own scenes. A claim has regressed if it is known to reproduce and did not hold this night."
)


class Night:
    """The tables of exactly the runs in ``nightly_runs``, less those that failed or have been pruned since."""

    def __init__(self, home: Path, runs: pd.DataFrame) -> None:
        self.experiments: dict[str, Tables] = {}
        self.study: Tables = {}
        self.curves = pd.DataFrame()  # of ``best``, away from its training
        for run in runs.dropna(subset="run_id").itertuples():
            if tables := computed_by(home, Partition.of(run.line, run.id), run.run_id):
                if "curves" in tables:
                    self.curves = tables["curves"].frame()
                elif run.line == "experiments":
                    self.experiments[run.preset] = tables
                else:
                    self.study = tables

    def joined(self, table: str, presets: list[str] | None = None) -> pd.DataFrame:
        """A table, or the ``history`` of all stages, of the experiments, with their presets as ``experiment``."""
        return joined({preset: self.experiments[preset] for preset in presets or self.experiments}, table)


def earlier_claims(home: Path, night: str) -> pd.DataFrame:
    """The claims of the nights before this one, oldest first."""
    return query(home, "SELECT night, claim, ours, verdict FROM claims WHERE night < ? ORDER BY night", [night])


def night_sections(
    home: Path, name: str, runs: pd.DataFrame, robustness: pd.DataFrame, claims: pd.DataFrame
) -> list[Section]:
    """The claims with their history, then the figures of both papers."""
    from jcas_pipelines.report.study_figures import robustness_figure

    night = Night(home, runs)
    text = f"{ABOUT} The seed was {runs['seed'].iloc[0]}."
    verdicts = claims.groupby(["source", "verdict"], sort=False).size().unstack(fill_value=0).reset_index()
    warnings = [f"The run {run.preset} failed: {run.error}" for run in runs.dropna(subset="error").itertuples()]
    numbers = [
        Number(
            f"Claims of {source} that hold",
            f"{rows['holds'].sum()} of {len(rows)}",
            "Higher",
            f"{(rows['verdict'] == REGRESSED).sum()} regressed, where none should.",
        )
        for source, rows in claims.groupby("source", sort=False)
    ]
    sections = [Section("Summary", text, [verdicts], numbers=numbers, warnings=warnings)]
    sections += claim_sections(name, claims, earlier_claims(home, name))
    if figures := _autoencoder_figures(night):
        sections.append(
            Section(
                "Autoencoder experiments",
                "The experiments of Muth and Schmalen, by their own protocol.",
                figures=figures,
            )
        )
    sections += [
        experiment_section(night.experiments[p]) for p in ("paper", "best", "ofdm-impaired") if p in night.experiments
    ]
    sections += [study_section(night.study)] if night.study else []
    text = "What Savazzi et al. leave as future work, on a simulated room with four radars and three people."
    return [*sections, Section("Robustness", text, figures={"GOSPA of each mode": robustness_figure(robustness)})]


def _autoencoder_figures(night: Night) -> dict:
    from jcas_pipelines.report.autoencoder_figures import false_alarm_figure, snapshot_figure
    from jcas_pipelines.report.curve_figures import curves_figure

    def present(*presets: str) -> list[str]:
        return [preset for preset in presets if preset in night.experiments]

    figures = {}
    if one := present("single"):
        sweep, baselines = night.joined("snapshot_sweep", one), night.joined("baselines", one)
        figures["Fig. 2: one target, against the number of snapshots"] = snapshot_figure(
            sweep, baselines, "_published_sweep"
        )
    if encodings := present("single", "single-one-hot"):
        figures["Fig. 3: false alarms in training, by encoding"] = false_alarm_figure(
            night.joined("history", encodings)
        )
    if methods := present("paper", "paper-sort-all", "paper-sort-input", "paper-set-none"):
        sweep, baselines = night.joined("snapshot_sweep", methods), night.joined("baselines", methods[:1])
        figures["Fig. 4: three targets, by set method"] = snapshot_figure(sweep, baselines, "_published_sweep")
    if len(night.curves):
        figures["The best preset and maximum likelihood, with the thresholds of 20 dB"] = curves_figure(
            night.curves, ["p_d", "p_f"]
        )
    return figures
