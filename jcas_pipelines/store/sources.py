"""What each partition is made from: a capture's folder, or an experiment's recipe."""

import json
from pathlib import Path
from typing import Any

from filelock import FileLock

from jcas_pipelines.files import atomic
from jcas_pipelines.store.integrity import read_json
from jcas_pipelines.store.layout import open_root, safe_id


class Sources:
    """The register of one line. Two different sources never share an id, so neither hides the other's results."""

    def __init__(self, home: Path, line: str) -> None:
        self._folder = open_root(home) / "sources" / line

    def register(self, name: str, origin: str, details: dict[str, Any] | None = None) -> str:
        """The id for ``origin``: ``name`` made safe, with a hash added if another origin has that name.

        ``details`` replace those registered for the same origin before.
        """
        entry = {"origin": origin, **(details or {})}
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / ".lock"):
            identifier = safe_id(name)
            known = self.get(identifier)
            if known and known["origin"] != origin:
                identifier = safe_id(name, distinguish=origin)
            if self.get(identifier) != entry:
                with atomic(self._folder / f"{identifier}.json") as temporary:
                    temporary.write_text(json.dumps(entry))
        return identifier

    def get(self, identifier: str) -> dict[str, Any] | None:
        """The ``origin`` and details registered under an id."""
        path = self._folder / f"{safe_id(identifier)}.json"
        return read_json(path) if path.exists() else None
