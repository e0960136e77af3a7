"""``jcas train``: one experiment, from its dataset to its validation."""

from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.cli.options import Overrides


def train(
    source: Annotated[
        str, typer.Argument(metavar="PRESET_OR_YAML", help="quick, paper, best, another preset or a file.")
    ],
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same model.")] = None,
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save the model here, for load().")] = None,
    name: Annotated[str | None, typer.Option(help="The experiment's id in the store. [default: derived]")] = None,
) -> None:
    """Train an autoencoder in three stages and validate it. A killed run resumes when it is started again."""
    from jcas_pipelines.autoencoder.model_folder import check_model_output
    from jcas_pipelines.autoencoder.presets import locate, resolve_experiment
    from jcas_pipelines.settings import parse_overrides

    changes = parse_overrides(overrides or [])
    experiment = resolve_experiment(source, seed, changes)
    check_model_output(out, experiment, locate(source))

    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.files import copy_files
    from resources.experiments import register_experiment, register_recipe
    from resources.models import CHECKPOINT

    if name is None:
        experiment_id = register_recipe(source, experiment, changes)
    else:
        experiment_id = register_experiment(name, None, experiment, source)
    tables = runner.train_experiment(experiment_id, experiment)
    model = tables["stage_3"]
    if out is not None:
        files = [path for path in model.files if path.name != CHECKPOINT]
        copy_files([path for path in files if (out / path.name).resolve() != locate(source).resolve()], out)
    terminal.print_table(tables["validation_metrics"].frame(["metric", "value", "low", "high"]))
    typer.echo(f"Stored with experiment = '{model.ids[0]}'. The model is in {out or model.folder}")
