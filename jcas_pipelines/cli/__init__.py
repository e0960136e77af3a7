"""The ``jcas`` command. Modules here import only Typer at the top, so that ``--help`` stays quick."""

import gc
import sys

from jcas_pipelines.errors import InputError, RunError


def main() -> None:
    """Run a command; bad input ends with one message and exit status 2."""
    # Importing Dagster, pandas and numba makes close to a million objects and no garbage, so the first search waits.
    gc.set_threshold(1_000_000)
    gc.callbacks.append(lambda phase, details: gc.set_threshold(100_000))
    from jcas_pipelines.cli.app import app

    try:
        app(prog_name="jcas")
    except InputError as error:
        print(f"jcas: {error}", file=sys.stderr)
        sys.exit(2)
    except RunError as error:
        print(f"{error.trace}jcas: {error}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:
        print(f"jcas: {error}. Check the path, its permissions and the free space.", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # nor is there any need to search them once more on the way out
