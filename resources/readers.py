"""Radar readers: replay, simulation and serial ports behind one interface. Swapping them changes no asset."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import dagster as dg
from pydantic import Field

from jcas_pipelines.errors import InputError
from jcas_pipelines.home import home, inbox
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.capture import Capture, capture_files, open_capture
from jcas_pipelines.store.layout import safe_id
from jcas_pipelines.store.provenance import hash_data, hash_files
from jcas_pipelines.store.sources import Sources
from resources.strict import StrictResource

if TYPE_CHECKING:
    from jcas_pipelines.radar.link.record import Recorded
    from jcas_pipelines.radar.simulator import SimulatedCapture

BUILT_IN = {"simulated-demo": "demo", "simulated-paper": "paper"}
"""Captures that every home has, with the simulator's preset for each."""


class Reading(NamedTuple):
    """An open capture, and what to record of where it came from."""

    capture: "Capture | SimulatedCapture"
    input_hash: str
    simulated: bool
    source: str = ""  # the folder or the scenario, for people to read
    seed: int | None = None
    verify: Callable[[], None] = lambda: None  # to call once every point has been read


class RadarReader(StrictResource):
    """Where the points of a capture come from."""

    @abstractmethod
    def read(self, capture_id: str, progress: Progress) -> Reading:
        """Open the capture of one partition."""

    def id_for(self, capture_id: str) -> str:
        """The id to store the capture under, when a run is launched on this partition."""
        return capture_id


class ReplayReader(RadarReader):
    """Reads capture folders: raw TI recordings and CSV files. It never opens a port."""

    folder: str | None = Field(
        default=None, description="A capture folder; by default the one that the partition stands for"
    )
    seed: int | None = Field(default=None, description="For the built-in captures, which are simulated")

    def read(self, capture_id: str, progress: Progress) -> Reading:
        if self.folder:
            return _replay(Path(self.folder).expanduser(), progress)
        if capture_id in BUILT_IN:
            return SimulatedReader(scenario=BUILT_IN[capture_id], seed=self.seed).read(capture_id, progress)
        return _replay(_folder_of(capture_id), progress)

    def id_for(self, capture_id: str) -> str:
        """Another folder than the partition's has its own id. A new partition comes to stand for the folder."""
        if not self.folder:
            return capture_id
        folder, sources = Path(self.folder).expanduser(), Sources(home(), "captures")
        capture_files(folder)  # what is no capture gets no partition
        if capture_id in BUILT_IN:
            return register_capture(folder)
        if sources.get(capture_id) is None and not _folder_of(capture_id).exists():
            sources.register(capture_id, _origin(_located(folder)))
        return capture_id if _located(_folder_of(capture_id)) == _located(folder) else register_capture(folder)


class SimulatedReader(RadarReader):
    """Simulates the capture."""

    scenario: str = Field(default="demo", description="A preset of the simulator, or a YAML file")
    seed: int | None = None

    def read(self, capture_id: str, progress: Progress) -> Reading:
        from jcas_pipelines.radar.simulator import load_scenario, simulate

        scenario = load_scenario(self.scenario, None if self.seed is None else {"seed": self.seed})
        source = f"the simulated scenario {self.scenario} with seed {scenario.seed}"
        return Reading(simulate(scenario), hash_data(scenario.model_dump(mode="json")), True, source, scenario.seed)


class SerialReader(RadarReader):
    """Records a site's radars through pyserial into the inbox, and reads that recording."""

    site: str = Field(description="A site file that names each radar's ports and profile")
    seconds: float = Field(default=30.0, description="How long to record")
    range_db: float | None = Field(default=None, description="The CFAR range threshold; by default the profile's")
    doppler_db: float | None = Field(default=None, description="The CFAR Doppler threshold; by default the profile's")

    def record(self, progress: Progress) -> "Recorded":
        """Record, and publish the capture to the inbox."""
        from jcas_pipelines.radar.link import reader, record, script

        log = dg.get_dagster_logger()
        radars = reader.SerialReader(
            Path(self.site).expanduser(),
            thresholds=script.Thresholds(self.range_db, self.doppler_db),
            on_event=lambda event: log.info(f"{event.radar}: {event.message}"),
        )
        return record.record(radars, self.seconds, inbox(), progress, say=log.info)

    def read(self, capture_id: str, progress: Progress) -> Reading:
        return _replay(self.record(progress).folder, progress)


def register_capture(path: Path) -> str:
    """The id of a capture folder, or of another site file in one. Inside the home it keeps its id when that moves."""
    path = _located(path)
    name = f"{path.parent.name}-{path.stem}" if path.is_file() else path.name
    return Sources(home(), "captures").register(
        safe_id(name, _origin(path)) if name in BUILT_IN else name, _origin(path)
    )


def _located(path: Path) -> Path:
    """One spelling for each capture. A link in the inbox goes by its name there."""
    if path.is_file() and path.name.lower() == "site.yaml":
        path = path.parent
    return inbox() / path.name if path.parent.resolve() == inbox() else path.resolve()


def _origin(path: Path) -> str:
    return (path.relative_to(home()) if path.is_relative_to(home()) else path).as_posix()


def _folder_of(capture_id: str) -> Path:
    source = Sources(home(), "captures").get(capture_id)
    return home() / source["origin"] if source else inbox() / safe_id(capture_id)


def _replay(folder: Path, progress: Progress) -> Reading:
    def state(files: list[Path]) -> list[tuple[int, int]]:
        return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, filter(Path.exists, files))]

    before = state(capture_files(folder))
    capture = open_capture(folder, progress)

    def verify() -> None:
        if state(capture_files(folder)) != before:
            raise InputError(f"{folder}: its files changed while they were being read. Fuse it once it is complete.")

    simulated = (capture.folder / "scenario.yaml").exists()
    return Reading(capture, hash_files(capture_files(folder)), simulated, str(_located(folder)), verify=verify)
