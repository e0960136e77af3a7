"""The site file: a room, the radars in it, and the zones and lines at which people are counted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import yaml
from pydantic import ConfigDict, Field, field_validator, model_validator

from jcas_pipelines.errors import InputError
from jcas_pipelines.files import atomic
from jcas_pipelines.radar.frame import MAX_PERIOD_S, MAX_SPEED_MPS, MIN_PERIOD_S, rotation
from jcas_pipelines.radar.ti.layouts import layout_named
from jcas_pipelines.radar.ti.profile import Profile
from jcas_pipelines.settings import Settings, read_yaml, validate

_POINTS_SUFFIXES = (".csv", ".gz", ".bin", ".dat")
MAX_RADARS = 64
MAX_EXTENT_M = 10_000.0
MAX_ZONES = 256  # and as many lines
MAX_CORNERS = 256
WHOLE_SITE = "(all)"
"""Stands where a zone's name would, for the count of everybody."""

Metres = Annotated[float, Field(ge=-MAX_EXTENT_M, le=MAX_EXTENT_M)]
Degrees = Annotated[float, Field(ge=-360, le=360)]
Text = Annotated[str, Field(min_length=1, max_length=1024, pattern=r"^[^\x00-\x1f]*$")]


class Room(Settings):
    """The floor's extent in metres."""

    x: tuple[Metres, Metres]
    y: tuple[Metres, Metres]

    @field_validator("x", "y")
    @classmethod
    def _ascending(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] >= ends[1]:
            raise ValueError("write the lower end first, as in [0, 6]")
        return ends


