"""What to simulate: the room, the radars, the people, and how imperfect the logs are."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.site import MAX_RADARS, MIN_PERIOD_S, Line, Metres, Radar, Room, Site, Zone
from jcas_pipelines.settings import Settings, merge, read_yaml, validate

PRESET_FOLDER = Path(__file__).parent / "presets"
PRESETS = tuple(sorted(path.stem for path in PRESET_FOLDER.glob("*.yaml")))

MAX_PEOPLE = 100
MAX_SAMPLES = 20_000_000
"""Points stream, but frame times and the people's paths are held in memory."""

PATH_STEP_S = 0.05
"""People's paths are sampled this often, and interpolated."""

Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Place = tuple[Metres, Metres]


class Sensor(Settings):
    """A radar's front end and detector. The defaults are those of a 77 GHz board with 3 × 4 antennas."""

    density: float = Field(1.0, gt=0, le=100)  # 1 gives 25 points on a walker at 3.5 m
    beam_deg: float = Field(25.0, ge=1, le=120)  # azimuth resolution; the angle noise is proportional to it
    range_bin_m: float = Field(0.042, ge=0.001, le=1)
    max_range_m: float = Field(10.0, ge=1, le=100)
    doppler_step_mps: float = Field(0.125, ge=0.001, le=2)
    doppler_limit_mps: float = Field(2.0, ge=0.1, le=100)  # faster echoes alias
    reports_doppler: bool = True
    removes_static: bool = False  # the firmware drops every point with zero Doppler
    groups_peaks: bool = False  # neighbouring detections become one: about 4 points a walker
    time_multiplexed: bool = False  # the transmitters take turns, so an aliased echo also gets a wrong bearing
    wrong_elevation: Share = 0.0  # the share of points with the right range and any elevation
    range_bias_m: float = Field(0.0, ge=-1, le=1)  # added to every range


class Echoes(Settings):
    """What the people and the room send back."""

    bias_m: float = Field(0.08, ge=0, le=0.5)  # the near surface of a body reflects
    multipath: float = Field(0.25, ge=0, le=5)  # ghost points per point on a person
    noise_points: float = Field(0.4, ge=0, le=100)  # false alarms a frame, at density 1
    furniture: int = Field(3, ge=0, le=200)  # pieces, placed at random
    occlusion: Share = 0.85  # the share of points lost right behind someone
    merging: bool = True  # people who share a range-Doppler cell and a beam give one angle
    gait: bool = False  # limbs swing, and someone who turns or passes sideways gives few points
    wall_bounce: float = Field(0.0, ge=0, le=5)  # points that met a wall on one leg only, per point on a person
    floor_bounce: float = Field(0.0, ge=0, le=5)  # likewise, for the floor
    in_3d: bool = False  # ranges, Doppler, shadows and the field of view allow for height, as a high radar needs


class Reflector(Settings):
    """Something that gives points with a Doppler but never travels: a fan, a curtain, a monitor's cooler."""

    position: tuple[Metres, Metres, Metres]
    points: float = Field(5.0, gt=0, le=100)  # a frame, at 3.5 m or nearer
    doppler_spread_mps: float = Field(0.6, ge=0, le=20)
    on_s: Seconds = 0.0
    off_s: Seconds = 86_400.0


class Mirror(Settings):
    """An upright flat surface inside the room, such as glass or a steel cabinet. Its images can lie in the room."""

    ends: tuple[Place, Place]
    strength: float = Field(0.5, gt=0, le=5)  # points on an image, per point on the person

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.ends[0] == self.ends[1]:
            raise ValueError("ends: they are the same place. Move one")
        return self


class Logs(Settings):
    """Faults between the radar and the file."""

    missing: float = Field(0.02, ge=0, le=0.9)  # the share of frames lost
    jitter_s: float = Field(0.01, ge=0, le=1)  # standard deviation of the host's stamps; frames keep their order
    placeholders: Share = 0.01  # the share of frames with an all-zero row
    restart_every_s: Annotated[float, Field(gt=0)] | None = None  # the frame counter goes back to 0


class SimulatedRadar(Radar):
    """A site's radar, and what the site file does not know about it."""

    sensor: Sensor = Sensor()  # the fields given here replace the scenario's
    clock_error_s: float = Field(0.0, ge=-3600, le=3600)  # its times are late by this, even after clock_offset_s


class Person(Settings):
    """Someone who walks a route to and fro, or wanders when there is none."""

    route: tuple[tuple[float, float] | tuple[float, float, Seconds], ...] = ()  # [x, y] or [x, y, pause in seconds]
    speed_mps: float = Field(1.0, ge=0.05, le=5)
    enter_s: Seconds = 0.0
    leave_s: Seconds | None = None
    arms: bool = False  # moving arms widen the cloud
    area: Room | None = None  # where they wander; by default the room
    door: Place | None = None  # they walk in from here at enter_s, and are back here at leave_s
    sits: bool = False  # in every long pause; a wanderer's pauses then last up to 75 s
    shift_every_s: float = Field(40.0, ge=1, le=86_400)  # the mean time between a seated person's movements


