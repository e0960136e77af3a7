import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jcas_pipelines.errors import InputError
from jcas_pipelines.radar.site import Radar, read_site, write_site

WEST = "radars:\n- name: west\n  position: [0, 3, 1.2]\n"


def read(tmp_path, text):
    (tmp_path / "site.yaml").write_text(text, encoding="utf-8")
    return read_site(tmp_path / "site.yaml")


def test_a_folder_or_a_radars_file_is_not_taken_for_a_site(tmp_path):
    (tmp_path / "west.csv").write_text("x,y\n1,2\n")
    for path in (tmp_path, tmp_path / "west.csv"):
        with pytest.raises(InputError, match="not a site file"):
            read_site(path)


def test_rotation():
    def boresight(**angles):
        return Radar(name="a", position=(0, 0, 0), **angles).rotation() @ [0, 1, 0]

    np.testing.assert_allclose(boresight(yaw_deg=-90), [1, 0, 0], atol=1e-12)
    np.testing.assert_allclose(boresight(tilt_deg=90), [0, 0, -1], atol=1e-12)
    radar = Radar(name="a", position=(0, 0, 0), yaw_deg=20, tilt_deg=10, roll_deg=33)
    np.testing.assert_allclose(radar.rotation(), Rotation.from_euler("ZXY", [20, -10, 33], degrees=True).as_matrix())


def test_a_site_survives_writing(tmp_path):
    site = read(
        tmp_path, WEST + "  yaw_deg: 045\n  neighbours: [2]\n- {name: 2, position: [1e-1, 0, 1], file: 雷达.csv}"
    )
    assert (site.radars[0].yaw_deg, site.radars[1].name, site.heard_by(0)) == (45, "2", (1,))
    write_site(site, tmp_path / "copy.yaml")
    assert read_site(tmp_path / "copy.yaml") == site


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WEST + "  yaw: 3", "radar 'west': yaw: unknown key. Did you mean 'yaw_deg'"),
        (WEST + "  yaw_deg: left", "radar 'west': yaw_deg: should be a valid number"),
        (WEST + "  yaw_deg:", "radar 'west': yaw_deg: .* but is empty"),
        (WEST + "  yaw_deg: .nan", "radar 'west': yaw_deg: should be a finite number"),
        (WEST + "  yaw_deg: yes", "radar 'west': yaw_deg: should be a valid number"),
        (WEST + "  frame_period_s: 100", "radar 'west': frame_period_s: should be less than"),
        (WEST + "  frame_period_s: 1e-9", "radar 'west': frame_period_s: should be greater than"),
        (WEST + "  layout: sdk9", "radar 'west': layout: there is no layout 'sdk9'"),
        (WEST + "  neighbours: [east]", "radar 'west': neighbours: there is no radar 'east'"),
        (WEST + "  position: [0, 0, 0]", "line 4: .*'position' is given twice"),
        (WEST + WEST.removeprefix("radars:\n"), "radar 'west': name: two radars"),
        (WEST.replace(", 1.2", ""), "radar 'west': position, item 3: missing"),
        (WEST + "room: {x: [6, 0], y: [0, 6]}", "room.x: write the lower end first"),
        (WEST + "version: 2", "version: should be 1"),
        (WEST + "\tyaw_deg: 3", "line 4: .*not tabs"),
        ("radars: []", "from 1 to 64 radars"),
        ("", "but is empty"),
        ("radars: &loop [*loop]", "expands to more than"),
        ("radars: !!python/object/apply:os.getcwd []", "not valid YAML"),
        pytest.param("#" * 300_000, "over the limit of 256 KiB", id="large"),
        pytest.param("[" * 1000, "not valid YAML", id="deep"),
    ],
)
def test_errors_name_the_file_the_radar_and_the_field(tmp_path, text, message):
    with pytest.raises(InputError, match=f"site.yaml: .*{message}"):
        read(tmp_path, text)
