"""One emulated board: its firmware, its ports and its cable."""

from pathlib import Path

import numpy as np

from jcas_pipelines.radar.emulator.console import LINE_END, PROMPT, Console
from jcas_pipelines.radar.emulator.faults import DAMAGE_EVERY, Fault, spoil_bytes, spoil_points
from jcas_pipelines.radar.emulator.models import Model
from jcas_pipelines.radar.emulator.terminal import Terminal
from jcas_pipelines.radar.ti import encode_frame


class EmulatedBoard:
    """Unplugged at first. Its methods are called from one thread."""

    def __init__(self, model: Model, stem: Path, faults: set[Fault]) -> None:
        self.model = model
        self.faults = faults
        self.command_link = stem.with_name(f"{stem.name}-command")
        self.data_link = None if model.shared_uart else stem.with_name(f"{stem.name}-data")
        self.console = Console(model, faults)
        self.terminals: list[Terminal] = []  # the command port first, and the data port last
        self.frames_sent = 0
        self._number = 0
        self._held = b""

    @property
    def running(self) -> bool:
        """Whether the sensor is started."""
        return bool(self.terminals) and self.console.running

    def plug(self) -> None:
        """Power up: the ports appear, the profile is forgotten and frames count from 1."""
        if self.terminals:
            return
        self.console = Console(self.model, self.faults)
        self._number, self._held = 0, b""
        links = [link for link in (self.command_link, self.data_link) if link]
        if Fault.SWAPPED_PORTS in self.faults:
            links.reverse()
        speeds = (self.console.baud, self.console.data_baud)
        self.terminals = [Terminal(link, baud) for link, baud in zip(links, speeds, strict=False)]
        if Fault.MUTE not in self.faults:
            self.terminals[0].write(f"{self.model.platform} MMW Demo".encode() + LINE_END + PROMPT, self.console.baud)

    def unplug(self) -> None:
        """Power down."""
        for terminal in self.terminals:
            terminal.close()
        self.terminals = []

    def listen(self, terminal: Terminal) -> None:
        """Read what the host has written to one of the ports, and answer it."""
        data = terminal.read(self.console.baud)
        if terminal is not self.terminals[0]:
            return
        running = self.console.running
        for piece in self.console.receive(data):
            if running and not self.console.running:
                self._send(b"")
            running = self.console.running
            terminal.write(piece, self.console.baud)
        if self.console.history[-1:] == ["flushCfg"] and self.data_link:
            self.terminals[-1].backlog.clear()  # frames that no host has read must not reach the next one
        if self.console.data_output:
            self._send(self.console.data_output)
            self.console.data_output = b""

    def detect(self, points: np.ndarray) -> None:
        """Send a frame with those of ``points`` that pass the CFAR thresholds, if the sensor is running."""
        if not self.running or Fault.STALL in self.faults:
            return
        self._number += 1
        self.frames_sent += 1
        threshold = max(self.console.thresholds_db.values(), default=0)
        if threshold > 0:
            points = points[~(points[:, 4] < threshold)]  # a point of unknown SNR passes
        points = spoil_points(points, self._number, self.faults)
        frame = encode_frame(self.model.layout, self._number, points, self.console.profile)
        self._held += spoil_bytes(frame, self._number, self.faults)
        if Fault.BURSTS not in self.faults or self._number % DAMAGE_EVERY == 0:
            self._send(self.console.late_prompt)
            self.console.late_prompt = b""

    def _send(self, data: bytes) -> None:
        baud = self.console.baud if self.model.shared_uart else self.console.data_baud
        self.terminals[-1].write(self._held + data, baud // 2 if Fault.WRONG_BAUD in self.faults else baud)
        self._held = b""
