"""`jcas node` processes and a mosquitto on loopback, replaying a capture in real time. Linux only.

python benchmarks/live.py speed CAPTURE [--seconds 20] [--mode MODE] [--set KEY=VALUE] [--ports]
python benchmarks/live.py faults CAPTURE     # kill a node, then the broker, and bring both back
python benchmarks/live.py memory CAPTURE --seconds 600
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from jcas_pipelines.cli.interactive import fusion_settings
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.header import unpack_header
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.live.broker import Address, Broker
from jcas_pipelines.radar.emulator.playback import Playback
from jcas_pipelines.radar.link.ports import host_time

AGREEMENT_M = 0.15


class Lab:
    """The processes, and everything that a subscriber sees of them."""

    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.options, self.stack = options, stack
        self.playback = Playback(options.capture)
        self.batch = fuse_capture(options.capture, fusion_settings(options.mode, []))  # this also compiles the kernels
        self.names = [radar.name for radar in self.playback.site.radars]
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        (self.folder / "conf").write_text(f"set_tcp_nodelay true\nlistener {port} 127.0.0.1\nallow_anonymous true\n")
        self.url, self.site = f"mqtt://127.0.0.1:{port}", options.capture
        self.seen: dict[str, list[tuple[float, bytes]]] = defaultdict(list)
        self.address = Address.parse(self.url)
        self.start_broker()
        stack.enter_context(Broker(self.address, ["jcas/#"], self._receive, lambda _: None))
        if options.ports:
            self.site = self.emulate("ports.yaml")
        self.start = host_time() + options.start_up
        self.nodes = {name: self.start_node(name) for name in self.names}
        time.sleep(self.start - host_time())
        if not all(self.messages("positions", name) for name in self.names):
            raise SystemExit(f"Not every node was up after {options.start_up:g} s. Give them longer with --start-up.")

    def run(self, *line: object) -> subprocess.Popen:
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = self.stack.enter_context(subprocess.Popen(list(map(str, line)), **quiet))
        self.stack.callback(process.kill)
        return process

    def jcas(self, *arguments: object) -> subprocess.Popen:
        return self.run(sys.executable, "-m", "jcas_pipelines", *arguments)

    def emulate(self, name: str) -> Path:
        emulator = self.jcas("emulate", self.options.capture, "--site-out", self.folder / name)
        while not (self.folder / name).exists() and emulator.poll() is None:
            time.sleep(0.1)
        return self.folder / name

    def start_broker(self) -> None:
        self.broker = self.run("mosquitto", "-c", self.folder / "conf")

    def start_node(self, name: str) -> subprocess.Popen:
        settings = ["--mode", self.options.mode, *(f"--set={pair}" for pair in self.options.set)]
        return self.jcas("node", self.site, name, "--broker", self.url, "--start", self.start, *settings)

    def _receive(self, topic: str, payload: bytes) -> None:
        self.seen[topic].append((host_time(), payload))

    def messages(self, kind: str, name: str, since: float = 0) -> list[tuple[float, bytes]]:
        return [entry for entry in list(self.seen[self.address.topic(kind, name)]) if entry[0] >= since]

    def reports(self, kind: str, name: str, since: float = 0) -> list[dict]:
        return [json.loads(payload) | {"seen": seen} for seen, payload in self.messages(kind, name, since)]


def _stat(process: subprocess.Popen, field: int) -> int:
    return int(Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[field - 3])


def cpu_seconds(process: subprocess.Popen) -> float:
    return (_stat(process, 14) + _stat(process, 15)) / os.sysconf("SC_CLK_TCK")


def resident_bytes(process: subprocess.Popen) -> int:
    return _stat(process, 24) * os.sysconf("SC_PAGE_SIZE")


def speed(lab: Lab) -> None:
    """Latency runs from a frame's time stamp until a subscriber has the first positions that include it."""
    seconds, playback = lab.options.seconds, lab.playback
    cpu = {name: cpu_seconds(node) for name, node in lab.nodes.items()}
    time.sleep(seconds)
    cpu = {name: cpu_seconds(node) - cpu[name] for name, node in lab.nodes.items()}
    lab.stack.close()
    truth = playback.capture.truth
    truth = truth[truth["time"] <= playback.origin + seconds]  # the first lap: at its end the people jump
    batch = score(lab.batch.positions, truth, playback.period).gospa_m
    for name in lab.names:
        reports = [each for each in lab.reports("positions", name, lab.start) if each["time"] < lab.start + seconds]
        updates = pd.DataFrame(reports)
        own = updates[updates["frame_time"] > lab.start].drop_duplicates("frame_time")
        heard = [entry for other in lab.names if other != name for entry in lab.messages("sidelink", other, lab.start)]
        arrived, stamped = np.array([(seen, unpack_header(message).time) for seen, message in heard]).T
        following = np.searchsorted(updates["time"], arrived)
        fused = following < len(updates)
        latencies = {
            "own frame": own["seen"] - own["frame_time"],
            "neighbour's frame": updates["seen"].to_numpy()[following[fused]] - stamped[fused],
        }
        status = lab.reports("status", name)[-1]
        print(f"{name}: {len(updates) / seconds:.1f} updates/s on {cpu[name] / seconds:.0%} of a core; ", end="")
        print(f"{status['frames_skipped']} frames skipped; dropped {status['dropped']}")
        for what, values in latencies.items():
            print(f"  {what} to position: median {1e3 * np.median(values):.1f} ms, ", end="")
            print(f"99th percentile {1e3 * np.percentile(values, 99):.1f} ms")
        if not lab.options.ports:  # the emulator's scene starts at a time that we do not know
            shift = playback.origin - lab.start
            rows = [{"time": each["time"] + shift, **person} for each in reports for person in each["positions"]]
            print(f"  GOSPA {score(pd.DataFrame(rows), truth, playback.period).gospa_m:.3f} m; batch {batch:.3f} m")


