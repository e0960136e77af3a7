"""Settings of the JCAS sidelink and of the sweep over it. Importing this module does not import torch."""

from typing import Annotated, Literal

from pydantic import Field

from jcas_pipelines.autoencoder.experiment import MAX_SNAPSHOTS, Decibels, Experiment, Seed
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import Settings

Symbols = Annotated[int, Field(ge=1, le=1_000_000)]
CodeRate = Annotated[float, Field(ge=0.1, le=0.9)]
SendingMode = Literal["cooperation", "federation", "tracked"]


class LinkSettings(Settings):
    """One JCAS sidelink."""

    comm_snr_db: Decibels = Field(20.0, description="Mean SNR per antenna, before the beam's gain")
    symbols: Symbols = Field(2_000, description="What one radar may send in one update")
    code_rate: CodeRate = 0.5
    seed: Seed = 0


class JointSettings(Settings):
    """A sweep: every SNR at the budget ``symbols``, then every other budget at the highest SNR."""

    modes: tuple[SendingMode, ...] = Field(("cooperation", "federation", "tracked"), min_length=1)
    comm_snr_db: tuple[Decibels, ...] = Field((-10.0, 0.0, 2.0, 5.0, 10.0, 30.0), min_length=1, max_length=100)
    symbols: Symbols = 2_000
    other_symbols: tuple[Symbols, ...] = Field((500, 5_000), max_length=100)
    code_rate: CodeRate = 0.5
    bearings: bool = Field(True, description="Where there is truth, also run tracked with simulated bearings")
    snapshots: int = Field(4, ge=1, le=MAX_SNAPSHOTS, description="Symbols an update whose echoes are processed")
    seconds: float = Field(60.0, gt=0, description="How much of the capture to use, from its start")
    seed: Seed = 0

    def links(self) -> list[LinkSettings]:
        """The links of the sweep, each once."""
        points = [(snr, self.symbols) for snr in sorted(self.comm_snr_db)]
        points += [(max(self.comm_snr_db), symbols) for symbols in sorted(self.other_symbols)]
        return [
            LinkSettings(comm_snr_db=snr, symbols=symbols, code_rate=self.code_rate, seed=self.seed)
            for snr, symbols in dict.fromkeys(points)
        ]


DEMO = JointSettings(comm_snr_db=(-10.0, 2.0, 5.0, 30.0), other_symbols=(500,))
"""Fewer links, over the whole of the demo's capture."""


def check_model(experiment: Experiment) -> None:
    """Refuse a model that was not trained on the channel that the sidelink simulates."""
    if experiment.channel != "narrowband":
        raise InputError(
            f"The model {experiment.name} has the channel {experiment.channel}, and the sidelink and its bearings are "
            "simulated on the narrowband one. Give a narrowband model, such as that of `jcas train best`."
        )
