import pandas as pd
import pytest
from typer.testing import CliRunner

from jcas_pipelines.cli.app import app
from jcas_pipelines.fusion.analysis import analyse_capture
from jcas_pipelines.fusion.scoring.files import score_files
from jcas_pipelines.store.catalogue import query


def test_the_command_stores_the_librarys_answers_and_an_outage_is_unknown(make_capture, tmp_path, home):
    folder, out = make_capture(tmp_path / "lab", seconds=15), tmp_path / "paths.csv"
    for name in ("south", "west", "east"):
        points = pd.read_csv(folder / f"{name}.csv")
        points[~points.time.between(6, 11)].to_csv(folder / f"{name}.csv", index=False)
    printed = CliRunner().invoke(app, ["fuse", str(folder), "--hindsight", "--out", str(out)], catch_exceptions=False)
    assert "aisle" in printed.stdout

    expected = analyse_capture(folder)
    pd.testing.assert_frame_equal(pd.read_csv(out), expected["trajectories"], check_dtype=False)
    for name, rows in expected.items():
        assert len(rows), name
        stored = query(home, f"SELECT {', '.join(rows)} FROM {name} ORDER BY ALL")
        pd.testing.assert_frame_equal(stored, rows.sort_values(list(rows), ignore_index=True), check_dtype=False)
    unknown = query(home, "SELECT start_time, end_time FROM occupancy WHERE people IS NULL")
    assert unknown.to_numpy().ravel().tolist() == pytest.approx([6.1, 11.1] * 3, abs=0.21)
    stored, by_file = query(home, "FROM scores WHERE source = 'trajectories'"), score_files(out, folder / "truth.csv")
    assert stored.loc[0, list(by_file)].to_dict() == pytest.approx(by_file)


def test_the_library_mends_a_capture_with_swapped_axes_and_says_so(make_capture, tmp_path):
    folder = make_capture(tmp_path / "lab", seconds=10)
    right, points = analyse_capture(folder), pd.read_csv(folder / "west.csv")
    points = points.assign(x=points.y, y=-points.x)  # as ROS has them
    points.to_csv(folder / "west.csv", index=False)
    with pytest.warns(UserWarning, match="west"):
        mended = analyse_capture(folder)
    assert mended["people"].distance_m.tolist() == pytest.approx(right["people"].distance_m.tolist(), rel=0.02)


def test_the_command_says_where_it_has_put_a_lone_radar(make_capture, tmp_path):
    recording = (make_capture(tmp_path / "lab") / "west.csv").rename(tmp_path / "west.csv")
    printed = CliRunner().invoke(app, ["fuse", str(recording)], catch_exceptions=False)
    assert "the radar is at x = y = 0, and by its points 1.2 m high" in printed.stdout
