"""The guides' commands run as written, but for their sizes."""

import os
import re
import signal
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import yaml

from jcas_pipelines.autoencoder import load
from jcas_pipelines.tables import TABLES

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
BRIEF_TRAINING = """training: {epochs_per_stage: 1, batches_per_block: 1}
evaluation: {scenes: 1500, sweep_scenes: 1000, snapshots: [1]}"""
SMALLER = {
    "recording-to-answers": {"--seconds 60": "--seconds 20"},
    "board-to-live-tracks": {"--seconds 20": "--seconds 15", "--seconds 5": "--seconds 3"},
    "study-to-figure": {
        "base: demo": f"base: demo\n{BRIEF_TRAINING}",
        "--scenes 2000": "--scenes 1000",
        "scatterers=0,1,2": "scatterers=0,1",
        "antennas: [12, 16]": "antennas: [12]",
    },
}

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the guides are written for bash")


def blocks(guide):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", (GUIDES / f"{guide}.md").read_text("utf-8"), re.M | re.S)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Run a guide's shell and Python blocks in one shell, in an empty folder, and return what they printed."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)

    def run(guide):
        forms = {"sh": "{}", "python": "python - <<'PYTHON'\n{}PYTHON\n"}
        script = "".join(forms[language].format(text) for language, text in blocks(guide) if language in forms)
        for written, smaller in SMALLER[guide].items():
            assert written in script
            script = script.replace(written, smaller)
        log = tmp_path / "printed.txt"
        with log.open("w") as file:  # a pipe would be held open by whatever runs in the background
            shell = subprocess.Popen(
                ["bash", "-ec", f"{script}wait"],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            shell.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        printed = log.read_text("utf-8")
        assert shell.returncode == 0 and "Traceback" not in printed, printed
        return printed

    return run


def test_every_guide_is_followed():
    assert {path.stem for path in GUIDES.glob("*.md")} == SMALLER.keys()


def test_a_recording_gives_answers(follow):
    printed = follow("recording-to-answers")
    site = yaml.safe_load(Path("lab/site.yaml").read_text())
    shown = yaml.safe_load(next(text for _, text in blocks("recording-to-answers") if text.startswith("zones:")))
    assert shown["zones"][0] in site["zones"] and shown["lines"][0] in site["lines"]

    paths = pd.read_csv("paths.csv")
    assert list(paths) == list(TABLES["positions"].names)
    assert paths["track"].nunique() == pd.read_csv("lab/truth.csv")["target"].nunique()
    assert "The capture passes." in printed
    for query in (r"dwell_s\W+\d", r"crossings\W+(left|right)\W+\d", r"speed_mps\W+\d", r"^zone\n(.*\n)*table +\d"):
        assert re.search(query, printed, re.M), query
    assert float(re.search(r"^GOSPA +([\d.]+)", printed, re.M)[1]) < 0.2
    assert "aisle" in Path("lab.html").read_text("utf-8")


def test_emulated_boards_give_live_tracks(follow):
    printed = follow("board-to-live-tracks")
    true, found = (yaml.safe_load(Path(name).read_text())["radars"] for name in ("scene/site.yaml", "calibrated.yaml"))
    for radar, fitted in zip(true, found, strict=True):
        assert fitted["position"] == pytest.approx(radar["position"], abs=0.25)
        assert fitted["yaw_deg"] == pytest.approx(radar["yaw_deg"], abs=4)
    assert "The room is at http://127.0.0.1:" in printed
    assert pd.read_csv("live.csv")[["x", "y"]].median().between(0, 6).all()
    assert re.search(r"^[1-9][\d,]* positions stored", printed, re.M)


def test_a_study_gives_figures_for_a_paper(follow):
    printed = follow("study-to-figure")
    assert load("my-model").experiment.max_targets == 2
    assert "experiment = 'study'" in printed
    latex = dict(blocks("study-to-figure"))["latex"]
    figure, table = map(Path, re.findall(r"\{(figures/.*)\}", latex))
    assert figure.read_bytes().startswith(b"%PDF") and r"\toprule" in table.read_text("utf-8")
    for folder in ("sweep-figures", "comparison"):
        assert {path.suffix for path in Path(folder).iterdir()} >= {".pdf", ".csv", ".tex"}
    pages = re.findall(r"^Report: (.*)", printed, re.M)
    assert len(pages) == 4 and all(Path(page).is_file() for page in pages)
