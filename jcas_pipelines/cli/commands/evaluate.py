"""``jcas evaluate``: trained models and the baselines on any channel, or along any setting."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jcas_pipelines.cli.options import Overrides, Page, Paper


def evaluate(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL...", help="A model's folder, or a stored experiment.")],
    overrides: Overrides = None,
    along: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="A curve over these values. It can be repeated. [default: both SNRs]"),
    ] = None,
    scenes: Annotated[int | None, typer.Option(help="At each point. [default: up to 20,000]")] = None,
    baselines: Annotated[bool, typer.Option(help="Run the classical methods too.")] = True,
    recalibrate: Annotated[bool, typer.Option("--recalibrate", help="Set each threshold anew at each point.")] = False,
    trust: Annotated[bool, typer.Option("--trust", help="Import the receiver or channel that a folder names.")] = False,
    out: Page = None,
    paper: Paper = None,
) -> None:
    """Judge trained models without training again: curves with intervals, and the ROC."""
    from jcas_pipelines.autoencoder.evaluation.plan import Plan
    from jcas_pipelines.cli.exhibits import check_outputs, show
    from jcas_pipelines.settings import parse_overrides, validate

    settings = {
        "overrides": parse_overrides(overrides or []),
        "along": dict(map(_curve, along or [])),
        "scenes": scenes,
    }
    plan = validate(Plan, settings | {"baselines": baselines, "recalibrate": recalibrate}, "the evaluation")
    check_outputs(out, paper)

    from jcas_pipelines.cli import runner
    from jcas_pipelines.report.sections.models import evaluation_exhibits
    from jcas_pipelines.store.layout import Partition
    from resources.experiments import adopt_model

    ids = {str(model): adopt_model(model, trust) for model in models}
    config = {"ops": {"evaluate": {"config": plan.model_dump(mode="json")}}}
    results = {
        name: runner.run("evaluate_model", Partition.of("experiments", each), config) for name, each in ids.items()
    }
    changes = f", with {', '.join(overrides)}" if overrides else ""
    thresholds = "were set anew at each point" if recalibrate else "are those of each model's own channel"
    text = f"Simulated, without training again{changes}. Thresholds {thresholds}."
    exhibits = evaluation_exhibits(results)
    show(exhibits, f"Evaluation of {', '.join(ids)}", text, out or f"evaluation-{'-'.join(ids.values())}", paper)
    typer.echo(f"Stored in the tables curves and roc, with experiment = {', '.join(map(repr, ids.values()))}")


def _curve(text: str) -> tuple[str, list[Any]]:
    """``a=1,2`` or ``a=[1,2]`` as a key and its values."""
    from jcas_pipelines.errors import InputError
    from jcas_pipelines.settings import parse_overrides

    key, _, listed = text.partition("=")
    if not (key.strip() and listed.strip()):
        raise InputError(f"--along {text}: write a setting and its values, such as radar_snr_db=0,10,20.")
    values = parse_overrides([f"values=[{listed}]"])["values"]
    return key.strip(), values[0] if len(values) == 1 and isinstance(values[0], list) else values
