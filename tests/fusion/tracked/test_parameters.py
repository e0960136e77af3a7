from dataclasses import fields
from pathlib import Path

from jcas_pipelines.fusion import tracked
from jcas_pipelines.fusion.tracked.parameters import Parameters


def test_each_parameter_has_a_unit_and_an_origin_and_is_used():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(tracked.__file__).parent.rglob("*.py"))
    for each in fields(Parameters):
        assert each.metadata["unit"]
        assert each.metadata["origin"] in ("fitted", "measured", "physical", "chosen")
        assert f"p.{each.name}" in source or f"parameters.{each.name}" in source
