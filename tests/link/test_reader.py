"""The serial reader on emulated boards: every firmware, and the faults that users report."""

import errno
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import serial

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.emulator.faults import Fault
from jcas_pipelines.radar.emulator.models import MODELS
from jcas_pipelines.radar.link import ports
from jcas_pipelines.radar.link.reader import SerialReader
from jcas_pipelines.radar.link.script import Thresholds


def listening(emulator, **options):
    """A reader, and the list that collects its first radar's frames."""
    reader, frames = SerialReader(emulator.site_out, **options), []
    reader.listeners.append(lambda chunk: frames.extend(chunk.frames if chunk.radar == 0 else ()))
    return reader, frames


def edit_profile(emulator, old, new):
    path = emulator.folder / "1.cfg"
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("firmware", [name for name, model in MODELS.items() if not model.loads_once])
def test_each_firmware_streams_retunes_and_stops(emulate, until, firmware):
    emulator = emulate(firmware=firmware)
    board = emulator.boards["west"]
    reader, frames = listening(emulator)
    with reader:
        until(lambda: len(frames) >= 5)
        reader.set_thresholds(range_db=20.5)
        until(lambda: len(frames[-1].points) == 7)
    assert not board.running
    assert board.console.thresholds_db["0"] == pytest.approx(20.5, abs=0.02)
    starts = sum(line.startswith("sensorStart") for line in board.console.history)
    assert starts == (2 if firmware in ("l-sdk", "xwrl6844") else 1)
    assert [frame.number for frame in frames] == list(range(1, board.frames_sent + 1))
    assert np.all(np.diff([frame.time for frame in frames]) > 0)
    for got, sent in zip(frames[:5], emulator.playback.of(0), strict=False):  # half of the coordinates are negative
        np.testing.assert_allclose(got.points[:, :4], sent.points[:, :4], atol=0.04)


def test_people_tracking_firmware_gets_one_profile_for_each_reset(emulate, until):
    emulator, events = emulate(firmware="people-tracking"), []
    board = emulator.boards["west"]
    reader, frames = listening(emulator, thresholds=Thresholds(20.5), on_event=events.append, deadline_s=1)
    with reader:
        with pytest.raises(InputError, match="cannot change while it runs"):
            reader.set_thresholds(range_db=10)
        emulator.inject(Fault.STALL)
        until(lambda: events[-1].message == "streaming again")
        assert (board.console.history.count("flushCfg"), board.console.halted) == (1, False)
        emulator.unplug()
        until(lambda: events[-1].message != "streaming again")
        emulator.plug()
        until(lambda: events[-1].message == "streaming again")
    assert {len(frame.points) for frame in frames} == {7}
    with pytest.raises(InputError, match=r"earlier run.*Reset the board"), SerialReader(emulator.site_out):
        pass
    assert (board.running, board.console.halted) == (False, False)


def test_the_stock_xwrl6432_profile_is_kept_awake_and_its_first_frame_precedes_the_prompt(emulate):
    emulator, events = emulate(firmware="l-sdk"), []
    assert "lowPowerCfg 1" in (emulator.folder / "1.cfg").read_text()
    reader, frames = listening(emulator, on_event=events.append)
    with reader:
        assert (frames[0].number, reader.statistics()[0].bytes_skipped) == (1, 0)
    assert "lowPowerCfg is sent as 0" in events[0].message
    assert not emulator.boards["west"].running


def test_the_xwrl6844_needs_its_data_port(emulate):
    site = emulate(firmware="xwrl6844").site_out
    site.write_text("".join(line for line in site.read_text().splitlines(True) if "data_port" not in line))
    with pytest.raises(InputError, match="needs a data_port of its own"):
        SerialReader(site)


@pytest.mark.parametrize(
    ("quoted", "advice"),
    [
        ("PermissionError(13, 'Zugriff verweigert', None, 5)", "in use"),
        ("FileNotFoundError(2, '', None, 2)", "not exist"),
    ],
)
def test_advice_on_windows(monkeypatch, quoted, advice):
    def refuse(port):
        raise serial.SerialException(f"could not open port 'COM3': {quoted}")

    monkeypatch.setattr(serial.Serial, "open", refuse)
    with pytest.raises(InputError, match=advice):
        ports.open_port("COM3", 115_200)


@pytest.mark.skipif(sys.platform != "linux", reason="it makes Linux behave as macOS does")
def test_the_emulator_without_high_speeds_as_on_macos(emulate, monkeypatch):
    def refuse(port, baud):
        raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")

    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", refuse)
    monkeypatch.setattr(serial.Serial, "BAUDRATE_CONSTANTS", {})
    monkeypatch.delattr("termios.B921600", raising=False)
    monkeypatch.delattr("serial.serialposix.BOTHER")
    monkeypatch.setattr("jcas_pipelines.radar.emulator.terminal.sys", SimpleNamespace(platform="darwin"))
    with SerialReader(emulate().site_out) as reader:
        assert reader.statistics()[0].frames > 0


def test_l_sdk_is_found_at_the_speed_of_its_last_run(emulate):
    emulator = emulate(firmware="l-sdk")
    for _ in range(2):
        with SerialReader(emulator.site_out) as reader:
            assert reader.statistics()[0].firmware == "XWRL6432, SDK 5.5.0.2"
        assert emulator.boards["west"].console.baud == 1_250_000


def test_the_data_port_follows_the_profile(emulate):
    emulator = emulate()
    edit_profile(emulator, "sensorStart", "configDataPort 3125000 1\nsensorStart")
    with SerialReader(emulator.site_out) as reader:
        assert reader.statistics()[0].frames > 0
    assert emulator.boards["west"].console.data_baud == 3_125_000


