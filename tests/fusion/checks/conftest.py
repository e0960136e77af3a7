import shutil

import pandas as pd
import pytest
import yaml

from jcas_pipelines.radar.simulator import load_scenario, simulate


class Folder:
    """A copy of a capture, in which a test makes a mistake."""

    def __init__(self, source, path):
        self.path = shutil.copytree(source, path, copy_function=shutil.copyfile)
        path.chmod(0o755)
        self.site = yaml.safe_load((path / "site.yaml").read_text())

    def save(self):
        (self.path / "site.yaml").write_text(yaml.safe_dump(self.site))
        return self.path

    def radar(self, index, **changes):
        self.site["radars"][index] |= changes
        return self.save()

    def only(self, count):
        del self.site["radars"][count:]
        return self

    def points(self, index, change):
        file = self.path / self.site["radars"][index]["file"]
        change(pd.read_csv(file)).to_csv(file, index=False)
        return self.save()


@pytest.fixture(scope="session")
def two_walkers(tmp_path_factory):
    """The radars south, west and east, for 30 s."""
    folder = tmp_path_factory.mktemp("checks") / "two"
    echoes = {"gait": True, "wall_bounce": 0.2, "in_3d": True}
    simulate(load_scenario("demo", {"people": 2, "seconds": 30, "echoes": echoes})).write(folder)
    return folder


@pytest.fixture
def copy_of(tmp_path):
    return lambda source: Folder(source, tmp_path / "lab")


@pytest.fixture
def lab(two_walkers, copy_of):
    return copy_of(two_walkers)
