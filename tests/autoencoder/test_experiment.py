import subprocess
import sys

import pytest

from jcas_pipelines.autoencoder import preset_names, resolve_experiment, resolve_sweep, sweep_names
from jcas_pipelines.errors import InputError


def test_the_paper_preset_has_the_papers_size():
    paper = resolve_experiment("paper")
    assert (paper.antennas, paper.messages, paper.max_targets) == (16, 8, 3)
    assert (3 * paper.steps_per_stage, paper.training.batch_size) == (9_000, 10_000)


@pytest.mark.parametrize("name", preset_names())
def test_each_preset_resolves_under_its_own_name(name):
    assert resolve_experiment(name.upper()).name == name


def test_a_file_changes_its_base_and_overrides_and_seed_come_last(tmp_path):
    (tmp_path / "common.yaml").write_text("base: quick\nantennas: 8\ntraining: {radar_weight: 0.5}")
    (tmp_path / "mine.yaml").write_text("base: common.yaml\nseed: 3\nfalse_alarm_rate: 2e-2", encoding="utf-8-sig")
    mine = resolve_experiment(tmp_path / "mine.yaml", 7, {"training": {"angle_weight": 2}, "seed": 5})
    assert (mine.name, mine.seed, mine.antennas, mine.false_alarm_rate) == ("mine", 7, 8, 0.02)
    assert (mine.training.radar_weight, mine.training.angle_weight) == (0.5, 2)
    assert mine.training.batch_size == resolve_experiment("quick").training.batch_size


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("messages: 6", "power of two"),
        ("antennas: 3", "cannot resolve 3 targets"),
        ("radar_sector_deg: [20, -20]", "from < to"),
        ("comm_snr_db: .nan", "comm_snr_db"),
        ("radar_snr_db: [30, 0]", "a range of them"),
        ("channel: rayleigh", "module:callable"),
        ("channel_options: {swerling: 1}", "takes no channel_options"),
        ("antenas: 8", "antenas"),
        ("training: {radar_weight: 1.5}", "radar_weight"),
        ("training: {batch_size: 1000000, snapshots: [64]}", "lower training.batch_size"),
        ("false_alarm_rate: 1.0e-7", "raise evaluation.scenes"),
        ("receiver: my file.py", "module:callable"),
        ("receiver: unfolded\nencoding: one_hot", "counting"),
        ("base: bad.yaml", "its own base"),
        ("- 1", "not a list of settings"),
    ],
)
def test_impossible_settings_are_refused_with_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{cause}"):
        resolve_experiment(tmp_path / "bad.yaml")


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match=r"papr.*quick"):
        resolve_experiment("papr")


@pytest.mark.parametrize("name", sweep_names())
def test_shipped_sweeps_resolve(name):
    experiments = resolve_sweep(name).experiments
    assert len({experiment.name for experiment in experiments}) == len(experiments) > 3


def test_a_sweep_is_every_value_with_every_seed(tmp_path):
    (tmp_path / "s.yaml").write_text("base: quick\nsetting: array.gain_db\nvalues: [0, 1.5]\nseeds: [4, 5]")
    points = resolve_sweep(tmp_path / "s.yaml", {"antennas": 8}).points
    found = [(value, each.array.gain_db, each.seed, each.antennas) for value, each in points]
    assert found == [(0, 0, 4, 8), (0, 0, 5, 8), (1.5, 1.5, 4, 8), (1.5, 1.5, 5, 8)]


def test_a_sweep_over_several_settings_is_every_combination(tmp_path):
    (tmp_path / "s.yaml").write_text("settings: {antennas: [8, 12], radar_snr_db: [0, [0, 30]]}")
    sweep = resolve_sweep(tmp_path / "s.yaml")
    assert [(each.antennas, each.radar_snr_db) for each in sweep.experiments] == [
        (8, 0),
        (8, (0, 30)),
        (12, 0),
        (12, (0, 30)),
    ]
    assert (sweep.setting, sweep.series[1]) == ("antennas", "radar_snr_db = [0,30]")


def test_dotted_keys_mean_the_same_in_files_and_overrides(tmp_path):
    (tmp_path / "e.yaml").write_text("base: quick\narray.gain_db: 1\narray: {seed: 7}")
    (tmp_path / "s.yaml").write_text(
        "base: e.yaml\noverrides: {array.phase_deg: 5, array.coupling: 0.2}\nsetting: array.coupling\nvalues: [0.1]"
    )
    (experiment,) = resolve_sweep(tmp_path / "s.yaml").experiments
    array = experiment.array
    assert (array.gain_db, array.seed, array.phase_deg, array.coupling) == (1, 7, 5, 0.1)
    assert resolve_experiment("quick", overrides={"array.gain_db": 2}).array.gain_db == 2


@pytest.mark.parametrize(("values", "cause"), [("[4, 5]", "messages = 5"), ("[4, 4]", "twice"), ("[]", "values")])
def test_one_bad_value_refuses_the_whole_sweep(tmp_path, values, cause):
    (tmp_path / "s.yaml").write_text(f"setting: messages\nvalues: {values}")
    with pytest.raises(InputError, match=cause):
        resolve_sweep(tmp_path / "s.yaml")


def test_settings_do_not_import_torch():
    code = "import sys, jcas_pipelines.autoencoder as a; a.resolve_sweep('snr'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