def test_stray_bytes_after_boot_spoil_nothing(emulate):
    emulator = emulate(Fault.BOOT_NOISE)
    with SerialReader(emulator.site_out) as reader:
        assert reader.statistics()[0].firmware == "xWR68xx, SDK 3.6.0.0"
    assert emulator.boards["west"].console.history[0] == "\xf8\x00\xfe"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault.MUTE, r"no prompt on \S+-command .* Reset the board"),
        (Fault.HANG_ON_START, r"no answer .* 'sensorStart' .* SDK 3\.6\.0\.0.* Reset the board"),
        (Fault.SWAPPED_PORTS, r"swapped: .* command_port: \S+-data and data_port: \S+-command"),
        (Fault.WRONG_BAUD, r"921600 baud: .*bytes but no frames.* data_baud"),
    ],
)
def test_a_board_that_cannot_start_is_explained(emulate, fault, message):
    emulator = emulate(fault)
    with pytest.raises(InputError, match=f"radar 'west': .*{message}"), SerialReader(emulator.site_out, deadline_s=1):
        pass
    assert not emulator.boards["west"].running


def test_firmware_without_a_point_cloud_is_refused_by_name(emulate):
    emulator = emulate()
    emulator.boards["west"].model = replace(MODELS["sdk3"], layout="vital-signs")
    with pytest.raises(InputError, match="vital signs firmware"), SerialReader(emulator.site_out):
        pass


def test_no_reply_on_the_second_run(emulate):
    emulator = emulate(Fault.HANG_AFTER_STOP)
    with SerialReader(emulator.site_out):
        pass
    with pytest.raises(InputError, match="Reset the board"), SerialReader(emulator.site_out, deadline_s=0.3):
        pass


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lowPower", "lowpower", "'lowpower' is not recognized"),
        ("3 0 15 1", "3 0 15", r"refused: the reply to 'cfarCfg -1 0 .* Error -1"),
        ("channelCfg 15 7", "channelCfg 7 7", "halted: .*Exception: .* Reset the board"),
    ],
)
def test_a_refused_line_is_shown_with_its_reply(emulate, old, new, message):
    emulator = emulate()
    with SerialReader(emulator.site_out):
        pass
    edit_profile(emulator, old, new)
    with pytest.raises(InputError, match=message), SerialReader(emulator.site_out):
        pass


def test_radars_are_independent_and_their_ports_exclusive(emulate, until):
    emulator = emulate(radars=2)
    first, frames = listening(emulator, radars=["west"])
    with first:
        with SerialReader(emulator.site_out, radars=["north/east"]):
            pass
        with pytest.raises(InputError, match=r"'west': cannot open port .* in use"), SerialReader(emulator.site_out):
            pass
        assert not emulator.boards["north/east"].running
        seen = len(frames)
        until(lambda: len(frames) > seen + 3)
    assert len(frames) == emulator.boards["west"].frames_sent


def test_frames_that_arrive_together_are_all_delivered_and_spread_in_time(emulate, until):
    reader, frames = listening(emulate(Fault.BURSTS))
    with reader:
        until(lambda: len(frames) >= 15)
    assert [frame.number for frame in frames[:15]] == list(range(1, 16))
    assert np.all(np.diff([frame.time for frame in frames]) > 0)


@pytest.mark.parametrize("fault", [Fault.LOST_BYTES, Fault.HUGE_COUNT, Fault.NAN_POINTS])
def test_damage_costs_only_the_frames_it_touches(emulate, until, fault):
    reader, frames = listening(emulate(fault))
    with reader:
        until(lambda: frames[-1].number > 16)
    assert all(np.isfinite(frame.points).all() and len(frame.points) <= 12 for frame in frames)
    assert {frame.number for frame in frames} >= {number for number in range(1, 17) if number % 5}
    counts = reader.statistics()[0]
    if fault is Fault.NAN_POINTS:
        assert (counts.points_dropped, counts.frames_lost) == (counts.frames // 5, 0)
    elif fault is Fault.LOST_BYTES:
        assert counts.frames_lost >= 3


def test_the_watchdog_restarts_a_stalled_stream(emulate, until):
    emulator = emulate()
    with SerialReader(emulator.site_out, deadline_s=1) as reader:
        emulator.inject(Fault.STALL)
        until(lambda: not emulator.boards["west"].faults)
        seen = reader.statistics()[0].frames
        until(lambda: reader.statistics()[0].frames > seen)
    gap = reader.statistics()[0].gaps[0]
    assert "stalled" in gap.cause
    assert gap.end - gap.start >= 1


def test_thresholds_outlast_an_unplug(emulate, until):
    emulator, events = emulate(), []
    reader, frames = listening(emulator, thresholds=Thresholds(range_db=17.5), on_event=events.append)
    with reader:
        assert len(frames[0].points) == 10
        emulator.unplug()
        until(lambda: reader.statistics()[0].gaps)
        reader.set_thresholds(doppler_db=25.5)
        emulator.plug()
        until(lambda: events[-1].message == "streaming again")
        assert len(frames[-1].points) == 2
    assert emulator.boards["west"].console.thresholds_db == {"0": 17.5, "1": 25.5}


def test_a_site_of_files_is_sent_to_the_emulator(scenes):
    with pytest.raises(InputError, match=r"'west' has no command_port.*jcas emulate"):
        SerialReader(scenes(1) / "site.yaml")
