"""What the browser runs (the template, the live page, their style sheet and the room), and the data it is given."""

from importlib.resources import files

ROOM = ("floor.js", "room.js")
"""The scripts that define the class ``Room``."""


def source(*names: str) -> str:
    """The text of these files, one after the other."""
    return "\n".join(files(__name__).joinpath(name).read_text("utf-8") for name in names)
