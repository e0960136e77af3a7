"""The settings of the OFDM channel and receiver. Importing this module does not import torch."""

import math
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import Settings, validate

if TYPE_CHECKING:
    from jcas_pipelines.autoencoder.experiment import Experiment

LIGHT_MPS = 3e8  # rounded, as in the scenario of Mateos-Ramos et al.: 60 GHz is 5 mm
THERMAL_W_PER_HZ = 1.380649e-23 * 290
MAX_SCENE_VALUES = 2**21  # antennas x subcarriers x symbols x users; the smallest batch then just fits
MAX_BATCH_VALUES = 2**25  # of the echoes in one training batch; a step then needs about 2 GB
MAX_CELLS = 50_000  # resolution cells that are searched; the finest baseline grid has 512 points in each
REACH_CELLS = 1.5  # how far an estimate may leave the searched region
MAX_TARGETS = 8
MAX_CALIBRATION_SCENES = 10_000
WAVEFORM = ("subcarriers", "symbols", "spacing_hz", "carrier_hz", "prefix_share", "users")
NARROWBAND_ONLY = {
    "radar_snr_db": "channel_options.cross_section_dbsm or channel_options.power_w",
    "comm_snr_db": "channel_options.user_range_m or channel_options.power_w",
    "array": "channel_options.faults",
    "link": "channel_options.paths",
}

Positive = Annotated[float, Field(gt=0, le=1e5)]
Degrees = Annotated[float, Field(ge=-90, le=90)]


class Faults(Settings):
    """Random faults of an array. The channel has them, and the receiver is not told. Antenna 0 has none."""

    gap_wavelengths: float = Field(0.0, ge=0, le=0.15)  # each gap's standard deviation; these errors accumulate
    position_wavelengths: float = Field(0.0, ge=0, le=0.25)  # uniform within ± this
    least_gain: float = Field(1.0, gt=0, le=1)  # amplitudes are uniform from this to 1
    phase_deg: float = Field(0.0, ge=0, le=180)  # uniform within ± this
    seed: int = Field(0, ge=0, lt=2**63)

    @property
    def present(self) -> bool:
        """Whether there are any."""
        return self != Faults(seed=self.seed)


class MeasuredArray(Settings):
    """An array given antenna by antenna, as ``calibrate`` finds it."""

    positions_wavelengths: tuple[float, ...]
    gains: tuple[Positive, ...]
    phases_deg: tuple[float, ...]


class OfdmOptions(Settings):
    """The ``channel_options`` of the OFDM channel. By default, arXiv 2307.04111 without its faults."""

    subcarriers: int = Field(256, ge=4, le=4096)  # S
    symbols: int = Field(1, ge=1, le=1024)  # in one scene; speeds need at least 2
    spacing_hz: float = Field(240e3, ge=1e3, le=1e8)  # Δf
    carrier_hz: float = Field(60e9, ge=1e8, le=1e12)
    prefix_share: float = Field(0.07, gt=0, le=1)  # the cyclic prefix lasts this share of 1/Δf
    power_w: Positive = 1.0
    noise_figure_db: float = Field(8.0, ge=0, le=60)
    range_m: tuple[Positive, Positive] = (10.0, 43.75)
    speed_mps: tuple[float, float] = (-60.0, 60.0)  # positive receding
    cross_section_dbsm: float = Field(0.0, ge=-60, le=60)  # a target's mean
    user_range_m: tuple[Positive, Positive] = (10.0, 200.0)
    paths: int = Field(6, ge=1, le=32)  # a link has from 1 to this many
    other_users_deg: tuple[tuple[Degrees, Degrees], ...] = Field((), max_length=7)  # beside comm_sector_deg
    faults: Faults = Faults()
    separate_arrays: bool = False  # true: the array that sends has faults of its own
    measured: tuple[MeasuredArray, MeasuredArray] | None = None  # receiving and sending, in place of the faults

    @model_validator(mode="after")
    def _possible(self) -> Self:
        intervals = {"range_m": self.range_m, "speed_mps": self.speed_mps, "user_range_m": self.user_range_m}
        for name, (low, high) in [*intervals.items(), *(("other_users_deg", each) for each in self.other_users_deg)]:
            if low >= high:
                raise ValueError(f"{name} must be [from, to], with from below to")
        if self.range_m[1] > (farthest := self.prefix_m / 2) * (1 + 1e-9):
            raise ValueError(
                f"range_m reaches {self.range_m[1]:g} m, but an echo from beyond {farthest:.4g} m arrives after the "
                "cyclic prefix: shorten range_m, raise prefix_share or lower spacing_hz"
            )
        if self.measured and self.faults.present:
            raise ValueError("measured arrays have no further faults: leave out measured, or set the faults to none")
        fastest = math.pi / abs(self.radians_per_mps)
        if self.symbols > 1 and max(map(abs, self.speed_mps)) >= fastest:
            raise ValueError(
                f"speed_mps reaches {max(map(abs, self.speed_mps)):g} m/s, but speeds alias from {fastest:.4g} m/s: "
                "narrow speed_mps, raise spacing_hz or lower carrier_hz"
            )
        return self

    @property
    def users(self) -> int:
        """The number of users, each with its own stream of symbols."""
        return 1 + len(self.other_users_deg)

    @property
    def depth_m(self) -> float:
        """From the nearest target to the farthest."""
        return self.range_m[1] - self.range_m[0]

    @property
    def wavelength_m(self) -> float:
        """λ."""
        return LIGHT_MPS / self.carrier_hz

    @property
    def prefix_m(self) -> float:
        """How far a wave travels during the cyclic prefix."""
        return LIGHT_MPS * self.prefix_share / self.spacing_hz

    @property
    def power_over_noise(self) -> float:
        """The power sent over the noise k_B·290 K·F·S·Δf."""
        return self.power_w / (
            THERMAL_W_PER_HZ * 10 ** (self.noise_figure_db / 10) * self.subcarriers * self.spacing_hz
        )

    @property
    def radians_per_m(self) -> float:
        """How an echo's phase changes from one subcarrier to the next, for each metre of range."""
        return -4 * math.pi * self.spacing_hz / LIGHT_MPS

    @property
    def radians_per_mps(self) -> float:
        """How an echo's phase changes from one symbol to the next, for each m/s away from the array."""
        return -4 * math.pi * (1 + self.prefix_share) / self.spacing_hz / self.wavelength_m

    @property
    def axes(self) -> list[tuple[int, float, tuple[float, float]]]:
        """Range and, with several symbols, speed: the samples, the phase step for each unit, and the interval."""
        both = [
            (self.subcarriers, self.radians_per_m, self.range_m),
            (self.symbols, self.radians_per_mps, self.speed_mps),
        ]
        return both if self.symbols > 1 else both[:1]


