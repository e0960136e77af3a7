"""The live page and the report's replay, in headless Chromium."""

import http.client
import json
import shutil
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.live.page import serve_page
from jcas_pipelines.live.room import LiveRoom
from jcas_pipelines.live.sources import Replay
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.link.stream import Chunk
from jcas_pipelines.report.replay import replay_html

# The centre of the pixels in the tracks' colour, on each half of the canvas, as a share of its width.
INK = """() => {
  const canvas = document.querySelector('canvas'), size = canvas.width, halves = [[], []];
  const data = canvas.getContext('2d').getImageData(0, 0, size, size).data;
  for (let i = 0; i < size * size; i++)
    if (data[4 * i + 3] > 200 && Math.hypot(data[4 * i] - 28, data[4 * i + 1] - 36, data[4 * i + 2] - 48) < 20)
      halves[+(i % size > size / 2)].push((i % size) / size);
  return halves.map((half) => half.reduce((a, b) => a + b, 0) / half.length);
}"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def room(scene):
    room = LiveRoom(scene.site, 0.05, FusionSettings())
    for radar, frame in Replay(scene.folder).playback.frames:
        room.take(Chunk(radar, frame.time, b"", [frame]))
    for number in range(60):
        room.step(0.05 * number)
    return room


@pytest.fixture(scope="module")
def tables(scene):
    fused = fuse_capture(scene.folder, FusionSettings())
    points = pd.concat(clean(open_capture(scene.folder).tables(), scene.site, FusionSettings()))
    return points, fused.posteriors, fused.positions, fused.load


def assert_shows_the_scene(page, scene):
    page.wait_for_selector(".people tbody tr:nth-child(2)")
    rows = [row.split() for row in page.locator(".people tbody tr").all_inner_texts()]
    assert scene.shows_both([(float(x), float(y)) for _, x, y in rows])
    assert page.evaluate(INK) == pytest.approx([0.36, 0.64], abs=0.06)
    assert [text[2:] for text in page.locator(".radars tbody td:first-child").all_inner_texts()] == scene.names
    assert page.locator("img").count() == 0


def test_the_live_page_shows_the_people_and_asks_nobody_else(scene, room, page):
    asked = set()
    page.on("request", lambda request: asked.add(urlsplit(request.url).netloc))
    with serve_page(scene.site, "<b>lab</b>", room.view) as address:
        page.goto(address)
        assert_shows_the_scene(page, scene)
        assert page.locator("h1").inner_text() == "<b>lab</b>"
    page.get_by_text("The run has ended").wait_for()
    assert asked == {urlsplit(address).netloc}


def test_another_site_cannot_read_it(scene, room, page):
    with serve_page(scene.site, "lab", room.view) as address, serve_page(scene.site, "other", lambda: None) as other:
        page.route(other, lambda route: route.fulfill(body="another site", content_type="text/html"))
        page.goto(other)
        read = "url => fetch(url).then(answer => answer.text(), () => 'blocked')"
        assert "other" in page.evaluate(read, f"{other}state")
        assert page.evaluate(read, f"{address}state") == "blocked"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/state", {}, 200),
        ("/state", {"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ("/state", {"Host": "rebound.example"}, 403),
        ("/state", {"Host": "localhost.example"}, 403),
        ("/state", {"Origin": "http://other.example"}, 403),
        ("/state", {"Origin": "null"}, 403),
        ("/../page.py", {}, 404),
    ],
)
def test_only_its_own_host_and_origin_are_answered(scene, room, path, headers, status):
    with serve_page(scene.site, "lab", room.view) as address:
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        assert (answer.status, b"tracks" in answer.read()) == (status, status == 200)
        assert answer.getheader("Access-Control-Allow-Origin") is None
        connection.close()


def test_a_port_in_use_is_named(scene):
    with serve_page(scene.site, "", dict) as address, pytest.raises(InputError, match="cannot use port"):
        serve_page(scene.site, "", dict, urlsplit(address).port).__enter__()


def test_the_replay_plays_without_a_server(scene, tables, page):
    page.set_content(replay_html(scene.site, *tables))
    assert_shows_the_scene(page, scene)
    assert page.locator(".radars tbody td:nth-child(2)").all_inner_texts() == ["20.0"] * 3
    clock = page.locator("output").inner_text()
    page.get_by_role("button").click()
    page.wait_for_function("clock => document.querySelector('output').textContent != clock", arg=clock)


def test_the_replay_of_an_empty_room_without_bounds_works(scene, tables, page):
    points, posteriors, positions, load = tables
    site = scene.site.model_copy(update={"room": None})
    page.set_content(replay_html(site, points.assign(x=np.nan, y=np.nan), posteriors[:0], positions[:0], load))
    assert page.locator(".radars tbody tr").count() == 3
    assert page.locator(".people tbody tr").count() == 0


def test_the_replay_does_not_grow_with_the_capture(scene, tables):
    def size(laps):
        repeated = [pd.concat(table.assign(time=table.time + 5 * lap) for lap in range(laps)) for table in tables]
        return len(replay_html(scene.site, *repeated))

    assert size(60) < 1.2 * size(20) < 1e6


def test_a_view_is_strict_json(room):
    assert len(json.loads(json.dumps(room.view(), allow_nan=False))["points"][0]) == 100
