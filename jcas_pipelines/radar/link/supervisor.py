"""The thread that keeps one radar streaming: first start, retuning, the stall watchdog and reconnection."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.link.board import Board
from jcas_pipelines.radar.link.command import Firmware, Refused
from jcas_pipelines.radar.link.ports import POLL_S, LinkError, host_time
from jcas_pipelines.radar.link.script import Script, Thresholds
from jcas_pipelines.radar.link.stream import Chunk, Stream

RETRY_S = 0.25
SILENT_PERIODS = 5
POINTLESS_FRAMES = 10


class Supervisor(threading.Thread):
    """A fault before the first frame is the user's to fix, and ends the thread. Any later one is retried."""

    def __init__(
        self,
        stream: Stream,
        script: Script,
        thresholds: Thresholds,
        deadline_s: float,
        deliver: Callable[[Chunk], None],
        report: Callable[[str], None],
    ) -> None:
        super().__init__(name=f"radar {stream.radar.name}", daemon=True)
        self.stream = stream
        self.script = script  # with the thresholds that are in force
        self.firmware = Firmware()
        self.failure: Exception | None = None
        self.streaming = threading.Event()  # set by the first frame, and left so
        self.halt = threading.Event()
        self._thresholds = thresholds
        self._deadline_s = deadline_s
        self._warned = False
        self._deliver = deliver
        self._report = report
        self._requests: queue.SimpleQueue[tuple[Thresholds, Future[None]]] = queue.SimpleQueue()

    def retune(self, thresholds: Thresholds) -> "Future[None]":
        """Ask for new thresholds. A radar that is away gets them when it is back."""
        done: Future[None] = Future()
        self._requests.put((thresholds, done))
        return done

    def retuned(self, thresholds: Thresholds) -> Script:
        """The script with new thresholds, if the running firmware can take them."""
        script = self.script.retuned(thresholds, self.firmware)
        if script.loads_once and script != self.script:
            raise InputError(
                "people-tracking firmware takes no second profile, so its thresholds cannot change while it runs. "
                "Stop, reset the board, and start again with --range-db."
            )
        return script

    def run(self) -> None:
        said = None
        try:
            for note in self.script.notes:
                self._report(note)
            while not self.halt.is_set():
                heard = self.stream.last_frame
                try:
                    self._connection()
                except (InputError, OSError) as error:
                    cause = str(error) if isinstance(error, InputError) else f"its port was lost ({error})."
                    if not self.streaming.is_set():
                        raise LinkError(cause) from error
                    self.stream.interrupt(cause)
                    if cause != said or heard != self.stream.last_frame:
                        self._report(f"{cause} Trying again until it is back.")
                    said = cause
                    self._serve(None, RETRY_S)
        except Exception as error:  # the reader raises it in its caller's thread
            self.failure = error

    def _connection(self) -> None:
        board = Board(self.stream.radar, self.script, self._take, self._deadline_s)
        try:
            self.firmware = board.commands.firmware
            board.start(self._thresholds, again=self.streaming.is_set())
            self.script = board.script
            self._watch(board)
        finally:
            board.close(stop_sensor=board.failure is None)

    def _take(self, data: bytes) -> None:
        if data:
            self._deliver(self.stream.take(data))

    def _watch(self, board: Board) -> None:
        patience = max(self._deadline_s, SILENT_PERIODS * self.stream.period)
        began, read, heard = host_time(), self.stream.decoder.counts.bytes_read, False
        while not self.halt.is_set():
            last = self.stream.last_frame or 0.0
            self._check_points()
            if last >= began and not heard:
                heard = True
                self._report("streaming again" if self.streaming.is_set() else f"streaming ({self.firmware})")
                self.streaming.set()
            if board.failure:
                raise board.failure
            if host_time() - max(last, began) > patience:
                raise LinkError(self._silence(board, patience, heard, self.stream.decoder.counts.bytes_read > read))
            if self._serve(board, POLL_S):
                began = host_time()  # a reload is no stall

    def _check_points(self) -> None:
        """Frames without points are normal in an empty room, but not from firmware that keeps its points to itself."""
        decoder = self.stream.decoder
        if decoder.layout == "vital-signs":
            raise LinkError(f"{decoder.problem()}.")
        if decoder.without_point_cloud and decoder.counts.frames >= POINTLESS_FRAMES and not self._warned:
            self._warned = True
            self._report(f"{decoder.problem()}.")

    def _silence(self, board: Board, seconds: float, heard: bool, noisy: bool) -> str:
        port = board.data
        if heard:
            return f"its stream stalled: no frame on {port.name} for {seconds:g} s."
        if not noisy:
            return f"the sensor started, but {port.name} stayed silent. Check that data_port is this board's."
        problem = self.stream.decoder.problem() or "bytes but no frames"
        return f"{port.name} at {port.baudrate} baud: {problem.rstrip('.')}. Check data_baud and the firmware."

    def _serve(self, board: Board | None, seconds: float) -> bool:
        """Wait for a request to retune, and tell whether there was one."""
        with suppress(queue.Empty):
            thresholds, done = self._requests.get(timeout=seconds)
            try:
                script = self.retuned(thresholds)
                if board:
                    board.retune(thresholds)
            except (InputError, OSError) as error:
                done.set_exception(error)
                if board and isinstance(error, LinkError | OSError) and not self._survives(error):
                    raise
                return True
            self.script, self._thresholds = script, Thresholds()  # the script now carries them all
            self._report(f"thresholds set to {thresholds}" + ("" if board else ", from when it is back"))
            done.set_result(None)
            return True
        return False

    def _survives(self, error: Exception) -> bool:
        """A refused threshold leaves a running sensor as it was, unless it was stopped for it."""
        return isinstance(error, Refused) and not self.script.l_sdk
