"""CSV files as labs export them and as people save them."""

import gzip
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.csv_output import write_csv
from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.formats import blocks
from jcas_pipelines.radar.radar_file import EXPORT_COLUMNS, RadarFile
from jcas_pipelines.radar.truth import read_truth

NAN = np.nan
NOON = datetime(2024, 3, 5, 12, tzinfo=UTC).timestamp()
CLEAN = "frame,time,x,y,z,doppler,snr\n4,0.5,-1.5,2,0.25,0.5,12\n4,0.5,1,3,0.5,-1,15.5\n5,0.6,1.25,3,0.75,0,9\n"
ROWS = [[4, 0.5, -1.5, 2, 0.25, 0.5, 12], [4, 0.5, 1, 3, 0.5, -1, 15.5], [5, 0.6, 1.25, 3, 0.75, 0, 9]]
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def rows(content):
        (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return pd.concat(RadarFile(tmp_path / "a.csv").export(empty_frames=True))[list(EXPORT_COLUMNS)].to_numpy()

    return rows


SAVED = {
    "gzip": gzip.compress(CLEAN.encode()),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r").rstrip(),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t").upper(),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.split()),
    "title": b"Hall, Stra\xdfe 3\n\n" + CLEAN.encode(),
    "units row": f"{HEADER}\n-,s,m,m,-,m/s,dB\n{BODY}",
    "empty rows": CLEAN.replace("\n5,", "\n\n   \n,,,,,,\n5,") + ",,\n",
    "zero rows": CLEAN.replace("\n4,0.5,1,", "\n0,0,0,0,0,0,0\n4,0.5,1,"),
    "joined logs": CLEAN.replace("\n5,", f"\n{HEADER}\n5,"),
    "separator after rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator after header": f"{HEADER},\n{BODY}",
    "index column": "," + "\n7,".join(CLEAN.split()),
    "cut last row": CLEAN + "6,0.7,1.",
    "frame written once": CLEAN.replace("\n4,0.5,1,", "\n,,1,"),
    "typographic minus": CLEAN.replace("-", "−"),
    "units": "Frame,t_ms,X (cm),y_mm,Z [m],Velocity (km/h),SNR [0.1 dB]\n"
    "4,500,-150,2000,0.25,1.8,120\n4,500,100,3000,0.5,-3.6,155\n5,600,125,3000,0.75,0,90\n",
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("block", [7, 1 << 20])
def test_ways_of_saving_give_the_same_points(read, monkeypatch, name, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    np.testing.assert_allclose(read(SAVED[name]), ROWS, rtol=1e-6)


SPLIT = "1,1,1,2,3,0.5,40,2024,3,5,12,0,0.25\n2,0,0,0,0,0,0,2024,3,5,12,0,0.35\n"
SPLIT_ROWS = [[1, NOON + 0.25, 1, 2, 3, 0.5, 40], [2, NOON + 0.35, *[NAN] * 5]]
EXPORTS = [
    ("frame,DetObj#,x,y,z,v,snr,noise\n0,0,1,2,3,0.5,171,960\n", [[0, NAN, 1, 2, 3, 0.5, 17.1]]),
    ("Frame #,# Obj,X,Y,Z,Doppler,Intensity,y,m,d,h,m,s\n" + SPLIT, SPLIT_ROWS),
    ("Frame #,# Obj,X,Y,Z,Doppler,Intensity,y,m,d,h,,s\n" + SPLIT, SPLIT_ROWS),
    ("Frame #,# Obj,X,Y,Z,Doppler,Intensity,,m,d,h,m.1,s\n" + SPLIT, SPLIT_ROWS),
    (",# Obj,X,Y,Z,Doppler,Intensity,y,m,d,h,m,s\n" + SPLIT, SPLIT_ROWS),
    ("Frame #,# Obj,X,Y,Z,Doppler,Intensity,,y,m,d,h,m,s\n" + SPLIT, SPLIT_ROWS),
    (
        "Frame #,# Obj,X,Y,Z,Doppler,Intensity,Abs Time\n7,1,1,2,3,0.5,6,1.6173e+09\n8,1,1,2,3,0.5,6,1.6173e+09\n",
        [[7, NAN, 1, 2, 3, 0.5, 6], [8, NAN, 1, 2, 3, 0.5, 6]],
    ),
    (
        "Frame,Timestamp,X [m],Y [m],Z [m],Doppler [m/s]\n1,1709640000.123456,1,2,3,0.5\n",
        [[1, NOON + 0.123456, 1, 2, 3, 0.5, NAN]],
    ),
    (
        'numObj,x,y,z,velocity,timestamp\n0,[],[],[],[],05/03/2024 12:00:00\n2,"[1, 4]","[2\n 5]",'
        '"[np.float32(3.0), np.float32(6.0)]","[0.5, -0.5]",05/03/2024 12:00:01\n',
        [[0, NOON, *[NAN] * 5], [1, NOON + 1, 1, 2, 3, 0.5, NAN], [1, NOON + 1, 4, 5, 6, -0.5, NAN]],
    ),
    (
        "timestamp,x,y\n0,1,2\n1,3,4\n0,5,6\n",
        [[0, NAN, 1, 2, *[NAN] * 3], [0, NAN, 3, 4, *[NAN] * 3], [1, NAN, 5, 6, *[NAN] * 3]],
    ),
    ("frame,range,azimuth_deg,elevation_deg\n1,2,90,30\n", [[1, NAN, 3**0.5, 0, 1, NAN, NAN]]),
]


@pytest.mark.parametrize(("text", "rows"), EXPORTS, ids=[text.split("\n")[0] for text, _ in EXPORTS])
def test_exports_seen_in_the_wild(read, text, rows):
    np.testing.assert_allclose(read(text), rows, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "cell", "seconds"),
    [
        ("time", "2024-03-05T13:00:00.25+01:00", NOON + 0.25),
        ("time", "2024/03/05 12:00:00", NOON),
        ("time", "20240305_120000.5", NOON + 0.5),
        ("time", "05.03.2024 12:00:00", NOON),
        ("time", "25/03/24 12:00:00", NOON + 20 * 86400),
        ("time", "3/25/2024 1:00:00 PM", NOON + 20 * 86400 + 3600),
        ("time", "5 Mar 2024 12:00:00", NOON),
        ("time [mdy]", "03/05/2024 12:00:00", NOON),
        ("time", "12:00:01.5", 43201.5),
        ("time", "1709640000250", NOON + 0.25),
        ("time", "1709640000250000000", NOON + 0.25),
    ],
)
def test_spellings_of_time(read, name, cell, seconds):
    assert read(f"{name},x,y\n{cell},1,2\n")[0, 1] == pytest.approx(seconds, abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (BODY, "no header with the columns x, y"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (CLEAN.replace("1.25", "about 1"), "line 4: column 'x': 'about 1' is not a number"),
        (CLEAN.replace("-1.5", "(1.5)"), r"line 2: column 'x': '\(1.5\)' is not a number"),
        (CLEAN.replace("1.25", "1,25"), "line 4: .* has 8 cells, not 7"),
        (CLEAN.replace("\n5,", "\n5.5,"), "line 4: column 'frame': '5.5' is not a whole"),
        (CLEAN.replace("snr", "X"), "'x' and 'X' could both be x"),
        (CLEAN.replace(",x,", ",x [px],"), "the unit 'px' is not known"),
        ("frame,x,y\n1,1500,2500\n", r"add the unit .*'x \[mm\]'"),
        ("frame,range,azimuth\n1,2,1\n", r"add \[deg\] or \[rad\]"),
        ("time,x,y\n05/03/2024 12:00:00,1,2\n", "line 2: .*day first or month first"),
        ("time,x,y\n2024-03-05 12:00:00,1,2\nsoon,1,2\n", "line 3: column 'time': 'soon' is not a time"),
        ('x,y\n"[1, 2]",[3]\n', "line 2: column 'y': .*1 values for 2 points"),
        pytest.param(gzip.compress(CLEAN.encode())[:-12], "damaged or cut short", id="cut gzip"),
        pytest.param("x,y\n" + "1,2\n" * 70_000, "over 65,536 points", id="one frame"),
        pytest.param('x,y\n"' + "1" * (9 << 20), "unclosed quote", id="long row"),
    ],
)
def test_bad_files_get_a_message(read, content, message):
    with pytest.raises(InputError, match=f"a.csv: .*{message}"):
        read(content)