class OfdmReceiverOptions(Settings):
    """The ``receiver_options`` of the OFDM receiver and its transmitter."""

    calibration_scenes: int = Field(2_000, ge=0, le=MAX_CALIBRATION_SCENES)  # 0 takes the arrays to be ideal
    labels: bool = False  # whether those echoes come with their targets' angles
    probabilistic_shaping: bool = False
    max_kurtosis: float = Field(2.0, ge=1, le=100)  # of the constellation; 1 is PSK, and 2 a Gaussian


def options_of(experiment: "Experiment") -> OfdmOptions:
    """An experiment's ``channel_options``."""
    return validate(OfdmOptions, experiment.channel_options, "channel_options")


def receiver_options_of(experiment: "Experiment") -> OfdmReceiverOptions:
    """An experiment's ``receiver_options``."""
    return validate(OfdmReceiverOptions, experiment.receiver_options, "receiver_options")


def user_sectors(experiment: "Experiment") -> list[tuple[float, float]]:
    """Where each user lies, in radians."""
    others = options_of(experiment).other_users_deg
    return [experiment.comm_sector, *((math.radians(left), math.radians(right)) for left, right in others)]


def cells(experiment: "Experiment") -> float:
    """The resolution cells in the searched region and around it."""
    left, right = map(math.sin, experiment.radar_sector)
    counts = [
        abs(samples * step) * (high - low) / math.tau for samples, step, (low, high) in options_of(experiment).axes
    ]
    return math.prod(count + 2 * REACH_CELLS for count in [(right - left) * experiment.antennas / 2, *counts])


def scene_values(experiment: "Experiment") -> int:
    """The complex numbers that one scene needs: its matched echoes, or the search's coarse grid if that is larger."""
    options = options_of(experiment)
    echoes = experiment.antennas * options.subcarriers * options.symbols
    return options.users * max(echoes, math.ceil(3 ** (1 + len(options.axes)) * cells(experiment)))


def changed_waveform(trained: "Experiment", experiment: "Experiment") -> list[str]:
    """The settings in which an experiment's waveform is not the one that a trained model has built in."""
    if not trained.channel == experiment.channel == "ofdm":
        return []
    old, new = options_of(trained), options_of(experiment)
    return [f"channel_options.{name}" for name in WAVEFORM if getattr(old, name) != getattr(new, name)]


def check(experiment: "Experiment") -> None:
    """Raise ``ValueError`` for an experiment that the OFDM channel and receiver cannot run."""
    if experiment.receiver == "ofdm" and experiment.channel == "narrowband":
        raise ValueError("the ofdm receiver needs channel: ofdm. Start from base: ofdm")
    if experiment.receiver != "ofdm" and ":" not in experiment.receiver:
        raise ValueError(f"the {experiment.receiver} receiver is narrowband. Start from base: ofdm")
    try:
        options = options_of(experiment)
        if experiment.receiver == "ofdm":
            receiver_options_of(experiment)
    except InputError as error:
        raise ValueError(str(error)) from error
    for name, instead in NARROWBAND_ONLY.items():
        if getattr(experiment, name) != type(experiment).model_fields[name].default:
            raise ValueError(f"{name} has no effect on the OFDM channel: set {instead}")
    if {*experiment.training.snapshots, *experiment.evaluation.snapshots} != {1}:
        raise ValueError("an OFDM scene is one snapshot: set both snapshots to [1], and use channel_options.symbols")
    if experiment.encoding != "counting":
        raise ValueError("the OFDM receiver counts its targets: set encoding to counting")
    if experiment.max_targets > MAX_TARGETS:
        raise ValueError(f"the OFDM search takes at most {MAX_TARGETS} targets: lower max_targets")
    for array in options.measured or ():
        if {len(array.positions_wavelengths), len(array.gains), len(array.phases_deg)} != {experiment.antennas}:
            raise ValueError(f"channel_options.measured must list all {experiment.antennas} antennas")
    if cells(experiment) > MAX_CELLS:
        raise ValueError(
            f"the search grid would have {cells(experiment):,.0f} resolution cells, over the memory limit of "
            f"{MAX_CELLS:,}: narrow radar_sector_deg, channel_options.range_m or channel_options.speed_mps"
        )
    if (values := scene_values(experiment)) > MAX_SCENE_VALUES:
        raise ValueError(
            f"one scene would hold {values:,} values, over the memory limit of {MAX_SCENE_VALUES:,}: "
            "lower antennas, channel_options.subcarriers or channel_options.symbols"
        )
    if experiment.training.batch_size * values > MAX_BATCH_VALUES:
        raise ValueError(f"a batch would not fit in memory: lower training.batch_size to {MAX_BATCH_VALUES // values}")
