"""TI's mmWave UART protocol: layouts, the decoder and encoder, and profiles."""

from jcas_pipelines.radar.ti.decoder import Counts, Decoder
from jcas_pipelines.radar.ti.encoder import encode_frame
from jcas_pipelines.radar.ti.layouts import LAYOUTS, MAGIC, Layout
from jcas_pipelines.radar.ti.profile import Profile, parse_profile, read_profile

__all__ = [
    "LAYOUTS",
    "MAGIC",
    "Counts",
    "Decoder",
    "Layout",
    "Profile",
    "encode_frame",
    "parse_profile",
    "read_profile",
]
