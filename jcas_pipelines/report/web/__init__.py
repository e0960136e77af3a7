"""What the browser runs: the report's template, the live page, their style sheet, and the room that both draw."""

from importlib.resources import files

ROOM = ("floor.js", "room.js")
"""The scripts that define the class ``Room``."""


def source(*names: str) -> str:
    """The text of these files, one after the other."""
    return "\n".join(files(__name__).joinpath(name).read_text("utf-8") for name in names)
