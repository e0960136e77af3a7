import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the suite runs one worker per core

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def test_data():
    """The folder of real recordings and independently simulated scenes."""
    if not os.environ.get("JCAS_TEST_DATA"):
        pytest.skip("JCAS_TEST_DATA does not name a folder of recordings")
    return Path(os.environ["JCAS_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a JCAS_HOME of its own."""
    monkeypatch.setenv("JCAS_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    return tmp_path / "home"


@pytest.fixture
def jcas(tmp_path):
    """Run the real command in a process of its own, and check its exit status."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "jcas_pipelines", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
