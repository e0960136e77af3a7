"""Writers of the files that labs have, for the benchmarks and the tests of the readers.

Each takes a path without a suffix and frames of (number, Unix time, points (n, 5) in TI's axes), and returns what it
wrote. They share no code with the readers.
"""

import json
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np

PROFILE = ["profileCfg 0 60.75 30 25 59.1 0 0 54.71 1 96 2950 2 1 36\n", "frameCfg 0 2 96 0 100 1 0\n"]
SCAN = """std_msgs/Header header
uint16 point_id
float32 x
float32 y
float32 z
float32 range
float32 velocity
uint16 doppler_bin
float32 bearing
float32 intensity"""
ECHO_HEADER = 'header: \n  seq: 0\n  stamp: \n    secs: {}\n    nsecs: {:9}\n  frame_id: "{}"\n'
CLOUD_FIELDS = (("x", 0), ("y", 4), ("z", 8), ("intensity", 16), ("velocity", 20))


def csv_rows(path, frames):
    rows = (f"{n},{time:.6f},{','.join(map(repr, row))}\n" for n, time, points in frames for row in points.tolist())
    return _text(path, ".csv", ["frame,time,x,y,z,doppler,snr\n"], rows)


def json_lines(path, frames):
    return _text(path, ".jsonl", (json.dumps(_named(*frame)) + "\n" for frame in frames))


def json_document(path, frames, indent=None):
    records = (",\n" * bool(i) + json.dumps(_named(*frame), indent=indent) for i, frame in enumerate(frames))
    return _text(path, ".json", ['{"device": {"name": "IWR6843"}, "frames": ['], records, ['], "end": 1}'])


def replays(path, frames, mounting=(2, 20, 15), drawn=True, per_file=100, first=1, tracks=()):
    """``mounting`` is the height, the turn to the right and the tilt. ``tracks`` are rows of id, x, y, z."""
    path.mkdir(exist_ok=True)
    (ca, ce), (sa, se) = np.cos(np.radians(mounting[1:])), np.sin(np.radians(mounting[1:]))
    turn = np.array([[ca, ce * sa, se * sa], [-sa, ce * ca, se * ca], [0, -se, ce]])
    frames = iter(frames)
    for index in count(first):
        if not (part := list(islice(frames, per_file))):
            break
        data = []
        for number, time, points in part:
            cloud = np.column_stack([points, np.zeros(len(points)), np.full(len(points), 255)])
            targets = np.pad(np.array(tracks, float).reshape(-1, 4), [(0, 0), (0, 12)])
            if drawn and len(data) < len(part) - 1:
                for xyz in (cloud[:, :3], targets[:, 1:4]):
                    xyz[:] = xyz @ turn.T + [0, 0, mounting[0]]
            frame = {"frameNum": number, "pointCloud": cloud.tolist(), "trackData": targets.tolist()}
            data.append({"frameData": frame | {"numDetectedPoints": len(points)}, "timestamp": time * 1000})
        profile = [*PROFILE, "fovCfg -1 70 70\n", "sensorPosition {} {} {}\n".format(*mounting)]
        (path / f"replay_{index}.json").write_text(json.dumps({"cfg": profile, "data": data}))
    return path


def echo_scans(path, frames, radars=("ti_mmwave",)):
    body = "point_id: {}\nx: {}\ny: {}\nz: {}\nrange: 2.0\nvelocity: {}\n"
    body += "doppler_bin: 8\nbearing: 0.0\nintensity: {}\n---\n"
    lines = (
        ECHO_HEADER.format(*divmod(ns, 10**9), name) + body.format(*row) for ns, name, row in _scans(frames, radars)
    )
    return _text(path, ".txt", lines)


