import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest
from pydantic import ValidationError

from jcas_pipelines.definitions import build_definitions, defs
from jcas_pipelines.deployment.instance import FOLDER
from jcas_pipelines.tables import TABLES
from resources.experiments import ExperimentConfig
from resources.models import FusionModel

ROOT = Path(__file__).parents[2]


def imported_by(code, cwd=None):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], cwd=cwd, capture_output=True, check=True, text=True
        ).stdout.split()
    )


def test_every_asset_is_a_declared_table_and_automation_is_on():
    dg.Definitions.validate_loadable(defs)
    assert {key.path[-1] for key in defs.resolve_all_asset_keys()} == {name for name in TABLES if TABLES[name].is_asset}
    assert [each.default_status.value for each in (*defs.sensors, *defs.schedules)] == ["RUNNING"] * 2


def test_the_definitions_load_no_heavy_library_even_beside_a_users_own_assets_and_resources(tmp_path):
    for name in ("assets", "resources"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    assert not imported_by("import jcas_pipelines.definitions", tmp_path) & {"torch", "sklearn", "numba", "matplotlib"}


def test_help_loads_no_heavy_library():
    assert not imported_by("import jcas_pipelines.cli.app") & {"dagster", "numpy", "pydantic"}


def test_misspelt_resources_and_keys_are_refused():
    with pytest.raises(TypeError, match="fusion_modle"):
        build_definitions(fusion_modle=FusionModel())
    with pytest.raises(ValidationError, match="fiter"):
        FusionModel(fiter="scikit-learn")
    with pytest.raises(ValidationError, match="sead"):
        ExperimentConfig(sead=1)


@pytest.mark.parametrize("name", ["dagster.yaml", "workspace.yaml"])
def test_the_package_ships_the_checkouts_deployment_files(name):
    assert (FOLDER / name).read_text() == (ROOT / name).read_text()


def test_the_instance_lives_in_the_home_and_sends_no_telemetry(instance, home):
    assert Path(instance.root_directory) == home / "dagster"
    assert not instance.telemetry_enabled
