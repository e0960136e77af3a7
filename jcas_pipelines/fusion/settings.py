"""Settings of cleaning, the fusion modes and the sidelink."""

from typing import Literal, get_args

from pydantic import Field

from jcas_pipelines.fusion.tracked.settings import TrackerSettings
from jcas_pipelines.settings import Settings

Mode = Literal["local", "cooperation", "federation", "tracked"]
FitterName = Literal["compiled", "scikit-learn"]
Wire = Literal["binary", "json"]

MODES: tuple[Mode, ...] = get_args(Mode)
SERVER_NAME = "server"


class CleaningSettings(Settings):
    """Which points count as outliers."""

    eps_m: float | None = Field(None, ge=0.001, description="DBSCAN's radius; by default it follows the density")
    min_samples: int | None = Field(None, ge=1, le=10**6, description="DBSCAN's count; by default likewise")
    drop_static: bool = Field(True, description="Points with zero Doppler are furniture")
    room_margin_m: float = Field(0.3, ge=0, description="Points farther than this outside the room are dropped")


class SidelinkSettings(Settings):
    """A link that loses and delays each packet independently. The defaults are the ideal link."""

    loss: float = Field(0.0, ge=0, le=1, description="Probability that a packet is lost")
    delay_s: float = Field(0.0, ge=0, description="Least time from sending to arrival")
    jitter_s: float = Field(0.0, ge=0, description="Further delay, uniform from 0 to this")
    seed: int = Field(0, ge=0)


class FusionSettings(Settings):
    """How points become positions."""

    mode: Mode = "tracked"
    fitter: FitterName = Field("compiled", description="What runs DBSCAN and EM")
    viewpoint: str | None = Field(None, description="Whose positions: a radar, or 'server'; the first radar if unset")
    wire: Wire = Field("binary", description="The form of cooperation and federation messages")
    threshold: float = Field(0.45, gt=0, lt=1, description="τ, on the posterior scaled to a peak of 1")
    max_speed_mps: float = Field(2.0, ge=0, le=1000, description="v of the random-walk prior")
    birth: float = Field(1.0, ge=1e-6, le=1e6, description="The prior's flat level; a known person's patch adds 1")
    max_age_s: float = Field(0.3, gt=0, description="How long a radar's last frame stands in for newer ones")
    cleaning: CleaningSettings = CleaningSettings()
    sidelink: SidelinkSettings = SidelinkSettings()
    tracker: TrackerSettings = TrackerSettings()
