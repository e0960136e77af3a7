"""The charts and the replay of stored tables."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.site import Radar, Room, Site
from jcas_pipelines.report import style
from jcas_pipelines.report.charts.by_table import CHARTS
from jcas_pipelines.report.charts.floors import MAX_MARKS
from jcas_pipelines.report.charts.svg import LEFT, RIGHT, THIN, WIDTH, Chart
from jcas_pipelines.report.page import ROWS_SHOWN, Section, write_page
from jcas_pipelines.report.sampling import sample
from jcas_pipelines.report.sections.names import capture_name, find_captures
from jcas_pipelines.report.web.replay import MAX_VIEWS, replay_html
from jcas_pipelines.store import parquet
from jcas_pipelines.store.provenance import Origin
from jcas_pipelines.store.sources import Sources
from jcas_pipelines.tables import TABLES

NAME = "</text><script>&"
SITE = Site(room=Room(x=(0, 6), y=(0, 6)), radars=[Radar(name=NAME, position=(0, 0, 1))])
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Store a table in many pieces, with a row at each of these times. Its other numbers are 1."""
    monkeypatch.setattr(parquet, "ROWS_PER_GROUP", 1000)
    config = {"site": SITE.model_dump(mode="json"), "period_s": 0.1, "fusion": {"mode": "tracked", "viewpoint": None}}

    def store(name, times, **columns):
        fill = {"VARCHAR": NAME, "BOOLEAN": True}
        values = {column.name: fill.get(column.type, 1) for column in TABLES[name].columns}
        values |= {"time": times, "start_time": times, "end_time": times + 1, "cov_xy": 0} | columns
        rows = pd.DataFrame(values)[TABLES[name].names]
        draft = parquet.Draft(TABLES[name], tmp_path / f"{name}.parquet", Origin("run", config))
        for start in range(0, len(rows), 1000):
            draft.append(rows[start : start + 1000])
        return draft.close()

    return store


def drawn(chart):
    """A chart's words, and the pixels of each of its paths."""
    root = ElementTree.fromstring(chart.svg())
    paths = [re.findall(r"[ML](\S+) ([-\d.]+)", path.get("d")) for path in root.find(f"{SVG}defs").iter(f"{SVG}path")]
    return [text.text for text in root.iter(f"{SVG}text")], [np.array(path, float) for path in paths]


@pytest.mark.parametrize("name", CHARTS)
@pytest.mark.parametrize("times", [[0.0], 1.8e9 + np.arange(50) / 10], ids=["one row", "Unix times"])
def test_each_table_has_a_chart_in_which_names_stay_text(stored, name, times):
    chart = CHARTS[name](stored(name, np.array(times)))
    assert any(map(len, drawn(chart)[1]))
    assert "<script" not in chart.svg()


def test_marks_lie_where_the_data_does_and_a_hall_is_folded():
    chart = Chart("", (0, 4), (0, 2), ("x", "y"))
    chart.dots([1, np.nan], [1.5, 0], "red")
    metre = (WIDTH - LEFT - RIGHT) / 4
    np.testing.assert_allclose(drawn(chart)[1][0], [[metre, metre / 2]])
    for x, y in (((0, 100), (0, 6)), ((0, 6), (0, 40))):
        strips = ElementTree.fromstring(Chart("", x, y, ("x", "y")).svg()).findall(f"{SVG}svg")
        assert min(float(strip.get(side)) for strip in strips for side in ("width", "height")) >= THIN


def test_charts_cover_the_whole_of_a_long_table(stored):
    times = np.arange(20_000) / 10
    positions = stored("positions", times)
    assert np.histogram(sample(positions, MAX_MARKS)["time"], 4)[0] == pytest.approx([MAX_MARKS / 4] * 4, rel=0.1)
    assert "3,000 of 20,000" in CHARTS["positions"](positions).title
    words, (load,) = drawn(CHARTS["sidelink_load"](stored("sidelink_load", times, bytes=1000)))
    assert {"30", "time (minutes)", "kbit/s", NAME} <= set(words)
    assert np.ptp(load, axis=0) == pytest.approx([WIDTH - LEFT - RIGHT, 0], rel=0.02, abs=0.01)


@pytest.mark.parametrize("gap_s", [0, 26, 86_400])
def test_a_replay_runs_from_the_first_update_to_the_last_in_bounded_size(stored, gap_s):
    times = np.arange(1, 5001) / 10 + gap_s * (np.arange(5000) >= 2500)
    names = ("positions", "sidelink_load", "cleaned_points", "fused_posteriors")
    html = replay_html(
        {name: stored(name, times) for name in names} | {"capture_truth": stored("capture_truth", times[:0])}
    )
    views = json.loads(re.search(r"parentElement, (.*)\);", html)[1])["views"]
    assert (views[0]["time"], views[-1]["time"]) == (times[0], times[-1])
    assert MAX_VIEWS / 2 < len(views) <= MAX_VIEWS
    assert np.mean([view["silent"][0] for view in views]) == pytest.approx(min(gap_s / (500 + gap_s), 0.5), abs=0.01)
    assert views[-1]["tracks"] == [[1, 1, 1, 1, 1, True]]
    assert views[-1]["points"] == [[1, 1]]


def test_a_long_replays_pace_is_a_plain_number(stored):
    times = np.arange(1, 501) * 100.0
    names = ("positions", "sidelink_load", "cleaned_points", "fused_posteriors", "capture_truth")
    assert re.search(r"plays [\d,.]+ times as fast", replay_html({name: stored(name, times) for name in names}))


def test_a_capture_is_found_by_its_path_and_a_shared_name_hides_none(home, tmp_path):
    folders = [tmp_path / day / "Büro 3" for day in ("monday", "tuesday")]
    ids = [Sources(home, "captures").register(folder.name, str(folder)) for folder in folders]
    assert [capture_name(home, each) for each in ids] == ["Büro 3"] * 2
    assert find_captures(home, "Büro 3", ids) == ids
    for wanted in (folders[1], folders[1] / "site.yaml", ids[1]):
        assert find_captures(home, str(wanted), ids) == ids[1:]
    with pytest.raises(InputError, match="no results"):
        find_captures(home, str(tmp_path / "friday" / "Büro 3"), ids)


def test_a_page_says_what_it_leaves_out_and_stacks_panels_for_a_phone(tmp_path):
    figure, panels = style.panels(2)
    section = Section("BMI", tables=[pd.DataFrame({"n": range(ROWS_SHOWN + 1)})], figures={"Two panels": figure})
    page = write_page(tmp_path / "page.html", "Title", [section]).read_text("utf-8")
    assert f"first {ROWS_SHOWN} of {ROWS_SHOWN + 1} rows" in page
    assert "mutual information" in page and "GOSPA" not in page
    assert "<source media" in page
    assert panels[0].get_position().y0 > panels[1].get_position().y1
