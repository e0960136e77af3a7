"""A room of emulated boards that all watch the same scene, and the site file that points at them."""

import math
import queue
import select
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from jcas_pipelines.errors import InputError
from jcas_pipelines.output_guard import check_output, site_known_by
from jcas_pipelines.radar.emulator.board import EmulatedBoard
from jcas_pipelines.radar.emulator.faults import Fault
from jcas_pipelines.radar.emulator.models import MODELS
from jcas_pipelines.radar.emulator.playback import Playback
from jcas_pipelines.radar.site import Radar, write_site

IDLE_S = 0.05
REWIND_AFTER_S = 2.0
USUAL_THRESHOLD_DB = 15.0


class Emulator:
    """Serves the boards from a thread of its own for the length of a ``with`` block.

    The scene starts with the first sensor, repeats, and starts over once no sensor has run for two seconds.
    ``firmware`` names one of ``MODELS`` for all boards, or for each in turn. ``faults`` pairs a radar's name,
    or ``None`` for all, with a fault. The ports and profiles lie in a folder beside ``site_out``.
    """

    def __init__(
        self,
        playback: Playback,
        site_out: Path,
        firmware: Iterable[str] = ("sdk3",),
        faults: Iterable[tuple[str | None, Fault]] = (),
    ) -> None:
        check_output(site_out, site_known_by(lambda path: b".boards/" in path.read_bytes()), playback.capture.files)
        self.playback = playback
        self.site_out = site_out.absolute()
        self.folder = self.site_out.with_name(f"{site_out.stem}.boards")
        names = list(firmware)
        for name in names:
            if name not in MODELS:
                raise InputError(f"there is no emulated firmware {name!r}. Choose from: {', '.join(MODELS)}.")
        self.boards = {
            radar.name: EmulatedBoard(MODELS[names[index % len(names)]], self.folder / str(index + 1), set())
            for index, radar in enumerate(playback.site.radars)
        }
        for radar, fault in faults:
            for board in self._chosen(radar):
                board.faults.add(fault)
        self.failure: Exception | None = None
        self._lock = FileLock(self.folder / "lock", thread_local=False)
        self._halt = threading.Event()
        self._orders: queue.SimpleQueue[tuple[Callable[[], None], Future[None]]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="emulator", daemon=True)

    def __enter__(self) -> Self:
        """Plug the boards in. The site file appears last, so a program that sees it finds the ports ready."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"{self.site_out}: another emulator serves it. Stop that, or name another.") from error
        try:
            radars = tuple(self._install(index, board) for index, board in enumerate(self.boards.values()))
            self._thread.start()
            write_site(self.playback.site.model_copy(update={"radars": radars}), self.site_out)
        except BaseException:
            self.__exit__(None, None, None)
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._halt.set()
        if self._thread.is_alive():
            self._thread.join()
        for board in self.boards.values():
            board.unplug()
        self._lock.release()

    def unplug(self, radar: str | None = None) -> None:
        """Pull a board's cable, or every board's."""
        for board in self._chosen(radar):
            self._order(board.unplug)

    def plug(self, radar: str | None = None) -> None:
        """Plug a board back in, or every board. It boots afresh, under the same port names."""
        for board in self._chosen(radar):
            self._order(board.plug)

    def inject(self, fault: Fault, radar: str | None = None) -> None:
        """Switch a fault on. Those that belong to booting show at the next ``plug``."""
        for board in self._chosen(radar):
            self._order(partial(board.faults.add, fault))

    def heal(self, radar: str | None = None) -> None:
        """Switch all faults off."""
        for board in self._chosen(radar):
            self._order(board.faults.clear)

    def _chosen(self, radar: str | None) -> list[EmulatedBoard]:
        if radar is not None and radar not in self.boards:
            raise InputError(f"the capture has no radar {radar!r}. Choose from: {', '.join(self.boards)}.")
        return [board for name, board in self.boards.items() if radar in (None, name)]

    def _install(self, index: int, board: EmulatedBoard) -> Radar:
        """Plug a board in, with a profile under which it reports the capture's points as they are."""
        points = np.concatenate([np.empty((0, 5), np.float32), *(frame.points for frame in self.playback.of(index))])
        fastest = float(np.fmax.reduce(np.abs(points[:, 3]), initial=0.0))
        weakest = float(np.fmin.reduce(points[:, 4], initial=math.inf))
        threshold = max(0, math.floor(min(USUAL_THRESHOLD_DB, weakest - 0.1)))
        profile = self.folder / f"{index + 1}.cfg"
        profile.write_text(board.model.profile(self.playback.period_of(index), max(1.0, 1.04 * fastest), threshold))
        board.plug()
        placed = {"name", "position", "yaw_deg", "tilt_deg", "roll_deg", "fov_deg", "neighbours", "doppler_limit_mps"}
        return Radar(
            **self.playback.site.radars[index].model_dump(include=placed),
            cfg=profile.relative_to(self.site_out.parent).as_posix(),
            command_port=str(board.command_link),
            data_port=str(board.data_link) if board.data_link else None,
        )

    def _order(self, action: Callable[[], None]) -> None:
        done: Future[None] = Future()
        self._orders.put((action, done))
        done.result(timeout=30)

    def _obey(self) -> None:
        with suppress(queue.Empty):
            action, done = self._orders.get_nowait()
            try:
                done.set_result(action())
            except OSError as error:
                done.set_exception(error)

    def _serve(self) -> None:
        try:
            while not self._halt.is_set():
                if any(board.running for board in self.boards.values()):
                    self._play()
                else:
                    self._attend(IDLE_S)
        except Exception as error:  # whoever waits on the emulator raises it
            self.failure = error

    def _play(self) -> None:
        boards = list(self.boards.values())
        origin = busy = time.monotonic()
        for radar, frame in self.playback.play():
            while True:
                wait = origin + frame.time - time.monotonic()
                self._attend(min(max(wait, 0), IDLE_S))
                if any(board.running for board in boards):
                    busy = time.monotonic()
                if self._halt.is_set() or time.monotonic() - busy > REWIND_AFTER_S:
                    return
                if time.monotonic() >= origin + frame.time:
                    break
            boards[radar].detect(frame.points)

    def _attend(self, seconds: float) -> None:
        """Move bytes to and from the host, waiting at most ``seconds`` for some."""
        self._obey()
        owners = {terminal: board for board in self.boards.values() for terminal in board.terminals}
        for terminal in owners:
            terminal.flush()
        readable, _, _ = select.select(list(owners), [each for each in owners if each.backlog], [], seconds)
        for terminal in readable:
            owners[terminal].listen(terminal)
