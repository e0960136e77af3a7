"""Profiles: the ``.cfg`` files of command lines that configure a board, and what follows from them."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.frame import MAX_PERIOD_S, MIN_PERIOD_S
from jcas_pipelines.settings import read_small

SPEED_OF_LIGHT = 299_792_458.0

_PROMPT = re.compile(r"^\s*\w+:/>")
_COMMENT = re.compile(r"%|(?:^|\s)(?:#|//)")
_TELLTALES = ("channelCfg", "profileCfg", "frameCfg", "advFrameCfg", "chirpComnCfg", "sensorStart")


class Mounting(NamedTuple):
    """Where ``sensorPosition`` says that the radar is, as the fields of a site's radar."""

    position: tuple[float, float, float]
    yaw_deg: float
    tilt_deg: float


@dataclass(frozen=True)
class Profile:
    """A board's configuration. A quantity is None where the profile does not determine it."""

    commands: tuple[str, ...]  # in the file's order, without comments or blank lines, one space between words
    sdk: tuple[int, int] | None = None  # from the comment that TI's visualizer writes
    platform: str | None = None  # likewise, such as "xWR18xx"
    frame_period_s: float | None = None
    doppler_step_mps: float | None = None
    doppler_limit_mps: float | None = None  # speeds alias beyond plus or minus this
    range_step_m: float | None = None
    tx_count: int | None = None
    rx_count: int | None = None
    mounting: Mounting | None = None
    fov_deg: float | None = None  # the full width to which tracking firmware limits its points

    @property
    def virtual_antennas(self) -> int | None:
        """Transmitters in use times receivers."""
        return self.tx_count * self.rx_count if self.tx_count and self.rx_count else None

    @property
    def is_xwrl68xx(self) -> bool:
        """Whether it is for the xWRL6844 and its kin, which have the xWRL6432's commands and two ports."""
        masks = [int(word) for words in self.arguments("channelCfg") for word in words[:2] if word.isdecimal()]
        return bool(self.arguments("chirpComnCfg") and (self.arguments("cfarProcCfg") or max(masks, default=0) > 15))

    def arguments(self, name: str) -> list[list[str]]:
        """The arguments of each line that has this command."""
        return [words[1:] for words in map(str.split, self.commands) if words[0] == name]


def read_profile(path: Path) -> Profile:
    """Read a ``.cfg`` file."""
    return parse_profile(read_small(path).decode("utf-8-sig", errors="replace"), path)


def parse_profile(text: str, source: str | Path = "profile") -> Profile:
    """The profile that ``text`` holds; ``source`` names it in errors."""
    remedy = "Save the profile from TI's visualizer, with one command a line, such as 'frameCfg 0 1 16 0 100 1 0'."
    if text.lstrip().startswith(("{", "[")):
        raise InputError(f"{source}: this is JSON, not a profile of command lines. {remedy}")
    lines = [_COMMENT.split(_PROMPT.sub("", line))[0].split() for line in text.splitlines()]
    commands = tuple(" ".join(words) for words in lines if words and words[0][0].isalpha())
    sdk = re.search(r"Created for SDK ver:\s*(\d{1,3})\.(\d{1,3})", text)
    platform = re.search(r"^%\s?Platform:\s*(\w+)", text, re.MULTILINE)
    profile = Profile(commands, (int(sdk[1]), int(sdk[2])) if sdk else None, platform[1] if platform else None)
    if not any(profile.arguments(name) for name in _TELLTALES):
        raise InputError(f"{source}: not a radar profile: it has none of {', '.join(_TELLTALES)}. {remedy}")
    try:
        profile = _with_antennas(_with_mounting(replace(profile, frame_period_s=_frame_period(profile))))
        return _with_bursts(profile) if profile.arguments("chirpComnCfg") else _with_chirps(profile)
    except ValueError as error:
        raise InputError(f"{source}: {error}. Correct that line.") from error


def _numbers(profile: Profile, name: str, least: int) -> list[list[float]]:
    """The numeric arguments of each line that has this command, which needs at least ``least`` of them."""
    lines = []
    for words in profile.arguments(name):
        try:
            numbers = [float(int(word, 16) if word.lower().startswith("0x") else word) for word in words]
        except (ValueError, OverflowError):
            numbers = []
        if len(numbers) < least or not all(abs(number) < 2**32 for number in numbers):
            raise ValueError(f"{' '.join([name, *words])[:100]!r} needs at least {least} numbers and nothing else")
        lines.append(numbers)
    return lines


