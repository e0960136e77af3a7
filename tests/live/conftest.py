import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from jcas_pipelines.radar.capture import write_capture
from jcas_pipelines.radar.frame import Frame, to_table
from jcas_pipelines.radar.site import Radar, Room, Site

PERIOD = 0.05
NAMES = ["west", "a/+/#", "</script><img src=x onerror=document.title='owned'>"]


class Scene:
    """Three radars, and two people who each circle a spot once in 4 s, so that the capture loops without a jump."""

    spots = np.array([[2.0, 3.0], [4.0, 3.0]])
    names = NAMES

    def __init__(self, folder):
        self.folder = folder
        poses = [((0, 3.5, 1), -90), ((3, 0, 1), 0), ((3, 6, 1), 180)]
        radars = [Radar(name=name, position=at, yaw_deg=yaw) for name, (at, yaw) in zip(NAMES, poses, strict=True)]
        zones = [{"name": "<i>desk", "polygon": [(1, 2), (2, 2), (2, 4), (1, 4)]}]  # half of the first circle
        lines = [{"name": "door", "from": (4, 2), "to": (4, 4)}]  # through the second
        self.site = Site(room=Room(x=(0, 6), y=(0, 6)), radars=radars, zones=zones, lines=lines)
        rng, frames = np.random.default_rng(0), []
        for step in range(240):
            radar, time = radars[step % 3], step * PERIOD / 3
            turn = np.array([np.cos(np.pi * time / 2), np.sin(np.pi * time / 2)])
            people = np.column_stack([self.spots + 0.3 * turn, [1, 1]]).repeat(25, axis=0)
            rays = rng.normal(people, [0.09, 0.09, 0.3]) - radar.position
            doppler = rays[:, :2] @ (0.15 * np.pi * turn[::-1] * [-1, 1]) / np.linalg.norm(rays, axis=1)
            points = np.column_stack([rays @ radar.rotation(), rng.normal(doppler, 0.2), np.full(50, 20)])
            frames.append(Frame(step // 3, time, points.astype(np.float32)))
        write_capture(folder, self.site, [to_table(frames, [0, 1, 2] * 80, NAMES)])

    def shows_both(self, places):
        """Whether these floor positions are the two people, and nobody else."""
        places = np.array(sorted(map(tuple, places))).reshape(-1, 2)
        return len(places) == 2 and bool((np.linalg.norm(places - self.spots, axis=1) < 0.6).all())


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("live") / "capture")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


@pytest.fixture
def until():
    """Wait for a condition, far longer than it takes on an idle machine."""
    return wait_until


class Mosquitto:
    """A broker of the test's own, on loopback."""

    def __init__(self, folder, settings):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.config = folder / f"mosquitto-{self.port}.conf"
        self.config.write_text(f"user root\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self.messages = []
        self.client = None

    def start(self):
        self.process = subprocess.Popen([self.program(), "-c", self.config], stderr=subprocess.DEVNULL)
        wait_until(self.listening)

    @staticmethod
    def program():
        return shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")

    def listening(self):
        assert self.process.poll() is None, "mosquitto did not start"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def kill(self):
        self.process.kill()
        self.process.wait()

    def watch(self):
        """Collect everything that passes through the broker, across its restarts."""
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.reconnect_delay_set(0.05, 0.05)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _, __, message: self.messages.append((message.topic, message.payload))
        self.client.connect("127.0.0.1", self.port)
        self.client.loop_start()
        assert subscribed.wait(60)

    def latest(self, kind, node):
        """A node's newest positions or status."""
        reports = (json.loads(payload) for topic, payload in self.messages[::-1] if f"/{kind}/" in topic)
        return next((report for report in reports if report["node"] == node), None)

    def close(self):
        if self.client:
            self.client.disconnect()
            self.client.loop_stop()
        self.kill()


@pytest.fixture
def mosquitto(tmp_path, monkeypatch):
    """Start a broker with these settings. By default it is open, and watched."""
    if not Mosquitto.program():
        pytest.skip("mosquitto is not installed")
    for name in ("USERNAME", "PASSWORD", "CA", "CERT", "KEY"):
        monkeypatch.delenv(f"JCAS_MQTT_{name}", raising=False)
    with ExitStack() as stack:

        def start(settings=None):
            broker = Mosquitto(tmp_path, settings or "allow_anonymous true")
            broker.start()
            stack.callback(broker.close)
            if settings is None:
                broker.watch()
            return broker

        yield start
