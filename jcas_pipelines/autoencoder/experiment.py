"""Everything that defines one experiment. Importing this module does not import torch."""

import hashlib
import math
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_core.core_schema import ValidatorFunctionWrapHandler

from jcas_pipelines.autoencoder.ofdm.settings import check as check_ofdm
from jcas_pipelines.autoencoder.plugins import check_name
from jcas_pipelines.settings import Settings

STAGES = (1, 2, 3)
MAX_SNAPSHOTS = 256
MAX_BATCH_VALUES = 2**24  # batch size x snapshots x the widest signal; a step then needs about 2 GB
MIN_FALSE_ALARMS = 10  # expected in a calibration set; with fewer the threshold is a guess

Snapshots = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_SNAPSHOTS)], ...], Field(min_length=1, max_length=64)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Decibels = Annotated[float, Field(ge=-40, le=60)]
LearningRate = Annotated[float, Field(gt=0, le=1)]


class ArrayErrors(Settings):
    """Standard deviations of each antenna's faults. The channel has them; the receiver is not told."""

    gain_db: float = Field(0.0, ge=0, le=10)
    phase_deg: float = Field(0.0, ge=0, le=180)
    position_wavelengths: float = Field(0.0, ge=0, le=0.25)
    coupling: float = Field(0.0, ge=0, le=0.5)  # amplitude that leaks between neighbours
    seed: Seed = 0

    @property
    def faulty(self) -> bool:
        """Whether the array differs from the ideal one."""
        return any((self.gain_db, self.phase_deg, self.position_wavelengths, self.coupling))


class Clutter(Settings):
    """Point scatterers that are not targets. The beam lights them, and they fade anew in every snapshot."""

    scatterers: int = Field(0, ge=0, le=16)
    snr_db: Decibels = 10.0  # of each, per antenna and before beam gain
    sector_deg: tuple[float, float] | None = None  # by default, anywhere outside the radar sector

    @field_validator("sector_deg")
    @classmethod
    def _in_front(cls, sector: tuple[float, float] | None) -> tuple[float, float] | None:
        if sector and not -90 <= sector[0] <= sector[1] <= 90:
            raise ValueError("must be [from, to] in degrees, with -90 <= from <= to <= 90")
        return sector


class Link(Settings):
    """How the communication link fades, and what its receiver knows of that."""

    coherence_symbols: int = Field(1, ge=1, le=10_000)  # symbols that share one fade and one direction
    pilots: int | None = Field(None, ge=1, le=1_000_000)  # from which κ is estimated; by default it is known exactly


class Networks(Settings):
    """Choices inside the paper's receiver."""

    inputs: Literal["published", "parts", "spectrum"] = "published"  # which also brings the published layers
    angle_learning_rate: LearningRate | None = None  # by default 0.01 as published, else training.learning_rate


class Training(Settings):
    """The schedule. An epoch has ``max_targets`` blocks of ``batches_per_block`` batches."""

    epochs_per_stage: int = Field(50, ge=1, le=10_000)
    batches_per_block: int = Field(20, ge=1, le=10_000)
    batch_size: int = Field(10_000, ge=16, le=1_000_000)
    learning_rate: LearningRate = 0.001
    final_rate_share: float = Field(1.0, ge=0, le=1)  # all rates fall to this share along a cosine over stage 3
    radar_weight: float = Field(0.9, ge=0, le=1)  # w_r
    angle_weight: float = Field(20.0, ge=0, le=1e6)  # w_a
    stages: bool = True  # false: the joint loss from the first step
    curriculum: bool = True  # false: every block draws up to max_targets
    snapshots: Snapshots = (1,)  # steps take these in turn
    threads: int = Field(1, ge=1, le=256)  # inside each torch operation; it changes the rounding


class Evaluation(Settings):
    """Sizes of the calibration and validation sets, which are separate and equally large."""

    scenes: int = Field(300_000, ge=100, le=5_000_000)  # at one snapshot
    sweep_scenes: int = Field(100_000, ge=100, le=5_000_000)  # at each larger snapshot count
    snapshots: Snapshots = (1, 2, 3, 4, 6, 10)
    baseline_scenes: int | None = Field(None, ge=100, le=5_000_000)  # by default, as many as take seconds
    gospa_cutoff_rad: float = Field(0.1, gt=0, le=math.pi)
    tolerance_deg: float = Field(2.0, gt=0, le=180)  # within which a target counts as found
    block_symbols: int = Field(16, ge=1, le=10_000)  # in one uncoded block, for the block error rate

    @field_validator("snapshots")
    @classmethod
    def _ascending_from_one(cls, snapshots: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted({1, *snapshots}))


