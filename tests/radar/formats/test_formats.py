"""Every format that is read gives the same frames, and what is not read is refused by its name."""

import gzip
import io
import json
import shutil
import sqlite3
import struct
import zipfile
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from benchmarks import lab_files
from jcas_pipelines.cli.app import app
from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.calibration import open_walk
from jcas_pipelines.radar.capture import capture_files, open_capture
from jcas_pipelines.radar.formats import blocks, json_frames, json_values, replay
from jcas_pipelines.radar.formats.ros import bag, echo
from jcas_pipelines.radar.formats.source import Options
from jcas_pipelines.radar.radar_file import RadarFile
from jcas_pipelines.radar.ti import encode_frame, read_profile

UNIX = 1_700_000_000.0
WRITERS = lab_files.WRITERS | {
    "json": partial(lab_files.json_document, indent=1),
    "replays": partial(lab_files.replays, per_file=3),
}
_names = count()


def frames_of(sizes, start=UNIX, seed=0):
    """Points as tracking firmware sends them, with angles in steps of 0.01 rad."""
    random, frames = np.random.default_rng(seed), []
    for number, size in enumerate(sizes):
        distance, (azimuth, elevation) = random.uniform(1, 6, size), random.integers(-50, 50, (2, size)) / 100
        ground = distance * np.cos(elevation)
        xyz = ground * np.sin(azimuth), ground * np.cos(azimuth), distance * np.sin(elevation)
        frames.append((number, start + number / 10, np.array([*xyz, *random.uniform(0.5, 2, (2, size))]).T))
    return frames


FRAMES = frames_of([3, 2, 4, 3])


def read(path, **options):
    return pd.concat(RadarFile(path, Options(**options)).export())


def assert_holds(table, frames):
    np.testing.assert_allclose(table.loc[:, "x":], np.concatenate([points for *_, points in frames]), atol=1e-5)
    times = np.concatenate([[time] * len(points) for _, time, points in frames])
    np.testing.assert_allclose(table["time"], times, rtol=0, atol=1e-4)
    assert table["frame"].nunique() == len(set(times))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=4)
