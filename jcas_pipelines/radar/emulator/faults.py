"""The faults that users of TI boards report, as the emulator can produce them."""

import struct
from enum import StrEnum

import numpy as np

DAMAGE_EVERY = 5  # frames


class Fault(StrEnum):
    """Each is switched on for one board, and stays on unless it says otherwise."""

    BOOT_NOISE = "boot-noise"  # stray bytes wait in the line buffer after each boot
    MUTE = "mute"  # the command port never answers
    HANG_ON_START = "hang-on-start"  # no reply to sensorStart, or to anything after it
    HANG_AFTER_STOP = "hang-after-stop"  # the first run is fine; the second gets no reply
    SWAPPED_PORTS = "swapped-ports"  # each port has the other's name
    WRONG_BAUD = "wrong-baud"  # the data port runs at half the usual speed
    STALL = "stall"  # the stream stops until the next sensorStart
    BURSTS = "bursts"  # frames are held back, and come five at a time
    LOST_BYTES = "lost-bytes"  # every fifth frame lacks a few bytes
    HUGE_COUNT = "huge-count"  # every fifth frame claims 60,000 points
    NAN_POINTS = "nan-points"  # every fifth frame has a NaN coordinate (firmware with float points)


def spoil_points(points: np.ndarray, number: int, faults: set[Fault]) -> np.ndarray:
    """The points of frame ``number`` as a board with these faults reports them."""
    if Fault.NAN_POINTS in faults and number % DAMAGE_EVERY == 0 and len(points):
        points = points.copy()
        points[0, 1] = np.nan
    return points


def spoil_bytes(frame: bytes, number: int, faults: set[Fault]) -> bytes:
    """The bytes of frame ``number`` as they reach the host from a board with these faults."""
    if number % DAMAGE_EVERY:
        return frame
    if Fault.HUGE_COUNT in faults:
        frame = frame[:28] + struct.pack("<I", 60_000) + frame[32:]
    if Fault.LOST_BYTES in faults:
        frame = frame[: len(frame) // 2] + frame[len(frame) // 2 + 7 :]
    return frame
