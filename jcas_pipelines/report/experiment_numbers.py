"""The few figures that say how good a trained model is, each beside the classical method and the paper."""

import math
from typing import Any

import pandas as pd

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.report.page import Number

PUBLISHED = {"bmi_bits": 2.94, "p_d": 0.8, "rmse_rad": 0.04}  # Muth and Schmalen, for the default Experiment
METHOD_SETTINGS = {"name", "seed", "encoding", "set_method", "receiver", "receiver_options", "networks"}
"""With ``training`` and ``evaluation``, the settings that choose a method and leave the problem as it is."""
RIVALS = {
    "psk": "PSK with an ideal receiver",
    "maximum_likelihood": "Maximum likelihood",
    "nomp_true": "NOMP, told the array,",
}
FORMATS = {"bmi_bits": "{:.2f} bits", "p_d": "{:.1%}", "p_f": "{:.2%}", "rmse_rad": "{:.3g} rad", "gospa_m": "{:.2f} m"}


def experiment_numbers(metrics: pd.DataFrame, baselines: pd.DataFrame, settings: dict[str, Any]) -> list[Number]:
    """From an experiment's ``validation_metrics`` and ``baselines``, at one snapshot."""
    ours = metrics.set_index("metric")["value"].dropna()
    rivals = baselines[(baselines["snapshots"] == 1) & baselines["method"].isin(RIVALS)].dropna(subset="value")
    papers_setting = _is_papers_problem(settings)

    def beside(metric: str) -> str:
        rows = rivals[rivals["metric"] == metric].itertuples()
        scores = [(f"{RIVALS[row.method]} has", row.value) for row in rows]
        scores += [("The paper reports", PUBLISHED[metric])] if papers_setting and metric in PUBLISHED else []
        return " ".join(f"{who} {FORMATS[metric].format(value)}." for who, value in scores)

    most, target = math.log2(settings["messages"]), settings["false_alarm_rate"]
    numbers = {
        "bmi_bits": Number("Data in each symbol (BMI)", "", "Higher", f"The limit is {most:g}. {beside('bmi_bits')}"),
        "p_d": Number("Targets detected", "", "Higher", beside("p_d")),
        "p_f": Number("False alarms", "", "", f"It should be near the {100 * target:g}% that was asked for."),
        "rmse_rad": Number("Angle error (RMSE)", "", "Lower", beside("rmse_rad")),
        "gospa_m": Number("Scene error (GOSPA)", "", "Lower", beside("gospa_m")),
    }
    return [each._replace(value=FORMATS[key].format(ours[key])) for key, each in numbers.items() if key in ours]


def _is_papers_problem(settings: dict[str, Any]) -> bool:
    paper = Experiment().model_dump(mode="json", exclude={*METHOD_SETTINGS, "training", "evaluation"})
    return all(settings.get(name, value) == value for name, value in paper.items())