@given(st.lists(st.integers(0, 6), min_size=3, max_size=8).filter(lambda sizes: min(sizes[-3:])), st.integers(40, 900))
def test_any_frames_come_back_however_they_are_cut_into_blocks(tmp_path_factory, kind, sizes, block):
    frames = frames_of(sizes, seed=block)
    path = WRITERS[kind](tmp_path_factory.getbasetemp() / f"lab{next(_names)}", frames)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", block)
        for module in (bag, json_frames):
            patch.setattr(module, "BATCH_POINTS", block // 40)
        assert_holds(read(path), frames)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The last file that each writer makes of ``FRAMES``."""
    paths = {kind: write(tmp_path_factory.mktemp("lab") / "a", FRAMES) for kind, write in WRITERS.items()}
    return {kind: min(path.iterdir()) if path.is_dir() else path for kind, path in paths.items()}


EDITS = [b'"', b",", b"\n", b"e999", b"[", b"]", b"{", b"}", b"-", b":", b"\0", b"null", b"---", b"9" * 400]


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=25)
@given(st.data())
def test_any_edit_gives_points_or_a_message(written, kind, data):
    content, path = written[kind].read_bytes(), written[kind].with_stem("edited")
    at = data.draw(st.integers(0, len(content)))
    path.write_bytes(content[:at] + data.draw(st.sampled_from(EDITS)) + content[at + data.draw(st.integers(0, 9)) :])
    try:
        tables = list(RadarFile(path, period=0.1).export())
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(np.isfinite(table[["x", "y"]].to_numpy()).all() for table in tables)


@pytest.mark.parametrize("kind", ["json lines", "json", "echo", "echo of clouds", "echo -p"])
def test_text_may_be_from_windows_gzipped_and_cut_short(written, saved, kind):
    text = written[kind].read_bytes()
    assert_holds(read(saved(gzip.compress(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")))), FRAMES)
    cut = read(saved(text[:-60]))
    assert 9 <= len(cut) < 12
    np.testing.assert_array_equal(cut, read(written[kind])[: len(cut)].assign(radar=""))


@pytest.mark.parametrize(
    ("kind", "module", "limit", "message"),
    [
        ("json", json_values, "MAX_RECORD_CHARACTERS", "a record is over"),
        ("replays", replay, "MAX_FILE_BYTES", "over the limit"),
        ("echo", echo, "MAX_MESSAGE_BYTES", "a message is over"),
    ],
)
def test_limits(written, monkeypatch, kind, module, limit, message):
    monkeypatch.setattr(module, limit, 50)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    monkeypatch.setattr(json_values, "MAX_WRAPPER_CHARACTERS", 80)
    with pytest.raises(InputError, match=message):
        read(written[kind])


def test_the_examples_of_what_labs_have(test_data):
    folder = test_data / "formats"
    expected = json.loads((folder / "expected.json").read_text())
    small = expected["every small file holds these points, in the radar's own axes"]
    for name in [*expected["must be read"], "pointcloud2-echo.txt"]:
        recording = RadarFile(folder / name)
        (table,) = recording.export()
        assert np.diff(recording.edges).tolist() == small["points_per_frame"], name
        ends = [list(small[end].values()) for end in ("first_point", "last_point")]
        np.testing.assert_allclose(table.loc[:, "x":"doppler"].iloc[[0, -1]], ends, atol=1e-5, err_msg=name)
        np.testing.assert_allclose(table.loc[:, "x":"z"].sum(), small["sum_xyz_m"], atol=1e-4)
        assert name.startswith(("short", "pointcloud2")) or recording.clock().period == small["period_s"]
    for name in ("radhar-3.txt.gz", "replays/"):
        recording, facts = RadarFile(folder / name), expected[name]
        assert (len(recording.numbers), recording.edges[-1]) == (facts["frames"], facts["points"])
        xyz = recording.points(0, facts["frames"])[:, :3]
        np.testing.assert_allclose(xyz.sum(axis=0, dtype=float), facts["sum_xyz_m"], atol=0.01)
    refused = {"decimal-bytes.csv": "decimal", "hex-dump.txt": "hex dump", "typed-rows.csv": "mixed types"}
    for name, word in (refused | {"track-and-numbered-points.csv": "numbered columns", "fHist.mat": "MATLAB"}).items():
        with pytest.raises(InputError, match=f"{name}: .*{word}"):
            RadarFile(folder / name)
    profile = read_profile(folder / "xwrl6844.cfg")
    assert {key: getattr(profile, key) for key in expected["xwrl6844.cfg"]} == expected["xwrl6844.cfg"]


def archive(member):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr(member, "1")
    return content.getvalue()


FRAME = encode_frame("sdk3", 1, FRAMES[0][2])
TRACKS = "time,{},x,y\n" + "".join(f"{n / 10},{track},1,{n}\n" for n in range(3) for track in (1, 2))
REFUSED = {
    "MATLAB": b"MATLAB 7.3 MAT-file" + bytes(200),
    "UTF-16": "frame,x,y\n1,2,3\n".encode("utf-16"),
    "is UTF-16": ("point_id: 0\n" * 9).encode("utf-16-le"),
    "NumPy": archive("points.npy"),
    "pickle": b"\x80\x04\x95\x10\0\0\0",
    "spreadsheet": archive("xl/workbook.xml"),
    "ZIP": archive("a.csv"),
    "LFS": "version https://git-lfs.github.com/spec/v1\n",
    "hex dump": "12:00:01\n" + FRAME.hex(" "),
    "a hex dump": "time,data\n1," + FRAME.hex(),
    "decimal": f"{list(FRAME)}\n",
    "Python bytes": f"{FRAME}\n",
    "printed Python": "{'frame': 1, 'x': array([1., 2.]), 'y': array([3., 4.])}\n" * 3,
    "is printed Python": "[{'x': 1, 'y': 2}]\n",
    "printed log": "Frame 1\nx: 1.5 y: 2.5 z: 0.1\nx: 1.5 y: 2.5 z: 0.1\n",
    "numbered columns": "time,x0,y0,z0,x1,y1,z1\n0,1,2,3,4,5,6\n",
    "column for each byte": "%time,field.height,field.data0\n1,1,0\n",
    "no known kind": bytes(range(256)) * 9,
    "mixed types": "frame,type,x,y\n" + "1,point,1,2\n" * 300 + "1,track,1,2\n",
    "several radars, such as 'a' and 'b'": "frame,radar,x,y\n1,a,1,2\n1,b,1,2\n",
    "'posX' is a track's position": "frame,tid,posX,posY,velX,velY\n1,0,1,2,0,0\n",
    "'x' is a track's position": TRACKS.format("track"),
    "Tracks, and lists": '{"frame": 1, "targets": [{"x": 1, "y": 2}]}',
    "its keys are t, points": '{"t": 1, "points": [[1, 2, 3]]}',
    "'a' and 'b' could both": '{"a": [{"x": 1, "y": 2}], "b": [{"x": 1, "y": 2}]}',
    "line 2: not valid JSON": '{"t": 1, "x": [1], "y": [2]}\n{"t": 2, "x": [1 "y"\n{"t": 3}',
    "line 2: not valid": '{"t": 1, "x": 1, "y": 2}\n{"t": 2, "x": 1, "y": 2,}\n',
    "JSON with other text": '// saved today\n{"t": 1, "x": 1, "y": 2}\n',
    "has 1 values": '{"x": [1, 2], "y": [2]}',
    "'y' has 1 values for 2 points": '{"t": 1, "x": [1], "y": [2]}\n{"t": 2, "x": [1, 2], "y": [2]}',
}


@pytest.mark.parametrize("name", REFUSED)
def test_other_files_are_refused_by_their_real_names(saved, name):
    with pytest.raises(InputError, match=f"file: .*{name}") as refusal:
        read(saved(REFUSED[name]))
    assert "baud" not in str(refusal.value)


def test_labels_of_points_are_not_taken_for_tracks_or_types(saved):
    rows = "".join(f"{n},1,{kind},1,2\n" for n in range(3) for kind in ("static", "moving"))
    assert len(read(saved("frame,track_id,type,x,y\n" + rows))) == 6


@pytest.mark.parametrize(
    ("name", "marks", "times", "sizes"),
    [
        ("frame", [1, 2, 3, 1, 1, 2], [0.5, 0.5, 0.5, 0.6, 0.7, 0.7], [3, 1, 2]),
        ("frame", [0, 1, 0, 0, 1, 2, 0, 1], [""] * 8, [2, 1, 3, 2]),
        ("frame", [1, 2, 3, 4, 5], [0.5, 0.5, 0.5, 0.6, 0.6], [3, 2]),
        ("frame", [1, 2, 3, 1, 2], [0.5, 0.6, 0.7, 9.0, 9.1], [1] * 5),
        ("point_id", [0, 1, 3, 4, 0], UNIX + np.array([0, 0.001, 0.1, 0.101, 0.2]), [2, 2, 1]),
        ("point_id", [0, 1, 2, 3], [0.5, 0.5, 0.6, 0.6], [2, 2]),
    ],
    ids=["with times", "without", "a row counter", "one point a frame", "filtered", "ids that never restart"],
)
def test_a_point_index_is_not_a_frame_counter(saved, name, marks, times, sizes):
    text = f"{name},time,x,y\n" + "".join(f"{mark},{time},-1,2\n" for mark, time in zip(marks, times, strict=True))
    recording = RadarFile(saved(text))
    assert np.diff(recording.edges).tolist() == sizes
    assert recording.points(0, 1)[0, :2].tolist() == [-1, 2]


@pytest.mark.parametrize(
    "records",
    [
        '[{"t": 5, "x": [1, 3], "y": [2, 4], "profile": [1]}, {"t": 5.1, "x": [], "y": []},'
        '{"t": 5.2, "x": [5], "y": [6]}]',
        '{"time_ms": 5000, "x": 1, "y": 2}\n{"time_ms": 5000, "x": "3", "y": 4}\n{"time_ms": 5200, "x": 5, "y": 6}',
        '{"t": 5, "data": [{"X [cm]": 100, "Y [cm]": 200}, {"X [cm]": 300, "Y [cm]": 400}], "subframes": [{}]}\n'
        '{"t": 5.2, "data": [{"X [cm]": 500, "Y [cm]": 600}]}',
        '{"data": [{"header": {"time": "00:00:05"}, "tracks": [{"x": 9, "y": 9}], "points": []},'
        '{"header": {"time": "00:00:05"}, "points": [{"at": {"x": 1, "y": 2}}, {"at": {"x": 3, "y": 4}}]},'
        '{"header": {"time": "00:00:05.2"}, "sensor": {"x": 7}, "points": [{"at": {"x": 5, "y": 6}}]}]}',
    ],
    ids=["lists", "points", "units", "nested"],
)
def test_shapes_of_json(saved, records):
    np.testing.assert_allclose(read(saved(records))[["time", "x", "y"]], [[5, 1, 2], [5, 3, 4], [5.2, 5, 6]])


def test_frames_that_lack_only_padding(saved):
    frames = frames_of([3, 1, 5, 3])
    whole = [encode_frame("sdk3", number, points) for number, _, points in frames]
    table = read(saved(b"".join(frame[:-1] for frame in whole)))
    np.testing.assert_allclose(table.loc[:, "x":], np.concatenate([points for *_, points in frames]), atol=0.06)
    # In one frame alone the bytes may as well be missing from its last record, here the SNR.
    table = read(saved(whole[0][:-1] + b"".join(whole[1:])))
    assert table["snr"].isna().tolist() == [True] * 3 + [False] * 9
    points_last = [encode_frame("l-sdk", number, points) for number, _, points in FRAMES]
    assert len(read(saved(points_last[0][:80] + points_last[0][81:] + b"".join(points_last[1:])))) == 9


def test_replays_that_were_never_drawn_or_repeat_earlier_frames(tmp_path):
    assert_holds(read(lab_files.replays(tmp_path / "script", FRAMES, drawn=False)), FRAMES)
    for index in (1, 2):
        lab_files.replays(tmp_path / "growing", FRAMES[: 2 * index], first=index)
    assert_holds(read(tmp_path / "growing"), FRAMES)


def test_a_second_run_in_one_folder(tmp_path):
    first, second = frames_of([2] * 12), frames_of([3] * 2, UNIX + 60)
    lab_files.replays(tmp_path, first, per_file=1)
    assert_holds(read(lab_files.replays(tmp_path, second, per_file=1)), first[2:] + second)
    with pytest.raises(InputError, match=r"mixes two runs: replay_3\.json and replay_1\.json"):
        read(lab_files.replays(tmp_path, second, per_file=1, mounting=(1, 0, 0)))


@pytest.mark.parametrize("write", [lab_files.echo_scans, lab_files.echo_csv, lab_files.bag])
def test_radars_that_share_a_topic_are_never_mixed(tmp_path, write):
    path = write(tmp_path / "two", FRAMES, radars=("mmwave_0", "mmwave_1"))
    assert_holds(read(path, topic="mmwave_0"), FRAMES)
    for topic, message in (
        (None, "several radars, such as 'mmwave_0' and"),
        ("west", "Choose from mmwave_0, mmwave_1"),
    ):
        with pytest.raises(InputError, match=message):
            read(path, topic=topic)


def test_bags_of_other_sensors_and_without_definitions(tmp_path, monkeypatch):
    lidar = lab_files.bag(tmp_path / "lidar", FRAMES, clouds=True, topic="/points")
    with pytest.raises(InputError, match=r"no topic is known to be the radar's \(there are /points\)"):
        read(lidar)
    assert_holds(read(lidar.rename(tmp_path / "lidar.dat"), topic="/points"), FRAMES)
    humble = lab_files.bag(tmp_path / "humble", FRAMES, "sqlite3")
    with sqlite3.connect(humble / "humble.db3") as database:
        database.execute("DELETE FROM message_definitions")
    assert_holds(read(humble), FRAMES)
    monkeypatch.setattr(bag, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"this is a ROS bag.*jcas-pipelines\[ros\]"):
        read(humble)


@pytest.mark.parametrize("rename", [str.upper, lambda header: header.replace(".", " ").replace("_", " ").title()])
def test_a_ros_header_that_a_spreadsheet_has_renamed(written, saved, rename):
    header, rows = written["echo -p"].read_text().split("\n", 1)
    assert_holds(read(saved(f"{rename(header)}\n{rows}")), FRAMES)


def test_format_overrides_the_detection(written):
    turned = read(written["echo -p"], format="csv")
    np.testing.assert_allclose(turned["x"], read(written["echo -p"])["y"])
    with pytest.raises(InputError, match=r"no format 'ros'\. Choose from ros-bag"):
        read(written["echo"], format="ros")


def test_a_replay_needs_no_site(tmp_path):
    folder = lab_files.replays(tmp_path / "run", FRAMES, per_file=2)
    for path in (folder, folder / "replay_2.json", tmp_path):
        capture = open_capture(path)
        (radar,) = capture.site.radars
        assert (radar.position, radar.yaw_deg, radar.tilt_deg, radar.fov_deg) == ((0, 0, 2), -20, 15, 140)
        assert (capture.period, radar.doppler_limit_mps) == (0.1, 4.6155)
    assert capture_files(folder) == [folder / "replay_1.json", folder / "replay_2.json"]
    drawn = json.loads((folder / "replay_1.json").read_text())["data"][0]["frameData"]["pointCloud"]
    own = next(capture.tables())[["x", "y", "z"]].to_numpy()[:3]
    np.testing.assert_allclose(own @ radar.rotation().T + radar.position, np.array(drawn)[:, :3], atol=1e-5)

    (tmp_path / "site.yaml").write_text("radars: [{name: a, file: run, position: [1, 1, 2.5]}]")
    (radar,) = open_capture(tmp_path).site.radars
    assert (radar.position, radar.yaw_deg, radar.tilt_deg) == ((1, 1, 2.5), 0, 15)
    shutil.move(folder / "replay_2.json", tmp_path.parent / "outside.json")
    (folder / "replay_2.json").symlink_to(tmp_path.parent / "outside.json")
    with pytest.raises(InputError, match="leads outside"):
        open_capture(tmp_path)


def test_a_walk_without_positions_keeps_a_replays_tilt_and_field_of_view(tmp_path):
    for name in "ab":
        lab_files.replays(tmp_path / name, FRAMES)
    (tmp_path / "site.yaml").write_text("radars: [{name: a, file: a}, {name: b, file: b, position: [null, null, 2]}]")
    walk, _ = open_walk(tmp_path)
    assert [(radar.tilt_deg, radar.fov_deg) for radar in walk.site.radars] == [(15, 140)] * 2


def test_a_bag_needs_no_site_and_is_turned_only_once(tmp_path):
    frames = [(n, time, points * [1, 1, 0, 1, 1] - [0, 0, 0.5, 0, 0]) for n, time, points in FRAMES]
    capture = open_capture(lab_files.bag(tmp_path / "walk", frames))
    assert capture.site.radars[0].position == (0, 0, 1.5)
    assert "1.5 m high" in capture.assumed[0]
    (tmp_path / "site.yaml").write_text("radars: [{file: walk.bag, axes: ros}]")
    assert_holds(next(open_capture(tmp_path).tables()), frames)
    (tmp_path / "room.yaml").write_text("{room: {x: [0, 4], y: [0, 4]}, radars: [{file: walk.bag}]}")
    with pytest.raises(InputError, match="position: missing"):
        open_capture(tmp_path / "room.yaml")
    with pytest.raises(InputError, match="one file of the capture"):
        open_capture(tmp_path / "walk.bag")


def test_units_apply_before_far_points_are_dropped(saved, tmp_path):
    saved("time,x,y\n0,1500,2500\n0.1,1500,2500\n", "a.csv")
    saved("radars: [{file: a.csv, position: [0, 0, 1], units: mm}]", "site.yaml")
    np.testing.assert_allclose(next(open_capture(tmp_path).tables())[["x", "y"]], [[1.5, 2.5]] * 2, rtol=1e-6)


def decoded_tracks(tmp_path, *arguments):
    done = CliRunner().invoke(app, ["decode", *map(str, arguments), "--tracks", "--out", str(tmp_path / "t.csv")])
    assert done.exit_code == 0, done.exception
    return pd.read_csv(tmp_path / "t.csv")


def test_on_chip_tracks_of_a_raw_recording(saved, tmp_path):
    def with_tracks(number, points):
        frame = bytearray(
            encode_frame("people-tracking", number, points)[: 40 + bool(len(points)) * (28 + 8 * len(points))]
        )
        frame += struct.pack("<II", 1010, 224) + b"".join(struct.pack("<I3f96x", i, i, 2, -1) for i in (0, 3))
        struct.pack_into("<I", frame, 12, len(frame))
        frame[32] += 1
        return bytes(frame)

    path = saved(b"".join(with_tracks(number, points) for number, _, points in frames_of([0, 2, 0])), "a.bin")
    assert decoded_tracks(tmp_path, path).iloc[:, 1:].to_numpy().tolist() == [
        [track, track, 2, -1, frame] for frame in range(3) for track in (0, 3)
    ]
    saved(
        "radars: [{file: a.bin, position: [5, 0, 2], yaw_deg: 90, frame_period_s: 0.1, clock_offset_s: 7}]", "site.yaml"
    )
    assert decoded_tracks(tmp_path, tmp_path).iloc[-1].tolist() == [7.2, 3, 3, 3, 1, 2]


def test_on_chip_tracks_of_real_replays_are_those_of_their_source(test_data, tmp_path):
    ours = decoded_tracks(tmp_path, test_data / "formats/replays")
    theirs = pd.read_csv(test_data / "people/seated/ti_tracks.csv.gz")
    both = ours.merge(theirs.assign(frame=(theirs["time"] / 0.055).round() + 1), on=["frame", "track"])
    assert len(both) == len(ours) >= 200
    np.testing.assert_allclose(both[["x_x", "y_x"]], both[["x_y", "y_y"]], atol=0.001)
