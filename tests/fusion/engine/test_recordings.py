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
