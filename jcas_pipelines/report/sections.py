"""The report's sections on one experiment, study or link, made from stored tables."""

from collections.abc import Mapping

import pandas as pd

from jcas_pipelines.report.images import Picture
from jcas_pipelines.report.page import Number, Section, captioned
from jcas_pipelines.report.text import count, duration
from jcas_pipelines.store.parquet import Stored

Tables = Mapping[str, Stored]
RECEIVERS = {
    "paper": "the paper's receiver",
    "unfolded": "this project's unfolded receiver",
    "ofdm": "this project's OFDM receiver",
}
METHOD_NOTES = {
    "narrowband": "T is the true number of targets, and bands are 95% intervals.",
    "ofdm": "Each name ends in the antenna array that the method was given. Whiskers are 95% intervals.",
}


def history(tables: Tables) -> pd.DataFrame:
    """The epochs of all three stages."""
    return pd.concat([tables[f"stage_{stage}"].frame() for stage in (1, 2, 3)], ignore_index=True)


def experiment_section(tables: Tables) -> Section:
    """What one trained model transmits, how it learned, and how it does beside the classical methods."""
    from jcas_pipelines.report import autoencoder_figures as figures
    from jcas_pipelines.report.baseline_figures import baselines_figure
    from jcas_pipelines.report.experiment_numbers import departures, experiment_numbers
    from jcas_pipelines.report.ofdm_figures import picture_figure

    stored, baselines = tables["validation_metrics"], tables["baselines"].frame()
    metrics, setting = stored.frame(), stored.config["experiment"]
    receiver = RECEIVERS.get(setting["receiver"], f"the receiver {setting['receiver']}")
    text = (
        f"An autoencoder was trained to send {setting['messages']} different messages from {setting['antennas']} "
        f"antennas, and to find up to {count(setting['max_targets'], 'target')} in the same signal's echo, with "
        f"{receiver}. The channel is simulated, and the seed was {setting['seed']}. The figures are for one snapshot, "
        "on scenes that the training never saw."
    )
    if changed := departures(setting):
        text += f" The problem differs from the paper's in {', '.join(changed)}."
    note = METHOD_NOTES["ofdm" if setting.get("channel") == "ofdm" else "narrowband"]
    ours = pd.concat([tables["snapshot_sweep"].frame(), metrics])
    plots: dict[str, Picture] = {
        f"The trained model beside the classical methods. {note}": baselines_figure(baselines, ours),
        "The learned constellation: the symbol that is sent for each group of bits.": figures.constellation_figure(
            tables["constellation"].frame()
        ),
        "The learned beam, which shares its power between the targets and the receiver.": figures.beam_figure(
            tables["beam_pattern"].frame()
        ),
        "Training, over its three stages.": figures.training_figure(history(tables)),
    }
    if len(tables.get("radar_picture", ())):
        plots["One scene as the radar sees it."] = picture_figure(tables["radar_picture"].frame())
    caption = "Every metric at one snapshot, under its name in validation_metrics, with its 95% interval."
    table = captioned(metrics, caption, metric="Metric", value="Value", low="From", high="To")
    numbers = experiment_numbers(metrics, baselines, setting)
    return Section(f"Experiment {stored.ids[0]}", text, [table], plots, numbers=numbers)


def headline(metrics: pd.DataFrame) -> pd.DataFrame:
    """The columns of ``fusion_metrics`` to read first, without those that lack a truth."""
    return metrics[["mode", "viewpoint", "tracks", "gospa_m", "mae_m", "unresolved", "switches"]].dropna(axis=1)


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


def link_section(capture: str, sweep: pd.DataFrame) -> Section:
    """The trade-off between talking and sensing on one capture, from one or several models' ``joint_sweep``."""
    from jcas_pipelines.joint.results import describe_best
    from jcas_pipelines.report.joint_figures import joint_figure

    text = (
        f"The radars' messages were sent over the trained model's simulated link, in place of a perfect sidelink, "
        f"for {duration(sweep['seconds'].max())} from the capture's start."
    )
    figures: dict[str, Picture] = {
        f"Each mode against the link's SNR and budget. {describe_best(sweep)}": joint_figure(sweep)
    }
    return Section(f"JCAS sidelink on {capture}", text, figures=figures, numbers=_link_numbers(sweep))


def _link_numbers(sweep: pd.DataFrame) -> list[Number]:
    """Each mode on the strongest link of the usual budget."""
    usual = sweep.groupby("symbols")["comm_snr_db"].nunique().idxmax()
    plain = sweep[(sweep["symbols"] == usual) & ~sweep["bearings"] & (sweep["w_r"] == sweep["w_r"].max())]
    numbers = []
    for mode, rows in plain.sort_values("comm_snr_db").groupby("mode"):
        row = rows.iloc[-1]
        at = f"{mode} mode at {row['comm_snr_db']:g} dB"
        if pd.isna(row["gospa"]):
            numbers.append(Number(f"Messages delivered, {at}", f"{row['delivered']:.0%}", "Higher", "All is 100%."))
        else:
            ideal = f"A perfect sidelink gives {row['ideal_gospa']:.3f} m over the same {duration(row['seconds'])}."
            numbers.append(Number(f"Scene error (GOSPA), {at}", f"{row['gospa']:.3f} m", "Lower", ideal))
    return numbers[::-1]
