import os
import subprocess
import sys

KERNEL = """
from jcas_pipelines.compiling import compiled
from jcas_pipelines.progress import listener
from scaling import scaled

@compiled()
def answer():
    return scaled(2)

listener.set(lambda what, done, total: print("compiling"))
print(answer())
"""
SCALING = """
from jcas_pipelines.compiling import compiled
from constants import GAIN

@compiled(cache=False)
def scaled(x):
    return GAIN * x
"""


def test_the_cache_follows_a_constant_of_another_file_and_needs_no_writable_folder(tmp_path):
    def run(constants, **environment):
        (tmp_path / "constants.py").write_text(constants)
        command = [sys.executable, "-B", "kernel.py"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, check=True)
        return done.stdout.decode().split()

    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "scaling.py").write_text(SCALING)
    assert run("GAIN = 3") == ["compiling", "compiling", "6"]
    assert run("GAIN = 3\nUNRELATED = 1") == ["6"]
    assert run("GAIN = 4")[-1] == "8"
    (tmp_path / "__pycache__").rename(tmp_path / "old")
    (tmp_path / "__pycache__").touch()  # no folder can be made here, not even by root
    nowhere = str(tmp_path / "__pycache__")
    assert run("GAIN = 5", HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR="")[-1] == "10"
