"""The list of commands. Each is the function of that name in the module of that name."""

from importlib import import_module

import typer

COMMANDS = (
    "demo", "train", "sweep", "evaluate", "compare", "check", "fuse", "score", "study", "joint", "decode", "calibrate",
    "simulate", "record", "emulate", "live", "node", "sql", "report", "export", "verify", "prune", "reproduce", "dev",
    "worker",
)  # fmt: skip

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def jcas() -> None:
    """Train JCAS autoencoders, and locate people with TI mmWave radars. Results are kept under JCAS_HOME."""


for name in COMMANDS:
    app.command()(getattr(import_module(f"jcas_pipelines.cli.commands.{name}"), name))
