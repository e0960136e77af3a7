"""The learned JCAS link: channel, networks, losses, training, classical baselines and metrics.

The names below are imported on first use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.channels.channel import Channel as Channel
    from jcas_pipelines.autoencoder.channels.channel import Links as Links
    from jcas_pipelines.autoencoder.channels.channel import Scenes as Scenes
    from jcas_pipelines.autoencoder.channels.channel import Signal as Signal
    from jcas_pipelines.autoencoder.channels.draws import Draws as Draws
    from jcas_pipelines.autoencoder.channels.narrowband import Narrowband as Narrowband
    from jcas_pipelines.autoencoder.channels.narrowband import NarrowbandLinks as NarrowbandLinks
    from jcas_pipelines.autoencoder.channels.narrowband import NarrowbandScenes as NarrowbandScenes
    from jcas_pipelines.autoencoder.evaluation.curves import evaluate as evaluate
    from jcas_pipelines.autoencoder.evaluation.validation import snapshot_sweep as snapshot_sweep
    from jcas_pipelines.autoencoder.evaluation.validation import validate as validate
    from jcas_pipelines.autoencoder.experiment import Experiment as Experiment
    from jcas_pipelines.autoencoder.model import Model as Model
    from jcas_pipelines.autoencoder.model import load as load
    from jcas_pipelines.autoencoder.presets import preset_names as preset_names
    from jcas_pipelines.autoencoder.presets import resolve_experiment as resolve_experiment
    from jcas_pipelines.autoencoder.receivers.receiver import Receiver as Receiver
    from jcas_pipelines.autoencoder.receivers.receiver import Sensed as Sensed
    from jcas_pipelines.autoencoder.sweeps import resolve_sweep as resolve_sweep
    from jcas_pipelines.autoencoder.sweeps import sweep_names as sweep_names
    from jcas_pipelines.autoencoder.training.stages import train as train

_MODULES = {
    "Channel": "channels.channel",
    "Draws": "channels.draws",
    "Links": "channels.channel",
    "Scenes": "channels.channel",
    "Narrowband": "channels.narrowband",
    "NarrowbandLinks": "channels.narrowband",
    "NarrowbandScenes": "channels.narrowband",
    "Signal": "channels.channel",
    "evaluate": "evaluation.curves",
    "Experiment": "experiment",
    "Model": "model",
    "load": "model",
    "preset_names": "presets",
    "resolve_experiment": "presets",
    "Receiver": "receivers.receiver",
    "Sensed": "receivers.receiver",
    "resolve_sweep": "sweeps",
    "sweep_names": "sweeps",
    "train": "training.stages",
    "snapshot_sweep": "evaluation.validation",
    "validate": "evaluation.validation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
