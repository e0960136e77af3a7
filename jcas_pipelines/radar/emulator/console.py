"""The emulated firmware's command line and the state of its sensor. No port is touched here."""

import math
from collections.abc import Iterator

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.emulator.faults import Fault
from jcas_pipelines.radar.emulator.models import Model
from jcas_pipelines.radar.ti import Profile, parse_profile

PROMPT = b"mmwDemo:/>"
LINE_END = b"\n\r"
LINE_BUFFER = 255
MAX_DATA_BAUD = 3_125_000
WHILE_RUNNING = {
    "cfarCfg", "multiObjBeamForming", "calibDcRangeSig", "clutterRemoval", "compRangeBiasAndRxChanPhase",
    "measureRangeBiasAndRxChanPhase", "aoaFovCfg", "cfarFovCfg", "peakGrouping", "extendedMaxVelocity",
}  # fmt: skip
FIXED_BY_FIRST_START = ("channelCfg", "adcCfg", "lowPower")
USAGE = "Error: Invalid usage of the CLI command"


class _Refusal(Exception):
    """Ends a command with ``Error -1``."""


class _Halt(Exception):
    """The firmware says this, if anything, and then nothing more until it is reset."""


class Console:
    """One board from boot to power-off."""

    def __init__(self, model: Model, faults: set[Fault]) -> None:
        self.model = model
        self.faults = faults
        self.running = False
        self.halted = False
        self.baud = 115_200
        self.data_baud = model.data_baud or self.baud
        self.asleep = False  # between frames, and deaf until it is reset
        self.late_prompt = b""  # it follows the next frame
        self.data_output = b""  # what a command has put on the data port
        self.profile: Profile | None = None  # as it was at the last start
        self.thresholds_db: dict[str, float] = {}  # by direction: "0" is range, "1" Doppler
        self.history: list[str] = []  # the latest lines that it took
        self._line = bytearray(b"\xf8\x00\xfe" if Fault.BOOT_NOISE in faults else b"")
        self._loaded: dict[tuple[str, ...], str] = {}
        self._reconfigured = False
        self._fixed: dict[str, str] = {}

    def receive(self, data: bytes) -> Iterator[bytes]:
        """Yield the echo of ``data`` and the replies to it. Each piece is sent at the ``baud`` of that moment."""
        for byte in data:
            if self.halted or self.asleep or Fault.MUTE in self.faults:
                return
            if self.late_prompt:
                yield self.late_prompt
                self.late_prompt = b""
            ends = byte in b"\r\n"
            if not ends:
                self._line.append(byte)
            yield LINE_END if ends else bytes([byte])
            if ends or len(self._line) == LINE_BUFFER:
                line, self._line = self._line.decode("latin-1"), bytearray()
                yield self._answer(line)

    def _answer(self, line: str) -> bytes:
        self.history = [*self.history[-255:], line]
        stopped = not self.running
        try:
            lines, prompt = self._execute(line), PROMPT
            if stopped and self.running and self.model.shared_uart:
                self.late_prompt, prompt = prompt, b""
        except _Refusal as refusal:
            lines, prompt = [*refusal.args, "Error -1"], PROMPT
        except _Halt as halt:
            self.halted, self.running = True, False
            lines, prompt = list(halt.args), b""
        return b"".join(text.encode("latin-1") + LINE_END for text in lines) + prompt

    def _execute(self, line: str) -> list[str]:
        if line.startswith("%"):
            return ["Skipped"]
        words = [word for word in line.split(" ") if word]  # a tab separates nothing
        if not words:
            return []
        name, arguments = words[0], words[1:]
        if name == "version":
            sdk = ".".join(f"{part:02d}" for part in self.model.sdk)
            said = [f"Platform                : {self.model.platform}", f"mmWave SDK Version      : {sdk}"]
        elif name == "queryDemoStatus" and "configDataPort" in self.model.commands:
            state = 2 if self.running else 3 if self.profile else 0
            said = [f"Sensor State: {state}", f"Data port baud rate: {self.data_baud}"]
        elif name == "sensorStart":
            said = self._start(arguments)
        elif name == "sensorStop":
            said = self._stop(arguments)
        elif name in self.model.commands.split():
            said = self._configure(name, arguments)
        else:
            return [f"'{name}' is not recognized as a CLI command"]
        return [*said, "Done"]

    def _stop(self, arguments: list[str]) -> list[str]:
        if self.model.l_sdk and len(arguments) != 1:
            raise _Refusal(USAGE)
        if not self.running:
            return ["Ignored: Sensor is already stopped"]
        self.running = False
        self.halted = Fault.HANG_AFTER_STOP in self.faults
        return []

    def _start(self, arguments: list[str]) -> list[str]:
        if Fault.HANG_ON_START in self.faults:
            raise _Halt
        if self.running:
            return ["Ignored: Sensor is already started"]
        self._check_start(arguments)
        names = {key[0] for key in self._loaded}
        chirps = {"chirpComnCfg", "chirpTimingCfg"} if self.model.l_sdk else {"profileCfg", "chirpCfg", "adcCfg"}
        if not names >= {"channelCfg", "frameCfg", self.model.cfar, *chirps}:
            raise _Refusal("Error: Full configuration must be provided before sensor can be started")
        fixed = {name: self._loaded.get((name,), "") for name in FIXED_BY_FIRST_START}
        if self._fixed and fixed != self._fixed and not self.model.l_sdk:
            raise _Halt("Exception: ./mss/mmw_cli.c, line 288.")
        if self.profile and self._reconfigured and self.model.loads_once:
            raise _Halt("Exception: ./mss/mss_main.c, line 1.")  # the place is made up
        try:
            self.profile = parse_profile("\n".join(self._loaded.values()))
        except InputError as error:
            raise _Refusal("Error: mmWave Config failed") from error
        self._fixed, self._reconfigured, self.running = fixed, False, True
        self.asleep = self.model.shared_uart and self._loaded.get(("lowPowerCfg",)) == "lowPowerCfg 1"
        self.faults.discard(Fault.STALL)
        return ["Debug: Init Calibration Status = 0x1ffe"]

    def _check_start(self, arguments: list[str]) -> None:
        if self.model.l_sdk:
            if len(arguments) != 4:
                raise _Refusal(USAGE)
        elif self.model.sdk[0] == 3:
            if arguments not in ([], ["0"]):
                raise _Refusal("Error: Reconfig is not supported, only argument of 0 is valid")
            if arguments and self._reconfigured:
                raise _Refusal('Error: Partial configuration is not allowed with "sensorStart 0"')
            if not arguments and self.profile and not self._reconfigured:
                raise _Refusal('Error: no new configuration was given; use "sensorStart 0"')

    def _configure(self, name: str, arguments: list[str]) -> list[str]:
        live = name in WHILE_RUNNING and not (self.model.l_sdk or self.model.loads_once)
        if self.running and not live:
            raise _Refusal("Error: This command is not allowed after sensor has started")
        if name == "flushCfg":
            self._loaded.clear()
            self.thresholds_db.clear()
        elif name in ("baudRate", "configDataPort"):
            self._set_baud(name, arguments)
        elif not arguments:
            raise _Refusal(USAGE)
        else:
            key = arguments[:1] if name == "chirpCfg" else []
            if name == self.model.cfar:
                key = [self._set_threshold(arguments)]
            self._loaded[name, *key] = " ".join([name, *arguments])
        self._reconfigured |= not live and name != "configDataPort"
        return []

    def _set_baud(self, name: str, arguments: list[str]) -> None:
        if len(arguments) != (1 if name == "baudRate" else 2) or not 0 < _number(arguments[0]) <= MAX_DATA_BAUD:
            raise _Refusal(USAGE)
        if name == "baudRate":
            self.baud = int(_number(arguments[0]))
        else:
            self.data_baud = int(_number(arguments[0]))
            self.data_output += b"\xff" * 16 if arguments[1] == "1" else b""

    def _set_threshold(self, arguments: list[str]) -> str:
        model = self.model
        if len(arguments) not in model.cfar_arguments:
            raise _Refusal(USAGE)
        value = _number(arguments[model.threshold_at - 1])
        if model.threshold_per_db is None:
            db = 10 * math.log10(max(value, 1))
        elif model.threshold_per_db != 1:
            db = int(value) % 2**16 / model.threshold_per_db
        elif value > 100:
            raise _Refusal("Error: Maximum value for CFAR thresholdScale is 100.0 dB.")
        else:
            db = round(value * 100) % 2**16 / 100  # the firmware keeps hundredths in 16 unsigned bits
        direction = arguments[model.direction_at - 1] if model.direction_at else "0"
        self.thresholds_db[direction] = db
        return direction


def _number(text: str) -> float:
    """As C's ``atof`` would: what is no number is 0."""
    try:
        return float(text) if abs(float(text)) < 1e9 else 0.0
    except ValueError:
        return 0.0
