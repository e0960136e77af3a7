"""The report's sections on one experiment, capture, study, sweep or link, made from stored tables."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from jcas_pipelines.radar.site import Site
from jcas_pipelines.report.page import Section
from jcas_pipelines.store.parquet import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tables = Mapping[str, Stored]
REPLAYED_POINTS = 2_000_000


def history(tables: Tables) -> pd.DataFrame:
    """The epochs of all three stages."""
    return pd.concat([tables[f"stage_{stage}"].frame() for stage in (1, 2, 3)], ignore_index=True)


def experiment_section(tables: Tables) -> Section:
    """What one trained model transmits, how it learned, and how it does beside the classical methods."""
    from jcas_pipelines.report import autoencoder_figures as figures
    from jcas_pipelines.report.baseline_figures import baselines_figure

    metrics = tables["validation_metrics"]
    setting = metrics.config["experiment"]
    text = (
        f"A simulated link with {setting['antennas']} antennas, {setting['messages']} messages and up to "
        f"{setting['max_targets']} targets, the {setting['receiver']} receiver and seed {setting['seed']}. "
        "The table is for one snapshot, on fresh scenes, with 95% intervals."
    )
    plots = {
        "The learned constellation": figures.constellation_figure(tables["constellation"].frame()),
        "The learned beam": figures.beam_figure(tables["beam_pattern"].frame()),
        "Training, over its three stages": figures.training_figure(history(tables)),
        "Beside the classical methods": baselines_figure(tables["baselines"].frame(), tables["snapshot_sweep"].frame()),
    }
    return Section(f"Experiment {metrics.ids[0]}", text, [metrics.frame(["metric", "value", "low", "high"])], plots)


def capture_section(tables: Tables) -> Section:
    """One capture's scores, and a replay of its points, posteriors and tracks."""
    from markupsafe import Markup

    from jcas_pipelines.report.replay import replay_html

    metrics, points = tables["fusion_metrics"], []
    for chunk in tables["cleaned_points"].chunks():
        points.append(chunk)
        if sum(map(len, points)) > REPLAYED_POINTS:
            break
    kind = "A simulated capture" if metrics.config["simulated"] else "A recording"
    text = f"{kind}, fused in {metrics.config['fusion']['mode']} mode."
    section = Section(f"Capture {metrics.ids[0]}", text, [headline(metrics.frame()), tables["capture_radars"].frame()])
    if points:
        frames = (tables[name].frame() for name in ("fused_posteriors", "positions", "sidelink_load", "capture_truth"))
        posteriors, positions, load, truth = (rows[rows["time"] <= points[-1]["time"].max()] for rows in frames)
        site = Site.model_validate(metrics.config["site"])
        section.markup = Markup(replay_html(site, pd.concat(points), posteriors, positions, load, truth))
    return section


def headline(metrics: pd.DataFrame) -> pd.DataFrame:
    """The columns of ``fusion_metrics`` to read first, without those that lack a truth."""
    return metrics[["mode", "viewpoint", "tracks", "gospa_m", "mae_m", "unresolved", "switches"]].dropna(axis=1)


def table_one(accuracy: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table I from ``mode_accuracy``, over all updates."""
    columns = ["variant", "gospa_m", "mae_m", "unresolved", "switches", "paper_kbps", "json_kbps", "binary_kbps"]
    return accuracy.loc[accuracy["situation"] == "all", columns]


def study_figures(tables: Tables) -> dict[str, tuple[str, "Figure"]]:
    """The caption and figure of each of the fusion paper's experiments, by table."""
    from jcas_pipelines.report import study_figures as figures

    accuracy = tables["mode_accuracy"].frame()
    posteriors = figures.posteriors_figure(tables["study_posteriors"].frame(), tables["study_landmarks"].frame())
    histograms = figures.histograms_figure(tables["position_histograms"].frame(), accuracy)
    divergence = figures.divergence_figure(tables["divergence"].frame())
    return {
        "mode_accuracy": ("Table I: accuracy and sidelink load", figures.accuracy_figure(accuracy)),
        "study_posteriors": ("Fig. 4: posteriors at three consecutive updates", posteriors),
        "divergence": ("Fig. 5: divergence from the global posterior", divergence),
        "position_histograms": ("Fig. 6: where two people are placed", histograms),
    }


def study_section(tables: Tables) -> Section:
    """The fusion paper's experiments on one capture."""
    accuracy = tables["mode_accuracy"]
    kind = "simulated capture" if accuracy.config["simulated"] else "recording"
    text = f"The experiments of Savazzi et al. (arXiv 2405.01995) on the {kind} {accuracy.ids[0]}, which is not theirs."
    return Section("Fusion experiments", text, [table_one(accuracy.frame())], dict(study_figures(tables).values()))


def sweep_section(name: str, setting: str, metrics: pd.DataFrame) -> Section:
    """A sweep's curve. ``metrics`` joins its experiments' ``validation_metrics``, with a column ``setting_value``."""
    from jcas_pipelines.report.autoencoder_figures import sweep_figure

    plots = {f"Against {setting}": sweep_figure(metrics, setting)}
    return Section(
        f"Sweep {name}", "Simulated; the table has means over the seeds.", [sweep_table(setting, metrics)], plots
    )


def sweep_table(setting: str, metrics: pd.DataFrame) -> pd.DataFrame:
    """The main metrics at each value of the swept setting."""
    wide = metrics.pivot_table("value", "setting_value", "metric", sort=False).rename_axis(index=setting, columns=None)
    return wide[["bmi_bits", "p_d", "p_f", "rmse_rad", "gospa_rad", "comm_gain_db", "radar_gain_db"]].reset_index()


def link_section(capture: str, sweep: pd.DataFrame) -> Section:
    """The trade-off between talking and sensing on one capture, from one or several models' ``joint_sweep``."""
    from jcas_pipelines.joint.results import describe_best
    from jcas_pipelines.report.joint_figures import joint_figure

    text = f"The radars' messages cross the learned link, which is simulated. {describe_best(sweep)}"
    return Section(f"JCAS sidelink on {capture}", text, figures={"Against the link's settings": joint_figure(sweep)})
