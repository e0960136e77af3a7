"""Where things are kept: everything lies under ``JCAS_HOME``."""

import os
from pathlib import Path

from jcas_pipelines.errors import InputError


def home() -> Path:
    """The folder that holds the inbox, the store and ``results.duckdb``; ``./data`` by default."""
    return Path(os.environ.get("JCAS_HOME") or "data").expanduser().resolve()


def inbox() -> Path:
    """The folder that the sensor watches. Entries whose names start with a dot are not captures."""
    return home() / "inbox"


def used_home() -> Path:
    """The home, for a command that only looks at results. A wrong working folder must not pass for an empty store."""
    if not (home() / "store").exists():
        raise InputError(f"{home()} holds no results. Set JCAS_HOME to the folder that does, or run jcas demo first.")
    return home()