def test_a_gzip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(blocks, "FREE_INFLATION_BYTES", 0)
    with pytest.raises(InputError, match="inflates to over 200 times"):
        read(gzip.compress(b"x,y\n" + b"1,2\n" * 1_000_000))


def test_points_without_a_coordinate_are_dropped_and_counted(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN + "5,0.6,n/a,1,1,0,9\n5,0.6,inf,1,1,0,9\n5,0.6,1,1,1,,\n")
    recording = RadarFile(tmp_path / "a.csv")
    assert (recording.edges.tolist(), recording.source.losses.points_dropped) == ([0, 2, 4], 2)


@given(st.sampled_from([*SAVED.values(), *(text for text, _ in EXPORTS)]), st.data())
def test_any_edit_gives_points_or_a_message(tmp_path_factory, content, data):
    content = content if isinstance(content, bytes) else content.encode()
    at = data.draw(st.integers(0, len(content)))
    edit = data.draw(st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"e999", b"[", b"-", b":", b"\0"]))
    path = tmp_path_factory.getbasetemp() / "edited.csv"
    path.write_bytes(content[:at] + edit + content[at + data.draw(st.integers(0, 9)) :])
    try:
        tables = list(RadarFile(path, period=0.1).export())
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(np.isfinite(table[["x", "y"]].to_numpy()).all() for table in tables)


