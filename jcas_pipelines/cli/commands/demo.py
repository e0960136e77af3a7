"""``jcas demo``: both lines of work, and the link that joins them, on simulated data."""

from pathlib import Path

import typer


def demo() -> None:
    """Train a small autoencoder, track simulated people, send their tracks over the learned link, and report."""
    import pandas as pd

    from jcas_pipelines.autoencoder.presets import resolve_experiment
    from jcas_pipelines.cli import runner, terminal
    from jcas_pipelines.home import home
    from jcas_pipelines.joint.settings import DEMO
    from jcas_pipelines.report import sections
    from jcas_pipelines.report.page import write_page

    typer.echo("1/3 Training the quick autoencoder", err=True)
    trained = runner.train_experiment("quick", resolve_experiment("quick"))
    typer.echo("2/3 Tracking three simulated people with three radars", err=True)
    fused = runner.fuse_capture(Path("simulated-demo"))
    typer.echo("3/3 Sending the radars' messages over the learned link", err=True)
    sweep = runner.joint_sweep("simulated-demo", "quick", DEMO).frame()

    link, scores = trained["validation_metrics"].frame().set_index("metric")["value"], fused["fusion_metrics"].frame()
    clean = sweep[
        (sweep["comm_snr_db"] == max(DEMO.comm_snr_db)) & (sweep["symbols"] == DEMO.symbols) & ~sweep["bearings"]
    ]
    rows = [("autoencoder", metric, link[metric]) for metric in ("bmi_bits", "p_d", "p_f", "rmse_rad")]
    rows += [("fusion", metric, scores[metric][0]) for metric in ("gospa_m", "mae_m", "unresolved")]
    rows += [("joint", f"gospa_m, {row.mode} at {row.comm_snr_db:g} dB", row.gospa) for row in clean.itertuples()]
    terminal.print_table(pd.DataFrame(rows, columns=["line", "metric", "simulated result"]))
    parts = [
        sections.capture_section(fused),
        sections.experiment_section(trained),
        sections.link_section("simulated-demo", sweep),
    ]
    typer.echo(f"Report: {write_page(home() / 'reports' / 'demo.html', 'jcas-pipelines demo', parts)}")
    typer.echo(f'Tables: {home() / "results.duckdb"} (try: jcas sql "from positions limit 5")')
