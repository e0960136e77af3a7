"""The live page and the report's replay, in headless Chromium."""

import http.client
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import pandas as pd
import pytest

from jcas_pipelines.cli.runner import fuse_capture
from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.live.page import serve_page
from jcas_pipelines.live.room import LiveRoom
from jcas_pipelines.live.sources import Replay
from jcas_pipelines.radar.capture import open_capture, write_capture
from jcas_pipelines.radar.link.stream import Chunk
from jcas_pipelines.report.page import write_page
from jcas_pipelines.report.sections.capture import capture_section

# The centre of the pixels in the tracks' colour, on each half of the canvas, as a share of its width; NaN if none.
INK = """() => {
  const canvas = document.querySelector('canvas'), size = canvas.width, halves = [[], []];
  const data = canvas.getContext('2d').getImageData(0, 0, size, canvas.height).data;
  for (let i = 0; i < size * canvas.height; i++)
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


class Run:
    """A live run whose radars can be unplugged, and whose fusion or page can be frozen."""

    def __init__(self, scene):
        self.room = LiveRoom(scene.site, 0.05, FusionSettings())
        self.unplugged, self.fusing, self.answering = set(), threading.Lock(), threading.Lock()
        self.quiet = False  # the radars send frames without detections
        self._view, self.room.view = self.room.view, self.view

    def view(self):
        with self.answering:
            return self._view()

    def take(self, chunk):
        if self.quiet:
            chunk = chunk._replace(frames=[frame._replace(points=frame.points[:0]) for frame in chunk.frames])
        if chunk.radar not in self.unplugged:
            self.room.take(chunk)

    def fuse(self, stop):
        for _ in self.room.updates(None, stop):
            with self.fusing:
                pass


@contextmanager
def running(scene, title="lab", port=0):
    run, source, stop = Run(scene), Replay(scene.folder), threading.Event()
    source.listeners.append(run.take)
    thread = threading.Thread(target=run.fuse, args=(stop,), daemon=True)
    with source, serve_page(run.room, title, port) as run.address:
        thread.start()
        try:
            yield run
        finally:
            stop.set()
            thread.join()


def cells(page, table):
    return page.evaluate(
        f"[...document.querySelectorAll('.{table} tbody tr')].map(r => [...r.cells].map(c => c.textContent))"
    )


def status(page, state):
    return page.locator(f"[role=status][data-state={state}]").inner_text()


def assert_shows_the_scene(page, scene, until):
    until(lambda: scene.shows_both([(float(x), float(y)) for _, x, y in cells(page, "people")]))
    until(lambda: page.evaluate(INK) == pytest.approx([0.39, 0.64], abs=0.08))
    assert [name[2:] for name, *_ in cells(page, "radars")] == scene.names
    assert page.locator(".room :is(img, i)").count() == 0


def assert_shows_nobody(page):
    assert cells(page, "people") == []
    assert cells(page, "zones")[0][:2] == ["<i>desk", "unknown"]
    assert pd.isna(page.evaluate(INK)).all()


def test_the_live_page_shows_people_and_counts_and_asks_nobody_else(scene, room, page, until):
    asked = set()
    page.on("request", lambda request: asked.add(urlsplit(request.url).netloc))
    with running(scene, "<b>lab</b>") as run:
        page.goto(run.address)
        assert_shows_the_scene(page, scene, until)
        assert page.locator("h1").inner_text() == "<b>lab</b>"
        until(lambda: cells(page, "zones")[0][1] == "1" and cells(page, "lines") != [["door", "0 left, 0 right"]])
        run.room.findings = [Finding("west", "rate", level, "<b>Slow.") for level in (Level.NOTE, Level.WARNING)]
        assert page.locator(".warning").inner_text() == "Radar 'west': <b>Slow."
        with page.expect_response("**/heat") as heat:
            page.get_by_role("checkbox").check()
        assert {round(x / 2) for x, _, _ in heat.value.json()["cells"]} == {1, 2}
    assert "has ended" in status(page, "ended")
    assert_shows_nobody(page)
    assert asked == {urlsplit(run.address).netloc}


def test_a_blind_page_gives_no_count(scene, room, page, until):
    with running(scene) as run:
        page.goto(run.address)
        assert_shows_the_scene(page, scene, until)
        run.unplugged = {0}
        until(lambda: "west is silent" in status(page, "partial"))
        run.unplugged = {0, 1, 2}
        assert "not known whether anybody is here" in status(page, "blind")
        assert [rate for _, rate, _ in cells(page, "radars")] == ["silent"] * 3
        assert_shows_nobody(page)
        run.unplugged = set()
        assert_shows_the_scene(page, scene, until)


def test_people_whom_no_radar_detects_are_shown_as_held(scene, room, page, until):
    with running(scene) as run:
        page.goto(run.address)
        assert_shows_the_scene(page, scene, until)
        run.quiet = True
        until(lambda: status(page, "live") == "2 people (2 held) in view." and "(held)" in str(cells(page, "people")))


def test_a_frozen_run_shows_nobody_until_it_goes_on(scene, room, page, until):
    with running(scene) as run:
        page.goto(run.address)
        for lock, cause in ((run.fusing, "stopped updating"), (run.answering, "does not answer")):
            assert_shows_the_scene(page, scene, until)
            with lock:
                until(lambda cause=cause: cause in status(page, "frozen"))
                assert_shows_nobody(page)
        assert_shows_the_scene(page, scene, until)


def test_a_restarted_run_shows_nothing_of_the_last_one(scene, room, page, until):
    with running(scene) as run:
        page.goto(run.address)
        assert_shows_the_scene(page, scene, until)
    with serve_page(LiveRoom(scene.site, 0.05, FusionSettings()), "again", urlsplit(run.address).port):
        page.get_by_role("heading", name="again").wait_for()
        assert status(page, "waiting") == "Waiting for the radars."
        assert_shows_nobody(page)


def test_another_site_cannot_read_it(room, page):
    with serve_page(room, "lab") as address, serve_page(room, "other") as other:
        page.route(other, lambda route: route.fulfill(body="another site", content_type="text/html"))
        page.goto(other)
        read = "url => fetch(url).then(answer => answer.text(), () => 'blocked')"
        assert "other" in page.evaluate(read, f"{other}run")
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
def test_only_its_own_host_and_origin_are_answered(room, path, headers, status):
    with serve_page(room, "lab") as address:
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        assert (answer.status, b"tracks" in answer.read()) == (status, status == 200)
        assert answer.getheader("Access-Control-Allow-Origin") is None
        connection.close()


def test_a_port_in_use_is_named(room):
    with serve_page(room, "") as address, pytest.raises(InputError, match="cannot use port"):
        serve_page(room, "", urlsplit(address).port).__enter__()


def test_the_report_replays_a_capture_through_its_outage_on_the_clock_of_its_positions(scene, page, home, until):
    (lap,) = open_capture(scene.folder).tables()
    write_capture(home / "two laps", scene.site, [lap.assign(time=lap.time + start) for start in (100, 108)])
    with ThreadPoolExecutor() as thread:  # Dagster and Playwright each want their thread's event loop
        tables = thread.submit(fuse_capture, home / "two laps").result()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(write_page(home / "page.html", "Report", [capture_section(home, tables)]).as_uri())
    assert_shows_the_scene(page, scene, until)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert "west for 4 s in 1 outage" in page.locator(".summary").inner_text()

    page.get_by_role("slider").fill("25")
    assert page.locator("output").inner_text() == "Time 102.50 s. 2 people in view."
    stored = tables["positions"].frame().query("abs(time - 102.5) < 0.01")
    assert cells(page, "people") == [[str(row.track), f"{row.x:.2f}", f"{row.y:.2f}"] for row in stored.itertuples()]
    assert [rate for _, rate, _ in cells(page, "radars")] == ["20.0"] * 3
    assert cells(page, "zones")[0][1:3] == ["1", "1"]
    page.get_by_role("slider").fill("70")
    assert page.locator("output").inner_text().startswith("Time 107.00 s. No radar is heard")
    assert_shows_nobody(page)
    page.get_by_role("button").click()
    assert_shows_the_scene(page, scene, until)


def test_a_view_is_strict_json(room):
    assert len(json.loads(json.dumps(room.view(), allow_nan=False))["points"][0]) == 100
