"""``jcas demo``: both lines of work, and the link that joins them, on simulated data."""

from pathlib import Path

import typer

CAPTURE, EXPERIMENT = "simulated-demo", "demo"
ABOUT = (
    "Three things were run on this computer. Simulated radars located people in a room; an autoencoder learned to "
    "send data and to sense targets with one signal (JCAS); and the radars' messages were sent over that learned "
    "link. Everything is simulated, by the simulators that the methods were developed on, so expect larger errors on "
    "real recordings. The model had only seconds of training; jcas train best gives a better one."
)


def demo() -> None:
    """Track simulated people, train a small autoencoder, send the tracks over its link, and report."""
    import pandas as pd

    from jcas_pipelines.autoencoder.presets import resolve_experiment
    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.home import home
    from jcas_pipelines.joint.settings import DEMO
    from jcas_pipelines.report.page import write_page
    from jcas_pipelines.report.sections.capture import capture_section
    from jcas_pipelines.report.sections.experiment import experiment_section
    from jcas_pipelines.report.sections.link import link_section

    typer.echo("1/3 Tracking three simulated people with three radars", err=True)
    fused = runner.fuse_capture(Path(CAPTURE))
    typer.echo("2/3 Training an autoencoder with the unfolded receiver", err=True)
    trained = runner.train_experiment(EXPERIMENT, resolve_experiment(EXPERIMENT))
    typer.echo("3/3 Sending the radars' messages over the learned link", err=True)
    sweep = runner.joint_sweep(CAPTURE, EXPERIMENT, DEMO).frame()

    sections = [capture_section(home(), fused), experiment_section(trained), link_section(CAPTURE, sweep)]
    rows = [
        (line, number.label, number.value, number.better.lower())
        for line, section in zip(("fusion", "autoencoder", "joint"), sections, strict=True)
        for number in section.numbers
    ]
    terminal.print_table(pd.DataFrame(rows, columns=["line", "metric", "simulated result", "better"]))
    typer.echo(f"Report: {write_page(home() / 'reports' / 'demo.html', 'jcas-pipelines demo', sections, ABOUT)}")
    typer.echo(f'Tables: {home() / "results.duckdb"} (try: jcas sql "from positions limit 5")')
