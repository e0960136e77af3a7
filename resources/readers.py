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
    seed: int | None = None
    verify: Callable[[], None] = lambda: None  # to call once every point has been read


class RadarReader(StrictResource):
    """Where the points of a capture come from."""

    @abstractmethod
    def read(self, capture_id: str, progress: Progress) -> Reading:
        """Open the capture of one partition."""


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
        source = Sources(home(), "captures").get(capture_id)
        return _replay(home() / source["origin"] if source else inbox() / safe_id(capture_id), progress)


class SimulatedReader(RadarReader):
    """Simulates the capture."""

    scenario: str = Field(default="demo", description="A preset of the simulator, or a YAML file")
    seed: int | None = None

    def read(self, capture_id: str, progress: Progress) -> Reading:
        from jcas_pipelines.radar.simulator import load_scenario, simulate

        scenario = load_scenario(self.scenario, None if self.seed is None else {"seed": self.seed})
        return Reading(simulate(scenario), hash_data(scenario.model_dump(mode="json")), True, scenario.seed)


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
    if path.is_file() and path.name.lower() == "site.yaml":
        path = path.parent
    path = inbox() / path.name if path.parent.resolve() == inbox() else path.resolve()
    name = f"{path.parent.name}-{path.stem}" if path.is_file() else path.name
    origin = (path.relative_to(home()) if path.is_relative_to(home()) else path).as_posix()
    return Sources(home(), "captures").register(safe_id(name, origin) if name in BUILT_IN else name, origin)


def _replay(folder: Path, progress: Progress) -> Reading:
    def state(files: list[Path]) -> list[tuple[int, int]]:
        return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, filter(Path.exists, files))]

    before = state(capture_files(folder))
    capture = open_capture(folder, progress)

    def verify() -> None:
        if state(capture_files(folder)) != before:
            raise InputError(f"{folder}: its files changed while they were being read. Fuse it once it is complete.")

    return Reading(
        capture, hash_files(capture_files(folder)), (capture.folder / "scenario.yaml").exists(), verify=verify
    )
