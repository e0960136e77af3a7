"""Nodes that talk through a real mosquitto."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from itertools import islice

import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.header import Kind
from jcas_pipelines.fusion.messages import MAX_MESSAGE_BYTES, decode
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.live.broker import MAX_UNSENT, Address, Broker
from jcas_pipelines.live.node import QUEUED_FRAMES, LiveNode
from jcas_pipelines.live.sources import Replay
from jcas_pipelines.radar.link.ports import host_time
from jcas_pipelines.radar.link.stream import Chunk


@pytest.fixture
def start_node(scene):
    """Run a node in a thread, until the test ends or its ``stop`` is called."""
    with ExitStack() as nodes:

        def start(broker, index, mode="tracked", site=scene.site):
            said, halt, own = [], threading.Event(), nodes.enter_context(ExitStack())
            node = LiveNode(site, index, 0.05, FusionSettings(mode=mode), Address.parse(broker.url), said.append)
            if index is not None:
                source = Replay(scene.folder, [node.name], start=0)
                source.listeners.append(node.take)
                own.enter_context(source)
            thread = threading.Thread(target=node.run, args=(None, halt, lambda _: None))
            thread.start()
            own.callback(thread.join)
            own.callback(halt.set)
            node.stop, node.said = own.close, said
            return node

        yield start


def sees_both(scene, broker, node, heard):
    report = broker.latest("positions", node)
    places = [(person["x"], person["y"]) for person in report["positions"]] if report else []
    return scene.shows_both(places) and set(report["heard"]) == set(heard)


@pytest.mark.parametrize(
    ("mode", "kinds"),
    [("tracked", {Kind.TRACKED}), ("federation", {Kind.POSTERIOR, Kind.SCENE}), ("cooperation", {Kind.POINTS})],
)
def test_all_see_both_people_and_only_cooperation_sends_points(scene, mosquitto, start_node, until, mode, kinds):
    broker, names = mosquitto(), set(scene.names)
    for index in (0, 1, 2, None):
        start_node(broker, index, mode)
    everyone = names | {"server"} if mode == "federation" else names
    for name in (*names, "server"):
        until(lambda name=name: sees_both(scene, broker, name, everyone - {name}))
    until(lambda: (broker.latest("status", "west") or {}).get("updates", 0) > 20)
    messages = list(broker.messages)
    assert {topic.split("/")[1] for topic, _ in messages} - {"heat_map"} == {"sidelink", "positions", "status"}
    sidelink = [payload for topic, payload in messages if "/sidelink/" in topic]
    assert {decode(payload).kind for payload in sidelink} == kinds
    from_radars = [len(payload) for payload in sidelink if decode(payload).kind is not Kind.SCENE]
    assert (max(from_radars) > 50 * 3 * 2) == (mode == "cooperation")  # 50 points do not fit in less
    assert max(len(json.loads(payload).get("positions", ())) for topic, payload in messages if "/side" not in topic) < 6


def test_a_node_publishes_counts_and_none_once_no_radar_is_heard(scene, mosquitto, start_node, until, monkeypatch):
    monkeypatch.setattr("jcas_pipelines.live.node.HEAT_MAP_INTERVAL_S", 0.5)
    broker = mosquitto()
    radars = [start_node(broker, index) for index in range(3)]
    start_node(broker, None)

    def latest():
        return broker.latest("positions", "server") or {"people": None}

    until(lambda: latest()["people"] == 2 and latest()["zones"]["<i>desk"]["people"] == 1)
    until(lambda: any(b'"crossings":[{"line":"door"' in payload for _, payload in list(broker.messages)))
    until(lambda: (broker.latest("heat_map", "server") or {}).get("cells"))
    assert {type(person["measured"]) for person in latest()["positions"]} == {bool}
    for radar in radars:
        radar.stop()
    until(lambda: latest()["silent"] == scene.names)
    assert (latest()["people"], latest()["zones"]["<i>desk"]["people"]) == (None, None)


def test_a_node_hears_only_its_neighbours(scene, mosquitto, start_node, until):
    broker, (west, *others) = mosquitto(), scene.site.radars
    radars = (west.model_copy(update={"neighbours": (scene.names[1],)}), *others)
    for index in range(3):
        start_node(broker, index, site=scene.site.model_copy(update={"radars": radars}))
    until(lambda: sees_both(scene, broker, scene.names[1], ["west", scene.names[2]]))
    until(lambda: sees_both(scene, broker, "west", [scene.names[1]]))
    until(lambda: (broker.latest("status", "west") or {}).get("clock_offsets_s"))
    assert list(broker.latest("status", "west")["clock_offsets_s"]) == [scene.names[1]]


def test_a_lost_node_and_a_lost_broker_rejoin(scene, mosquitto, start_node, until):
    broker, names = mosquitto(), scene.names
    west, _, third = (start_node(broker, index) for index in range(3))
    until(lambda: sees_both(scene, broker, "west", names[1:]))
    third.stop()
    until(lambda: sees_both(scene, broker, "west", names[1:2]))
    broker.kill()
    updates = west.updates
    until(lambda: west.updates > updates + 10 and west.broker.unsent > 10)
    start_node(broker, 2)
    broker.messages.clear()
    broker.start()
    for name in names:
        until(lambda name=name: sees_both(scene, broker, name, set(names) - {name}))
    assert any("fallen silent" in line for line in west.said)


def test_bad_messages_are_counted_and_harm_nothing(scene, mosquitto, start_node, until):
    broker = mosquitto()
    west = start_node(broker, 0)
    start_node(broker, 1)
    until(lambda: sees_both(scene, broker, "west", [scene.names[1]]))
    topic = Address.parse(broker.url).topic("sidelink", scene.names[1])
    earlier = next(payload for name, payload in broker.messages if name == topic)
    for payload in (b"", b"{", bytes(MAX_MESSAGE_BYTES + 1)):
        broker.client.publish(topic, payload)
    until(lambda: (west.status().dropped.get("malformed"), west.status().dropped.get("oversized")) == (2, 1))
    before = sum(west.status().dropped.values())
    broker.client.publish(topic, earlier)
    until(lambda: sum(west.status().dropped.values()) > before)
    broker.messages.clear()
    until(lambda: sees_both(scene, broker, "west", [scene.names[1]]))


def test_a_computer_whose_clock_is_ahead_is_corrected_and_reported(scene, mosquitto, start_node, until):
    broker = mosquitto()
    ahead = "import time; now = time.time; time.time = lambda: now() + 400; import jcas_pipelines.cli as c; c.main()"
    line = [sys.executable, "-c", ahead, "node", scene.folder, scene.names[1], "--broker", broker.url, "--echo"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert json.loads(process.stdout.readline())["node"] == scene.names[1]
            west = start_node(broker, 0)
            assert any(json.loads(report)["heard"] == ["west"] for report in islice(process.stdout, 1000))
            until(lambda: sees_both(scene, broker, "west", [scene.names[1]]))
            until(lambda: any("differs from ours" in text for text in west.said))
            assert west.status().clock_offsets_s[scene.names[1]] == pytest.approx(-400, abs=0.2)
        finally:
            process.kill()


def test_a_slow_node_skips_to_the_present(scene, mosquitto, until):
    broker, frames = mosquitto(), Replay(scene.folder).playback.of(0)
    node = LiveNode(scene.site, 0, 0.05, FusionSettings(), Address.parse(broker.url), print)
    now = host_time()
    node.take(Chunk(0, now, b"", [frame._replace(time=now - 4 + frame.time) for frame in frames]))
    stop = threading.Event()
    node.run(None, stop, lambda _: stop.set())  # one turn of its loop
    assert node.updates >= 1
    assert node.frames_skipped >= len(frames) - QUEUED_FRAMES


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_frozen_broker_fills_no_queue(mosquitto, until):
    import signal

    server, said = mosquitto(), []
    with Broker(Address.parse(server.url), ["none"], print, said.append) as broker:
        until(lambda: said)
        server.process.send_signal(signal.SIGSTOP)
        for _ in range(8 * MAX_UNSENT):
            broker.publish("big", bytes(200_000))
        assert broker.unsent >= 5 * MAX_UNSENT
        server.kill()


@pytest.fixture
def guarded_broker(mosquitto, tmp_path, monkeypatch):
    """TLS with a certificate of its own, and one account."""
    if not (shutil.which("openssl") and shutil.which("mosquitto_passwd")):
        pytest.skip("needs openssl and mosquitto_passwd")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    names = "-subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    for line in (f"{request} {names}", "mosquitto_passwd -b -c accounts lab correct-horse"):
        subprocess.run(line.split(), cwd=tmp_path, check=True, capture_output=True)
    broker = mosquitto(f"certfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem\npassword_file {tmp_path}/accounts")
    monkeypatch.setenv("JCAS_MQTT_USERNAME", "lab")
    monkeypatch.setenv("JCAS_MQTT_PASSWORD", "correct-horse")
    monkeypatch.setenv("JCAS_MQTT_CA", str(tmp_path / "cert.pem"))
    return broker.url.replace("mqtt:", "mqtts:")


def test_the_command_logs_in_over_tls_without_torch_or_dagster(scene, guarded_broker, home):
    line = ["-X", "importtime", "-m", "jcas_pipelines", "node", scene.folder, "west", "--broker", guarded_broker]
    with subprocess.Popen([sys.executable, *line, "--seconds", "120"], stderr=subprocess.PIPE, text=True) as process:
        log = ""
        while "The broker" not in log and (text := process.stderr.readline()):
            log += text
        process.terminate()
        log += process.stderr.read()
    imported = {text.rpartition("|")[2].strip() for text in log.splitlines()}
    assert process.returncode == 0
    assert "is connected" in log
    assert "numpy" in imported
    assert not imported & {"torch", "dagster"}
    assert "correct-horse" not in log
    assert not home.exists()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("JCAS_MQTT_PASSWORD", "wrong-horse", "refused the connection"),
        ("JCAS_MQTT_CA", "", "certificate verify failed"),
    ],
)
def test_wrong_credentials_end_the_node_and_are_not_shown(scene, guarded_broker, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    said = []
    node = LiveNode(scene.site, None, 0.05, FusionSettings(), Address.parse(guarded_broker), said.append)
    with pytest.raises(InputError, match=f"{message}.*{name}") as refusal:
        node.run(60, threading.Event(), lambda _: None)
    assert "horse" not in str([refusal.value, said])


def test_tls_files_are_never_ignored(monkeypatch):
    monkeypatch.setenv("JCAS_MQTT_CA", "ca.pem")
    with pytest.raises(InputError, match="must start mqtts"):
        Broker(Address.parse("mqtt://127.0.0.1"), [], print, print)
