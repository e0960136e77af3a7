"""The state of a run as one safetensors file: tensors, and a JSON header with everything else."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import safetensors.torch
import torch
from pydantic import BaseModel
from torch import Tensor

from jcas_pipelines.autoencoder.channels.channel import ChannelFactory
from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.model_folder import FORMAT, upgraded
from jcas_pipelines.autoencoder.plugins import MODELS, built_in
from jcas_pipelines.autoencoder.receivers.receiver import ReceiverFactory
from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic
from jcas_pipelines.settings import validate

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.model import Model

_DRAWN_AT_RANDOM = re.compile(r"(\.weight\d|correction\.[02]\.weight|transmitter\.(points|weights))$")


class _Header(BaseModel):
    experiment: Experiment
    step: int
    thresholds: dict[int, float]
    history: list[dict[str, float]]
    complex: list[str]


@dataclass(frozen=True)
class Checkpoint:
    """All that is needed to use a model or to go on training it. The draws need no state: the step seeds them."""

    experiment: Experiment
    step: int  # batches trained so far
    weights: dict[str, Tensor] = field(repr=False)
    optimiser: dict[str, Tensor] = field(repr=False)
    history: list[dict[str, float]] = field(repr=False)  # one row per epoch so far
    thresholds: dict[int, float]  # by snapshot count; empty until the last stage ends

    def to_bytes(self) -> bytes:
        """The content of a safetensors file. A complex tensor is stored with a last axis of (real, imaginary)."""
        tensors = {f"weights.{name}": tensor for name, tensor in self.weights.items()}
        tensors |= {f"optimiser.{name}": tensor for name, tensor in self.optimiser.items()}
        pairs = {name: torch.view_as_real(tensor) for name, tensor in tensors.items() if tensor.is_complex()}
        header = {
            "format": FORMAT,
            "experiment": self.experiment.model_dump(mode="json"),
            "step": self.step,
            "thresholds": self.thresholds,
            "history": [{name: float(value) for name, value in row.items()} for row in self.history],
            "complex": sorted(pairs),
        }
        header["sha256"] = _hash(json.loads(json.dumps(header)), tensors | pairs)
        return safetensors.torch.save(tensors | pairs, {"jcas": json.dumps(header, sort_keys=True)})

    @classmethod
    def from_bytes(cls, content: bytes, source: str | Path = "checkpoint") -> Self:
        """The inverse of ``to_bytes``. Nothing in ``content`` is imported or run."""
        try:
            tensors = safetensors.torch.load(content)
            length = int.from_bytes(content[:8], "little")
            stored = json.loads(json.loads(content[8 : 8 + length])["__metadata__"]["jcas"])
            version = stored["format"]
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{source}: damaged, or not a JCAS model ({error}). Copy or train it again.") from error
        if version not in range(1, FORMAT + 1):
            raise InputError(
                f"{source}: it has format {version}, and this version reads up to {FORMAT}. Upgrade or retrain."
            )
        if not _is_sound(stored, tensors):
            raise InputError(f"{source}: damaged, since it is not as it was written. Copy or train it again.")
        header = validate(_Header, upgraded(stored), source)
        tensors |= {name: torch.view_as_complex(tensor) for name, tensor in tensors.items() if name in header.complex}
        weights, optimiser = (
            {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
            for prefix in ("weights.", "optimiser.")
        )
        return cls(header.experiment, header.step, weights, optimiser, header.history, header.thresholds)

    def write(self, path: Path) -> None:
        """Write the file; a kill leaves the old one or the new one."""
        with atomic(path) as temporary:
            temporary.write_bytes(self.to_bytes())

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a file."""
        try:
            return cls.from_bytes(path.read_bytes(), path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Give the folder that `jcas train --out` wrote.") from error

    @property
    def digest(self) -> str:
        """A hash of the whole content."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    def model(self, factory: ReceiverFactory | None = None, channel: ChannelFactory | None = None) -> "Model":
        """The model at this step. A receiver or a channel that is not built in needs its class."""
        return built_in(MODELS.get(self.experiment.receiver, "model:Model"))(self, factory, channel)


def _hash(header: dict, tensors: dict[str, Tensor]) -> str:
    total = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        total.update(f"{name}{list(tensor.shape)}".encode() + tensor.flatten().view(torch.uint8).numpy().tobytes())
    return total.hexdigest()


def _is_sound(header: dict, tensors: dict[str, Tensor]) -> bool:
    """Release 0.1 recorded no hash. Its networks have finite weights, and no run of zeros in the random ones."""
    if "sha256" in header:
        return header["sha256"] == _hash({key: header[key] for key in header.keys() - {"sha256"}}, tensors)
    if header.get("experiment", {}).get("receiver") not in ("paper", "unfolded"):
        return True
    weights = {name: tensor for name, tensor in tensors.items() if name.startswith("weights.")}
    zeroed = (
        bytes(16) in tensor.numpy().tobytes() for name, tensor in weights.items() if _DRAWN_AT_RANDOM.search(name)
    )
    return not any(zeroed) and all(tensor.isfinite().all() for tensor in weights.values())
