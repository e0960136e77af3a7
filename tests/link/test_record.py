"""Recording, through the emulator: what is kept, and what survives a bad end."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.emulator.faults import Fault
from jcas_pipelines.radar.link.reader import SerialReader
from jcas_pipelines.radar.link.record import record, recording
from jcas_pipelines.radar.link.writer import publish_abandoned


def points_of(folder):
    return pd.concat(open_capture(folder).tables())


@contextmanager
def command(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    line = [sys.executable, "-m", "jcas_pipelines", *map(str, arguments)]
    with subprocess.Popen(line, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def recorded_bytes(inbox):
    return sum(file.stat().st_size for file in inbox.glob(".recording-*/*.bin"))


def test_one_radar_unplugged_costs_the_others_nothing(emulate, until, home):
    emulator = emulate(radars=3)
    reader = SerialReader(emulator.site_out)
    with recording(reader, home / "inbox") as (outcome, _):
        assert all(entry.name.startswith(".") for entry in (home / "inbox").iterdir())
        assert publish_abandoned(home / "inbox") == []
        emulator.unplug("north/east")
        until(lambda: reader.statistics()[1].gaps)
        seen = reader.statistics()[1].frames
        emulator.plug("north/east")
        until(lambda: reader.statistics()[1].frames > seen + 5)
    assert list((home / "inbox").iterdir()) == [outcome.folder]
    assert [len(radar.gaps) for radar in outcome.radars] == [0, 1, 0]
    table = points_of(outcome.folder)
    for name in ("west", "south"):
        assert table[table.radar == name].frame.nunique() == emulator.boards[name].frames_sent
    gap = outcome.radars[1].gaps[0]
    longest = np.diff(table[table.radar == "north/east"].time.unique()).max()
    assert longest == pytest.approx(gap.end - gap.start, abs=0.2)
    log = [json.loads(line) for line in (outcome.folder / "recording.jsonl").read_text().splitlines()]
    assert log[-2]["gaps"] == [gap._asdict()]
    assert "port" not in (outcome.folder / "site.yaml").read_text()


def test_an_earlier_capture_is_never_replaced(emulate, home):
    site = emulate().site_out
    first = record(site, 0.1, home / "inbox", name="../walk")
    kept = {file.name: file.read_bytes() for file in first.folder.iterdir()}
    second = record(site, 0.1, home / "inbox", name="../walk")
    assert [first.folder, second.folder] == [home / "inbox" / "walk", home / "inbox" / "walk-2"]
    assert kept == {file.name: file.read_bytes() for file in first.folder.iterdir()}


def test_an_exception_publishes_the_capture_and_says_where(emulate, home):
    said = []
    with (
        pytest.raises(KeyboardInterrupt),
        recording(SerialReader(emulate().site_out), home / "inbox", "a", said.append),
    ):
        raise KeyboardInterrupt
    assert said[-1].endswith(str(home / "inbox" / "a"))
    assert len(points_of(home / "inbox" / "a")) >= 12


def test_a_failed_start_leaves_nothing(emulate, home):
    with pytest.raises(InputError, match="swapped"):
        record(emulate(Fault.SWAPPED_PORTS).site_out, 1, home / "inbox")
    assert list((home / "inbox").iterdir()) == []


def test_typed_retuning_and_ctrl_c(emulate, until, home):
    emulator = emulate()
    with command("record", emulator.site_out, "--doppler-db", 10) as process:
        until(lambda: recorded_bytes(home / "inbox"))
        process.stdin.write("louder\nrange -3\nrange 24.5 dB west\n")
        process.stdin.flush()
        until(lambda: emulator.boards["west"].console.thresholds_db == {"0": 24.5, "1": 10})
        sent = emulator.boards["west"].frames_sent
        until(lambda: emulator.boards["west"].frames_sent > sent + 1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 0, err
    assert "'louder' is not understood" in err
    assert "out of range" in err
    (folder,) = (home / "inbox").iterdir()
    assert str(folder) in out
    assert set(points_of(folder).groupby("frame").size()) == {12, 3}
    assert not emulator.boards["west"].running


def test_a_killed_recording_is_usable_and_the_next_one_publishes_it(emulate, until, home):
    emulator, said = emulate(firmware="l-sdk"), []
    with command("record", emulator.site_out, "--name", "lost") as process:
        until(lambda: recorded_bytes(home / "inbox") > 3000)
        process.kill()
        err = process.communicate()[1]
    (hidden,) = (entry for entry in (home / "inbox").iterdir() if entry.is_dir())
    assert str(hidden) in err
    frames = points_of(hidden).frame.nunique()
    assert frames >= 10
    assert emulator.boards["west"].running  # and so the next run must find the prompt among frames
    record(emulator.site_out, 0.1, home / "inbox", name="next", say=said.append)
    assert sorted(entry.name for entry in (home / "inbox").iterdir()) == ["lost", "next"]
    assert str(home / "inbox" / "lost") in said[0]
    assert points_of(home / "inbox" / "lost").frame.nunique() == frames


def test_a_full_disk_keeps_what_was_recorded(emulate, home):
    resource = pytest.importorskip("resource")
    site = emulate().site_out
    with command("record", site, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))) as process:
        err = process.communicate(timeout=120)[1]
    (folder,) = (home / "inbox").iterdir()
    assert process.returncode == 2
    assert f"is the capture {folder}." in err
    assert points_of(folder).frame.nunique() == 5000 // 320


@pytest.mark.skipif(sys.platform == "win32", reason="the emulator needs pseudo-terminals")
def test_the_emulate_command_serves_until_it_is_stopped(scenes, until, home, tmp_path):
    site = tmp_path / "deep" / "ports.yaml"
    with command("emulate", scenes(2), "--site-out", site, "--fault", "boot-noise:west") as process:
        until(site.exists)
        reader = SerialReader(site)
        with recording(reader, home / "inbox") as (outcome, _):
            process.stdin.write("unplug west\n")
            process.stdin.flush()
            until(lambda: reader.statistics()[0].gaps)
        process.terminate()
        out = process.communicate()[0]
    assert process.returncode == 0
    assert f"north/east: {outcome.radars[1].frames} frames sent" in out
    assert not any(entry.is_symlink() for entry in (site.parent / "ports.boards").iterdir())


def test_the_emulator_keeps_off_its_input_and_another_emulators_site(emulate, scenes):
    with pytest.raises(InputError, match=r"site\.yaml"):
        emulate(name=scenes(1) / "site.yaml")
    emulate()
    with pytest.raises(InputError, match="another emulator"):
        emulate()
