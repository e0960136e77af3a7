"""What an evaluation is asked to do. Importing this module does not import torch."""

import json
from typing import Annotated, Any

from pydantic import Field, JsonValue

from jcas_pipelines.autoencoder.experiment import MAX_SNAPSHOTS, Experiment
from jcas_pipelines.autoencoder.ofdm.settings import changed_waveform
from jcas_pipelines.autoencoder.presets import nested
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import Settings, merge, validate

SNAPSHOTS = "snapshots"
TRAINED = (
    "antennas", "messages", "max_targets", "encoding", "set_method", "receiver", "receiver_options", "networks",
    "training", "false_alarm_rate",
)  # fmt: skip
"""The settings that a trained model has built in."""


class Plan(Settings):
    """The settings of one evaluation. ``snapshots`` may stand in ``overrides`` and ``along`` like any other."""

    overrides: dict[str, JsonValue] = Field(default_factory=dict)  # to the model's experiment, at every point
    along: dict[str, Annotated[list[JsonValue], Field(min_length=1, max_length=200)]] = Field(default_factory=dict)
    scenes: int | None = Field(None, ge=100, le=5_000_000)  # at each point
    baselines: bool = True
    recalibrate: bool = False

    def point(self, trained: Experiment, change: dict[str, Any]) -> tuple[Experiment, int]:
        """The experiment and the snapshot count with the overrides and one more ``change``, checked."""
        changes, settings = merge(nested(self.overrides), nested(change)), trained.model_dump(mode="json")
        snapshots = changes.pop(SNAPSHOTS, 1)
        if type(snapshots) is not int or not 1 <= snapshots <= MAX_SNAPSHOTS:
            raise InputError(f"snapshots must be a whole number from 1 to {MAX_SNAPSHOTS}, but is {snapshots!r}.")
        if changes.get("channel", trained.channel) != trained.channel:
            settings["channel_options"] = {}
        settings = merge(merge(settings, {"evaluation": {SNAPSHOTS: [snapshots]}}), changes)
        source = ", ".join(f"{key} = {level(value)}" for key, value in change.items()) or "the evaluation"
        experiment = validate(Experiment, settings, source)
        changed = [name for name in TRAINED if getattr(experiment, name) != getattr(trained, name)]
        for name in changed + changed_waveform(trained, experiment):
            instead = "Read other rates off the ROC" if name == "false_alarm_rate" else "Vary it with jcas sweep"
            raise InputError(f"{name} is built into a trained model. {instead}.")
        if self.scenes and self.scenes < experiment.least_scenes:
            raise InputError(
                f"{self.scenes} scenes cannot show the false-alarm rate. Use {experiment.least_scenes} or more."
            )
        return experiment, snapshots

    def check(self, trained: Experiment) -> None:
        """Refuse any point that cannot be evaluated, before work starts on the others."""
        for change in [{}, *({setting: value} for setting, values in self.along.items() for value in values)]:
            self.point(trained, change)


def level(value: JsonValue) -> str:
    """A setting's value as text."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
