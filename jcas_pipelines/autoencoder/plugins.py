"""What the names under ``receiver:`` and ``channel:`` stand for. Importing this module does not import torch."""

import pkgutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jcas_pipelines.errors import InputError

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.experiment import Experiment

BUILT_IN = {
    "receiver": {
        "paper": "receivers.paper:PaperReceiver",
        "unfolded": "receivers.unfolded:UnfoldedReceiver",
        "ofdm": "ofdm.receiver:OfdmReceiver",
    },
    "channel": {
        "narrowband": "accelerated.narrowband:FastNarrowband",
        "ofdm": "ofdm.channel:Ofdm",
    },
}
MODELS = {"unfolded": "receivers.unfolded_model:UnfoldedModel", "ofdm": "ofdm.model:OfdmModel"}
"""The built-in receivers whose trained model is a subclass of ``Model``."""


def check_name(role: str, name: str) -> str:
    """``name``, if it can stand for a receiver or a channel. Nothing is imported."""
    module, _, attribute = name.partition(":")
    if name not in BUILT_IN[role] and not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise ValueError(f"must be {', '.join(BUILT_IN[role])}, or module:callable for a {role} of your own")
    return name


def own_names(experiment: "Experiment") -> dict[str, str]:
    """The receiver and the channel, by role, as far as they are a user's own."""
    return {role: name for role, names in BUILT_IN.items() if (name := getattr(experiment, role)) not in names}


def built_in(path: str) -> Any:
    """The object at a ``module:name`` within this package."""
    return pkgutil.resolve_name(f"{__package__}.{path}")


def resolve(role: str, name: str) -> Any:
    """Import the receiver or channel of that name, looking in the working directory too.

    This runs the named module, so call it only for an experiment that you trust.
    """
    if name in BUILT_IN[role]:
        return built_in(BUILT_IN[role][name])
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{role} {name}: {error}. Install the module, or run from the folder that holds it."
        ) from error
