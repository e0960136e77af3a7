"""A whole site in one process."""

import threading
import time

import duckdb
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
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


def test_from_emulated_ports_to_a_file_a_capture_and_the_store(scene, jcas, home, tmp_path):
    pytest.importorskip("termios", reason="the emulator needs pseudo-terminals")
    from jcas_pipelines.radar.emulator.rig import Emulator

    with Emulator(Replay(scene.folder).playback, tmp_path / "ports.yaml"):
        done = jcas("live", "ports.yaml", "--seconds", 2, "--out", "live.csv")
    assert "The room is at http://127.0.0.1:" in done.stdout
    updates = pd.read_csv(tmp_path / "live.csv").groupby("time")
    assert sum(scene.shows_both(rows[["x", "y"]].to_numpy()) for _, rows in updates) >= 10
    assert [folder.name[:6] for folder in (home / "inbox").iterdir()] == ["ports-"]
    with duckdb.connect(home / "results.duckdb", read_only=True) as store:
        assert store.execute("select count(*) from positions").fetchall()[0][0] >= 40


def test_the_output_never_replaces_an_input(scene, jcas):
    assert "would be overwritten" in jcas("live", scene.folder, "--out", scene.folder / "site.yaml", status=2).stderr
