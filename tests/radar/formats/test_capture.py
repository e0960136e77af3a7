"""Captures: one clock for all radars, what a folder may name, and ``jcas decode``."""

import gzip

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar import radar_file
from jcas_pipelines.radar.capture import capture_files, open_capture, write_capture
from jcas_pipelines.radar.clock import counter_steps, stamped_clock, usable_stamps
from jcas_pipelines.radar.frame import TABLE_COLUMNS, Frame, split_frames, to_table
from jcas_pipelines.radar.site import Radar, Site
from jcas_pipelines.radar.ti import encode_frame

UNIX = 1_709_640_000.0
POINTS = np.array([[0.5, 2, 0.25, 0.5, 12], [1, 3, 0.5, -0.5, 15]])


def csv(**columns):
    return pd.DataFrame(columns).assign(x=1.0, y=2.0, z=0.5).loc[lambda rows: rows.index.repeat(2)].to_csv(index=False)


def raw(numbers, layout="sdk3"):
    return b"".join(encode_frame(layout, number, POINTS) for number in numbers)


@pytest.fixture
def capture(tmp_path):
    """Open a capture of radars a, b, ... with these files' contents; ``fields`` go to radar a."""

    def build(*contents, **fields):
        radars = []
        for name, content in zip("abc", contents, strict=False):
            (tmp_path / f"{name}.dat").write_bytes(content if isinstance(content, bytes) else content.encode())
            radars.append(
                {"name": name, "file": f"{name}.dat", "position": [0, 0, 1]} | (fields if name == "a" else {})
            )
        (tmp_path / "site.yaml").write_text(yaml.safe_dump({"radars": radars}))
        return open_capture(tmp_path)

    return build


def times(capture, radar=0):
    return np.array([frame.time for table in capture.tables() for i, frame in split_frames(table) if i == radar])


def test_radars_are_merged_in_time_order_and_survive_writing(tmp_path, monkeypatch):
    monkeypatch.setattr(radar_file, "TABLE_ROWS", 40)
    monkeypatch.setattr(radar_file, "SPOOL_MEMORY_BYTES", 100)
    random = np.random.default_rng(0)
    names = ["../west", "truth", "Ost"]
    site = Site(radars=[Radar(name=name, position=(0, 0, 1), clock_offset_s=i / 4) for i, name in enumerate(names)])
    frames = [Frame(n // 3, UNIX + n / 32, random.normal(size=(random.integers(8), 5))) for n in range(90)]
    table = to_table(frames, np.arange(90) % 3, names)
    truth = pd.DataFrame({"time": [UNIX], "target": [3], "x": [1.5], "y": [2.0]})
    write_capture(tmp_path / "c", site, [table], truth)

    capture = open_capture(tmp_path / "c" / "site.yaml")
    tables = list(capture.tables())
    assert max(map(len, tables)) <= 40
    assert sum(len(list(split_frames(part))) for part in tables) == 90
    assert tuple(tables[0]) == TABLE_COLUMNS
    for parts in (tables, capture.tables()):
        pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), table, check_exact=False, rtol=0, atol=1e-6)
    pd.testing.assert_frame_equal(capture.truth, truth)
    assert capture.period == 0.09375
    assert set(capture.files) == set((tmp_path / "c").iterdir())