def test_an_authors_own_export_equals_our_decoding_of_their_recording(test_data):
    for name in ("2d", "3d"):
        raw, text = (RadarFile(test_data / f"ti/iwr6843-sdk36/{name}.{kind}") for kind in ("bin", "csv"))
        np.testing.assert_array_equal(text.edges, raw.edges)
        np.testing.assert_array_equal(text.points(0, 9)[:, :3], raw.points(0, 9)[:, :3])


def test_a_row_counter_is_not_a_time(test_data):
    (table,) = RadarFile(test_data / "csv/gesture-frame.csv").export()
    assert table["time"].isna().all()
    np.testing.assert_allclose(table["snr"], [17.1, 22.5, 17.4], rtol=1e-6)


def test_truth(tmp_path):
    path = tmp_path / "truth.csv"
    path.write_text("Walk 3\nPerson;Time;X [cm];Y [cm]\nB;0,2;100;250\nA;0,1;50;200\n;0,3;;\n")
    assert read_truth(path).to_numpy().tolist() == [[0.1, 2, 0.5, 2], [0.2, 1, 1, 2.5]]
    path.write_text("time,target,x,y\n")
    assert read_truth(path).dtypes.to_dict() == {"time": float, "target": np.int64, "x": float, "y": float}
    path.write_text("time,target,x,y\n1,7,1,1\n0,3.0,2,2\n1,7.0,1,1\n")
    assert read_truth(path).to_numpy().tolist() == [[0, 3, 2, 2], [1, 7, 1, 1]]
    lacking = ("0,1,1,\n", "data row 1 lacks"), ("0,,,\n1,,1,1\n", "data row 2 lacks")
    for rows, message in (*lacking, ("0,1,1,1\n0,1,2,2\n", "in two places")):
        path.write_text("time,target,x,y\n" + rows)
        with pytest.raises(InputError, match=message):
            read_truth(path)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_output_is_exact_inert_and_all_or_nothing(tmp_path, name):
    table = pd.DataFrame({"radar": pd.Categorical(["=1+1", 'a,"b']), "time": [NOON + 0.000125, NAN]})
    assert write_csv([table, table[:0], table], tmp_path / name, ["time", "radar"]) == 4

    def failing():
        yield table
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_csv(failing(), tmp_path / name, ["time"])
    written = pd.read_csv(tmp_path / name)
    assert written["radar"].tolist() == ["'=1+1", 'a,"b'] * 2
    np.testing.assert_allclose(written["time"], table["time"].tolist() * 2, rtol=0, atol=1e-6)
    assert [path.name for path in tmp_path.iterdir()] == [name]
