"""The few figures that say how good a trained model is, each beside the classical method and the paper."""

import math
from typing import Any

import pandas as pd

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.report.page import Number
from jcas_pipelines.settings import differences

PUBLISHED = {"bmi_bits": 2.94, "p_d": 0.8, "rmse_rad": 0.04}  # Muth and Schmalen, for the default Experiment
METHOD_SETTINGS = ("name", "seed", "encoding", "set_method", "receiver", "networks", "training", "evaluation")
"""How the settings begin that choose a method and leave the problem as it is."""
RIVALS = {
    "psk": "PSK with an ideal receiver",
    "maximum_likelihood": "Maximum likelihood",
    "nomp_true": "NOMP, told the array,",
}
HEADLINES = {  # each value is a format
    "bmi_bits": Number("Data in each symbol (BMI)", "{:.2f} bits", "Higher", ""),
    "p_d": Number("Targets detected", "{:.1%}", "Higher", ""),
    "p_f": Number("False alarms", "{:.2%}", "", ""),
    "rmse_rad": Number("Angle error (RMSE)", "{:.2g} rad", "Lower", ""),
    "rmse_range_m": Number("Range error (RMSE)", "{:.2g} m", "Lower", ""),
    "gospa_m": Number("Scene error (GOSPA)", "{:.2f} m", "Lower", ""),
}


def experiment_numbers(metrics: pd.DataFrame, baselines: pd.DataFrame, settings: dict[str, Any]) -> list[Number]:
    """From a model's metrics and the classical methods' on the same scenes."""
    ours = metrics.set_index("metric")["value"].dropna()
    rivals = baselines[baselines["method"].isin(RIVALS)].dropna(subset="value")
    published = {} if departures(settings) else PUBLISHED
    aims = {
        "bmi_bits": f"The limit is {math.log2(settings['messages']):g}.",
        "p_f": f"It should be near the {100 * settings['false_alarm_rate']:g}% that was asked for.",
    }
    numbers = []
    for metric, number in HEADLINES.items():
        scores = {f"{RIVALS[row.method]} has": row.value for row in rivals[rivals["metric"] == metric].itertuples()}
        scores |= {"The paper reports": published[metric]} if metric in published else {}
        beside = [aims.get(metric, ""), *(f"{who} {number.value.format(value)}." for who, value in scores.items())]
        if metric in ours:
            numbers.append(number._replace(value=number.value.format(ours[metric]), yardstick=" ".join(beside)))
    return numbers


def best_numbers(table: pd.DataFrame) -> list[Number]:
    """The best of each metric in a table that is indexed by experiment or by a setting, beside the worst."""
    numbers = []
    for metric in table.columns.intersection(list(HEADLINES)):
        number = HEADLINES[metric]
        values = table[metric].dropna().sort_values(ascending=number.better == "Lower")
        if number.better and len(values):
            best, worst = (number.value.format(value) for value in values.iloc[[0, -1]])
            here, there = values.index[[0, -1]]
            at = f"This is the best, with {table.index.name} = {here}. The worst is {worst}, with {there}."
            numbers.append(number._replace(value=best, yardstick=at))
    return numbers


def departures(settings: dict[str, Any]) -> list[str]:
    """The settings in which an experiment's problem is not the paper's."""
    problem = {name: value for name, value in settings.items() if not name.startswith(METHOD_SETTINGS)}
    return list(differences(problem, Experiment().model_dump(mode="json")))