class Experiment(Settings):
    """One training run and its evaluation. The defaults are the paper's setting with several targets."""

    name: str = Field("experiment", min_length=1, max_length=200)
    seed: Seed = 0
    antennas: int = Field(16, ge=2, le=256)  # K
    messages: int = Field(8, ge=2, le=256)  # M
    max_targets: int = Field(3, ge=1, le=16)  # T_max
    radar_sector_deg: tuple[float, float] = (-20.0, 20.0)
    comm_sector_deg: tuple[float, float] = (30.0, 50.0)
    comm_snr_db: Decibels | tuple[Decibels, Decibels] = 20.0  # between two limits, each fade draws its own
    radar_snr_db: Decibels | tuple[Decibels, Decibels] = 20.0  # and each scene
    swerling: int = Field(2, ge=0, le=4)  # 0: steady targets; 1 and 3: one fade a scene; 2 and 4: one a snapshot
    clutter: Clutter = Clutter()
    link: Link = Link()
    false_alarm_rate: float = Field(0.01, gt=0, le=0.5)
    encoding: Literal["counting", "one_hot", "one_hot_as_printed", "one_hot_mended"] = "counting"
    set_method: Literal["none", "sort_input", "sort_all", "permute"] = "permute"
    array: ArrayErrors = ArrayErrors()
    channel: str = "narrowband"
    channel_options: dict[str, JsonValue] = Field(default_factory=dict)
    receiver: str = "paper"
    receiver_options: dict[str, JsonValue] = Field(default_factory=dict)
    networks: Networks = Networks()
    training: Training = Training()
    evaluation: Evaluation = Evaluation()

    @field_validator("messages")
    @classmethod
    def _whole_bits(cls, messages: int) -> int:
        if messages & (messages - 1):
            raise ValueError("must be a power of two, so that a message is a whole number of bits")
        return messages

    @field_validator("radar_sector_deg", "comm_sector_deg")
    @classmethod
    def _in_front(cls, sector: tuple[float, float]) -> tuple[float, float]:
        if not -90 <= sector[0] < sector[1] <= 90:
            raise ValueError("must be [from, to] in degrees, with -90 <= from < to <= 90")
        return sector

    @field_validator("comm_snr_db", "radar_snr_db", mode="wrap")
    @classmethod
    def _level_or_limits(cls, given: Any, check: ValidatorFunctionWrapHandler) -> float | tuple[float, float]:
        with suppress(ValidationError):
            low, high = _limits(snr_db := check(given))
            if low <= high:
                return snr_db
        raise ValueError("must be a number of dB from -40 to 60, or a range of them as [from, to]")

    @field_validator("receiver", "channel")
    @classmethod
    def _nameable(cls, name: str, info: ValidationInfo) -> str:
        return check_name(str(info.field_name), name)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.max_targets >= self.antennas:
            raise ValueError(f"{self.antennas} antennas cannot resolve {self.max_targets} targets: lower max_targets")
        if self.receiver == "paper" and self.receiver_options:
            raise ValueError("the paper's receiver takes no receiver_options: its settings are under networks")
        if self.channel == "narrowband" and self.channel_options:
            raise ValueError("the narrowband channel takes no channel_options: set swerling, clutter, link or array")
        if self.receiver == "unfolded" and self.encoding != "counting":
            raise ValueError("the unfolded receiver counts its targets: set encoding to counting")
        if "ofdm" in (self.channel, self.receiver):
            check_ofdm(self)
        per_scene = max(self.training.snapshots) * max(self.antennas, self.messages)
        if self.training.batch_size * per_scene > MAX_BATCH_VALUES:
            raise ValueError(
                f"a batch would not fit in memory: lower training.batch_size to {MAX_BATCH_VALUES // per_scene}"
            )
        if min(self.evaluation.scenes, self.evaluation.sweep_scenes) < self.least_scenes:
            raise ValueError(
                f"a false-alarm rate of {self.false_alarm_rate:g} cannot be calibrated on so few scenes: "
                f"raise evaluation.scenes and evaluation.sweep_scenes to at least {self.least_scenes}"
            )
        return self

    @property
    def as_published(self) -> bool:
        """Whether the networks and the channel are those behind the paper's figures, so that its protocol applies."""
        return (self.receiver, self.networks.inputs, self.channel) == ("paper", "published", "narrowband")

    @property
    def least_scenes(self) -> int:
        """The smallest set on which the false-alarm rate can be calibrated."""
        return math.ceil(MIN_FALSE_ALARMS / (self.false_alarm_rate * self.max_targets / 2))

    @property
    def radar_snr_limits(self) -> tuple[float, float]:
        """The lowest and the highest radar SNR, in dB."""
        return _limits(self.radar_snr_db)

    @property
    def comm_snr_limits(self) -> tuple[float, float]:
        """The lowest and the highest communication SNR, in dB."""
        return _limits(self.comm_snr_db)

    @property
    def echo_power(self) -> float:
        """A target's mean power per antenna before beam gain, at the middle of the radar SNR's limits."""
        return 10 ** (sum(self.radar_snr_limits) / 20)

    @property
    def bits(self) -> int:
        """Bits per message, log2 M."""
        return self.messages.bit_length() - 1

    @property
    def radar_sector(self) -> tuple[float, float]:
        """Where targets lie, in radians."""
        return math.radians(self.radar_sector_deg[0]), math.radians(self.radar_sector_deg[1])

    @property
    def comm_sector(self) -> tuple[float, float]:
        """Where the communication receiver lies, in radians."""
        return math.radians(self.comm_sector_deg[0]), math.radians(self.comm_sector_deg[1])

    @property
    def steps_per_epoch(self) -> int:
        """Batches in one epoch."""
        return self.max_targets * self.training.batches_per_block

    @property
    def steps_per_stage(self) -> int:
        """Batches in each of the three stages."""
        return self.training.epochs_per_stage * self.steps_per_epoch

    @property
    def digest(self) -> str:
        """A hash of all settings."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


def _limits(snr_db: float | tuple[float, float]) -> tuple[float, float]:
    return snr_db if isinstance(snr_db, tuple) else (snr_db, snr_db)
