import shutil

import numpy as np
import pytest

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture

FEDERATION = FusionSettings(mode="federation")


@pytest.mark.parametrize(("mode", "mae", "unresolved"), [("cooperation", 0.09, 0.41), ("federation", 0.11, 0.2)])
def test_the_dense_scene_meets_the_papers_figures(test_data, mode, mae, unresolved):
    capture = open_capture(test_data / "scenes" / "dense")
    result = score(fuse_capture(capture, FusionSettings(mode=mode)).positions, capture.truth, capture.period)
    assert result.mae_m <= mae
    assert result.unresolved <= unresolved


def test_nobody_is_found_in_the_empty_scene(test_data):
    assert fuse_capture(test_data / "scenes" / "empty", FEDERATION).positions.empty


def test_a_real_person_is_found(test_data):
    capture = open_capture(test_data / "mars-one-person")
    positions = fuse_capture(capture, FEDERATION).positions
    near = np.hypot(*(positions[["x", "y"]] - capture.truth[["x", "y"]].mean()).to_numpy().T) < 0.6
    assert positions["time"][near].nunique() >= 0.85 * 176


def ti_capture(folder, recording):
    shutil.copyfile(recording, folder / "radar.bin")
    radar = "{name: radar, file: radar.bin, position: [0, 0, 1], frame_period_s: 0.1}"
    (folder / "site.yaml").write_text(f"radars: [{radar}]")
    return folder


def test_a_raw_recording_goes_through_to_positions(test_data, tmp_path):
    result = fuse_capture(ti_capture(tmp_path, test_data / "ti" / "iwr6843-sdk36" / "3d.bin"), FEDERATION)
    assert set(result.load["time"]) <= set(result.positions["time"])
    assert result.positions["y"].between(0, 6).all()


def test_lone_reflectors_are_located_only_on_request(test_data, tmp_path):
    folder = ti_capture(tmp_path, test_data / "ti" / "iwr1443-sdk21" / "ball4.dat")
    assert fuse_capture(folder, FEDERATION).positions.empty
    positions = fuse_capture(folder, FusionSettings(mode="federation", cleaning={"min_samples": 1})).positions
    assert (np.hypot(positions["x"] + 0.21, positions["y"] - 1.31) < 0.1).any()