class Radar(Settings):
    """One radar: where it is, and where its points come from."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # radars are often called 1, 2 and 3

    name: Annotated[Text, Field(max_length=64)]
    position: tuple[Metres, Metres, Metres]
    yaw_deg: Degrees = 0.0
    tilt_deg: Degrees = 0.0
    roll_deg: Degrees = 0.0
    fov_deg: Annotated[float, Field(gt=0, le=360)] = 120.0
    clock_offset_s: Annotated[float, Field(ge=-1e10, le=1e10)] = 0.0
    frame_period_s: Annotated[float, Field(ge=MIN_PERIOD_S, le=MAX_PERIOD_S)] | None = None
    neighbours: tuple[str, ...] | None = None
    left_out_s: Annotated[tuple[tuple[float, float], ...], Field(max_length=100)] = ()  # on the capture's clock
    file: Text | None = None
    format: Text | None = None
    topic: Text | None = None
    times: Text | None = None
    cfg: Text | None = None
    layout: str | None = None
    axes: Literal["ti", "ros"] = "ti"
    units: Literal["m", "cm", "mm"] = "m"
    doppler_scale: Annotated[float, Field(ge=-100, le=100)] = 1.0
    doppler_limit_mps: Annotated[float, Field(ge=0.05, le=MAX_SPEED_MPS)] | None = None  # speeds alias beyond ± this
    command_port: Text | None = None
    data_port: Text | None = None
    data_baud: Annotated[int, Field(ge=9600, le=12_000_000)] = 921_600

    @field_validator("layout")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is not None:
            layout_named(name)
        return name

    def rotation(self) -> np.ndarray:
        """The (3, 3) matrix R of ``room = R @ own + position``."""
        return rotation(self.yaw_deg, self.tilt_deg, self.roll_deg)

    def named_files(self) -> dict[str, str]:
        """The files that this radar names, by field."""
        return {field: name for field in ("file", "times", "cfg") if (name := getattr(self, field))}


class Zone(Settings):
    """A part of the floor in which people are counted."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Annotated[Text, Field(max_length=64)]
    polygon: Annotated[tuple[tuple[Metres, Metres], ...], Field(max_length=MAX_CORNERS)]

    @field_validator("polygon")
    @classmethod
    def _simple(cls, corners: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        starts = np.array([complex(*corner) for corner in corners])
        edges = np.roll(starts, -1) - starts
        sides = np.sign((edges.conj()[:, None] * (starts - starts[:, None])).imag.round(9))  # of corner j from edge i
        straddles = sides * np.roll(sides, -1, axis=1) < 0
        if (straddles & straddles.T).any():
            raise ValueError("two edges cross. List the corners in their order around the zone")
        if not sides.any():
            raise ValueError("it has no area. List at least three corners, as in [[0, 0], [2, 0], [2, 1], [0, 1]]")
        return corners


class Line(Settings):
    """A line on the floor at which crossings are counted."""

    model_config = ConfigDict(coerce_numbers_to_str=True, validate_by_name=True, serialize_by_alias=True)

    name: Annotated[Text, Field(max_length=64)]
    from_: Annotated[tuple[Metres, Metres], Field(alias="from")]
    to: tuple[Metres, Metres]

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.from_ == self.to:
            raise ValueError("from and to are the same place. Give the line's two ends")
        return self


class Site(Settings):
    """The content of ``site.yaml``."""

    version: Literal[1] = 1
    room: Room | None = None
    radars: tuple[Radar, ...]
    checks: Literal["enforce", "report"] = "enforce"
    zones: Annotated[tuple[Zone, ...], Field(max_length=MAX_ZONES)] = ()
    lines: Annotated[tuple[Line, ...], Field(max_length=MAX_ZONES)] = ()

    @field_validator("zones", "lines")
    @classmethod
    def _named_once(cls, items: tuple[Zone | Line, ...]) -> tuple[Zone | Line, ...]:
        names = [WHOLE_SITE, *(item.name for item in items)]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the name {taken[0]!r} is already taken. Give each its own")
        return items

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [radar.name for radar in self.radars]
        if not 1 <= len(names) <= MAX_RADARS:
            raise ValueError(f"radars: a site has from 1 to {MAX_RADARS} radars, and this one lists {len(names)}")
        for radar in self.radars:
            if names.count(radar.name) > 1:
                raise ValueError(f"radar {radar.name!r}: name: two radars have this name. Give each its own")
            for neighbour in radar.neighbours or ():
                if neighbour not in names:
                    raise ValueError(
                        f"radar {radar.name!r}: neighbours: there is no radar {neighbour!r}. Choose from {names}"
                    )
        return self

    def with_profiles(self, profiles: Sequence[Profile | None]) -> Self:
        """This site, with each radar's Doppler limit taken from its profile unless the site states one."""
        radars = tuple(
            radar.model_copy(update={"doppler_limit_mps": round(limit, 4)})
            if profile and (limit := profile.doppler_limit_mps) and not radar.doppler_limit_mps
            else radar
            for radar, profile in zip(self.radars, profiles, strict=True)
        )
        return self.model_copy(update={"radars": radars})

    def heard_by(self, index: int) -> tuple[int, ...]:
        """Indices of the radars whose messages radar ``index`` receives."""
        names = self.radars[index].neighbours
        return tuple(i for i, radar in enumerate(self.radars) if i != index and (names is None or radar.name in names))


def read_site(path: Path) -> Site:
    """Read and check a site file."""
    if path.is_dir() or path.suffix.lower() in _POINTS_SUFFIXES:
        raise InputError(f"{path}: not a site file. Name the YAML file that lists the radars, such as site.yaml.")
    return validate(Site, read_yaml(path), path)


def write_site(site: Site, path: Path) -> None:
    """Write a site file atomically, leaving out defaults other than the yaw and those set against a recording's own."""
    content = {key: value for key, value in site.model_dump(mode="json", exclude_none=True).items() if value}
    if site.checks == "enforce":
        del content["checks"]
    for radar, fields in zip(site.radars, content["radars"], strict=True):
        kept = {
            "yaw_deg",
            *radar.model_dump(exclude_defaults=True),
            *(radar.model_fields_set & {"clock_offset_s", "tilt_deg", "fov_deg", "data_baud"}),
        }
        for field in fields.keys() - kept:
            del fields[field]
    with atomic(path) as temporary:
        text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
        temporary.write_text(text, encoding="utf-8")
