"""Settings of the ``tracked`` mode."""

from pydantic import Field

from jcas_pipelines.settings import Settings


class TrackerSettings(Settings):
    """What the tracker assumes of people. How many points they give is learned, so it has no setting."""

    manoeuvre: float = Field(0.6, gt=0, le=20)  # a walker's usual acceleration along one axis, m/s²
    surface_m: float = Field(0.05, ge=0, le=0.5)  # the reflecting surface is this much nearer than the body's centre
    coast_s: float = Field(1.5, gt=0, le=600)  # a walker whom no radar measures is lost after this long
    still_s: float = Field(360.0, gt=0, le=86_400)  # someone who has stopped is held this long after they last moved
    max_delay_s: float = Field(1.0, gt=0, le=10)  # older messages are dropped
    max_message_bytes: int | None = Field(None, ge=28)  # messages are thinned to this size; 28 holds one component
