"""All the radars of a site, streaming from their serial ports at once."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.link.ports import POLL_S, LinkError, host_time
from jcas_pipelines.radar.link.script import Script, Thresholds
from jcas_pipelines.radar.link.stream import Chunk, Statistics, Stream
from jcas_pipelines.radar.link.supervisor import Supervisor
from jcas_pipelines.radar.site import Radar, read_site
from jcas_pipelines.radar.ti import Profile, read_profile

DEADLINE_S = 3.0
RETUNE_DEADLINE_S = 60.0


class Event(NamedTuple):
    """Something that happened to a radar: it started, was lost, came back or was retuned."""

    time: float  # Unix seconds
    radar: str
    message: str


class SerialReader:
    """Starts the radars on entering a ``with`` block, and stops them on leaving it.

    Each listener is called with every ``Chunk``, from the thread that reads that radar, and must return at once.
    ``radars`` names those to open (default: all). ``deadline_s`` bounds the wait for a reply, and for a frame.
    """

    def __init__(
        self,
        site_path: Path,
        *,
        radars: Sequence[str] | None = None,
        thresholds: Thresholds | None = None,
        on_event: Callable[[Event], None] | None = None,
        deadline_s: float = DEADLINE_S,
    ) -> None:
        self.site_path = site_path
        self.site = read_site(site_path)
        self.listeners: list[Callable[[Chunk], None]] = []
        self.event_listeners = [on_event] if on_event else []
        profiles: list[Profile | None] = [None] * len(self.site.radars)
        self._supervisors: dict[str, Supervisor] = {}
        for index, radar in enumerate(self.site.radars):
            if radars is None or radar.name in radars:
                script = self._script(radar)
                profiles[index] = script.profile
                self._supervisors[radar.name] = Supervisor(
                    Stream(index, radar, script.profile),
                    script,
                    thresholds or Thresholds(),
                    deadline_s,
                    self._deliver,
                    partial(self._report, radar.name),
                )
        self._chosen(radars or ())
        self.site = self.site.with_profiles(profiles)

    @property
    def period(self) -> float:
        """The shortest frame period among the radars, in seconds."""
        return min(supervisor.stream.period for supervisor in self._supervisors.values())

    def script(self, radar: str) -> Script:
        """The profile of a radar, with the thresholds that are in force."""
        return self._supervisors[radar].script

    def __enter__(self) -> Self:
        """Return once every radar has sent a frame; if one cannot, stop the others and say why."""
        try:
            for supervisor in self._supervisors.values():
                supervisor.start()
            for supervisor in self._supervisors.values():
                while not supervisor.streaming.wait(POLL_S):
                    self.check()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        """Stop the sensors and free the ports."""
        running = [supervisor for supervisor in self._supervisors.values() if supervisor.is_alive()]
        for supervisor in running:
            supervisor.halt.set()
        for supervisor in running:
            supervisor.join()

    def check(self) -> None:
        """Raise what has ended a radar's thread, if anything has."""
        for name, supervisor in self._supervisors.items():
            if isinstance(supervisor.failure, InputError):
                raise LinkError(f"{self.site_path}: radar {name!r}: {supervisor.failure}") from supervisor.failure
            if supervisor.failure:
                raise supervisor.failure

    def set_thresholds(
        self, range_db: float | None = None, doppler_db: float | None = None, radar: str | None = None
    ) -> None:
        """Change the CFAR thresholds of one running radar, or of all. They outlast a reconnection."""
        thresholds = Thresholds(range_db, doppler_db)
        chosen = self._chosen(list(self._supervisors) if radar is None else [radar])
        for name, supervisor in chosen.items():  # so that none changes unless all can
            if not supervisor.is_alive():
                raise InputError(f"radar {name!r} is not running. Set thresholds inside the reader's `with` block.")
            self._naming(name, partial(supervisor.retuned, thresholds))
        for name, done in [(name, supervisor.retune(thresholds)) for name, supervisor in chosen.items()]:
            self._naming(name, partial(done.result, RETUNE_DEADLINE_S))

    def statistics(self) -> list[Statistics]:
        """What each radar has delivered so far, in the site's order."""
        return [each.stream.statistics(str(each.firmware)) for each in self._supervisors.values()]

    def _chosen(self, names: Sequence[str]) -> dict[str, Supervisor]:
        for name in names:
            if name not in self._supervisors:
                known = ", ".join(self._supervisors or [radar.name for radar in self.site.radars])
                raise InputError(f"{self.site_path}: no radar {name!r} is being read. Choose from: {known}.")
        return {name: self._supervisors[name] for name in names}

    def _naming(self, name: str, call: Callable[[], object]) -> None:
        try:
            call()
        except (InputError, OSError) as error:
            raise LinkError(f"{self.site_path}: radar {name!r}: {error}") from error

    def _script(self, radar: Radar) -> Script:
        where = f"{self.site_path}: radar {radar.name!r}"
        if radar.command_port is None:
            raise InputError(f"{where} has no command_port. Name its ports, or play a capture with `jcas emulate`.")
        if radar.cfg is None:
            raise InputError(f"{where} has no cfg. Name the profile to load, such as one saved by TI's visualizer.")
        path = self.site_path.parent / Path(radar.cfg).expanduser()
        profile = read_profile(path)
        try:
            script = Script.of(profile)
        except InputError as error:
            raise InputError(f"{path}: {error} Shorten it.") from error
        if not script.shared_uart and radar.data_port in (None, radar.command_port):
            raise InputError(
                f"{where} needs a data_port of its own: only the xWRL6432 and xWRL1432 have a single port."
            )
        return script

    def _deliver(self, chunk: Chunk) -> None:
        for listener in self.listeners:
            listener(chunk)

    def _report(self, radar: str, message: str) -> None:
        for listener in self.event_listeners:
            listener(Event(host_time(), radar, message))
