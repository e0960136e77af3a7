"""Where things are kept: everything lies under ``JCAS_HOME``."""

import os
from pathlib import Path


def home() -> Path:
    """The folder that holds the inbox, the store and ``results.duckdb``; ``./data`` by default."""
    return Path(os.environ.get("JCAS_HOME") or "data").expanduser().resolve()


def inbox() -> Path:
    """The folder that the sensor watches. Entries whose names start with a dot are not captures."""
    return home() / "inbox"
