import time
from contextlib import ExitStack

import numpy as np
import pytest

from jcas_pipelines.radar.capture import write_capture
from jcas_pipelines.radar.frame import Frame, to_table
from jcas_pipelines.radar.site import Radar, Site

PERIOD = 0.02


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """``scenes(n)`` is a capture of n radars: 50 frames a second of 12 points, whose SNRs are 16, 17, ... 27 dB."""

    def scene(radars):
        folder = tmp_path_factory.getbasetemp() / f"link-scene-{radars}"
        if not folder.exists():
            names = ["west", "north/east", "south"][:radars]
            site = Site(radars=[Radar(name=name, position=(index, 0, 1)) for index, name in enumerate(names)])
            rng = np.random.default_rng(0)
            frames = []
            for step in range(100 * radars):
                points = rng.uniform([-2, 1, -0.5, -1, 0], [2, 5, 0.5, 1, 0], (12, 5))
                points[:, 4] = 16 + np.arange(12)
                frames.append(Frame(step // radars, step * PERIOD / radars, points.astype(np.float32)))
            write_capture(folder, site, [to_table(frames, list(range(radars)) * 100, names)])
        return folder

    return scene


@pytest.fixture
def emulate(scenes, tmp_path):
    """Start an emulator that lasts as long as the test."""
    pytest.importorskip("termios", reason="the emulator needs pseudo-terminals")
    from jcas_pipelines.radar.emulator.playback import Playback
    from jcas_pipelines.radar.emulator.rig import Emulator

    with ExitStack() as stack:

        def start(*faults, radars=1, firmware="sdk3", name="ports.yaml"):
            emulator = Emulator(Playback(scenes(radars)), tmp_path / name, [firmware], [(None, f) for f in faults])
            return stack.enter_context(emulator)

        yield start


@pytest.fixture
def until():
    """Wait for a condition, far longer than it takes on an idle machine."""

    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.01)

    return wait
