import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from jcas_pipelines.cli.app import app
from jcas_pipelines.errors import InputError
from jcas_pipelines.store.catalogue import query


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_channel_of_ones_own_trains_and_evaluates_but_a_folder_never_runs_code_unasked(tiny, tmp_path, home):
    study, model = tmp_path / "wall.yaml", tmp_path / "model"
    study.write_text(yaml.safe_dump({"base": "quick", "channel": "examples.own_channel:WallChannel", **tiny}))
    command("train", study, "--out", model)
    with pytest.raises(InputError, match=r"WallChannel.*--trust"):
        command("evaluate", model)
    with pytest.raises(InputError, match="has no finished training called 'wal'"):
        command("compare", "wal")
    assert "gospa_rad" in command("compare", "wall")
    options = ["--along", "channel_options.wall=0,1", "--set", "snapshots=2", "--no-baselines", "--trust"]
    assert "For a paper" in command("evaluate", model, *options, "--paper", tmp_path / "paper")
    stored = query(home, "FROM curves WHERE metric = 'gospa_rad' ORDER BY level")
    assert stored.level.tolist() == ["", "0", "1"]
    assert set(stored.snapshots) == {2}
    assert pd.read_csv(tmp_path / "paper" / "model.csv").gospa_rad[:2].tolist() == pytest.approx(stored.value[1:3])
    assert (tmp_path / "paper" / "curves-p_d-against-channel_options.wall.pdf").exists()
