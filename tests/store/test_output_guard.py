"""No command replaces what it did not write, or writes a format that the name belies."""

import shutil
from pathlib import Path

import pytest

from jcas_pipelines.cli.app import app
from jcas_pipelines.errors import InputError
from jcas_pipelines.output_guard import PAGE, check_output, csv_with
from jcas_pipelines.report.page import write_page


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A capture ``cap`` with a second site file, a model ``M``, and a loose recording."""
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    shutil.copytree("home/inbox/hall", "cap")
    shutil.copyfile("cap/site.yaml", "cap/other.yaml")
    Path("paper-model").rename("M")
    Path("loose.csv").write_text("frame,time,x,y,z\n1,0,1,2,0\n")
    Path("link.csv").symlink_to("cap/west.csv")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(command):
    app(command.split(), standalone_mode=False)


@pytest.mark.parametrize(
    "command",
    [
        "report --out cap/south.csv",
        "report --out r.pdf",
        "report --out home/store/page.html",
        "decode cap/south.csv --out cap/west.csv",
        "decode cap/south.csv --out link.csv",
        "decode cap/south.csv --out loose.csv",
        "decode cap/south.csv --out points.parquet",
        "decode cap/south.csv --out points.json.gz",
        "fuse cap/other.yaml --out cap/site.yaml",
        "fuse cap --out cap/truth.csv",
        "fuse cap --out cap/TRUTH.CSV",
        "fuse simulated-demo --out loose.csv",
        "study --out M/experiment.yaml",
        "joint cap --model M --out M/model.safetensors",
        "train quick --seed 1 --out M",
        "train quick --out model.pt",
        "evaluate M --out M/experiment.yaml",
        "compare quick --paper loose.csv",
        "fuse cap --hindsight --out cap/south.csv",
        "decode cap/south.csv --tracks --out cap/truth.csv",
        "check cap --out cap/south.csv",
        "simulate --out capture.csv",
        "export all.csv",
    ],
)
def test_a_harmful_output_is_refused_and_nothing_changes(command):
    before = contents()
    with pytest.raises(InputError, match=r"Choose another|name that ends in"):
        run(command)
    assert contents() == before


def test_a_truth_that_is_not_there_yet_is_not_made():
    Path("cap/truth.csv").unlink()
    for command in ("fuse cap --out cap/truth.csv", "decode loose.csv --out cap/truth.csv"):
        with pytest.raises(InputError, match="belongs to the capture"):
            run(command)


def test_a_command_may_replace_its_own_earlier_output():
    Path("cap/west.csv").rename("kept.csv")
    for out in ("cap/west.csv", "points.csv.gz") * 2:
        run(f"decode kept.csv --out {out}")
    run("decode loose.csv --out points.csv.gz")
    check_output(write_page(Path("cap/page.html"), "Title", []), PAGE)
    Path("cap/older.csv").write_text("time,track,x\n")
    check_output(Path("cap/older.csv"), csv_with(["time", "track", "x", "new"]))
