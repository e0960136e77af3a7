"""A whole site in one process."""

import os
import re
import subprocess
import sys
import threading
import time

import duckdb
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.occupancy.tables import answers
from jcas_pipelines.fusion.settings import MODES, FusionSettings
from jcas_pipelines.live.room import LiveRoom
from jcas_pipelines.live.sources import Replay, open_source, shortest_period
from jcas_pipelines.radar.link.stream import Chunk
from jcas_pipelines.radar.site import Radar, Site, write_site


@pytest.mark.parametrize("mode", MODES)
def test_live_updates_are_those_of_a_batch_run(scene, mode, tmp_path):
    settings, playback = FusionSettings(mode=mode), Replay(scene.folder).playback
    room = LiveRoom(scene.site, playback.period, settings)
    for radar, frame in playback.frames:
        room.take(Chunk(radar, frame.time, b"", [frame]))
    with room.positions_file(tmp_path / "live.csv") as write:
        for number in range(81):
            write(room.step(number * playback.period))
    live, batch = pd.read_csv(tmp_path / "live.csv"), fuse_capture(scene.folder, settings).positions
    assert len(batch) > 100
    pd.testing.assert_frame_equal(live, batch, check_dtype=False, atol=1e-6)


def test_live_counts_are_those_of_the_recordings_logic(scene):
    playback, settings = Replay(scene.folder).playback, FusionSettings()
    room = LiveRoom(scene.site, playback.period, settings)
    for radar, frame in playback.frames:
        room.take(Chunk(radar, frame.time, b"", [frame]))
    for number in range(81):
        room.step(number * playback.period)
    fused = fuse_capture(scene.folder, settings)
    batch, view = answers([fused.positions], [fused.load], scene.site, playback.period, settings), room.view()
    assert view["zones"] == [{"people": 0, "visits": 1, "stay_s": pytest.approx(batch.visits.dwell_s.item())}]
    assert view["lines"] == [batch.crossings.direction.value_counts().to_dict()] == [{"left": 1, "right": 1}]
    heat = pd.DataFrame(room.tally.heat_map()["cells"], columns=["x", "y", "seconds"])
    pd.testing.assert_frame_equal(*(rows.set_index(["x", "y"]).sort_index() for rows in (heat, batch.heat_map)))


def test_a_run_that_fails_keeps_its_positions_and_one_that_never_began_replaces_nothing(scene, tmp_path):
    room, out = LiveRoom(scene.site, 0.05, FusionSettings()), tmp_path / "live.csv"
    with pytest.raises(InputError), room.positions_file(out):
        raise InputError("no such port")
    assert not out.exists()
    for radar, frame in Replay(scene.folder).playback.frames:
        room.take(Chunk(radar, frame.time, b"", [frame]))
    with pytest.raises(InputError), room.positions_file(out) as write:
        for number in range(40):
            write(room.step(number * 0.05))
        raise InputError("a radar failed")
    assert len(pd.read_csv(out)) > 20


def test_a_slow_run_skips_to_the_present(scene):
    room = LiveRoom(scene.site, 0.05, FusionSettings(mode="local"))
    updates = room.updates(None, threading.Event())
    first = next(updates)
    time.sleep(0.5)
    assert next(updates).time - first.time >= 0.44
    assert room.updates_skipped >= 8


def test_ports_need_a_period_for_the_server_and_take_no_large_clock_offset(tmp_path):
    site = Site(radars=[Radar(name="west", position=(0, 0, 1), command_port="none", clock_offset_s=5)])
    write_site(site, tmp_path / "site.yaml")
    with pytest.raises(InputError, match="'west': clock_offset_s"):
        open_source(tmp_path / "site.yaml")
    with pytest.raises(InputError, match="frame_period_s"):
        shortest_period(site, tmp_path / "site.yaml")


def test_closing_the_terminal_leaves_a_file_a_capture_and_its_results(scene, home, tmp_path):
    pytest.importorskip("termios", reason="the emulator needs pseudo-terminals")
    from jcas_pipelines.radar.emulator.rig import Emulator

    window, terminal = os.openpty()
    in_terminal = "import os; os.login_tty(os.dup(0)); import jcas_pipelines.cli as c; c.main()"
    command = [sys.executable, "-c", in_terminal, "live", "ports.yaml", "--out", "live.csv"]
    with Emulator(Replay(scene.folder).playback, tmp_path / "ports.yaml"):
        process, shown = (
            subprocess.Popen(command, stdin=terminal, cwd=tmp_path, env=os.environ | {"TERM": "xterm"}),
            b"",
        )
        os.close(terminal)
        while not re.search(rb"west \d", shown):  # its frame rate, in the progress bar
            shown += os.read(window, 4096)
        time.sleep(2)
        os.close(window)
        assert process.wait(200) == 0
    assert b"The room is at http://127.0.0.1:" in shown
    updates = pd.read_csv(tmp_path / "live.csv").groupby("time")
    assert sum(scene.shows_both(rows[["x", "y"]].to_numpy()) for _, rows in updates) >= 10
    assert [folder.name[:6] for folder in (home / "inbox").iterdir()] == ["ports-"]
    with duckdb.connect(home / "results.duckdb", read_only=True) as store:
        assert store.execute("select count(*) from positions").fetchall()[0][0] >= 40


def test_the_output_never_replaces_an_input(scene, jcas):
    assert "would be overwritten" in jcas("live", scene.folder, "--out", scene.folder / "site.yaml", status=2).stderr
