"""Settings of the ``tracked`` mode."""

from pydantic import Field

from jcas_pipelines.settings import Settings


class TrackerSettings(Settings):
    """What the tracker assumes of people. How many points they give is learned, so it has no setting."""

    manoeuvre: float = Field(0.5, gt=0, le=100)  # spectral density of a person's acceleration, m²/s³
    coast_s: float = Field(1.5, gt=0, le=600)  # a track that no radar measures ends after this long
    max_delay_s: float = Field(1.0, gt=0, le=10)  # older messages are dropped
    max_message_bytes: int | None = Field(None, ge=32)  # messages are thinned to this size