@pytest.mark.parametrize("form", [raw, lambda numbers: csv(frame=numbers)])
@pytest.mark.parametrize(
    ("numbers", "ticks"),
    [
        ([742, 743, 746, 747], [0, 1, 4, 5]),
        ([1106, 12, 15, 16], [0, 1, 4, 5]),
        ([5, 6, 9000, 8], [0, 1, 2, 3]),
        ([5, 6, 4_000_000_000, 4_000_000_001], [0, 1, 2, 3]),
        ([5, 5, 6, 6], [0, 1]),
    ],
    ids=["missing", "restart", "wrong number", "absurd jump", "subframes"],
)
def test_a_file_without_times_counts_frames_from_zero(capture, form, numbers, ticks):
    opened = capture(form(numbers), frame_period_s=0.05, clock_offset_s=2)
    np.testing.assert_allclose(times(opened), 2 + 0.05 * np.array(ticks))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (raw(range(5)), "it has no times"),
        (csv(frame=range(5), time=1.6173e9), "all its frames have the time 1617300000"),
        (csv(frame=range(6), time=[1.6173e9] * 3 + [1.6174e9] * 3), "rounded"),
        (csv(frame=range(5), time=range(5)), "only counts the frames"),
        ("frame,timestamp,x,y\n" + "".join(f"{n // 30},{n},1,2\n" for n in range(300)), "only counts the rows"),
        (csv(frame=range(5), time=np.arange(5) * 2e7), "step by 2e\\+07"),
    ],
    ids=["raw", "one value", "two values", "frame counter", "row counter", "cycles"],
)
def test_useless_times_need_a_period(capture, content, cause):
    with pytest.raises(InputError, match=f"a.dat: no usable time .*{cause}.*frame_period_s or cfg to radar 'a'"):
        capture(content)
    np.testing.assert_allclose(times(capture(content, frame_period_s=0.1))[:5], [0, 0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize("counter", ["radar", "host", None])
@pytest.mark.parametrize("period", [0.1, 0.055, 0.083333])
def test_jitter_and_missing_frames_do_not_hide_the_period(capture, counter, period):
    random = np.random.default_rng(1)
    ticks = np.flatnonzero(random.random(600) > 0.05)
    true = UNIX + ticks * period
    stamps = true + random.normal(0, period / 4, len(true))
    frames = {"radar": {"frame": ticks % 256}, "host": {"frame": range(len(ticks))}, None: {}}[counter]
    opened = capture(csv(**frames, time=stamps))
    assert opened.period == pytest.approx(period, rel=1e-9 if period in (0.1, 0.055) else 0.005)
    found = times(opened)
    assert (np.diff(found) > 0).all()
    if counter:
        assert np.std(found - true) < np.std(stamps - true) * (0.4 if counter == "radar" else 1)


def polled(true, every):
    """A host that looks at its port every so often, and stamps what it finds a millisecond apart."""
    looks = np.ceil((true - true[0]) / every + 0.3) * every + true[0]
    return looks + 0.001 * pd.Series(looks).groupby(looks).cumcount().to_numpy()


@pytest.mark.parametrize("counter", [True, False])
@pytest.mark.parametrize("every", [0.095, 0.104, 0.18, 0.52])
def test_a_host_that_polls_does_not_set_the_period(capture, counter, every):
    true = UNIX + np.arange(1500) * 0.1
    opened = capture(csv(**{"frame": range(1500)} if counter else {}, time=polled(true, every)))
    assert opened.period == 0.1
    assert np.std(times(opened) - true) < 0.01


def test_a_backlog_and_a_restart_leave_the_frames_on_their_beat(capture):
    true = UNIX + np.append(np.arange(800), 900.4 + np.arange(800)) * 0.1
    stamps = polled(true, 0.095)
    stamps[:100] = stamps[100] - np.arange(100, 0, -1) * 0.008  # waiting in the port when the host began
    stamps[400:430] = stamps[430] - np.arange(30, 0, -1) * 0.002  # the host was busy
    opened = capture(csv(frame=np.append(8000 + np.arange(800), np.arange(800)), time=stamps))
    assert opened.period == 0.1
    assert np.ptp(times(opened) - true) < 0.03


def test_a_rare_uncounted_frame_does_not_lengthen_the_period(capture):
    ticks = np.delete(np.arange(400), [60, 140, 220, 300])
    assert capture(csv(time=UNIX + ticks * 0.0833)).period == pytest.approx(0.0833, rel=1e-3)


def test_real_hosts_do_not_hide_the_period(test_data):
    for path, period in (("gait-023/r60", 0.1), ("gait-061/r60", 0.1), ("radhar-3/radar", 1 / 30)):
        clock = radar_file.RadarFile(test_data / f"people/{path}.csv.gz").clock()
        assert clock.period == pytest.approx(period, rel=0.001)
        assert np.quantile(np.diff(clock.times), 0.002) > 0.9 * period


@pytest.mark.parametrize(("stated", "limit"), [(None, 1.0014), (3, 3)])
def test_the_site_gets_the_doppler_limit_of_the_profile(capture, tmp_path, stated, limit):
    (tmp_path / "a.cfg").write_text("profileCfg 0 77 284 7 40 0 0 100 1 64 2000 0 0 30\nframeCfg 0 2 16 0 50 1 0\n")
    assert capture(raw(range(5)), cfg="a.cfg", doppler_limit_mps=stated).site.radars[0].doppler_limit_mps == limit


STEADY = np.arange(40) * 0.1 + 0.3


@pytest.mark.parametrize(
    ("columns", "start"),
    [
        ({"time": np.round((UNIX + STEADY) * 1000)}, UNIX),
        ({"time": np.round(STEADY * 1000)}, 0),
        ({"time": np.floor(UNIX + STEADY + 1e-3)}, UNIX),
        ({"time": np.where(np.arange(40) == 9, 9e8, STEADY)}, 0),
        ({"time": np.where(np.arange(40) % 7 == 0, np.nan, STEADY)}, 0),
        ({"time": np.where(np.arange(40) == 0, 0, UNIX + STEADY)}, UNIX),
        ({"time": np.tile(STEADY[:20], 2), "frame": np.arange(40) % 20}, 0),
        ({"time": (86398 + STEADY) % 86400}, 86398),
    ],
    ids=["Unix ms", "ms", "whole seconds", "wrong stamp", "blanks", "zero", "two logs", "midnight"],
)
def test_times_are_repaired(capture, columns, start):
    opened = capture(csv(**{"frame": np.arange(40) + 1} | columns))
    np.testing.assert_allclose(times(opened) - start, STEADY, atol=1e-6)
    assert opened.period == 0.1


def test_pauses_and_irregular_times_are_kept(capture):
    paused = np.append(STEADY, 100 + STEADY)
    irregular = np.cumsum(np.random.default_rng(0).uniform(0.05, 0.3, 200))
    for stamps in (paused, irregular):
        np.testing.assert_allclose(times(capture(csv(frame=range(len(stamps)), time=stamps))), stamps, atol=1e-9)


@given(
    st.lists(
        st.tuples(st.integers(0, 50), st.floats(0, 20) | st.sampled_from([np.nan, 0, 1, 2])), min_size=1, max_size=50
    ),
    st.sampled_from([None, 0.1]),
    st.sampled_from([0, UNIX]),
)
def test_any_stamps_give_increasing_times_or_none(frames, period, start):
    numbers, stamps = np.array(frames).T
    steps = counter_steps(numbers, period)
    usable = usable_stamps(start + stamps, steps, period, in_seconds=False)
    if usable.seconds is not None:
        clock = stamped_clock(usable, steps, period, counted=True)
        assert np.isfinite(clock.times).all()
        assert (np.diff(clock.times) > 0).all()


@pytest.mark.parametrize("end", ["", "1280,17096", "\0" * 40])
def test_arrival_times_even_when_a_crash_cut_them_short(capture, tmp_path, end):
    size = len(raw([0]))
    reads = [(size // 2, -0.05), (size, 0), (4 * size + 9, 0.3), (5 * size, 0.4), (7 * size, 30.1), (8 * size, 30.2)]
    (tmp_path / "a.times").write_text("offset,time\n" + "".join(f"{n},{UNIX + t}\n" for n, t in reads) + end)
    opened = capture(raw([50, 51, 52, 53, 54, 1, 2, 3, 4, 6]) + raw([7])[:50], times="a.times", frame_period_s=0.1)
    np.testing.assert_allclose(times(opened) - UNIX, [0, 0.1, 0.2, 0.3, 0.4, 30, 30.1, 30.2, 30.3, 30.5], atol=1e-6)
    row = opened.statistics().iloc[0]
    assert row["format":"points_dropped"].tolist() == ["sdk3", 10, 20, 1, 1, 50, 0]


def test_a_recorded_radar_may_have_been_silent(capture, tmp_path):
    (tmp_path / "a.times").write_text("offset,ti")
    assert capture(b"", csv(time=STEADY), times="a.times").statistics()["frames"].tolist() == [0, 40]
    with pytest.raises(InputError, match=r"a\.dat: the file is empty"):
        capture(b"", csv(time=STEADY))


def test_empty_lists_are_frames_that_take_time(capture):
    np.testing.assert_allclose(times(capture("x,y\n[],[]\n[],[]\n[1],[2]\n", frame_period_s=0.1)), [0, 0.1, 0.2])


@pytest.mark.parametrize(("scale", "doppler"), [(-1, -0.5), (2, 1), (0, np.nan)])
def test_doppler_is_scaled_once_even_if_the_capture_is_written_again(capture, tmp_path, scale, doppler):
    first = capture("frame,x,y,doppler\n1,3,1,0.5\n", frame_period_s=0.1, doppler_scale=scale)
    write_capture(tmp_path / "copy", first.site, first.tables())
    for (table,) in (first.tables(), open_capture(tmp_path / "copy").tables()):
        np.testing.assert_array_equal(table[["x", "y", "doppler"]], [[3, 1, doppler]])


def test_a_rate_given_as_the_period_is_refused(capture):
    with pytest.raises(InputError, match=r"frame_period_s: it is 10, but a\.dat has a frame every 0\.1 s"):
        capture(csv(frame=range(50), time=UNIX + np.arange(50) / 10), frame_period_s=10)


def test_evenly_spread_jitter_is_smoothed():
    beat, steps = UNIX + np.arange(300) / 10, np.ones(299)
    for seed in range(30):
        stamps = beat + np.random.default_rng(seed).uniform(-0.025, 0.025, 300)
        clock = stamped_clock(usable_stamps(stamps, steps, None, True), steps, None, counted=True)
        assert np.std(clock.times - beat) < 0.009  # 0.014 before


def test_ros_axes_and_files_without_heights(capture):
    (table,) = capture("frame,x,y\n1,3,-1\n", frame_period_s=0.1, axes="ros").tables()
    assert table[["x", "y", "z"]].to_numpy().tolist() == [[1, 3, 0]]


@pytest.mark.parametrize(
    ("contents", "fields", "message"),
    [
        ([raw(range(5)), csv(time=UNIX + STEADY)], {"frame_period_s": 0.1}, "not on one clock.*add 1709640000.300 to"),
        ([csv(time=[*STEADY, 1e8])], {}, "a.dat: .*over the limit of 1,000,000 updates"),
        ([csv(frame=range(40, 0, -1), time=STEADY[::-1])], {}, "a.dat: the rows are not in the order"),
        (["x,y\n1,2\n3,4\n"], {"frame_period_s": 0.1}, "a.dat: nothing tells its frames apart"),
        (["frame,x,y\n"], {}, "no frames in a.dat"),
        ([bytes(range(256)) * 9], {}, "a.dat: 2,304 bytes but no frames"),
        ([raw(range(5), "vital-signs")], {}, "a.dat: this is vital signs firmware"),
        ([raw(range(5))], {"layout": "long-range"}, "a.dat: .*fits the layout long-range"),
        ([""], {"file": "gone.csv"}, "radar 'a': file: 'gone.csv' is not in the folder"),
        ([""], {"file": None, "data_port": "COM4"}, "radar 'a': file: missing. A capture never opens a port"),
        ([""], {"file": "../a.dat"}, "radar 'a': file: '../a.dat' leads outside"),
        ([""], {"cfg": "/a.cfg"}, "radar 'a': cfg: '/a.cfg' leads outside"),
        ([""], {"times": "."}, "radar 'a': times: '.' is not a regular file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_captures_name_the_file_and_the_cause(capture, contents, fields, message):
    with pytest.raises(InputError, match=message):
        capture(*contents, **fields)


def test_the_fastest_radar_sets_the_period(capture):
    assert capture(csv(time=STEADY), csv(time=STEADY / 2)).period == 0.05
    assert capture(raw(range(5)), csv(time=STEADY * 0.98), frame_period_s=0.1).period == 0.1


@pytest.mark.parametrize(("start", "last"), [(UNIX, 4), (0, 4000)])
def test_truth_on_another_clock_is_refused(capture, tmp_path, start, last):
    (tmp_path / "truth.csv").write_text(f"time,target,x,y\n0,1,1,1\n{last},1,1,1\n")
    with pytest.raises(InputError, match=r"truth\.csv: .*not on the radars' clock"):
        capture(csv(time=start + STEADY))


@pytest.mark.parametrize("name", ["a.csv", "truth.csv", "site.yaml"])
def test_a_link_cannot_lead_out_of_the_folder(tmp_path, name):
    folder = tmp_path / "capture"
    folder.mkdir()
    (folder / "site.yaml").write_text("radars: [{name: a, file: a.csv, position: [0, 0, 1]}]")
    assert capture_files(folder) == [folder / "site.yaml", folder / "a.csv"]
    (folder / name).touch()
    (folder / name).rename(tmp_path / "outside")
    (folder / name).symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match=f"{name}'? leads outside"):
        open_capture(folder)


@pytest.mark.parametrize("name", ["site.yaml", "calibrated.yaml", "Moved.YML"])
def test_any_yaml_file_in_the_folder_can_be_the_site(tmp_path, name):
    folder = tmp_path / "folder.yaml"
    folder.mkdir()
    (folder / "a.csv").write_text("time,x,y\n0,1,1\n0.1,1,1\n")
    (folder / "truth.csv").write_text("time,target,x,y\n0,1,1,1\n")
    site = "radars: [{name: a, file: %s, position: [0, 0, 1], clock_offset_s: %d}]"
    (folder / "site.yaml").write_text(site % ("a.csv", 0))
    assert times(open_capture(folder))[0] == 0

    (folder / name).write_text(site % ("a.csv", 2))
    capture = open_capture(folder / name)
    assert (capture.folder, times(capture)[0], len(capture.truth)) == (folder, 2, 1)
    assert capture.files == capture_files(folder / name) == [folder / name, folder / "a.csv", folder / "truth.csv"]
    for file, cause in (("b.csv", "is not in the folder"), ("../a.csv", "leads outside")):
        (folder / name).write_text(site % (file, 2))
        with pytest.raises(InputError, match=f"{name}: radar 'a': file: .* {cause}"):
            open_capture(folder / name)
    with pytest.raises(InputError, match=r"other\.yaml: not found"):
        open_capture(folder / "other.yaml")


def test_real_and_independently_simulated_captures(test_data):
    mars = open_capture(test_data / "mars-one-person")
    np.testing.assert_allclose(times(mars), mars.truth["time"])
    thin = open_capture(test_data / "scenes/thin")
    ours, theirs = pd.concat(thin.tables()), pd.read_csv(test_data / "scenes/thin/radar2.csv")
    np.testing.assert_allclose(ours.loc[ours["radar"] == "radar2", list(theirs)], theirs, rtol=1e-6)
    assert thin.period == 0.05


def test_decode(jcas, tmp_path):
    data = b"\x55" * 9 + raw([3, 5], "sdk1-14xx") + encode_frame("sdk1-14xx", 6, POINTS[:0])
    (tmp_path / "a.dat.gz").write_bytes(gzip.compress(data))
    assert (
        "3 frames, 4 points (sdk1-14xx)\n0 frames dropped, 9 bytes"
        in jcas("decode", "a.dat.gz", "--out", "a.csv").stdout
    )
    assert (tmp_path / "a.csv").read_text().split()[::4] == ["frame,time,x,y,z,doppler,snr", "5,,1,3,0.5,,"]

    (tmp_path / "a.cfg").write_text("profileCfg 0 77 284 7 40 0 0 100 1 64 2000 0 0 30\nframeCfg 0 2 16 0 50 1 0\n")
    jcas("decode", "a.dat.gz", "--cfg", "a.cfg", "--empty-frames", "--out", "a.csv")
    before = (tmp_path / "a.csv").read_text()
    assert before.split()[4:] == ["5,0.1,1,3,0.5,0,", "6,0.15,,,,,"]
    assert "would be overwritten" in jcas("decode", "a.csv", "--out", tmp_path / "a.csv", status=2).stderr
    assert "a.cfg: this is a radar's profile" in jcas("decode", "a.cfg", "--out", "a.csv", status=2).stderr
    assert (tmp_path / "a.csv").read_text() == before