class Hall(Settings):
    """Radars on alternate sides of a hall that grows with their number, so that each has about the same work."""

    radars: int = Field(3, ge=1, le=MAX_RADARS)
    neighbours: int = Field(2, ge=0)  # each hears this many: the nearest along the hall
    spacing_m: float = Field(2.0, ge=0.5, le=20)
    width_m: float = Field(6.0, ge=2, le=50)
    people_per_radar: float = Field(0.67, ge=0, le=1.5)

    def laid_out(self) -> dict[str, Any]:
        """The ``room``, ``radars`` and ``people`` of a scenario."""
        length, indices = self.spacing_m * (self.radars + 1), range(self.radars)
        radars = []
        for index in indices:
            nearest = sorted(indices, key=lambda other: abs(other - index))[1 : self.neighbours + 1]
            radars.append(
                SimulatedRadar(
                    name=f"radar{index + 1}",
                    position=(self.spacing_m * (index + 1), self.width_m * (index % 2), 1.2),
                    yaw_deg=180.0 * (index % 2),
                    neighbours=tuple(f"radar{other + 1}" for other in sorted(nearest)),
                )
            )
        count, across = round(self.people_per_radar * self.radars), (0, self.width_m)
        people = [Person(area=Room(x=(length * i / count, length * (i + 1) / count), y=across)) for i in range(count)]
        return {"room": Room(x=(0, length), y=across), "radars": radars, "people": people}


class Scenario(Settings):
    """A simulated capture's recipe. The same scenario always gives the same points."""

    version: Literal[1] = 1
    seed: int = Field(0, ge=0)
    seconds: float = Field(15.0, gt=0, le=86_400)
    period_s: float = Field(0.1, ge=MIN_PERIOD_S, le=1)
    room: Room
    radars: tuple[SimulatedRadar, ...]
    people: tuple[Person, ...] = Field((), max_length=MAX_PEOPLE)
    zones: tuple[Zone, ...] = ()  # these two only go into the site file
    lines: tuple[Line, ...] = ()
    reflectors: tuple[Reflector, ...] = Field((), max_length=50)
    mirrors: tuple[Mirror, ...] = Field((), max_length=20)
    sensor: Sensor = Sensor()
    echoes: Echoes = Echoes()
    logs: Logs = Logs()

    @model_validator(mode="before")
    @classmethod
    def _shorthands(cls, content: Any) -> Any:
        """``hall`` stands for the room, radars and people that it lays out; ``people: 4`` for four who wander."""
        if not isinstance(content, dict):
            return content
        content = dict(content)
        if "hall" in content:
            if "radars" in content or "room" in content:
                raise ValueError("hall lays out the room and the radars itself. Remove those, or use the hall preset")
            content = validate(Hall, content.pop("hall"), "hall").laid_out() | content
        if isinstance(count := content.get("people"), int) and count >= 0:
            content["people"] = [{}] * min(count, MAX_PEOPLE + 1)
        return content

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        self.site()
        if self.seconds < self.period_s:
            raise ValueError("seconds is less than one period_s. Make it longer")
        samples = self.seconds * (len(self.radars) + len(self.people)) / min(self.period_s, PATH_STEP_S)
        if samples > MAX_SAMPLES:
            raise ValueError(
                f"seconds: at most {self.seconds * MAX_SAMPLES / samples:.0f} with this many radars and people"
            )
        for index, person in enumerate(self.people):
            places = [("route", knot) for knot in person.route] + ([("door", person.door)] if person.door else [])
            for key, (x, y, *_) in places:
                if not (self.room.x[0] <= x <= self.room.x[1] and self.room.y[0] <= y <= self.room.y[1]):
                    raise ValueError(f"people.{index}.{key}: [{x:g}, {y:g}] is outside the room. Move it, or the walls")
            if person.leave_s is not None and person.leave_s <= person.enter_s:
                raise ValueError(f"people.{index}.leave_s must be later than enter_s")
        return self

    def site(self) -> Site:
        """The site file of the capture: true poses, and nothing of the clock errors."""
        known = {"name", "position", "yaw_deg", "tilt_deg", "roll_deg", "fov_deg", "clock_offset_s", "neighbours"}
        radars = [Radar(**radar.model_dump(include=known), frame_period_s=self.period_s) for radar in self.radars]
        return Site(room=self.room, radars=tuple(radars), zones=self.zones, lines=self.lines)

    def sensor_of(self, index: int) -> Sensor:
        """The scenario's sensor with radar ``index``'s own changes."""
        return self.sensor.model_copy(update=self.radars[index].sensor.model_dump(exclude_unset=True))

    def changed(self, **overrides: Any) -> "Scenario":
        """A checked copy with ``overrides`` laid over it, section by section."""
        return validate(Scenario, merge(self.model_dump(exclude_unset=True), overrides), "scenario")


def load_scenario(source: str | Path = "demo", overrides: dict[str, Any] | None = None) -> Scenario:
    """A preset by name, or a YAML file, which may start from one with ``preset: NAME``."""
    if source in PRESETS:
        content = {"preset": source}
    elif Path(source).exists():
        content = read_yaml(Path(source))
    else:
        raise InputError(f"{source}: neither a file nor a preset. The presets are {', '.join(PRESETS)}.")
    if not isinstance(content, dict):
        raise InputError(f"{source}: not a scenario. Write settings such as 'preset: demo' and 'seconds: 30'.")
    if (preset := content.pop("preset", None)) is not None:
        if preset not in PRESETS:
            raise InputError(f"{source}: preset: there is no {preset!r}. Choose from {', '.join(PRESETS)}.")
        content = merge(read_yaml(PRESET_FOLDER / f"{preset}.yaml"), content)
    return validate(Scenario, merge(content, overrides or {}), source)
