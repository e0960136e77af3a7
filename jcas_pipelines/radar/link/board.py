"""One connection to one board: its ports, from finding the prompt to stopping the sensor."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress

import serial

from jcas_pipelines.radar.link.command import COMMAND_BAUD, CommandPort, Refused
from jcas_pipelines.radar.link.ports import LinkError, open_port, read_some
from jcas_pipelines.radar.link.script import Script, Thresholds
from jcas_pipelines.radar.site import Radar

FAST_BAUD = 1_250_000  # some L-SDK builds boot at this speed, and the xWRL6844's data port has it


class Board:
    """Drives a board through its command port, while a thread of its own does nothing but read the data port.

    ``sink`` gets the stream's bytes. One thread at a time may call the methods.
    """

    def __init__(self, radar: Radar, script: Script, sink: Callable[[bytes], None], deadline_s: float) -> None:
        self.radar = radar
        self.script = script
        self.failure: Exception | None = None  # what ended the reading of the data port
        self._sink = sink
        self._halt = threading.Event()
        self._idle = threading.Event()
        self._pump: threading.Thread | None = None
        self._started = False
        with ExitStack() as ports:
            port = ports.enter_context(open_port(str(radar.command_port), COMMAND_BAUD))
            self.commands = CommandPort(port, deadline_s)
            self.data = port
            if not script.shared_uart:
                self.data = ports.enter_context(open_port(str(radar.data_port), self._data_baud()))
            self._find_prompt()
            self.commands.identify()
            self._ports = ports.pop_all()

    def start(self, thresholds: Thresholds, again: bool = False) -> None:
        """Load the profile with these thresholds, and start the sensor. ``again`` says that we have done so before."""
        self.script = self.script.retuned(thresholds, self.commands.firmware)
        with suppress(Refused):  # a sensor that never ran may refuse to stop
            self.commands.send(self.script.stop)
        if not (self.script.loads_once and self._resumed()):
            self._load_and_start()
        elif not again:
            raise LinkError(
                "it holds a profile from an earlier run, and people-tracking firmware takes no second one. "
                "Reset the board, or unplug it, and start again."
            )

    def retune(self, thresholds: Thresholds) -> None:
        """Change the thresholds of the running sensor."""
        before, after = self.script, self.script.retuned(thresholds, self.commands.firmware)
        if not after.l_sdk:
            for line in after.body:
                if line not in before.body:
                    self.commands.send(line)
            self.script = after
        elif after != before:
            self._stop()
            self.script = after
            self._load_and_start()

    def close(self, stop_sensor: bool = True) -> None:
        """Stop the sensor if it still answers, keep its last bytes, and free the ports."""
        with self._ports:
            with suppress(LinkError, OSError):
                if stop_sensor and self._started:
                    self._stop()
            self._end_pump()

    def _data_baud(self) -> int:
        usual = self.script.l_sdk and "data_baud" not in self.radar.model_fields_set
        return self.script.baud("configDataPort") or (FAST_BAUD if usual else self.radar.data_baud)

    def _find_prompt(self) -> None:
        """L-SDK firmware's command port stays at the speed of its last run, so each likely speed is tried."""
        port = self.commands.port
        speeds = [COMMAND_BAUD]
        if self.script.l_sdk:
            speeds.append(self.script.baud("baudRate") or FAST_BAUD)
        for _ in self.commands.attempts():
            for speed in speeds:
                port.baudrate = speed
                if self.commands.wake():
                    return
            if self.data is not port and self._prompts_on_data_port():
                raise LinkError(
                    f"its ports are swapped: the prompt is on {self.data.name}. "
                    f"Write command_port: {self.data.name} and data_port: {port.name}."
                )
        raise LinkError(
            f"no prompt on {port.name} in reply to an empty line. Reset the board, and check that this is its "
            "command port and that it is set to run its firmware, not to be flashed."
        )

    def _prompts_on_data_port(self) -> bool:
        self.data.baudrate = COMMAND_BAUD
        found = CommandPort(self.data, self.commands.deadline_s).wake()
        self.data.baudrate = self._data_baud()
        return found

    def _load_and_start(self) -> None:
        for line in self.script.body:
            baud = self.script.baud("baudRate") if line.startswith("baudRate ") else None
            if baud is None:
                self.commands.send(line)
            elif baud != self.commands.port.baudrate:
                self.commands.switch_baud(line, baud)
        self._start(self.script.start)

    def _resumed(self) -> bool:
        """Start with the profile that the board holds. One that has been reset since holds none, and refuses."""
        try:
            self._start("sensorStart 0")
        except Refused:
            self._started = False
            self._end_pump()
        return self._started

    def _start(self, line: str) -> None:
        if not self.script.shared_uart:
            _discard(self.data)  # what an earlier run left there has no arrival time
            self._begin_pump()
        self._started = True
        self.commands.send(line)
        if self.script.shared_uart:
            self._sink(self.commands.after_reply)
            self._begin_pump()

    def _stop(self) -> None:
        self._started = False
        if self.script.shared_uart:
            self._end_pump()
        self.commands.send(self.script.stop, tap=self._sink if self.script.shared_uart else None)
        if self._pump:
            self._idle.clear()
            self._idle.wait(self.commands.deadline_s)  # the last frames may still be on their way
        self._end_pump()

    def _begin_pump(self) -> None:
        self._halt.clear()
        self._pump = threading.Thread(target=self._read, name=f"data port of {self.radar.name}", daemon=True)
        self._pump.start()

    def _end_pump(self) -> None:
        self._halt.set()
        if self._pump:
            self._pump.join()
            self._pump = None

    def _read(self) -> None:
        try:
            while not self._halt.is_set():
                if data := read_some(self.data):
                    self._sink(data)
                else:
                    self._idle.set()
        except Exception as error:  # the thread that drives the board raises it
            self.failure = error
            self._idle.set()


def _discard(port: serial.Serial) -> None:
    for _ in range(256):  # a port that never falls silent must not hold us here
        if not port.read(port.in_waiting):
            return
