"""The report's section on one trained model."""

import pandas as pd

from jcas_pipelines.report.images import Picture
from jcas_pipelines.report.labels import METRICS
from jcas_pipelines.report.page import Section, Tables, captioned
from jcas_pipelines.report.text import count
from jcas_pipelines.settings import differences

RECEIVERS = {
    "paper": "the paper's receiver",
    "unfolded": "this project's unfolded receiver",
    "ofdm": "this project's OFDM receiver",
}
NAMED_SETTINGS = ("antennas=", "messages=", "max_targets=")  # the opening sentence gives these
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
    from jcas_pipelines.report.curve_figures import curves_figure
    from jcas_pipelines.report.ofdm_figures import picture_figure
    from jcas_pipelines.report.sections.numbers import departures, experiment_numbers

    stored, baselines = tables["validation_metrics"], tables["baselines"].frame()
    metrics, setting = stored.frame(), stored.config["experiment"]
    receiver = RECEIVERS.get(setting["receiver"], f"the receiver {setting['receiver']}")
    text = (
        f"An autoencoder was trained to send {setting['messages']} different messages from {setting['antennas']} "
        f"antennas, and to find up to {count(setting['max_targets'], 'target')} in the same signal's echo, with "
        f"{receiver}. The channel is simulated, and the seed was {setting['seed']}. The figures are for one snapshot, "
        "on scenes that the training never saw."
    )
    if changed := [each for each in departures(setting) if not each.startswith(NAMED_SETTINGS)]:
        text += f" Other settings that differ from the paper's: {', '.join(changed)}."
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
    if "curves" in tables:
        overrides = differences(tables["curves"].config["evaluation"]["overrides"], {})
        given = "".join(f", with {change}" for change in overrides)
        plots[f"The latest evaluation without training again{given}."] = curves_figure(tables["curves"].frame())
    caption = "Every metric at one snapshot, under its name in validation_metrics, with its 95% interval."
    table = captioned(metrics, caption, metric="Metric", value="Value", low="From", high="To")
    table["Meaning"] = metrics["metric"].map(METRICS)
    numbers = experiment_numbers(metrics, baselines[baselines["snapshots"] == 1], setting)
    return Section(f"Experiment {stored.ids[0]}", text, [table], plots, numbers=numbers)
