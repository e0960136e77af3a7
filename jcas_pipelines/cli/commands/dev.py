"""``jcas dev``: the Dagster UI, from any folder."""

from typing import Annotated

import typer


def dev(port: Annotated[int, typer.Option(help="The UI listens on this port of the loopback address.")] = 3000) -> None:
    """Start the Dagster UI with the sensor and the nightly schedule, as `dagster dev` does in a checkout."""
    import os
    import runpy
    import signal
    import sys

    from jcas_pipelines.deployment.instance import FOLDER, history_folder
    from jcas_pipelines.files import copy_files
    from jcas_pipelines.home import home

    os.environ["JCAS_HOME"] = str(home())
    if "DAGSTER_HOME" not in os.environ:
        settings = history_folder()
        if not (settings / "dagster.yaml").exists():
            copy_files([FOLDER / "dagster.yaml"], settings)
        os.environ["DAGSTER_HOME"] = str(settings)
    options = ["--workspace", str(FOLDER / "workspace.yaml"), "--host", "127.0.0.1", "--port", str(port)]
    # A script's background job starts with Ctrl-C ignored, and Dagster would then ignore a plain kill too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["dagster", "dev", *options]
    runpy.run_module("dagster", run_name="__main__")
