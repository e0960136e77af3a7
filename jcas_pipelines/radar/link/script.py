"""The lines that load, start and stop a profile on each firmware, and the CFAR thresholds among them."""

import math
from dataclasses import dataclass, replace

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.link.command import LINE_LIMIT, Firmware
from jcas_pipelines.radar.ti import Profile

MAX_THRESHOLD_DB = 100.0
L_SDK_CFAR_ARGUMENTS = (12, 19, 23)  # that the threshold stays the sixth in the longer lines is an inference
PEOPLE_TRACKING_CFAR = ("dynamicRACfarCfg", "staticRACfarCfg")


@dataclass(frozen=True)
class Thresholds:
    """CFAR detection thresholds in dB; ``None`` leaves the profile's own."""

    range_db: float | None = None
    doppler_db: float | None = None

    def __post_init__(self) -> None:
        for direction, db in self.given().items():
            if not 0 <= db <= MAX_THRESHOLD_DB:  # the firmware would take a negative one, and wrap it
                raise InputError(f"a {direction} threshold of {db:g} dB is out of range. Give 0 to 100 dB.")

    def given(self) -> dict[str, float]:
        """The thresholds that are set, by direction."""
        return {name: db for name, db in (("range", self.range_db), ("Doppler", self.doppler_db)) if db is not None}

    def __str__(self) -> str:
        return " and ".join(f"{direction} {db:g} dB" for direction, db in self.given().items())


@dataclass(frozen=True)
class Script:
    """A profile in the order in which a board takes it: ``stop``, ``body``, ``start``."""

    profile: Profile
    stop: str
    body: tuple[str, ...]
    start: str
    shared_uart: bool  # xWRL6432: commands and frames use one port
    notes: tuple[str, ...] = ()  # for the user, where the script departs from the profile

    @classmethod
    def of(cls, profile: Profile) -> "Script":
        """Put a profile in order, whichever of the stop, flush and start lines it has itself."""
        for line in profile.commands:
            if len(line.encode()) > LINE_LIMIT:
                raise InputError(f"the line {line[:30]!r}... is longer than the firmware's {LINE_LIMIT} characters.")
        body = [line for line in profile.commands if line.split()[0] not in ("sensorStop", "flushCfg", "sensorStart")]
        if not profile.arguments("chirpComnCfg"):
            return cls(profile, "sensorStop", ("flushCfg", *body), "sensorStart", shared_uart=False)
        starts = [line for line in profile.commands if line.startswith("sensorStart ")] or ["sensorStart 0 0 0 0"]
        if profile.is_xwrl68xx:
            return cls(profile, "sensorStop 0", tuple(body), starts[-1], shared_uart=False)
        awake = ["lowPowerCfg 0" if line.startswith("lowPowerCfg ") else line for line in body]
        notes = ("lowPowerCfg is sent as 0: a board that sleeps between frames cannot be stopped",) * (awake != body)
        return cls(profile, "sensorStop 0", tuple(awake), starts[-1], shared_uart=True, notes=notes)

    @property
    def lines(self) -> tuple[str, ...]:
        """The whole profile, as it is sent."""
        return (self.stop, *self.body, self.start)

    @property
    def l_sdk(self) -> bool:
        """Whether it is for L-SDK firmware, which takes a new threshold only by stopping, reloading and starting."""
        return bool(self.profile.arguments("chirpComnCfg"))

    @property
    def loads_once(self) -> bool:
        """Whether it is for people-tracking firmware, in which each profile takes memory that only a reset frees."""
        return bool(self.profile.arguments(PEOPLE_TRACKING_CFAR[0])) and not self.l_sdk

    def baud(self, command: str) -> int | None:
        """The speed that the profile's ``baudRate`` or ``configDataPort`` line sets, if it has one."""
        speeds = [int(words[0]) for words in self.profile.arguments(command) if words and words[0].isdecimal()]
        return speeds[-1] if speeds else None

    def retuned(self, thresholds: Thresholds, firmware: Firmware) -> "Script":
        """The same script, with nothing changed but the threshold in each CFAR line."""
        body = list(self.body)
        for direction, db in thresholds.given().items():
            found = False
            for number, line in enumerate(body):
                words = line.split()
                if place := self._threshold(words, direction, db, firmware):
                    words[place[0]] = place[1]
                    body[number], found = " ".join(words), True
            if not found:
                raise InputError(
                    f"the profile has no CFAR line with a {direction} threshold that can be set in dB "
                    f"(firmware: {firmware}). Leave that threshold out, or edit the profile."
                )
        return replace(self, body=tuple(body))

    def _threshold(self, words: list[str], direction: str, db: float, firmware: Firmware) -> tuple[int, str] | None:
        """Which word of a line is its threshold in this direction, and how the firmware wants ``db`` written."""
        name, count = words[0], len(words) - 1
        code = "0" if direction == "range" else "1"
        if name in PEOPLE_TRACKING_CFAR and count == 14 and direction == "range":
            return 10, f"{10 ** (db / 10):.2f}"
        if name == "cfarProcCfg" and count == 8 and words[1] == code:
            return 7, _decimal(db)
        if name != "cfarCfg":
            return None
        if self.l_sdk:
            after_cyclic = count in L_SDK_CFAR_ARGUMENTS and words[5] in ("0", "1") and words[6] not in ("0", "1")
            return (6, _decimal(db)) if direction == "range" and (count == 12 or after_cyclic) else None
        if count == 7 and words[1] == code == "0":
            return 7, _integer(512 * db / 6)
        if count not in (8, 9) or words[2] != code:
            return None
        sdk = firmware.sdk or self.profile.sdk
        if count == 9 and (sdk[:2] >= (3, 2) if sdk else not words[8].isdecimal() or int(words[8]) <= 100):
            return 8, _decimal(db)
        antennas = self.profile.virtual_antennas
        if not antennas:
            return None
        scale = 256 * antennas if count == 8 else 512 * antennas / 2 ** math.ceil(math.log2(antennas))
        return 8, _integer(scale * db / 6)


def _decimal(db: float) -> str:
    return f"{round(db, 2):g}"


def _integer(value: float) -> str:
    return str(round(value))
