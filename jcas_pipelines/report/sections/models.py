"""The pages of ``jcas evaluate``, ``compare`` and ``sweep``, with a file name for each figure and table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from jcas_pipelines.autoencoder.evaluation.plan import level
from jcas_pipelines.autoencoder.sweeps import Sweep
from jcas_pipelines.report.page import Number, Section, Tables, captioned
from jcas_pipelines.report.sections.experiment import history
from jcas_pipelines.report.sections.numbers import best_numbers, experiment_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAIN = (
    "bmi_bits",
    "ber",
    "bler",
    "p_d",
    "p_f",
    "p_found",
    "rmse_rad",
    "gospa_rad",
    "gospa_m",
    "kurtosis",
    "comm_gain_db",
    "radar_gain_db",
)


class Exhibits(NamedTuple):
    """Figures with their captions, and tables, each under a name for its file."""

    figures: dict[str, tuple[str, "Figure"]]
    tables: dict[str, pd.DataFrame]  # those with a caption also stand on the page
    numbers: Sequence[Number] = ()

    def section(self, title: str, text: str) -> Section:
        """Them as a page shows them."""
        shown = [rows for rows in self.tables.values() if "caption" in rows.attrs]
        return Section(title, text, shown, dict(self.figures.values()), numbers=list(self.numbers))


def joined(experiments: Mapping[str, Tables], table: str) -> pd.DataFrame:
    """A table, or the ``history`` of all stages, of several experiments, with their names as ``experiment``."""
    frames = {name: history(each) if table == "history" else each[table].frame() for name, each in experiments.items()}
    return pd.concat([rows.assign(experiment=name) for name, rows in frames.items()], ignore_index=True)


def main_metrics(rows: pd.DataFrame, *by: str) -> pd.DataFrame:
    """A column for each main metric, and a row for each value of the columns ``by``, in the order that they come."""
    rows = rows[rows.metric.isin(MAIN)]
    wide = rows.pivot_table("value", list(by), "metric", sort=False).filter(MAIN).rename_axis(columns=None)
    return rows[list(by)].drop_duplicates().join(wide, on=list(by)).reset_index(drop=True)


def evaluation_exhibits(experiments: Mapping[str, Tables]) -> Exhibits:
    """The curves and the ROC of one or several models."""
    from jcas_pipelines.report.curve_figures import curves_figure, roc_figure

    curves, roc = joined(experiments, "curves"), joined(experiments, "roc")
    named = ["experiment"] * (len(experiments) > 1)
    given, along = curves[curves.setting == ""], curves[(curves.setting != "") & (curves.method == "model")]
    tables = {
        "methods": captioned(main_metrics(given, *named, "method"), "Each method on the channel as it was given."),
        "model": captioned(main_metrics(along, *named, "setting", "level"), "The trained model along each setting."),
        "curves": curves,
        "roc": roc,
    }
    figures = {
        "curves": ("Against each setting. Bands are 95% intervals.", curves_figure(curves)),
        "roc": ("Detections against false alarms as the threshold moves (ROC).", roc_figure(roc)),
    }
    ours = given[given.method == "model"]
    if named:
        return Exhibits(dict(figures), tables, best_numbers(main_metrics(ours, "experiment").set_index("experiment")))
    (config,) = (each["curves"].config for each in experiments.values())
    numbers = experiment_numbers(ours, given, config["experiment"] | config["evaluation"]["overrides"])
    return Exhibits(dict(figures), tables, numbers)


def sweep_exhibits(sweep: Sweep, results: Sequence[Tables]) -> Exhibits:
    """The validation of each of a sweep's points against its first setting."""
    from jcas_pipelines.report.autoencoder_figures import sweep_figure
    from jcas_pipelines.report.ofdm_figures import FIXED, trade_off_figure

    points = [
        {
            "seed": experiment.seed,
            "setting_value": value if type(value) in (int, float) else level(value),
            "series": series,
        }
        for (value, experiment), series in zip(sweep.points, sweep.series, strict=True)
    ]
    metrics, baselines = (
        pd.concat(tables[name].frame().assign(**point) for tables, point in zip(results, points, strict=True))
        for name in ("validation_metrics", "baselines")
    )
    figures: dict[str, tuple[str, Figure]] = {
        "sweep": (f"Against {sweep.setting}. Dots are single runs.", sweep_figure(metrics, sweep.setting))
    }
    if baselines.method.isin(FIXED).any() and not any(sweep.series):
        caption = "Sensing against rate, beside the fixed two-sector beam."
        figures = {"trade-off": (caption, trade_off_figure(metrics, baselines))} | figures
    means = main_metrics(metrics, "setting_value", *["series"] * any(sweep.series))
    caption = "Means over the seeds. The gains are the beam's."
    means = captioned(means.rename(columns={"setting_value": sweep.setting}), caption)
    numbers = [] if any(sweep.series) else best_numbers(means.set_index(sweep.setting))
    return Exhibits(figures, {"sweep": means, "sweep-runs": metrics.astype({"setting_value": str})}, numbers)


def comparison_exhibits(experiments: Mapping[str, Tables]) -> Exhibits:
    """What one or several trainings stored, side by side. The classical methods are those of the first."""
    from jcas_pipelines.report import autoencoder_figures as draw
    from jcas_pipelines.report.baseline_figures import baselines_figure

    names = ("validation_metrics", "snapshot_sweep", "baselines", "constellation", "beam_pattern", "history")
    tables, first = {name: joined(experiments, name) for name in names}, next(iter(experiments.values()))
    baselines, ours = first["baselines"].frame(), pd.concat(first[name].frame() for name in names[:2])
    figures: dict[str, tuple[str, Figure]] = {
        "snapshots": ("Against the number of snapshots.", draw.snapshot_figure(tables["snapshot_sweep"], baselines)),
        "constellation": ("The learned constellations.", draw.constellation_figure(tables["constellation"])),
        "beam": ("The learned beams.", draw.beam_figure(tables["beam_pattern"])),
        "training": ("Training, over its three stages.", draw.training_figure(tables["history"])),
        "baselines": ("The first experiment beside the classical methods.", baselines_figure(baselines, ours)),
    }
    summary = main_metrics(tables["validation_metrics"], "experiment")
    tables = {"experiments": captioned(summary, "At one snapshot, on fresh scenes."), **tables}
    return Exhibits(figures, tables, best_numbers(summary.set_index("experiment")) if len(summary) > 1 else ())