def agreed_after(lab: Lab, since: float) -> float:
    """Seconds from ``since`` until, for a whole second, every node hears all others and reports the same people."""
    reports = sorted(
        (each for name in lab.names for each in lab.reports("positions", name, since)), key=itemgetter("seen")
    )
    latest, began = {}, None
    for report in reports:
        latest[report["node"]] = report
        if len(latest) == len(lab.names) and all(_agree(report, other, len(latest)) for other in latest.values()):
            began = began or report["seen"]
            if report["seen"] - began >= 1:
                return began - since
        else:
            began = None
    return float("inf")


def _agree(report: dict, other: dict, nodes: int) -> bool:
    if len(other["heard"]) < nodes - 1 or not 0 < len(report["positions"]) == len(other["positions"]):
        return False
    ours, theirs = (pd.DataFrame(each["positions"]).astype(float).fillna(0) for each in (report, other))
    moved = theirs[["x", "y"]].to_numpy() + theirs[["vx", "vy"]].to_numpy() * (report["time"] - other["time"])
    distances = np.linalg.norm(ours[["x", "y"]].to_numpy()[:, None] - moved, axis=2)
    return distances[linear_sum_assignment(distances)].max() < AGREEMENT_M


def faults(lab: Lab) -> None:
    *others, victim = lab.names
    time.sleep(3)
    lab.nodes[victim].kill()
    killed = host_time()
    time.sleep(3)
    print("updates in the 3 s without", victim, {name: len(lab.reports("positions", name, killed)) for name in others})
    before = {name: lab.reports("status", name)[-1] for name in others}
    lab.broker.kill()
    time.sleep(4)
    lab.start_broker()
    back = host_time()
    lab.start_node(victim)
    while not lab.messages("positions", victim, back):
        time.sleep(0.01)
    time.sleep(4)
    for name in others:
        after = lab.reports("status", name, back)[0]
        rate = (after["updates"] - before[name]["updates"]) / (after["time"] - before[name]["time"])
        print(f"{name}: {rate:.1f} updates/s without a broker, and heard again {after['seen'] - back:.2f} s after it")
    print(f"all agree {agreed_after(lab, lab.messages('positions', victim, back)[0][0]):.2f} s after {victim} is back")
    lab.broker.kill()
    time.sleep(4)
    lab.start_broker()
    back = host_time()
    time.sleep(4)
    print(f"all agree {agreed_after(lab, back):.2f} s after the broker is back from another 4 s away")


def memory(lab: Lab) -> None:
    """The nodes, and beside them `jcas live` on emulated ports. Set JCAS_HOME: its recording stays there."""
    processes = lab.nodes | {"live": lab.jcas("live", lab.emulate("live.yaml"), "--out", lab.folder / "live.csv")}
    for tenth in range(1, 11):
        time.sleep(lab.options.seconds / 10)
        lab.seen.clear()
        resident = {name: resident_bytes(process) for name, process in processes.items()}
        sizes = ", ".join(f"{name} {size / 1e6:.1f} MB" for name, size in resident.items())
        print(f"{tenth * lab.options.seconds / 10:4.0f} s: {sizes}", flush=True)


def main() -> None:
    measures = {measure.__name__: measure for measure in (speed, faults, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--start-up", type=float, default=10, help="seconds for the nodes to load")
    parser.add_argument("--mode", default="tracked")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for the nodes only")
    parser.add_argument("--ports", action="store_true", help="through emulated serial ports, not straight from files")
    options = parser.parse_args()
    with ExitStack() as stack:
        measures[options.measure](Lab(options, stack))


if __name__ == "__main__":
    main()