def echo_clouds(path, frames):
    fields = "".join(
        f'  - \n    name: "{n}"\n    offset: {at}\n    datatype: 7\n    count: 1\n' for n, at in CLOUD_FIELDS
    )
    lines = (
        ECHO_HEADER.format(*divmod(round(time * 1e6) * 1000, 10**9), "/ti_mmwave_0")
        + f"height: 1\nwidth: {len(points)}\nfields: \n{fields}is_bigendian: False\npoint_step: 32\n"
        + f"row_step: {32 * len(points)}\ndata: {_cloud_bytes(points).tolist()}\nis_dense: True\n---\n"
        for _, time, points in frames
    )
    return _text(path, ".txt", lines)


def echo_csv(path, frames, radars=("ti_mmwave",)):
    names = "header.seq header.stamp header.frame_id point_id x y z velocity intensity"
    header = ",".join(["%time", *(f"field.{name}" for name in names.split())]) + "\n"
    rows = (f"{ns},0,{ns},{name},{','.join(map(repr, row))}\n" for ns, name, row in _scans(frames, radars))
    return _text(path, ".csv", [header], rows)


def bag(path, frames, storage="ros1", clouds=False, radars=("ti_mmwave",), topic="/ti_mmwave/radar_scan"):
    """``storage`` is ros1, sqlite3 or mcap."""
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    kind = "sensor_msgs/msg/PointCloud2" if clouds else "ti_mmwave_rospkg/msg/RadarScan"
    store.register({} if clouds else get_types_from_msg(SCAN, kind))
    make, serialize = store.types, store.serialize_ros1 if ros1 else store.serialize_cdr

    def header(ns, name):
        return make["std_msgs/msg/Header"](*[0] * ros1, make["builtin_interfaces/msg/Time"](*divmod(ns, 10**9)), name)

    def messages():
        fields = [make["sensor_msgs/msg/PointField"](name, at, 7, 1) for name, at in CLOUD_FIELDS]
        for _, time, points in frames if clouds else ():
            size, data = len(points), _cloud_bytes(points)
            yield round(time * 1e9), make[kind](header(0, radars[0]), 1, size, fields, False, 32, 32 * size, data, True)
        for ns, name, (index, x, y, z, velocity, snr) in () if clouds else _scans(frames, radars):
            yield ns, make[kind](header(ns, name), index, x, y, z, 2.0, velocity, 8, 0.0, snr)

    path = path.with_suffix(".bag") if ros1 else path
    plugin = None if ros1 else rosbag2.StoragePlugin[storage.upper()]
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin) as writer:
        connection = writer.add_connection(topic, kind, typestore=store)
        for ns, message in messages():
            writer.write(connection, ns, serialize(message, kind))
    return path


WRITERS = {
    "json lines": json_lines,
    "json": json_document,
    "replays": replays,
    "echo": echo_scans,
    "echo of clouds": echo_clouds,
    "echo -p": echo_csv,
    "ros 1": bag,
    "ros 1 clouds": partial(bag, clouds=True),
    "ros 2": partial(bag, storage="sqlite3"),
    "ros 2 mcap clouds": partial(bag, storage="mcap", clouds=True),
}


def _named(number, time, points):
    named = [dict(zip(("x", "y", "z", "v", "snr"), row, strict=True)) for row in points.tolist()]
    return {"ts": time, "frame": number, "points": named}


def _scans(frames, radars):
    """Each further radar sees the same points a metre farther away."""
    for _, time, points in frames:
        for index, (x, y, *rest) in enumerate(points.tolist()):
            for farther, name in enumerate(radars):
                yield round(time * 1e6) * 1000 + 20_000 * index, name, (index, y + farther, -x, *rest)


def _cloud_bytes(points):
    records = np.zeros((len(points), 8), "<f4")
    records[:, [0, 1, 2, 5, 4]] = points[:, [1, 0, 2, 3, 4]] * [1, -1, 1, 1, 1]
    return records.view(np.uint8).ravel()


def _text(path, suffix, *parts):
    path = Path(path).with_suffix(suffix)
    with path.open("w") as file:
        for part in parts:
            file.writelines(part)
    return path