def _frame_period(profile: Profile) -> float | None:
    frames, subframes = _numbers(profile, "frameCfg", 5), _numbers(profile, "subFrameCfg", 10)
    if subframes and (not frames or ["3"] in profile.arguments("dfeDataOutputMode")):
        milliseconds = sum({line[0]: line[9] for line in subframes}.values())
    elif frames:
        milliseconds = frames[-1][5 if len(frames[-1]) == 8 else 4]  # the 8-argument form has the sample count first
    else:
        return None
    if not MIN_PERIOD_S <= milliseconds / 1000 <= MAX_PERIOD_S:
        raise ValueError(f"frameCfg: a frame period of {milliseconds:g} ms is not between 1 ms and {MAX_PERIOD_S:g} s")
    return round(milliseconds / 1000, 9)


def _with_mounting(profile: Profile) -> Profile:
    """``sensorPosition`` is the height, or x, y and the height, then the turn to the right and the tilt downwards."""
    poses, views = _numbers(profile, "sensorPosition", 0), _numbers(profile, "fovCfg", 0)
    if poses and len(poses[-1]) in (3, 5):
        x, y, height, azimuth, elevation = [0.0, 0.0, *poses[-1]][-5:]
        profile = replace(profile, mounting=Mounting((x, y, height), 0.0 - azimuth, elevation))
    if views and len(views[-1]) == 3 and 0 < views[-1][1] <= 90:
        profile = replace(profile, fov_deg=2 * views[-1][1])
    return profile


def _chirps_in_frame(profile: Profile) -> list[list[float]]:
    frames = _numbers(profile, "frameCfg", 5)
    chirps = _numbers(profile, "chirpCfg", 8)
    return [chirp for chirp in chirps if not frames or (chirp[0] <= frames[-1][1] and chirp[1] >= frames[-1][0])]


def _with_antennas(profile: Profile) -> Profile:
    channels = _numbers(profile, "channelCfg", 2)
    if not channels:
        return profile
    in_use = 0
    for chirp in _chirps_in_frame(profile):
        in_use |= int(chirp[7])
    receivers, transmitters = int(channels[-1][0]), in_use or int(channels[-1][1])
    if profile.is_xwrl68xx:  # its masks have two bits for each antenna
        receivers, transmitters = ((mask | mask >> 1) & 0x5555 for mask in (receivers, transmitters))
    return replace(profile, rx_count=receivers.bit_count(), tx_count=transmitters.bit_count())


def _with_chirps(profile: Profile) -> Profile:
    """Add the bin sizes; both FFT sizes are rounded up to a power of two.

    Doppler step = c / (2 · start frequency · (idle + ramp time) · chirps per loop · Doppler bins), with one chirp
    per transmitter in each loop. Range step = c · sample rate / (2 · slope · range bins).
    """
    shapes, frames = _numbers(profile, "profileCfg", 11), _numbers(profile, "frameCfg", 5)
    if not shapes or not frames:
        return profile
    used = [chirp[2] for chirp in _chirps_in_frame(profile)]
    shape = next((shape for shape in reversed(shapes) if shape[0] in used), shapes[-1])
    hertz, seconds, slope = shape[1] * 1e9, (shape[2] + shape[4]) * 1e-6, abs(shape[7]) * 1e12
    samples, rate = shape[9], shape[10] * 1e3
    chirps, loops = frames[-1][1] - frames[-1][0] + 1, frames[-1][2]
    if min(hertz, seconds * 1e6, slope, samples, rate) < 1:
        raise ValueError("profileCfg: the frequency, chirp time, slope, sample count and rate must be above 0")
    if min(chirps, loops) < 1:
        raise ValueError("frameCfg: a frame needs at least one chirp and one loop")
    limit = SPEED_OF_LIGHT / (4 * hertz * seconds * chirps)
    extended = any(words[-1:] == ["1"] for words in profile.arguments("extendedMaxVelocity"))
    return replace(
        profile,
        doppler_step_mps=2 * limit / _power_of_two(loops),
        doppler_limit_mps=2 * limit if extended else limit,
        range_step_m=SPEED_OF_LIGHT * rate / (2 * slope * _power_of_two(samples)),
    )


def _with_bursts(profile: Profile) -> Profile:
    """Add the Doppler limit of L-SDK firmware, which samples once a burst, or in a lone burst once a round."""
    common, timing = _numbers(profile, "chirpComnCfg", 6), _numbers(profile, "chirpTimingCfg", 5)
    frames = _numbers(profile, "frameCfg", 5)
    if not (timing and frames and profile.tx_count):
        return profile
    _, accumulated, burst_us, bursts = frames[-1][:4]
    round_us = (timing[-1][0] + common[-1][5]) * profile.tx_count * max(1, accumulated)
    seconds, hertz = (burst_us if bursts > 1 else round_us) * 1e-6, timing[-1][4] * 1e9
    if min(seconds * 1e6, hertz) < 1:
        raise ValueError("chirpTimingCfg: the frequency, the chirp time and the burst period must be above 0")
    return replace(profile, doppler_limit_mps=SPEED_OF_LIGHT / (4 * hertz * seconds))


def _power_of_two(count: float) -> int:
    return 2 ** math.ceil(math.log2(count))
