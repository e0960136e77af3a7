"""The report's section on the fusion paper's experiments."""

import pandas as pd

from jcas_pipelines.report.images import Picture
from jcas_pipelines.report.page import Number, Section, Tables, captioned


def table_one(accuracy: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table I from ``mode_accuracy``, over all updates."""
    columns = ["variant", "gospa_m", "mae_m", "unresolved", "switches", "paper_kbps", "json_kbps", "binary_kbps"]
    return accuracy.loc[accuracy["situation"] == "all", columns]


def study_figures(tables: Tables) -> dict[str, tuple[str, Picture]]:
    """The caption and figure of each of the fusion paper's experiments, by table."""
    from jcas_pipelines.report import study_figures as figures

    accuracy = tables["mode_accuracy"].frame()
    posteriors = figures.posteriors_figure(tables["study_posteriors"].frame(), tables["study_landmarks"].frame())
    histograms = figures.histograms_figure(tables["position_histograms"].frame(), accuracy)
    divergence = figures.divergence_figure(tables["divergence"].frame())
    return {
        "mode_accuracy": ("Table I: accuracy with 95% intervals, and sidelink load", figures.accuracy_figure(accuracy)),
        "study_posteriors": (
            "Fig. 4: posteriors at consecutive updates, each scaled to its peak. × is the truth",
            posteriors,
        ),
        "divergence": ("Fig. 5: divergence from the global posterior. The end bins hold all beyond them", divergence),
        "position_histograms": (
            "Fig. 6: where two people are placed, along the line through them. The truth is dotted",
            histograms,
        ),
    }


def study_section(tables: Tables) -> Section:
    """The fusion paper's experiments on one capture."""
    accuracy = tables["mode_accuracy"]
    kind = "simulated capture" if accuracy.config["simulated"] else "recording"
    text = f"The experiments of Savazzi et al. (arXiv 2405.01995) on the {kind} {accuracy.ids[0]}, which is not theirs."
    rows = table_one(accuracy.frame())
    numbers = [
        Number(
            f"Scene error (GOSPA), {row.variant} mode",
            f"{row.gospa_m:.3f} m",
            "Lower",
            f"Each radar sends {row.binary_kbps:,.1f} kbit/s. One person missed throughout would add 0.25 m.",
        )
        for row in rows.dropna(subset="gospa_m").itertuples()
        if ":" not in row.variant
    ]
    table = captioned(
        rows,
        "The paper's Table I. Unresolved is the share of close pairs of people who were not both found.",
        variant="Mode",
        gospa_m="GOSPA (m)",
        mae_m="Position error (m)",
        unresolved="Unresolved",
        switches="Switches",
        paper_kbps="kbit/s as the paper counts",
        json_kbps="in JSON",
        binary_kbps="in binary",
    )
    return Section("Fusion experiments", text, [table], dict(study_figures(tables).values()), numbers=numbers)
